import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../app/model/onnx/make.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';

/** Each step is an operator, a name, and any further inputs. */
const chain = (batch, bias, ...steps) =>
  makeModel({
    inputs: [tensorInfo('x', 'float32', [batch, 2])],
    initializers: [makeTensor('bias', 'float32', [2], bias)],
    nodes: steps.map(([op, name, ...more], at) =>
      makeNode(
        op,
        [steps[at - 1]?.[1] ?? 'x', ...more],
        [at === steps.length - 1 ? 'y' : name],
        {},
        { name },
      ),
    ),
    outputs: [tensorInfo('y', 'float32', [1, 2])],
  });

test('a diff is listed and marked on the graph, from either side', async ({ app, page }) => {
  await app.open(
    chain(1, [1, 2], ['Add', 'shift', 'bias'], ['Relu', 'act'], ['Exp', 'grow'], ['Neg', 'flip']),
  );
  const other = await app.writeModel(
    chain('n', [1, 3], ['Add', 'n0', 'bias'], ['Exp', 'n1'], ['Neg', 'n2'], ['Tanh', 'n3']),
    'other.onnx',
  );
  const panel = await app.panel('Diff');
  const rows = panel.getByRole('option').filter({ has: page.getByRole('img') });

  writeFileSync(join(app.folder, 'page.onnx'), '<html></html>');
  await panel.getByRole('button', { name: 'Choose another model…' }).click();
  await app.pickFile(join(app.folder, 'page.onnx'));
  await expect(panel).toContainText('page.onnx: ');
  await panel.getByRole('button', { name: 'Choose another model…' }).click();
  await app.pickFile(other);
  await expect(panel).toContainText('Nodes: 1 changed, 1 added, 1 removed, 2 the same.');
  await expect(rows).toHaveText([/Input x/, /shift/, /act/, /n3/]);
  await expect(page.getByText('removed or replaced')).toBeVisible();
  await expect(page.getByText('nodes are added here')).toBeVisible();

  await rows.nth(1).click();
  await expect(app.inspector).toContainText('Input 1 (bias) changed from [1, 2] to [1, 3].');
  await rows.first().click();
  await expect(panel.getByRole('paragraph').filter({ hasText: 'to float32[n, 2]' })).toBeVisible();
  expect(await accessibilityFaults(page)).toEqual([]);
  await panel.getByRole('combobox', { name: 'Kind of change' }).selectOption('Added (1)');
  await expect(rows).toHaveText([/n3/]);

  await panel.getByRole('button', { name: 'Swap the two' }).click();
  await expect(page.getByText('nodes were removed here')).toBeVisible();
  await page.reload();
  await expect(await app.panel('Diff')).toContainText('1 changed, 1 added, 1 removed');
  await panel.getByRole('button', { name: 'Close the diff' }).click();
  await expect(app.graphNode('Relu')).toBeVisible();
  await expect(page.getByText('nodes were removed here')).toBeHidden();
});
