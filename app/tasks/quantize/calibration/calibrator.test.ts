import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFile } from '../../../../e2e/testing/scratch.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { readModel } from '../../../model/onnx/read-model.ts';
import { encodeModel } from '../../../model/onnx/write-model.ts';
import { madeUpData } from '../../../runtime/data/made-up-data.ts';
import { Calibrator } from './calibrator.ts';

const bytes = (high) =>
  encodeModel(sketch((s) => s.node('MatMul', [s.input([1, 64]), s.weights([64, 64], 'float32', 0, high)])));

test.each([
  ['has ended', bytes(2)],
  ['has only emptied the file', ''],
])('an export over the model stops a calibration when it %s', async (_, content) => {
  const path = scratchFile('model.onnx', bytes(1));
  const { model } = await readModel(path);
  const watched = [{ tensor: model.graph.outputs[0].name, axis: -1 }];
  const calibrating = Calibrator.of({ model, watched, compared: [] }, async (calibrator) => {
    writeFileSync(path, content);
    await calibrator.addAll(madeUpData(model), () => {});
    await calibrator.take(watched[0].tensor, 1);
  });
  await expect(calibrating).rejects.toMatchObject({ code: 'model-changed' });
});
