import fc from 'fast-check';
import { linkSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { arbitraryModel } from '../../../e2e/testing/arbitrary-model.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { classifier } from '../../session/samples/models.ts';
import { makeModel, makeTensor } from './make.ts';
import { decodeModel, readModel } from './read-model.ts';
import { readNumbers, readTensorBytes } from './tensor-data.ts';
import { typeDecoder } from './value-type-wire.ts';
import { allTensors, mapTensors } from './walk.ts';
import { encodeModel, writeModel } from './write-model.ts';

/** The content of a model, whatever the storage of its tensors and the class of its bytes. */
function content(model) {
  const loaded = mapTensors(model, (tensor) => ({ ...tensor, storage: readTensorBytes(tensor) }));
  const plain = function (key, value) {
    if (this[key] instanceof Uint8Array) return Buffer.from(this[key]).toString('hex');
    return typeof value === 'bigint' || typeof value === 'number' ? inspect(value) : value;
  };
  return JSON.parse(JSON.stringify(loaded, plain));
}

test('reading and writing an untouched model loses nothing', async () => {
  const folder = scratchFolder();
  const property = fc.asyncProperty(arbitraryModel, fc.boolean(), async (model, externalWeights) => {
    const { model: read } = await readModel(scratchFile('first.onnx', encodeModel(model), folder));
    const { path } = await writeModel(read, join(folder, 'second.onnx'), {
      externalWeights,
      mayReplace: () => true,
    });
    expect(content((await readModel(path)).model)).toEqual(content(model));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('listing the tensors misses none that replacing them meets', () => {
  const property = fc.property(arbitraryModel, (model) => {
    const met = [];
    mapTensors(model, (tensor) => met.push(tensor) && tensor);
    expect(allTensors(model)).toEqual(met);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ['a denotation', '0a08080112040a0208013205494d414745'],
  ["a dimension's denotation", '0a0b080112070a0508011a014e'],
  ['an open size written as -1', '0a110801120d0a0b08ffffffffffffffffff01'],
])('what a type says beyond its description survives a copy of it: %s', (_, hex) => {
  const [type, name] = [Buffer.from(hex, 'hex'), 'x'];
  const read = typeDecoder()(type);
  const copy = decodeModel(encodeModel(makeModel({ inputs: [{ name, type: { ...read } }] })));
  expect(Buffer.from(copy.graph.inputs[0].type.encoded)).toEqual(type);
});

test('a denotation survives, and does not undo an edit of its type', () => {
  // A float32 tensor of shape [1], denoted "IMAGE".
  const encoded = Buffer.from('0a08080112040a0208013205494d414745', 'hex');
  const type = { kind: 'tensor', dtype: 'float32', shape: [1], encoded };
  const through = (given) =>
    decodeModel(encodeModel(makeModel({ inputs: [{ name: 'x', type: given }] }))).graph.inputs[0].type;
  expect(Buffer.from(through(type).encoded)).toEqual(encoded);
  expect(through({ ...type, dtype: 'float16' })).toEqual({ kind: 'tensor', dtype: 'float16', shape: [1] });
});

test('a copy in another folder takes its external weights along', async () => {
  const original = await writeModel(classifier(), join(scratchFolder(), 'a.onnx'), { externalWeights: true });
  const copy = await writeModel((await readModel(original.path)).model, join(scratchFolder(), 'b.onnx'));
  expect(readdirSync(dirname(copy.path)).sort()).toEqual(['b.onnx', 'b.onnx.data']);
  expect(content((await readModel(copy.path)).model)).toEqual(content(classifier()));
});

test('the original is never replaced, under any name', async () => {
  const folder = scratchFolder();
  const { path, weightsPath } = await writeModel(classifier(), join(folder, 'a.onnx'), {
    externalWeights: true,
  });
  const { model } = await readModel(path);
  linkSync(path, join(folder, 'link.onnx'));
  for (const target of [path, weightsPath, join(folder, 'link.onnx')]) {
    await expect(writeModel(model, target, { protect: [path] })).rejects.toMatchObject({
      code: 'would-overwrite-model',
    });
  }
});

test('a cancelled save leaves the earlier file, and nothing else', async () => {
  const path = scratchFile('out.onnx', 'earlier');
  const saving = writeModel(classifier(), path, { externalWeights: true, signal: AbortSignal.abort() });
  await expect(saving).rejects.toThrow(/abort/);
  expect(readFileSync(path, 'utf8')).toBe('earlier');
  expect(readdirSync(dirname(path))).toEqual(['out.onnx']);
});

test('of several writers of one path, one wins with both its graph and its weights', async () => {
  const path = join(scratchFolder(), 'out.onnx');
  const models = [1, 2, 3, 4].map((value) =>
    makeModel({
      name: `${value}`,
      initializers: [makeTensor('w', 'float32', [(5 - value) * 50_000], value)],
    }),
  );
  for (let round = 0; round < 5; round++) {
    await Promise.all(models.map((model) => writeModel(model, path, { externalWeights: true })));
    const { graph } = (await readModel(path)).model;
    expect(readNumbers(graph.initializers[0]).at(-1)).toBe(Number(graph.name));
  }
  expect(readdirSync(dirname(path))).toEqual(['out.onnx', 'out.onnx.data']);
});

test('the weights of a model that was renamed are replaced only with consent', async () => {
  const path = join(scratchFolder(), 'out.onnx');
  await writeModel(classifier(), path, { externalWeights: true });
  renameSync(path, `${path}-good`);
  const other = makeModel({ initializers: [makeTensor('w', 'float32', [1000], 7)] });
  await expect(writeModel(other, path, { externalWeights: true })).rejects.toThrow(
    'would replace out.onnx.data',
  );
  expect(content((await readModel(`${path}-good`)).model)).toEqual(content(classifier()));
  await writeModel(other, path, { externalWeights: true, mayReplace: () => true });
  expect(content((await readModel(path)).model)).toEqual(content(other));
});
