import { execFileSync } from 'node:child_process';
import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { classifier } from '../../session/samples/models.ts';
import { LIMITS } from './limits.ts';
import { makeGraph, makeModel, makeNode, makeTensor } from './make.ts';
import { decodeModel, decodeTensor, readModel } from './read-model.ts';
import { readBigInts, readNumbers } from './tensor-data.ts';
import { bytesFieldHeader, varints } from './wire-format.ts';
import { encodeModel } from './write-model.ts';

const field = (number, ...parts) => {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([bytesFieldHeader(number, body.length), body]);
};
const int = (number, value) => varints(number * 8, value);
const modelOf = (...graphParts) => Buffer.concat([int(1, 8), field(7, ...graphParts)]);
const latin1 = (text) => Buffer.from(text, 'latin1');
const faultOf = (content) => readModel(scratchFile('model.onnx', content)).catch((error) => error.fault);

describe('weights', () => {
  test('large ones stay on disk, and read back the same', async () => {
    const values = Array.from({ length: 5000 }, (_, at) => at / 4);
    const initializers = [
      makeTensor('large', 'float32', [5000], values),
      makeTensor('small', 'int64', [1], [7]),
    ];
    const { model } = await readModel(
      scratchFile('模型 папка/modèle 1.ONNX', encodeModel(makeModel({ initializers }))),
    );
    const [large, small] = model.graph.initializers;
    expect([large.storage.kind, small.storage.kind]).toEqual(['file', 'memory']);
    expect([...readNumbers(large)]).toEqual(values);
  });

  test('a 5 GB payload is skipped, and what follows it is read', async () => {
    const size = 5e9;
    const tensorHead = Buffer.concat([int(1, size), int(2, 2), bytesFieldHeader(9, size)]);
    const graphHead = Buffer.concat([bytesFieldHeader(5, tensorHead.length + size), tensorHead]);
    const name = field(2, 'after the weights');
    const head = Buffer.concat([
      int(1, 8),
      bytesFieldHeader(7, graphHead.length + size + name.length),
      graphHead,
    ]);
    const path = scratchFile('sparse.onnx', head);
    truncateSync(path, head.length + size);
    appendFileSync(path, name);
    const { graph } = (await readModel(path)).model;
    expect(graph.name).toBe('after the weights');
    expect(graph.initializers[0].storage).toMatchObject({ kind: 'file', offset: head.length, length: size });
  });

  test('are refused once the file has changed, not read from the wrong place', async () => {
    const path = scratchFile('model.onnx', encodeModel(classifier()));
    const { model } = await readModel(path);
    appendFileSync(path, field(6, 'a note'));
    expect(() => readNumbers(model.graph.initializers[0])).toThrow('model.onnx has changed on disk');
  });

  const minusTwo = [0xfe, ...Array(8).fill(0xff), 1];
  test.each([
    ['packed int64', [int(2, 7), field(7, [0xac, 2], minusTwo)], [300, -2]],
    ['int64, one by one', [int(2, 7), int(7, 300), [7 * 8, ...minusTwo]], [300, -2]],
    ['int64 in two packed parts', [int(2, 7), field(7, [5]), field(7, [6])], [5, 6]],
    ['int8 as int32', [int(2, 3), field(5, [100], minusTwo)], [100, -2]],
    ['float16 as int32', [int(2, 10), field(5, varints(0x3c00, 0xc100))], [1, -2.5]],
    ['int4, two to a value', [int(2, 22), field(5, varints(0xe7))], [7, -2]],
    ['uint32 as uint64', [int(2, 12), field(11, varints(4_000_000_000, 1))], [4_000_000_000, 1]],
    ['floats, one by one', [int(2, 1), [37, 0, 0, 0x80, 0x3f], [37, 0, 0, 0, 0x40]], [1, 2]],
  ])('%s', (_, parts, values) => {
    const tensor = decodeTensor(Buffer.concat([int(1, 2), ...parts.map((part) => Buffer.from(part))]));
    expect([...readNumbers(tensor)]).toEqual(values);
  });

  test('64-bit integers are exact', () => {
    const values = [2n ** 63n - 1n, -(2n ** 63n)];
    const nodes = [makeNode('Slice', [], ['y'], { ends: values })];
    const { graph } = decodeModel(
      encodeModel(makeModel({ nodes, initializers: [makeTensor('e', 'int64', [2], values)] })),
    );
    expect(readBigInts(graph.initializers[0])).toEqual(values);
    expect(graph.nodes[0].attributes[0].value).toEqual(values);
  });
});

test('an attribute that does not state its kind gets it from its content', () => {
  const attributes = [
    field(5, field(1, 'axis'), int(3, 0)),
    field(5, field(1, 'perm'), int(8, 1), int(8, 0)),
  ];
  expect(decodeModel(modelOf(field(1, ...attributes))).graph.nodes[0].attributes).toEqual([
    { name: 'axis', type: 'int', value: 0n },
    { name: 'perm', type: 'ints', value: [1n, 0n] },
  ]);
});

describe('text models', () => {
  const text = `# a comment
ir_version: 8
graph { node { input: "x" output: "y" op_type: "Elu" attribute { name: "alpha" f: 0.5 type: FLOAT } }
  initializer { dims: 2 data_type: 1 float_data: [1.5, 2] name: "w" }
  input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_param: "n" } } } } } }
opset_import { version: 18 }`;
  const json = JSON.stringify({
    irVersion: '8',
    graph: {
      node: [
        {
          input: ['x'],
          output: ['y'],
          op_type: 'Elu',
          attribute: [{ name: 'alpha', f: 0.5, type: 'FLOAT' }],
        },
      ],
      initializer: [{ dims: ['2'], dataType: 1, rawData: 'AADAPwAAAEA=', name: 'w' }],
      input: [{ name: 'x', type: { tensorType: { elemType: 1, shape: { dim: [{ dimParam: 'n' }] } } } }],
    },
    opsetImport: [{ version: '18' }],
  });

  test.each([
    ['text', text],
    ['text', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['json', json],
    ['json', `\ufeff\r\n${json}`],
  ])('%s is converted (%#)', async (format, content) => {
    const file = await readModel(scratchFile('model.onnx', content));
    const { nodes, inputs, initializers } = file.model.graph;
    expect(file.format).toBe(format);
    expect(nodes[0]).toMatchObject({ op: 'Elu', attributes: [{ name: 'alpha', type: 'float', value: 0.5 }] });
    expect(inputs[0].type).toEqual({ kind: 'tensor', dtype: 'float32', shape: ['n'] });
    expect([...readNumbers(initializers[0])]).toEqual([1.5, 2]);
  });

  test('a mistake in one is named', async () => {
    expect((await faultOf(text.replace('op_type', 'optype'))).explanation).toMatch(/protobuf text.*optype/);
  });
});

describe('a file that holds no model is named for what it is', () => {
  const whole = encodeModel(classifier());
  const damaged = Buffer.from(whole).fill(0xff, 40, 60);
  test.each([
    ['', 'empty-file', /empty/],
    [
      'version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 90387606\n',
      'git-lfs-pointer',
      /90,387,606/,
    ],
    ['\ufeff\n<!DOCTYPE html>\n<html lang="en">', 'not-a-model', /HTML page/],
    ['Entry not found', 'not-a-model', /plain text that begins "Entry not found"/],
    ['<\n  ir_version: 10\n>\ngraph (float x) => (float x) {}', 'not-a-model', /textual syntax.* reads\.$/],
    ['{"error": "Unauthorized"}', 'not-a-model', /JSON text/],
    [latin1('vtrt\x01\0\0\0'), 'not-a-model', /TensorRT engine/],
    [latin1('ftrt\xef\0\0\0'), 'not-a-model', /TensorRT engine/],
    [latin1('\x0c\0\0\0{"batch": 1}ftrt\0'), 'not-a-model', /TensorRT engine/],
    [latin1('PK\x03\x04\0\0\x08\x08\0\0archive/data.pkl'), 'not-a-model', /is a PyTorch checkpoint/],
    [latin1('\x80\x02\x8a\nl\xfc\x9cF'), 'not-a-model', /pickle/],
    [latin1('\x50\0\0\0\0\0\0\0{"weight":'), 'not-a-model', /safetensors/],
    [gzipSync(whole), 'not-a-model', /compressed/],
    [field(1, field(1, 'conv'), field(2, 'Conv2D')), 'not-a-model', /no ONNX graph/],
    [Buffer.alloc(4096), 'not-a-model', /unknown kind/],
    [whole.subarray(0, 50_000), 'truncated-file', /cut short: it has 50,000 bytes/],
    [whole.subarray(0, 2), 'truncated-file', /before the graph/],
    [Buffer.from(whole).fill(0, 50_000), 'truncated-file', /ends in zeros/],
    [damaged, 'corrupt-file', /damaged at byte/],
  ])('%#', async (content, rule, explanation) => {
    expect(await faultOf(content)).toMatchObject({ rule, explanation: expect.stringMatching(explanation) });
  });

  test('a path that cannot be read is no fault of a model', async () => {
    const folder = scratchFolder();
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    await expect(readModel(join(folder, 'gone.onnx'))).rejects.toMatchObject({ code: 'path-unreadable' });
    await expect(readModel(folder)).rejects.toThrow('it is a folder');
    await expect(readModel(join(folder, 'pipe'))).rejects.toThrow('not an ordinary file');
  });
});

describe('limits', () => {
  const nested = (depth) =>
    makeGraph({
      nodes: [
        depth ? makeNode('If', ['c'], ['y'], { then_branch: nested(depth - 1) }) : makeNode('Abs', [], []),
      ],
    });

  test('nesting is read up to the limit, and refused past it', async () => {
    expect(await faultOf(encodeModel(makeModel(nested(LIMITS.nesting.most))))).toHaveProperty('model');
    expect((await faultOf(encodeModel(makeModel(nested(LIMITS.nesting.most + 1))))).explanation).toMatch(
      /nested bodies/,
    );
  });

  const calling = (ops, domain = 'my') => ops.map((op) => makeNode(op, ['x'], ['y'], {}, { domain }));
  const local = (name, nodes, domain = 'my') => ({
    name,
    domain,
    nodes,
    inputs: ['x'],
    outputs: ['y'],
    opsets: [],
    attributeNames: [],
    attributeDefaults: [],
    valueInfo: [],
  });
  const doubling = (depth, last = calling(['Tanh'], '')) =>
    Array.from({ length: depth + 1 }, (_, at) =>
      local(`F${at}`, at < depth ? calling([`F${at + 1}`, `F${at + 1}`]) : last),
    );
  const faultWith = (functions, nodes = calling(['F0'])) =>
    faultOf(encodeModel({ ...makeModel({ nodes }), functions }));

  test('calls count as the nodes that they stand for', async () => {
    expect(await faultWith(doubling(17))).toHaveProperty('model');
    expect(await faultWith([local('F0', calling(['F0', 'F0']))])).toHaveProperty('model');
    const names = Array.from({ length: 11 }, (_, at) => `F${at}`);
    const inBranch = [makeNode('If', ['c'], ['y'], { then_branch: makeGraph({ nodes: calling(['F0']) }) })];
    for (const fault of [
      await faultWith(doubling(19)),
      await faultWith(doubling(60, [])),
      await faultWith(doubling(24), inBranch),
      await faultWith([local('F0', [], 'other'), ...doubling(24)]),
      await faultWith(doubling(24), calling(['F0'], 'other')),
      await faultWith(names.map((name) => local(name, calling(names)))),
    ]) {
      expect(fault).toMatchObject({
        rule: 'model-too-large',
        explanation: expect.stringContaining('written out'),
      });
    }
  });

  const repeated = (part, count) => Buffer.alloc(part.length * count, part);
  test.each([
    [/500,000 nodes/, () => repeated(field(1), LIMITS.nodes.most + 1)],
    [/attributes/, () => field(1, repeated(field(5), LIMITS.messages.most))],
    [/attributes/, () => field(1, repeated(field(9), LIMITS.messages.most))],
    [/attributes/, () => field(13, repeated(field(4), LIMITS.messages.most))],
    [/names and numbers/, () => field(1, field(5, field(8, Buffer.alloc(LIMITS.values.most + 1))))],
    [/names and numbers/, () => field(5, field(1, Buffer.alloc(LIMITS.values.most + 1)))],
  ])('a small file cannot ask for endless memory (%#)', async (explanation, graph) => {
    expect(await faultOf(modelOf(graph()))).toMatchObject({
      rule: 'model-too-large',
      explanation: expect.stringMatching(explanation),
    });
  });
});
