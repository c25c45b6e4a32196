import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { growingWithLength, linearLayer, withPositions } from '../../../e2e/testing/build-models.ts';
import { f32, ints, model, ones, op } from '../../../e2e/testing/check-kit.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { tensorInfo } from '../../model/onnx/make.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import { defaultInstallation } from '../../runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { exportEngine } from './export-engine.ts';
import { suggestProfiles, suggestSizes } from './suggest-sizes.ts';

async function exported(given, changes, folder = scratchFolder(), watcher = {}) {
  using worker = new TensorRTWorker(makeToolchain(defaultInstallation()));
  const { profiles, ...options } = DEFAULT_SETTINGS;
  const file = { path: join(folder, 'model.onnx'), model: given };
  const job = { file, model: given, enginePath: join(folder, 'out.engine'), options, profiles, ...changes };
  return await exportEngine(worker, job, watcher);
}

test('an engine that shows its unfused tensors is another engine than the plain one', async () => {
  const layers = model([op('a', 'Conv', 'x, w'), op('y', 'Conv', 'a, w')], {
    inputs: [f32('x', 1, 8, 16, 16)],
    initializers: [ones('w', 8, 8, 3, 3)],
  });
  const bytesOf = async (changes) => readFileSync((await exported(layers, changes)).engine.path);
  const plain = await bytesOf({});
  expect(plain.equals(await bytesOf({}))).toBe(true);
  expect(plain.equals(await bytesOf({ marksUnfused: true }))).toBe(false);
});

test('the conversion to FP16 follows the profile', async () => {
  const { graph, ...rest } = growingWithLength();
  // Only an export that fails hands back the converted model, and the builder refuses so large a K.
  const refused = {
    ...rest,
    graph: {
      ...graph,
      nodes: [...graph.nodes, op('best, places', 'TopK', 'many, k')],
      initializers: [...graph.initializers, ints('k', 4000)],
      inputs: [...graph.inputs, f32('many', 5000)],
      outputs: [...graph.outputs, f32('best', 4000)],
    },
  };
  const layersInFp16 = async (longest) => {
    const { profiles: _, ...options } = { ...DEFAULT_SETTINGS, fp16: true };
    const profiles = [[{ name: 'x', min: [1, 4], opt: [32, 4], max: [longest, 4] }]];
    const outcome = await exported(refused, { options, profiles });
    return outcome.model.graph.initializers.filter(({ dtype }) => dtype === 'float16').length;
  };
  expect([await layersInFp16(64), await layersInFp16(100_000)]).toEqual([2, 1]);
});

describe('an earlier engine', () => {
  test('stays when the new one is objected to, which gets a name that is free', async () => {
    const folder = scratchFolder();
    const earlier = ['out.engine', 'out.wrong.engine'].map((name) => scratchFile(name, 'earlier', folder));
    const review = async ({ path, bytes }) => ({
      objection: statSync(path).size === bytes ? 'wrong' : null,
      record: {},
    });
    const { engine } = await exported(linearLayer(), { review }, folder);
    expect([basename(engine.path), statSync(engine.path).size]).toEqual(['out.wrong-2.engine', engine.bytes]);
    expect(earlier.map((path) => readFileSync(path, 'utf8'))).toEqual(['earlier', 'earlier']);
    expect(readdirSync(folder)).toEqual([
      'out.engine',
      'out.wrong-2.engine',
      'out.wrong-2.engine.record.json',
      'out.wrong.engine',
    ]);
  });

  test('stays when the run of the new one is cancelled', async () => {
    const folder = scratchFolder();
    const earlier = scratchFile('out.engine', 'earlier', folder);
    const cancel = new AbortController();
    const review = async () => (cancel.abort(), { objection: null, record: {} });
    await expect(exported(linearLayer(), { review }, folder, { signal: cancel.signal })).rejects.toThrow(
      'abort',
    );
    expect([readdirSync(folder), readFileSync(earlier, 'utf8')]).toEqual([['out.engine'], 'earlier']);
  });
});

const flatten = model([op('y', 'Reshape', 'x, to')], {
  inputs: [f32('x', 'batch', 4, 2)],
  initializers: [ints('to', 1, 8)],
});
const convolution = model([op('y', 'Conv', 'x, w')], {
  inputs: [f32('x', 'batch', 'channels', 'height', 'width')],
  initializers: [ones('w', 4, 5, 3, 3)],
});
const range = (min, opt, max, name = 'x') => ({ name, min, opt, max });

describe('sizes that cannot run are refused', () => {
  test.each([
    [
      'batch = 8',
      flatten,
      range([1, 4, 2], [1, 4, 2], [8, 4, 2]),
      'batch = 1',
      range([1, 4, 2], [1, 4, 2], [1, 4, 2]),
    ],
    [
      'channels = 256',
      convolution,
      range([1, 5, 8, 8], [1, 5, 8, 8], [4, 256, 9, 9]),
      'channels = 5',
      range([1, 5, 8, 8], [1, 5, 8, 8], [4, 5, 9, 9]),
    ],
    [
      'height = 1 and width = 2',
      convolution,
      range([1, 5, 1, 2], [1, 5, 8, 8], [4, 5, 9, 9]),
      'height from 3 to 9 and width from 3 to 9',
      range([1, 5, 3, 3], [1, 5, 8, 8], [4, 5, 9, 9]),
    ],
  ])('%s', async (at, given, asked, change, offered) => {
    const folder = scratchFolder();
    expect(await exported(given, { profiles: [[offered], [asked]] }, folder)).toMatchObject({
      status: 'bad-sizes',
      refusal: {
        profile: 1,
        node: { label: 'y' },
        message: expect.stringContaining(`where ${at}.`),
        offer: { change, profile: [offered] },
      },
    });
    expect(readdirSync(folder)).toEqual([]);
  });

  test('as are the values of a shape tensor, but not the shape of a list of integers', async () => {
    const reshape = model([op('y', 'Reshape', 'x, to')], {
      inputs: [f32('x', 6), tensorInfo('to', 'int64', [2])],
    });
    expect(await exported(reshape, { profiles: [[range([2, 3], [2, 3], [2, 4], 'to')]] })).toMatchObject({
      refusal: { offer: { profile: [range([2, 3], [2, 3], [2, 3], 'to')] } },
    });
    const lookUp = model([op('y', 'Gather', 'x, at')], {
      inputs: [f32('x', 1, 4), tensorInfo('at', 'int64', [1])],
    });
    expect(await exported(lookUp, { profiles: [[range([1], [1], [1], 'at')]] })).toMatchObject({
      status: 'built',
    });
  });
});

describe('suggested sizes', () => {
  const suggested = (given) => {
    const inputs = given.graph.inputs.map(({ name, type }) => ({ name, ...type, isShapeTensor: false }));
    return Object.entries(suggestSizes(given, inputs)).map(
      ([key, { min, opt, max }]) => `${key.slice(5)} ${min} ${opt} ${max}`,
    );
  };

  test('are given only where the name says what a dimension is', () => {
    const inputs = [
      f32('x', 'batch_size', 'sequence_length', 'past_sequence_length', 'batch*2', 's77', null),
    ];
    expect(suggested(model([op('y', 'Relu', 'x')], { inputs }))).toEqual([
      'batch_size 1 1 8',
      'sequence_length 1 64 128',
    ]);
  });

  test('are two profiles for a decoder, whose mask covers the cache and the new tokens', () => {
    const given = model([op('all', 'Concat', 'past, x', { axis: 0 }), op('y', 'Mul', 'all, mask')], {
      inputs: [f32('x', 'seq'), f32('past', 'past_length'), f32('mask', 'past_length + 1')],
    });
    const inputs = given.graph.inputs.map(({ name, type }) => ({ name, ...type, isShapeTensor: false }));
    const largest = (text) =>
      ['seq', 'past_length', 'past_length + 1'].map((name) => text[`name:${name}`].max);
    expect(suggestProfiles(given, inputs).map(largest)).toEqual([
      ['128', '0', '128'],
      ['1', '1023', '1024'],
    ]);
  });

  test('keep to what the model runs', () => {
    expect(suggested(withPositions())).toEqual(['batch 1 1 8', 'tokens 1 64 100']);
    expect(suggested(flatten)).toEqual(['batch 1 1 1']);
    expect(suggested(convolution)).toContain('channels 5 5 5');
    const speech = model([op('y', 'Conv', 'x, w')], {
      inputs: [f32('x', 1, 1, 'sequence')],
      initializers: [ones('w', 1, 1, 400)],
    });
    expect(suggested(speech)).toEqual(['sequence 400 25600 51200']);
  });
});
