import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeModel, tensorInfo } from '../app/model/onnx/make.ts';
import { expect, test } from './support/fixture.ts';
import { blockedModel, goodModel, named } from './support/models.ts';

test('search narrows as one types, and outlives an expression that never ends', async ({ app, page }) => {
  await app.open(blockedModel(['a'.repeat(60)]));
  await page.keyboard.press('ControlOrMeta+f');
  const search = page.getByRole('region', { name: 'Search' });
  const hits = search.getByRole('option');
  await page.keyboard.type('sigm');
  await expect(hits).toHaveText([/last Sigmoid/]);
  await page.keyboard.press('Enter');
  await expect(app.inspector.getByRole('heading', { name: 'Sigmoid' })).toBeVisible();

  const field = search.getByRole('combobox');
  await field.fill('status:supported [2, 4]');
  await expect(hits).toHaveText([/Relu/, /Sigmoid/]);
  await search.getByRole('button', { name: 'Regular expression' }).click();
  await field.fill('(');
  await expect(search).toContainText('Not a regular expression yet');
  await field.fill('(a+)+!');
  await expect(search).toContainText('takes too long');
  await field.fill('op:^No.*Op$');
  await expect(hits).toHaveText([/NoSuchOp/]);
});

test('each search starts at the top of its matches', async ({ app, page }) => {
  await app.open(blockedModel(Array.from({ length: 200 }, (_, nth) => `custom${nth}`)));
  await page.keyboard.press('ControlOrMeta+f');
  await page.keyboard.type('cus');
  const list = page.getByRole('listbox', { name: 'Matches' });
  await list.evaluate((element) => void (element.scrollTop = 4000));
  await expect(list.locator('[aria-posinset="100"]')).toBeVisible();
  await page.keyboard.type('t');
  await expect(list.locator('[aria-posinset="1"]')).toBeInViewport();
});

test('the tensor table sorts, filters, follows the selection and is saved', async ({ app, page }) => {
  await app.open(goodModel());
  const table = await app.panel('Tensors');
  const rows = table.getByRole('rowgroup').getByRole('row');
  await expect(rows).toHaveText([/conv_out/, /relu_out/, /pooled.*\[batch, 4, 1, 1\].*\[-1, 4, 1, 1\]/]);
  await table.getByRole('button', { name: 'Operator' }).click();
  await expect(rows).toHaveText([/Conv/, /GlobalAveragePool/, /Relu/]);

  await rows.first().click();
  await page.keyboard.press('ArrowDown');
  await expect(app.inspector.locator('code').first()).toHaveText('pooled');
  await app.inspector.getByRole('listbox', { name: 'Written by' }).getByRole('option').click();
  await expect(table.getByRole('row', { selected: true })).toContainText('pooled');
  await table.getByRole('textbox').fill('RELU');
  await expect(rows).toHaveText([/relu_out/]);

  const path = join(app.folder, 'model.tensors.json');
  writeFileSync(path, 'earlier');
  await app.command('Save the tensors as JSON');
  await page.getByRole('button', { name: 'Save', exact: true }).last().click();
  const question = page.getByRole('dialog', { name: 'Replace the file?' });
  await question.getByRole('button', { name: 'Cancel' }).click();
  expect(readFileSync(path, 'utf8')).toBe('earlier');
  await app.pickFile('model.tensors.json');
  await question.getByRole('button', { name: 'Replace' }).click();
  await expect(page.getByText('Saved model.tensors.json.')).toBeVisible();
  expect(JSON.parse(readFileSync(path, 'utf8')).tensors).toEqual([
    {
      name: 'relu_out',
      scope: [],
      node: { name: 'relu', op: 'Relu', status: 'supported' },
      dtype: 'float32',
      shape: ['batch', 4, 8, 8],
      bytes: null,
      tensorrt: { dtype: 'float32', shape: [-1, 4, 8, 8] },
    },
  ]);
});

test('weights show their values and statistics, and the summary counts operators', async ({ app }) => {
  await app.open(goodModel());
  const summary = await app.panel('Model');
  await expect(summary.locator('dt:text-is("Parameters") + dd')).toHaveText('108 (432 B)');
  await expect(summary.getByRole('option')).toHaveText(['Conv1', 'Relu1', 'GlobalAveragePool1']);
  await summary.getByRole('option', { name: 'Conv' }).click();
  await app.inspector.getByRole('option', { name: 'conv' }).click();
  await expect(app.inspector.locator('dt:text-is("pads") + dd')).toHaveText('[1, 1, 1, 1]');

  await app.inspector.getByRole('button', { name: 'conv.weight' }).click();
  await expect(
    app.inspector.getByRole('img', { name: 'Histogram of the values, from -8 to 102' }),
  ).toBeVisible();
  await expect(app.inspector.locator('dt:text-is("Mean") + dd')).toHaveText('46.5');
  await expect(app.inspector.locator('pre')).toContainText('[[[[-7, -6, -5],');
});

test('names from a model stay text on the screen and in a CSV file', async ({ app, page }) => {
  const markup = '<img src=x onerror="alert(1)"><b>bold</b>';
  const formula = '=cmd|"/c calc"!A1';
  await app.open(
    makeModel({
      inputs: [tensorInfo('__proto__', 'float32', [2])],
      nodes: [
        named(markup, '<i>Op</i>', ['__proto__'], [formula], { [markup]: markup }),
        named('x'.repeat(10_000), 'Relu', [formula], ['y']),
      ],
      outputs: [tensorInfo('y', 'float32', [2])],
    }),
  );
  await expect(app.inspector.locator('code').first()).toHaveText(markup);
  for (const title of ['Tensors', 'Subgraphs', 'Model', 'Problems']) {
    await expect(await app.panel(title)).toContainText('<i>Op</i>');
    await expect(page.locator('main :is(img, b, i)')).toHaveCount(0);
  }
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);

  await app.command('Save the tensors as CSV');
  await app.pickFile('table');
  await expect(page.getByText('Saved table.csv.')).toBeVisible();
  expect(readFileSync(join(app.folder, 'table.csv'), 'utf8')).toContain(
    `unsupported,"'=cmd|""/c calc""!A1",`,
  );
});
