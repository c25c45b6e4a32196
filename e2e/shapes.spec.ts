import { makeModel, makeNode, makeTensor, tensorInfo } from '../app/model/onnx/make.ts';
import { classifier, detector } from '../app/session/samples/models.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';

test('typed sizes give shapes and bytes, and can be taken back', async ({ app, page }) => {
  await app.open(classifier());
  const panel = await app.panel('Sizes');
  await expect(panel).toContainText('[batch, 3, height, width]');

  await panel.getByRole('textbox', { name: 'batch' }).fill('2');
  await panel.getByRole('textbox', { name: 'height' }).fill(' 225 ');
  await panel.getByRole('textbox', { name: 'width' }).fill('1e3');
  await expect(panel).toContainText('Type a whole number');
  await panel.getByRole('textbox', { name: 'width' }).fill('100');
  await expect(panel.getByRole('listitem').filter({ hasText: '[2, 3, 225, 100]' })).toContainText('540 kB');

  await panel.getByRole('listitem').filter({ hasText: '[2, 16, 113, 50]' }).getByRole('button').click();
  await expect(app.inspector).toContainText('[batch, 16, ceil(height/2), ceil(width/2)]');
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.getByRole('button', { name: 'Show the shapes at any size' }).click();
  await expect(panel).toContainText('[batch, 3, height, width]');
  await expect(panel.getByRole('textbox', { name: 'batch' })).toHaveValue('');
});

test('a size at which the model breaks names the node', async ({ app }) => {
  await app.open(
    makeModel({
      inputs: [tensorInfo('x', 'float32', ['batch', 8])],
      initializers: [makeTensor('to', 'int64', [3], [1, 2, 4])],
      nodes: [makeNode('Reshape', ['x', 'to'], ['y'], {}, { name: 'fixed_batch' })],
      outputs: [tensorInfo('y', 'float32')],
    }),
  );
  const panel = await app.panel('Sizes');
  await panel.getByRole('textbox', { name: 'batch' }).fill('3');
  await expect(panel.getByRole('status')).toContainText('24 elements do not fill 8');
  await panel.getByRole('button', { name: 'fixed_batch' }).click();
  await expect(app.inspector).toContainText('At the sizes that you typed');
});

test('a data-dependent size links to the node that it comes from', async ({ app }) => {
  await app.open(detector());
  const panel = await app.panel('Sizes');
  const scores = panel.getByRole('listitem').filter({ hasText: '[n ≤ 100, 5]' }).first();
  await scores.getByRole('button', { name: 'n', exact: true }).click();
  await expect(app.inspector).toContainText('/filter/NonZero');
});
