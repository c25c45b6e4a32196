import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../app/model/onnx/make.ts';
import { encodeModel } from '../app/model/onnx/write-model.ts';
import { expect, test } from './support/fixture.ts';
import { blockedModel, goodModel, named } from './support/models.ts';

test('a blocked model: a click on the refused node gives the parser’s error', async ({ app, page }) => {
  await app.open(blockedModel());
  await expect(app.verdict).toHaveText('Blocked 1 cause, 1 of 3 nodes');
  // It opens on its first blocker.
  await expect(app.inspector.getByRole('heading', { name: 'NoSuchOp' })).toBeVisible();

  await app.graphNode('Relu').click();
  await expect(app.inspector.getByText('Parses', { exact: true })).toBeVisible();
  await app.graphNode('NoSuchOp').click();
  await expect(app.inspector.getByText('Unsupported', { exact: true })).toBeVisible();
  await expect(app.inspector.getByRole('heading', { name: 'What to do' })).toBeVisible();
  await expect(app.inspector.locator('pre').first()).toContainText('Plugin not found');

  await app.inspector.getByRole('button', { name: 'All fields of the error' }).click();
  const field = (name) => app.inspector.locator(`dt:text-is("${name}") + dd`);
  await expect(field('Rule')).toHaveText('unknown-operator');
  await expect(field('nodeName')).toHaveText('mystery');
  await expect(field('nodeOperator')).toHaveText('NoSuchOp');
  await expect(field('code')).toHaveText(/^\w+ \(\d+\)$/);

  const subgraphs = await app.panel('Subgraphs');
  await expect(subgraphs.getByRole('option')).toHaveText([
    /Unsupported subgraph 1 NoSuchOp/,
    /Supported subgraph 1 Relu/,
    /Supported subgraph 2 Sigmoid/,
  ]);
  await subgraphs.getByRole('option').last().click();
  await expect(app.inspector.getByRole('list', { name: 'Coming in' })).toContainText('mystery_out');
  await subgraphs.getByRole('tab', { name: /parser’s list/ }).click();
  await expect(subgraphs.getByRole('option').first()).toContainText('unproven');
  await expect(page.getByRole('option', { name: /unsupported/i })).toHaveCount(0);
});

test('a good model: a tensor as TensorRT has it, and a build that starts by itself', async ({ app }) => {
  await app.open(goodModel());
  await expect(app.verdict).toHaveText(/^Parses 3 nodes\s*Builds/);
  const problems = await app.panel('Problems');
  await expect(problems).toContainText(/TensorRT(-RTX)? \d+\.\d+/);

  await app.graphNode('Relu').click();
  const output = app.inspector.getByRole('list', { name: 'Outputs' });
  await expect(output).toContainText('ONNX float32 [batch, 4, 8, 8]');
  await expect(output).toContainText('TensorRT float32 [-1, 4, 8, 8]');

  await expect(app.inspector.getByText('Supported', { exact: true })).toBeVisible();
  await problems.getByRole('button', { name: 'With trial sizes' }).click();
  await expect(problems.locator('dt:text-is("image") + dd')).toHaveText(/^\d+×3×8×8 to \d+×3×8×8/);
});

test('a model that parses and does not build keeps both answers, and shows the node', async ({ app }) => {
  await app.open(
    makeModel({
      inputs: [tensorInfo('x', 'float32', [1, 8000])],
      initializers: [makeTensor('k', 'int64', [1], 5000)],
      nodes: [named('best', 'TopK', ['x', 'k'], ['values', 'indices'])],
      outputs: [tensorInfo('values', 'float32', [1, 5000])],
    }),
  );
  await expect(app.verdict.getByRole('button')).toHaveText([
    'Parses 1 node',
    'Build fails 1 cause, 1 of 1 node',
  ]);
  await expect(app.inspector).toContainText('K is 5000');
  await expect(app.inspector.getByRole('heading', { name: 'The builder’s own words' })).toBeVisible();
});

test('one key steps through the blockers, and Back retraces the steps', async ({ app, page }) => {
  await app.open(blockedModel(['first', 'second', 'third']));
  const name = app.inspector.locator('code').first();
  await expect(name).toHaveText('first');
  for (const [key, expected] of [
    ['n', 'second'],
    ['n', 'third'],
    ['n', 'first'],
    ['Shift+N', 'third'],
    ['Alt+ArrowLeft', 'first'],
    ['Alt+ArrowRight', 'third'],
  ]) {
    await page.keyboard.press(key);
    await expect(name).toHaveText(expected);
  }
  await expect(page.getByRole('option', { name: /third/ })).toHaveAttribute('aria-selected', 'true');

  // From a group it goes on from where that group is.
  await (await app.panel('Subgraphs')).getByRole('option', { name: 'Supported subgraph 2 Relu' }).click();
  await page.keyboard.press('n');
  await expect(name).toHaveText('second');
  await page.keyboard.press('Escape');
  await expect(app.inspector.getByRole('heading', { name: 'Inputs and outputs' })).toBeVisible();
});

test('a node behind an unknown type is unchecked, and leads to its cause and its source line', async ({
  app,
}) => {
  const trace = 'File "/src/net.py", line 42, in forward\n    y = mystery(x)';
  const metadata = [{ key: 'pkg.torch.onnx.stack_trace', value: trace }];
  await app.open(
    makeModel({
      inputs: [tensorInfo('x', 'float32', [2])],
      nodes: [
        makeNode('NoSuchOp', ['x'], ['t'], {}, { name: 'mystery', metadata }),
        named('after', 'Relu', ['t'], ['y']),
      ],
      outputs: [{ name: 'y' }],
    }),
  );
  await app.graphNode('Relu').click();
  await expect(app.inspector.getByText('Unchecked', { exact: true })).toBeVisible();
  await expect((await app.panel('Problems')).getByRole('list', { name: 'Unchecked' })).toContainText(
    'unknown type',
  );
  await app.inspector.getByRole('button', { name: 'Go to mystery' }).click();
  await expect(app.inspector).toContainText('/src/net.py:42 in forward');
  await expect(app.inspector.locator('pre', { hasText: 'y = mystery(x)' })).toBeVisible();
});

test('an input that is also an output shows the name that TensorRT gave it', async ({ app }) => {
  const x = tensorInfo('x', 'float32', [2]);
  const nodes = [named('relu', 'Relu', ['x'], ['y'])];
  await app.open(makeModel({ inputs: [x], nodes, outputs: [x, tensorInfo('y', 'float32', [2])] }));
  await app.inspector.getByRole('list', { name: 'Inputs' }).getByRole('button').click();
  await expect(app.inspector).toContainText('TensorRT calls this input __x');
});

test('weights outside the model’s folder are read only once that folder is allowed', async ({ app }) => {
  mkdirSync(join(app.folder, 'store'));
  writeFileSync(join(app.folder, 'store', 'w.bin'), new Float32Array([1, 2]));
  const folder = join(app.folder, 'inner');
  const storage = { kind: 'external', folder, location: '../store/w.bin', offset: 0, length: 8 } as const;
  const model = makeModel({
    inputs: [tensorInfo('x', 'float32', [2])],
    initializers: [{ ...makeTensor('w', 'float32', [2]), storage }],
    nodes: [named('add', 'Add', ['x', 'w'], ['y'])],
    outputs: [tensorInfo('y', 'float32', [2])],
  });
  mkdirSync(folder);
  writeFileSync(join(folder, 'model.onnx'), encodeModel(model));
  await app.open(join(folder, 'model.onnx'));
  await expect(app.verdict).toContainText('Blocked');
  await (await app.panel('Problems')).getByRole('button', { name: 'Allow this folder' }).click();
  await expect(app.verdict).toContainText('Parses');
});
