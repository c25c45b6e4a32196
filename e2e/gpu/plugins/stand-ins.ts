import fc from 'fast-check';
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { formatDeclarations } from '../../../app/model/declarations/declarations-file.ts';
import { customOutputsOf } from '../../../app/model/declarations/declared-shapes.ts';
import { makeModel, makeNode, tensorInfo } from '../../../app/model/onnx/make.ts';
import { indexModel } from '../../../app/model/onnx/model-index.ts';
import { inferShapes } from '../../../app/model/shapes/infer.ts';
import { stageModel } from '../../../app/runtime/runner/stage-model.ts';
import { standInNode } from '../../../app/runtime/tensorrt/plugins/stand-in.ts';
import { folder, saved, trtscope, workerWith } from './setting.ts';

const SIZE = 'size(1, floor_div(in0[1] * in0[2], 2), in0[1] * in0[2])';
export const FIND = {
  op: 'Find',
  outputs: [
    { dtype: 'in0', shape: ['in1[0]', 'ceil_div(in0[-1], attr.stride[1])', SIZE] },
    { dtype: 'int32', shape: [] },
  ],
};

/** The operator, and an Identity after its first output. */
export function modelWith(op, attributes = {}, outputs = ['y'], dtype = 'float32') {
  const node = makeNode(
    op,
    ['x', 'rois'],
    outputs,
    { k: 7, stride: [1, 3], ...attributes },
    { name: 'custom' },
  );
  return makeModel({
    nodes: [node, makeNode('Identity', ['y'], ['z'], {}, { name: 'after' })],
    inputs: [tensorInfo('x', 'float32', ['batch', 3, 20, 32]), tensorInfo('rois', 'float32', [10, 5])],
    outputs: [tensorInfo('z', dtype)],
  });
}

function withStandIn(model, declaration) {
  const [node, ...rest] = model.graph.nodes;
  return { ...model, graph: { ...model.graph, nodes: [standInNode(node, declaration), ...rest] } };
}

/** Negative operands included, where ways of rounding a division part. */
const { expression } = fc.letrec((tie) => {
  const leaf = fc.constantFrom(
    '2',
    '5',
    '-3',
    'in0[1]',
    'in0[2]',
    'in0[-1]',
    'in1[0]',
    'attr.k',
    'attr.stride[1]',
  );
  const forms = ['(a + b)', '(a - b)', '(a * b)', '(a == b)', '(a < b)', 'min(a, b)', 'max(a, b)'];
  const operation = fc
    .tuple(
      fc.constantFrom(...forms, 'floor_div(a, max(b, 2))', 'ceil_div(a, max(b, 2))'),
      tie('expression'),
      tie('expression'),
    )
    .map(([form, a, b]) => form.replace(/\b[ab]\b/g, (name) => ({ a, b })[name]));
  return { expression: fc.oneof({ maxDepth: 3, depthSize: 'large' }, leaf, operation, operation) };
});

const CASES = [
  FIND.outputs,
  [{ dtype: 'int64', shape: ['in0[:-2]', 'in1', 'in0[0] * 2'] }],
  [{ dtype: 'bool', shape: [] }],
  [{ dtype: 'float16', shape: ['in0[1:9]', 'attr.k'] }],
  [
    { dtype: 'in1', shape: ['size(2, 1, in1[0])', '4'] },
    { dtype: 'int32', shape: ['size(2, 1, in1[0])'] },
    { dtype: 'int64', shape: [] },
  ],
  ...fc
    .sample(fc.noBias(expression), { seed: 3, numRuns: 100 })
    .map((text) => [{ dtype: 'int32', shape: [`max(${text}, 0 - ${text}) + 1`] }]),
];

export function standInTests() {
  it(`a stand-in's types and shapes equal ours, for ${CASES.length} declarations`, async () => {
    using worker = workerWith();
    for (const outputs of CASES) {
      const declaration = { op: 'Op', outputs };
      const model = modelWith(
        'Op',
        {},
        outputs.map((_, at) => (at ? `y${at}` : 'y')),
        outputs[0].dtype.replace(/^in\d$/, 'float32'),
      );
      const index = indexModel(model);
      const { types } = inferShapes(index, { customOutputs: customOutputsOf([declaration]) });
      const ours = index.nodes.map((entry) =>
        entry.outputs.map((id) => [
          types[id].dtype,
          types[id].shape.map((size) => (typeof size === 'number' ? size : -1)),
        ]),
      );
      using staged = await stageModel(withStandIn(model, declaration));
      const { value, crash } = await worker.parse({
        ...staged.source,
        layerKeys: ['custom', 'after'],
      });
      const theirs = value?.layerOutputs.map((tensors) => tensors.map(({ dtype, shape }) => [dtype, shape]));
      assert.deepEqual(
        { outputs, crash, errors: value?.errors, types: theirs },
        { outputs, crash: null, errors: [], types: ours },
      );
    }
  });

  const ops = join(folder, 'find.json');
  writeFileSync(ops, formatDeclarations([FIND]));

  it('a declared operator stays unsupported, and the node after it is checked', async () => {
    const model = await saved('declared', modelWith('Find'));
    const { stdout, stderr } = await trtscope(
      'check',
      model,
      `--ops=${ops}`,
      '--nodes',
      '--json',
      '--logLevel=info',
    );
    assert.match(stderr, /Successfully created plugin: TrtscopeStandIn/);
    assert.doesNotMatch(stderr, /operator: TrtscopeStandIn|not implemented/);
    const { verdict, nodes } = JSON.parse(stdout);
    assert.deepEqual(
      [verdict, ...nodes.map(({ status }) => status)],
      ['blocked', 'unsupported', 'supported'],
    );
    const { tensorrt, shape } = nodes[1].outputs[0];
    assert.deepEqual([tensorrt, shape], [{ dtype: 'float32', shape: [10, 11, -1] }, [10, 11, 'n ≤ 60']]);
  });

  for (const [name, model, words] of [
    ['a declared operator', modelWith('Find'), /Find/],
    [
      'a stand-in written into the model itself',
      withStandIn(modelWith('Find'), FIND),
      /could not find any supported formats/i,
    ],
  ]) {
    it(`no engine is exported with ${name}`, async () => {
      const engine = join(folder, `${name}.engine`);
      const flags = [`--ops=${ops}`, '--logLevel=error', '--shapes=x:1x3x20x32', `--saveEngine=${engine}`];
      const { code, stdout, stderr } = await trtscope('build', await saved(name, model), ...flags);
      assert.deepEqual([code, existsSync(engine)], [1, false], stdout + stderr);
      assert.match(stdout + stderr, words);
    });
  }
}
