import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { writeModel } from '../../model/onnx/write-model.ts';

test('the host itself asks for consent, guards the model, and keeps the history', async () => {
  const path = join(scratchFolder(), 'model.onnx');
  await writeModel(
    sketch((s) => {
      const parameters = [s.constant(0.02), s.constant(17, 'int8')];
      return s.node('DequantizeLinear', [
        s.node('QuantizeLinear', [s.input(['batch', 9]), ...parameters]),
        ...parameters,
      ]);
    }),
    path,
  );
  const page = new PageClient();
  const revision = await page.open(path);
  const { offers } = await page.call('fix.offers', { revision });
  expect(offers.map(({ id, blockers }) => [id, blockers.length])).toEqual([
    ['move-zero-points', 2],
    ['quantised-to-float', 2],
    ['remove-quantisation', 2],
  ]);

  const request = { revision, fix: 'remove-quantisation', blockers: offers[2].blockers };
  await expect(page.call('fix.apply', { ...request, consent: [] })).rejects.toMatchObject({
    code: 'needs-consent',
  });
  expect(await page.call('fix.apply', { ...request, consent: ['approximate'] })).toMatchObject({
    kept: true,
  });
  const edited = (await page.next('fix.historyChanged', ({ steps }) => steps.length > 0)).revision;
  await expect(page.call('fix.apply', { ...request, consent: ['approximate'] })).rejects.toMatchObject({
    code: 'stale-revision',
  });
  await expect(page.call('fix.save', { revision: edited, path })).rejects.toMatchObject({
    code: 'would-overwrite-model',
  });

  await page.call('fix.undo', { revision: edited, keep: 0 });
  expect((await page.next('fix.historyChanged', (history) => history.revision > edited)).steps).toEqual([]);
  await page.next('document.changed', ({ document }) => document?.revision > edited && !document.edited);
});
