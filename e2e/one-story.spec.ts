/** The header, the panels and the log give one answer, about the file that is open. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../app/model/onnx/make.ts';
import { appliedFixes } from './support/fixing.ts';
import { expect, test } from './support/fixture.ts';
import { goodModel, named } from './support/models.ts';
import { modelWithCustomOp } from './testing/custom-op-model.ts';
import { makeFunction } from './testing/make-function.ts';

const f32 = (name, shape) => tensorInfo(name, 'float32', shape);

function declaring(app, declaration) {
  const path = join(app.folder, 'ops.json');
  writeFileSync(path, JSON.stringify({ schemaVersion: 1, ops: [declaration] }));
  return { args: ['--ops', path] };
}

test('the header counts the calls around a refused node, as Problems does', async ({ app }) => {
  const call = (from, to) => makeNode('Block', [from], [to], {}, { name: to, domain: 'own' });
  const nodes = [named('inner', 'Det', ['a'], ['b'])];
  const functions = [makeFunction({ name: 'Block', domain: 'own', inputs: ['a'], outputs: ['b'], nodes })];
  await app.open(
    makeModel(
      {
        inputs: [f32('x', [2, 2])],
        nodes: [named('relu', 'Relu', ['x'], ['r']), call('r', 'y'), call('x', 'z')],
        outputs: [f32('y', []), f32('z', [])],
      },
      { functions },
    ),
  );
  await expect(app.verdict).toHaveText('Blocked 1 cause, 3 of 4 nodes');
  await expect(await app.panel('Problems')).toContainText(/3\s*unsupported/);
});

test('what only the builder refuses is found by itself, behind a refused node too', async ({ app }) => {
  await app.open(
    makeModel({
      inputs: [f32('x', [1, 8000]), f32('square', [2, 2])],
      initializers: [makeTensor('k', 'int64', [1], 5000)],
      nodes: [
        named('det', 'Det', ['square'], ['d']),
        named('relu', 'Relu', ['x'], ['r']),
        named('best', 'TopK', ['r', 'k'], ['values', 'indices']),
      ],
      outputs: [f32('d', []), f32('values', [1, 5000])],
    }),
  );
  await expect(app.verdict.getByRole('button')).toHaveText([
    'Blocked 1 cause, 1 of 3 nodes',
    'Build fails 1 cause, 1 of 3 nodes',
  ]);
  await app.graphNode('TopK').click();
  await expect(app.inspector.getByText('Unsupported', { exact: true })).toBeVisible();
  await app.graphNode('Relu').click();
  await expect(app.inspector.getByText('Parses', { exact: true })).toBeVisible();

  const log = await app.panel('Log');
  await expect(log).toContainText('Det');
  await expect(log).not.toContainText('Trtscope');
});

test('a model too large to build unasked says that it was not built', async ({ app }) => {
  const nodes = Array.from({ length: 3001 }, (_, at) => makeNode('Identity', [`t${at}`], [`t${at + 1}`]));
  await app.open(makeModel({ inputs: [f32('t0', [2])], nodes, outputs: [f32('t3001', [2])] }));
  await expect(app.verdict.getByRole('button')).toHaveText(['Parses 3,001 nodes', 'Build not tried']);
});

test('the filter reads TensorRT’s shapes, and Constant nodes count as parameters', async ({ app }) => {
  const value = makeTensor('', 'float32', [4, 30], 1);
  await app.open(
    makeModel({
      inputs: [f32('x', ['batch', 4])],
      nodes: [makeNode('Constant', [], ['w'], { value }), named('product', 'MatMul', ['x', 'w'], ['y'])],
      outputs: [f32('y', ['batch', 30])],
    }),
  );
  const model = await app.panel('Model');
  await expect(model.locator('dt:text-is("Parameters") + dd')).toContainText('120');
  const tensors = await app.panel('Tensors');
  await tensors.getByRole('searchbox').or(tensors.getByRole('textbox')).fill('[-1,');
  await expect(tensors.getByRole('row')).toHaveCount(2);
  await expect(tensors.getByRole('row').last()).toContainText('product');
});

test('a wrong declaration is named, and the model is not blamed', async ({ app }) => {
  const { graph } = modelWithCustomOp();
  const model = makeModel({
    inputs: graph.inputs,
    initializers: [makeTensor('bias', 'float32', [16, 7, 5], 1)],
    nodes: [graph.nodes[0], named('add', 'Add', ['pooled', 'bias'], ['y'])],
    outputs: [f32('y')],
  });
  const outputs = [{ dtype: 'float32', shape: ['in1[0]', 'in0[1]', 'attr.pooled_w', 'attr.pooled_h'] }];
  await app.open(model, declaring(app, { op: 'RoIPool', outputs }));
  await app.graphNode('Add').click();
  await expect(app.inspector).toContainText('the declaration of RoIPool');
  await expect(app.inspector).not.toContainText(/ONNX.s (own )?rules/);
  await expect((await app.panel('Sizes')).getByRole('status')).toContainText('the declaration of RoIPool');
});

test('the sizes that were tried are the ones that are pinned', async ({ app, page }) => {
  await app.open(goodModel());
  const sizes = await app.panel('Sizes');
  await sizes.getByRole('textbox', { name: 'batch' }).fill('0');
  await sizes.getByRole('button', { name: 'Pin these sizes in the model…' }).click();
  const dialog = page.getByRole('dialog', { name: 'Pin input shapes' });
  await expect(dialog).toContainText('1 or more');
  await expect(dialog.getByRole('button', { name: 'Pin shapes' })).toBeDisabled();
  await dialog.getByRole('textbox', { name: 'batch' }).fill('4');
  await expect(page.getByText('Shapes at batch = 4')).toBeVisible();
  await dialog.getByRole('button', { name: 'Pin shapes' }).click();
  await expect(dialog).toBeHidden();
  await expect(await app.panel('Sizes')).toContainText('[4, 3, 8, 8]');
  await expect(page.getByText('Shapes at')).toBeHidden();
});

test('an input of unknown rank is pinned', async ({ app, page }) => {
  await app.open(
    makeModel({ inputs: [f32('x')], nodes: [named('relu', 'Relu', ['x'], ['y'])], outputs: [f32('y')] }),
  );
  await app.command('Pin input shapes…');
  await page.getByRole('textbox', { name: 'Shape of x' }).fill('2x3');
  await page.keyboard.press('Enter');
  await expect(app.verdict).toContainText('Builds');
  await app.panel('Fixes');
  await expect(appliedFixes(app)).toContainText('Input x becomes [2, 3]');
});
