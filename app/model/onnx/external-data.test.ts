import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { stageModel } from '../../runtime/runner/stage-model.ts';
import { allowWeightsFolder, findWeightFaults } from './external-data.ts';
import { makeModel, rawTensor } from './make.ts';
import { decodeModel } from './read-model.ts';
import { readNumbers } from './tensor-data.ts';

const FOUR = Uint8Array.of(1, 2, 3, 4);

function weightsAt(folder, location, rest = {}) {
  const storage = { kind: 'external', folder, location, offset: 0, length: 4, ...rest };
  return { name: 'w', dtype: 'uint8', dims: [4], storage };
}
const rulesOf = (...initializers) => findWeightFaults(makeModel({ initializers })).map(({ rule }) => rule);

test('each kind of trouble with a weights file has its own rule', () => {
  const folder = scratchFolder();
  scratchFile('sub/w.bin', FOUR, folder);
  expect(rulesOf(weightsAt(folder, 'sub/w.bin'))).toEqual([]);
  expect(rulesOf(weightsAt(folder, 'sub/w.bin', { length: null }))).toEqual([]);
  expect(rulesOf(weightsAt(folder, 'gone.bin'), weightsAt(folder, 'gone.bin'))).toEqual(['weights-missing']);
  expect(rulesOf(weightsAt(folder, 'sub'), weightsAt(folder, 'a\0b'))).toEqual([
    'weights-missing',
    'weights-missing',
  ]);
  expect(rulesOf(weightsAt(folder, 'sub\\w.bin'))).toEqual(['weights-backslash-path']);
  expect(rulesOf(weightsAt(folder, 'sub/w.bin', { offset: 1 }))).toEqual(['weights-truncated']);
  expect(rulesOf(weightsAt(folder, 'sub/w.bin', { length: 2 }))).toEqual(['weights-wrong-size']);
  expect(rulesOf(weightsAt(folder, 'sub/w.bin', { offset: NaN }))).toEqual(['weights-wrong-size']);
  expect(rulesOf(rawTensor('w', 'float32', [2], FOUR))).toEqual(['weights-wrong-size']);
});

test('weights outside the folder are read by nobody until the user allows their folder', async () => {
  const root = scratchFolder();
  const outside = scratchFile('other/w.bin', FOUR, root);
  const folder = join(root, 'model');
  mkdirSync(folder);
  symlinkSync(outside, join(folder, 'link.bin'));
  symlinkSync(join(root, 'other'), join(folder, 'linked'));
  const tensors = ['../other/w.bin', outside, 'link.bin', 'linked/w.bin'].map((location) =>
    weightsAt(folder, location),
  );
  const forParser = async (tensor) => {
    const { source } = await stageModel(makeModel({ initializers: [tensor] }));
    return decodeModel(source.model, folder).graph.initializers[0];
  };

  for (const tensor of tensors) {
    expect(findWeightFaults(makeModel({ initializers: [tensor] }))).toMatchObject([
      { rule: 'weights-outside-folder', folder: join(root, 'other') },
    ]);
    expect(() => readNumbers(tensor)).toThrow('outside its own folder');
    expect(rulesOf(await forParser(tensor))).toEqual(['weights-missing']);
  }
  allowWeightsFolder(join(root, 'other'));
  for (const tensor of tensors) expect([...readNumbers(await forParser(tensor))]).toEqual([...FOUR]);
});

test("links into a Hugging Face repository's own blobs are followed, and no others", () => {
  const hub = scratchFolder();
  scratchFile('models--org--a/blobs/1f3c', FOUR, hub);
  scratchFile('models--org--b/blobs/9e21', FOUR, hub);
  const folder = join(hub, 'models--org--a/snapshots/0c4b/onnx');
  mkdirSync(folder, { recursive: true });
  symlinkSync('../../../blobs/1f3c', join(folder, 'own'));
  symlinkSync('../../../../models--org--b/blobs/9e21', join(folder, 'foreign'));
  expect([...readNumbers(weightsAt(folder, 'own'))]).toEqual([...FOUR]);
  expect(rulesOf(weightsAt(folder, 'foreign'))).toEqual(['weights-outside-folder']);
});

test("the blobs that all of Hugging Face's repositories share are reached by a link, and never by name", () => {
  const hub = scratchFolder();
  scratchFile('blobs/ab/ab12', FOUR, hub);
  scratchFile('token', FOUR, hub);
  const folder = join(hub, 'models--org--a/snapshots/0c4b');
  mkdirSync(folder, { recursive: true });
  mkdirSync(join(hub, 'models--org--a/blobs'));
  symlinkSync('../../blobs/ab/ab12', join(hub, 'models--org--a/blobs/1f3c'));
  symlinkSync('../../blobs/1f3c', join(folder, 'shared'));
  symlinkSync('../../../token', join(folder, 'escape'));
  symlinkSync('../../../blobs', join(folder, 'store'));
  expect([...readNumbers(weightsAt(folder, 'shared'))]).toEqual([...FOUR]);
  for (const location of ['../../../blobs/ab/ab12', 'escape', 'store/../../../../token'])
    expect(rulesOf(weightsAt(folder, location)), location).toEqual(['weights-outside-folder']);
});
