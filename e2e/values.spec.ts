import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeModel, makeTensor, tensorInfo } from '../app/model/onnx/make.ts';
import { encodeNpy } from '../app/runtime/data/npy.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { convertTo } from './support/fixing.ts';
import { expect, test } from './support/fixture.ts';
import { blockedModel, goodModel, named } from './support/models.ts';

/** y = -(x * gain) + bias */
const scaling = (gain, prefix = '') =>
  makeModel({
    inputs: [tensorInfo('x', 'float32', ['batch', 2])],
    initializers: [makeTensor('gain', 'float32', [2], gain), makeTensor('bias', 'float32', [2], [1, 2])],
    nodes: [
      named(`${prefix}scale`, 'Mul', ['x', 'gain'], [`${prefix}scaled`]),
      named(`${prefix}flip`, 'Neg', [`${prefix}scaled`], [`${prefix}flipped`]),
      named(`${prefix}shift`, 'Add', [`${prefix}flipped`, 'bias'], ['y']),
    ],
    outputs: [tensorInfo('y', 'float32', ['batch', 2])],
  });

const npy = (dims, values) => encodeNpy(makeTensor('x', 'float32', dims, values));

/** Saves the samples beside the model, and has them remembered as its data. */
async function openWithData(app, model, values) {
  const [path, data] = [await app.writeModel(model), join(app.folder, 'x.npy')];
  writeFileSync(data, npy([values.length / 2, 2], values));
  await app.open(path);
  await app.command('Choose the data…');
  const dialog = app.page.getByRole('dialog');
  await dialog.getByRole('textbox').first().fill(data);
  await dialog.getByRole('button', { name: 'Use this data' }).click();
  await expect(dialog).toBeHidden();
  return data;
}

async function compareWith(app, item) {
  await app.page.getByRole('button', { name: 'Compare with', exact: true }).click();
  await app.page.getByRole('menuitem', { name: item }).click();
}

test('the sample leads from the first screen to the node that overflows, and to a small model', async ({
  app,
  page,
}) => {
  await app.start();
  await page.getByRole('button', { name: /Sensor model/ }).click();
  const panel = await app.panel('Values');
  await panel.getByRole('button', { name: 'Run the model' }).click();
  await expect(panel).toContainText('would overflow FP16');
  await expect(panel).toContainText('Computed by the CPU, on 8 samples from sensor-readings.npy.');
  await expect(page.getByRole('group', { name: 'Legend' })).toContainText('overflows FP16');
  expect(await accessibilityFaults(page)).toEqual([]);

  await panel.getByRole('button', { name: 'Compare with its FP16 form' }).click();
  await expect(panel).toContainText('scores: infinite (worst: infinite on sample 5)');
  const first = panel.getByRole('list', { name: 'Culprits' }).getByRole('listitem').first();
  await first.getByRole('button', { name: /and FP16 ends at -65,504/ }).click();
  await expect(app.inspector).toContainText('Culprit 1');
  expect(await accessibilityFaults(page)).toEqual([]);

  await first.getByRole('button', { name: 'Save as a small model…' }).click();
  await app.pickFile(app.folder);
  await expect(first).toContainText('Their error is infinite.');
  expect(readdirSync(join(app.folder, 'sensors.culprit'))).toEqual(
    expect.arrayContaining(['other.onnx', 'reference.onnx']),
  );
});

test('values are listed, sorted, opened and saved, and go when their data changes', async ({ app, page }) => {
  const data = await openWithData(app, scaling([1000, 1]), [1, 2, 70, 4]);
  const table = await app.panel('Tensors');
  await table.getByRole('button', { name: 'Run for values' }).click();
  const rows = table.getByRole('row');
  await expect(rows.nth(1).getByRole('gridcell')).toHaveText([
    'scaled',
    'Mul',
    '[batch, 2]',
    'float32',
    '',
    '2',
    '70,000',
    '17,752',
    '0',
    '0',
  ]);
  await table.getByRole('button', { name: 'Minimum' }).click();
  await expect(rows).toHaveText([/Tensor/, /^flipped/, /^y/, /^scaled/]);
  await app.command('Save the tensors as CSV');
  await app.pickFile(join(app.folder, 't.csv'));
  await expect(page.getByText('Saved t.csv.')).toBeVisible();
  const csv = readFileSync(join(app.folder, 't.csv'), 'utf8');
  expect(csv).toContain('bytes,min,max,mean,nans,infinities,overflows_fp16,inputs\r\n');
  expect(csv).toContain(',2,70000,17751.5,0,0,true,2 samples from x.npy\r\n');

  await rows.nth(3).click();
  await expect(app.inspector).toContainText('It reaches 70,000, which overflows FP16.');
  await app.inspector.getByRole('button', { name: 'Open the values' }).click();
  const viewer = page.getByRole('dialog', { name: 'scaled' });
  const cells = viewer.locator('tbody td');
  await expect(cells).toHaveText(['1000', '2']);
  await viewer.getByRole('slider', { name: 'Sample' }).fill('1');
  await expect(cells).toHaveText(['70000', '4']);
  expect(await accessibilityFaults(page)).toEqual([]);
  await viewer.getByRole('button', { name: 'Save as .npy…' }).click();
  await app.pickFile(join(app.folder, 'scaled.npy'));
  await expect(page.getByText('Saved scaled.npy.')).toBeVisible();
  expect(readFileSync(join(app.folder, 'scaled.npy'))).toEqual(npy([1, 2], [70000, 4]));

  await page.reload();
  const panel = await app.panel('Values');
  await expect(panel).toContainText('3 tensors would overflow FP16');

  writeFileSync(data, npy([3, 2], [1, 2, 3, 4, 5, 6]));
  await page.evaluate('window.dispatchEvent(new Event("focus"))');
  await expect(panel).toContainText('The last run no longer holds');
  await expect(page.getByRole('group', { name: 'Legend' })).not.toContainText('Largest magnitude');
  await panel.getByRole('button', { name: 'Run it again' }).click();
  await expect(panel).toContainText('Every value is finite');

  await panel.getByRole('button', { name: 'Change the data…' }).click();
  await page
    .getByRole('dialog')
    .getByRole('button', { name: /made-up/ })
    .click();
  await expect(panel).toContainText('The last run no longer holds');
  await expect((await app.panel('Tensors')).getByRole('button', { name: 'Run for values' })).toBeVisible();
});

test('a comparison names the open model’s node from either side, and the plot leads to nodes', async ({
  app,
  page,
}) => {
  await app.open(scaling([10, 10]));
  const other = await app.writeModel(scaling([15, 15], 'new_'), 'other.onnx');
  const panel = await app.panel('Values');
  await compareWith(app, 'Another model…');
  await app.pickFile(other);
  const culprits = panel.getByRole('list', { name: 'Culprits' }).getByRole('listitem');
  await expect(culprits).toHaveText([/^1scale50%/]);
  await expect(panel).toContainText('on 1 made-up sample');
  const legend = page.getByRole('group', { name: 'Legend' });
  await expect(legend).toContainText('over 0.01%');
  await panel.getByRole('tab', { name: 'Added error' }).click();
  await expect(legend).toContainText('Added error');

  const plot = panel.getByRole('slider');
  await plot.click({ position: { x: (await plot.boundingBox())!.width - 3, y: 50 } });
  await expect(app.inspector.getByRole('heading', { name: 'Add' })).toBeVisible();
  await plot.press('ArrowLeft');
  await expect(app.inspector.getByRole('heading', { name: 'Neg' })).toBeVisible();
  await expect(app.inspector).toContainText('Error50%Added here0%');

  await panel.getByRole('button', { name: 'Swap the two' }).click();
  await expect(culprits).toHaveText([/^1scale33.3%/]);
  await expect(app.inspector).toContainText('Error33.3%Added here0%');
  await panel.getByRole('checkbox', { name: 'Colour the graph' }).uncheck();
  await expect(legend).not.toContainText('over 0.01%');

  await convertTo(app, 'FP16');
  await page.getByRole('button', { name: 'Use FP16' }).click();
  await expect(app.graphNode('Cast').first()).toBeVisible();
  await expect(await app.panel('Values')).toContainText('Why is the answer wrong?');
  await compareWith(app, 'The file as opened');
  await expect(panel).toContainText('Every output is within 1%');
  await expect(panel).toContainText('The working copy');
});

test('what stands before a custom operator has values, and the rest says why not', async ({ app }) => {
  await app.open(blockedModel());
  await app.command('Run the model');
  const panel = await app.panel('Values');
  await expect(panel).toContainText('2 of 4 tensors could be computed');
  await expect(panel).toContainText('mystery: ');
  await app.graphNode('Relu').click();
  await expect(app.inspector).toContainText('Deviation');
  await app.graphNode('Sigmoid').click();
  await expect(app.inspector).toContainText('It follows NoSuchOp "mystery"');
});

test('a long run shows its progress, outlasts a reload, and can be cancelled', async ({ app, page }) => {
  await openWithData(app, scaling([1, 1]), new Float32Array(1_000_000));
  await app.command('Run the model');
  const panel = await app.panel('Values');
  await expect(panel).toContainText('of 500000');
  await page.reload();
  await (await app.panel('Values')).getByRole('button', { name: 'Cancel' }).click();
  await expect(panel).toContainText('Why is the answer wrong?');
});

test('a weight opens in the same viewer, with no run', async ({ app, page }) => {
  await app.open(goodModel());
  await app.graphNode('Conv').click();
  await app.inspector.getByRole('button', { name: /conv\.weight/ }).click();
  await app.inspector.getByRole('button', { name: 'Open the values' }).click();
  const viewer = page.getByRole('dialog', { name: 'conv.weight' });
  const selected = viewer.locator('[aria-selected=true]');
  await expect(selected).toHaveText('-7');
  await viewer.getByRole('slider', { name: 'Axis 1' }).fill('2');
  await expect(selected).toHaveText('11');
  await viewer.getByRole('img', { name: 'Heat map' }).click();
  await expect(selected).toHaveText('15');
  await viewer.getByRole('grid').press('ArrowDown');
  await expect(selected).toHaveText('18');
  await viewer.getByRole('button', { name: 'Go to the largest' }).click();
  await expect(selected).toHaveText('100');
  await expect(viewer).toContainText('At [3, 2, 2, 2]');
});
