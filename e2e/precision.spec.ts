import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { classifier } from '../app/session/samples/models.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { appliedFixes, convertTo } from './support/fixing.ts';
import { expect, test } from './support/fixture.ts';
import { goodModel } from './support/models.ts';

const legendOf = (page) => page.getByRole('group', { name: 'Legend' });

test('the sample leads to a conversion that can be overridden, undone, restored and exported', async ({
  app,
  page,
}) => {
  await app.start();
  await page.getByRole('button', { name: /Sensor model/ }).click();
  await expect(page.getByText('How few bits will do?')).toBeVisible();
  const panel = await convertTo(app, 'FP16');
  await expect(panel).toContainText(/Speed was not measured.*FP16 holds the budget of 1%/s);
  await panel.getByRole('button', { name: /block\.3\/down\/MatMul/ }).click();
  await expect(app.inspector).toContainText(/Computes in\s*FP32.*65,504/s);
  const kept = Number(/FP32: (\d+)/.exec(await legendOf(page).textContent())[1]);
  expect(await accessibilityFaults(page)).toEqual([]);

  await panel.getByRole('button', { name: 'Use FP16' }).click();
  await expect(panel.getByRole('row', { name: /FP16 In use/ })).toBeVisible();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(panel.getByRole('row', { name: /FP32 In use/ })).toBeVisible();
  await page.keyboard.press('ControlOrMeta+Shift+z');
  await expect(panel.getByRole('row', { name: /FP16 In use/ })).toBeVisible();

  await (await app.panel('Search')).getByRole('combobox').fill('/embed/MatMul op:MatMul');
  await page.getByRole('option').first().click();
  await expect(app.inspector).toContainText(/Computes in\s*FP16/);
  await app.inspector.getByRole('tab', { name: 'FP32' }).click();
  await expect(legendOf(page)).toContainText(`FP32: ${kept + 1} nodes`);
  await expect(panel.getByRole('row', { name: /FP16 In use/ })).toBeVisible();
  await panel.getByRole('tab', { name: 'Sensitivity' }).click();
  await expect(legendOf(page)).toContainText(/Sensitivity to FP16.*over 1%/s);
  await app.panel('Fixes');
  await expect(appliedFixes(app)).toHaveText([/Convert to FP16.*within the budget of 1%/s]);

  page.on('dialog', (dialog) => dialog.accept());
  await app.start();
  await page.getByRole('button', { name: /Sensor model/ }).click();
  await page.getByRole('button', { name: 'Restore' }).click();
  await app.panel('Precision');
  await expect(legendOf(page)).toContainText(`FP32: ${kept + 1} nodes`);
  await panel.getByRole('button', { name: 'Export it…' }).click();
  await page.getByLabel('Save to').fill('half.engine');
  await page.getByRole('button', { name: 'Export', exact: true }).click();
  await expect(page.getByRole('dialog', { name: 'Engine exported' })).toContainText(
    /--precision=fp16.*--keep-fp32=\/embed\/MatMul.*--data=\S*sensor-readings\.npy/s,
  );
  const { conversion } = JSON.parse(readFileSync(join(app.folder, 'half.engine.record.json'), 'utf8'));
  expect(conversion.nodes.fp32).toEqual(expect.arrayContaining(['/embed/MatMul', '/block.3/down/MatMul']));
});

test('says what cannot be had, and keeps its result through a cancel and a reload of the page', async ({
  app,
  page,
}) => {
  await app.open(goodModel());
  const panel = await app.panel('Precision');
  await panel.getByLabel('Target').selectOption('int8');
  await expect(panel).toContainText('INT8 needs real data');
  await expect(panel.getByRole('button', { name: 'Convert and measure' })).toBeDisabled();

  await convertTo(app, 'FP16');
  await expect(panel).toContainText('No node is left in FP16');
  await expect(panel.getByRole('button', { name: 'Use FP16' })).toBeHidden();
  await app.graphNode('Conv').click();
  await app.inspector.getByRole('tab', { name: 'FP16' }).click();
  await expect(panel.getByRole('button', { name: 'Clear your 1 choice' })).toBeVisible();
  await expect(panel.getByRole('progressbar')).toBeHidden();
  await convertTo(app, 'FP16', '0,00001 %');
  await expect(panel).toContainText('FP16 cannot hold the budget of 0.00001%');
  await expect(panel.getByRole('button', { name: 'Use FP16' })).toBeHidden();

  await convertTo(app, 'Compare all');
  await panel.getByRole('button', { name: 'Cancel' }).click();
  await page.reload();
  await expect(await app.panel('Precision')).toContainText('FP16 cannot hold the budget');
  await expect(panel.getByLabel('Error budget')).toHaveValue('0.00001');

  const other = await app.writeModel(goodModel(), 'other.onnx');
  await page.keyboard.press('ControlOrMeta+o');
  await app.pickFile(other);
  await expect(page.getByText('How few bits will do?')).toBeVisible();
  await expect(legendOf(page)).not.toContainText('FP16');
});

test('charts latency where a GPU has timed the candidates, and the arrow keys walk the chart', async ({
  app,
  page,
}) => {
  // A machine without a GPU cannot time them, so the times are put into the session's answer.
  const milliseconds = { fp32: 2.4, fp16: 1.2 };
  await page.routeWebSocket(/api/, (socket) => {
    socket.connectToServer().onMessage((text) => {
      const message = JSON.parse(text);
      const search = message.name === 'precision.changed' && message.payload.search;
      if (search) {
        search.gpu = 'NVIDIA H100';
        for (const candidate of search.candidates) candidate.milliseconds = milliseconds[candidate.precision];
      }
      socket.send(JSON.stringify(message));
    });
  });
  await app.open(classifier());
  const panel = await convertTo(app, 'FP16');
  await expect(panel).toContainText(/latency on NVIDIA H100.*2\.00 times the speed of FP32/s);
  const chart = panel.getByRole('radiogroup', { name: 'Error against latency, with a budget of 1%' });
  const [single, half] = [
    chart.getByRole('radio', { name: /^FP32.*2\.4 ms/ }),
    chart.getByRole('radio', { name: /^FP16.*1\.2 ms/ }),
  ];
  const [plot, slow, fast] = await Promise.all([chart, single, half].map((each) => each.boundingBox()));
  const distance = ({ x, width }) => x + width / 2 - plot.x;
  expect(distance(slow) / distance(fast)).toBeCloseTo(2, 1);
  expect(fast.y).toBeLessThan(slow.y);
  await half.press('ArrowLeft');
  await expect(single).toBeChecked();
  await expect(single).toBeFocused();
  await expect(panel).toContainText('FP32 is the model as it was');
});
