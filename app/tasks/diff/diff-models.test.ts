import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { arbitraryModel } from '../../../e2e/testing/arbitrary-model.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { matchModels } from '../../model/match/match-models.ts';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { convertedTensor } from '../../model/onnx/tensor-data.ts';
import { mapScopes } from '../../model/onnx/walk.ts';
import { diffModels } from './diff-models.ts';
import { summariseDiff } from './summary.ts';

const weights = (name, seed) =>
  makeTensor(
    name,
    'float32',
    [4, 4],
    Array.from({ length: 16 }, (_, at) => Math.sin(seed * 16 + at)),
  );

/** Blocks of attention's shape, with names numbered in order as exporters do. `edit` may change or add a step. */
function blocks(layers, edit = (_step, add, ...node) => add(...node)) {
  const [nodes, initializers, counts] = [[], [makeTensor('two', 'float32', [], [2])], {}];
  const add = (op, inputs, attributes?) => {
    const name = `${op}_${(counts[op] = (counts[op] ?? 0) + 1)}`;
    nodes.push(makeNode(op, inputs, [`${name}_out`], attributes, { name }));
    return `${name}_out`;
  };
  let x = 'x';
  for (const layer of layers) {
    const step = (name, ...node) => edit(`${layer}.${name}`, add, ...node);
    const [q, k, v] = ['q', 'k', 'v'].map((name, at) => {
      initializers.push(weights(`w${initializers.length}`, layer * 3 + at));
      return step(name, 'MatMul', [x, initializers.at(-1).name]);
    });
    const scores = step('scale', 'Div', [
      step('scores', 'MatMul', [q, step('turn', 'Transpose', [k])]),
      'two',
    ]);
    const mixed = step('mix', 'MatMul', [step('softmax', 'Softmax', [scores], { axis: 1 }), v]);
    x = step('sum', 'Add', [x, step('act', 'Relu', [mixed])]);
  }
  nodes.push(makeNode('Neg', [x], ['y'], {}, { name: 'last' }));
  return makeModel({
    nodes,
    initializers,
    inputs: [tensorInfo('x', 'float32', [4, 4])],
    outputs: [tensorInfo('y', 'float32', [4, 4])],
  });
}

const at =
  (wanted, change) =>
  (step, add, ...node) =>
    step === wanted ? change(add, ...node) : add(...node);
const withGraph = (model, parts) => ({ ...model, graph: { ...model.graph, ...parts } });

/** As another exporter would write it: no name but the interface's stays. */
function renamed(model) {
  const kept = new Set(['', ...[...model.graph.inputs, ...model.graph.outputs].map(({ name }) => name)]);
  const name = (old) => (kept.has(old) ? old : `new/${old}`);
  const item = (each) => (typeof each === 'string' ? name(each) : { ...each, name: name(each.name) });
  return mapScopes(model, (scope) => ({
    ...scope,
    nodes: scope.nodes.map((node) => ({
      ...node,
      name: '',
      inputs: node.inputs.map(name),
      outputs: node.outputs.map(name),
    })),
    inputs: scope.inputs.map(item),
    outputs: scope.outputs.map(item),
    ...(scope.initializers && { initializers: scope.initializers.map(item) }),
  }));
}

const lines = async (before, after) =>
  (await diffModels(before, after)).changes.map(({ kind, subject, op, name, scope, details }) =>
    [
      kind,
      ...scope,
      op || subject,
      ...(kind === 'added' && op ? [] : [name]),
      ...(kind === 'changed' ? details.map(({ text }) => text) : []),
    ].join(' '),
  );

const base = blocks([0, 1, 2]);

describe.each([
  ['with numbered names', (model) => model],
  ['after a re-export with new names', renamed],
])('%s', (_, exported) => {
  const changesTo = (model) => lines(base, exported(model));

  test('the same model has no change', async () => {
    expect(await changesTo(blocks([0, 1, 2]))).toEqual([]);
  });

  test('one more node is one change, though it shifts the later names', async () => {
    const biased = at('0.act', (add, ...node) => add('Add', [add(...node), 'two']));
    expect(await changesTo(blocks([0, 1, 2], biased))).toEqual(['added Add']);
  });

  test('an attribute, an operator and a connection are found at their node', async () => {
    expect(
      await changesTo(
        blocks(
          [0, 1, 2],
          at('1.softmax', (add, op, inputs) => add(op, inputs, { axis: 0 })),
        ),
      ),
    ).toEqual(['changed Softmax Softmax_2 The attribute axis changed from 1 to 0.']);
    expect(
      await changesTo(
        blocks(
          [0, 1, 2],
          at('1.act', (add, _op, inputs) => add('Tanh', inputs)),
        ),
      ),
    ).toEqual(['changed Relu Relu_2 The operator changed from Relu to Tanh.']);
    expect(
      await changesTo(
        blocks(
          [0, 1, 2],
          at('2.sum', (add, op, inputs) => add(op, ['x', inputs[1]])),
        ),
      ),
    ).toEqual(['changed Add Add_3 Input 0 reads x in place of Add_2_out.']);
  });

  test('a changed weight is found, with the size of the change', async () => {
    const ones = (last) =>
      withGraph(base, {
        initializers: base.graph.initializers.with(
          5,
          makeTensor('w5', 'float32', [4, 4], [...Array(15).fill(1), last]),
        ),
      });
    expect(await lines(ones(1), exported(ones(2)))).toEqual([
      'changed MatMul MatMul_7 Input 1 (w5) differs in 1 of 16 elements, by 25% of its norm.',
    ]);
  });

  test('new weights everywhere change only the nodes that read them', async () => {
    expect(
      (await changesTo(blocks([3, 4, 5]))).map((line) => /^changed MatMul .* differs in 16 of 16/.test(line)),
    ).toEqual(Array(9).fill(true));
  });

  test('a node that is replaced by several is removed, and they stand at it', async () => {
    const spelled = blocks(
      [0, 1, 2],
      at('1.act', (add, _op, [x]) => add('Mul', [x, add('Sigmoid', [x])])),
    );
    const { changes } = await diffModels(base, exported(spelled));
    const relu = base.graph.nodes.findIndex(({ name }) => name === 'Relu_2');
    expect(changes.map(({ kind, op, before, near }) => [kind, op, before ?? near])).toEqual([
      ['removed', 'Relu', relu],
      ['added', 'Sigmoid', relu],
      ['added', 'Mul', relu],
    ]);
    const [first, second] = [base, exported(spelled)].map(indexModel);
    const partner = matchModels(first.model, second.model).tensors.forward[first.nodes[relu].outputs[0]];
    expect(second.tensors[partner].name).toContain('Mul_1_out');
  });

  test('a part in FP16 shows as Casts, types and converted weights', async () => {
    const half = blocks(
      [0, 1, 2],
      at('0.q', (add, op, [x, w]) => add('Cast', [add(op, [add('Cast', [x], { to: 10 }), w])], { to: 1 })),
    );
    const initializers = half.graph.initializers.map((each) =>
      each.name === 'w1' ? convertedTensor(each, 'w1', 'float16') : each,
    );
    expect(await changesTo(withGraph(half, { initializers }))).toEqual([
      'changed MatMul MatMul_1 Input 1 (w1) is converted from float32 to float16. The output changed from float32 to float16.',
      'added Cast',
      'added Cast',
    ]);
  });

  test('bodies and functions are compared too', async () => {
    const nested = (alpha, op, name) => {
      const branch = (node) => makeGraph({ nodes: [node], outputs: [{ name: node.outputs[0] }] });
      const branches = {
        then_branch: branch(makeNode('Elu', ['a'], ['b'], { alpha })),
        else_branch: branch(makeNode('Abs', ['a'], ['c'])),
      };
      const nodes = [makeNode('Exp', ['p'], ['q']), makeNode(op, ['q'], ['r'], {}, { name: 'inner' })];
      return makeModel(
        {
          nodes: [
            makeNode(name, ['x'], ['a'], {}, { domain: 'local' }),
            makeNode('If', ['on'], ['y'], branches, { name: 'if' }),
          ],
          inputs: [tensorInfo('x', 'float32', [2]), tensorInfo('on', 'bool', [])],
          outputs: [tensorInfo('y', 'float32', [2])],
        },
        { functions: [makeFunction({ name, domain: 'local', inputs: ['p'], outputs: ['r'], nodes })] },
      );
    };
    expect(await lines(nested(0.5, 'Sin', 'Block'), exported(nested(0.25, 'Cos', 'Block_1')))).toEqual([
      'changed Block Sin inner The operator changed from Sin to Cos.',
      'changed if.then_branch Elu Elu#0 The attribute alpha changed from 0.5 to 0.25.',
    ]);
  });
});

test('nodes between two edits are found again without their names', async () => {
  const chain = (...ops) =>
    makeModel({
      nodes: ops.map((op, step) => makeNode(op, [`t${step}`], [`t${step + 1}`], {}, { name: op })),
      inputs: [{ name: 't0' }],
    });
  expect(await lines(chain('Relu', 'Exp', 'Neg'), renamed(chain('Exp', 'Neg', 'Tanh')))).toEqual([
    'removed Relu Relu',
    'added Tanh',
  ]);
});

test('without names, the weights tell which block was taken out', async () => {
  const { changes } = await diffModels(base, renamed(blocks([0, 2])));
  const removed = changes.filter(({ kind }) => kind === 'removed').map(({ name }) => name);
  expect(removed).toHaveLength(10);
  expect(removed).toEqual(expect.arrayContaining(['MatMul_6', 'MatMul_7', 'MatMul_8', 'Softmax_2']));
});

test('inputs, outputs, versions and unread weights are changes outside the nodes', async () => {
  const other = withGraph(
    { ...base, opsets: [{ domain: 'ai.onnx', version: 20 }] },
    {
      inputs: [tensorInfo('x', 'float32', ['n', 4]), tensorInfo('more', 'int64', [1])],
      outputs: [tensorInfo('z', 'float32', [4, 4])],
      nodes: base.graph.nodes.with(-1, { ...base.graph.nodes.at(-1), outputs: ['z'] }),
      initializers: [...base.graph.initializers, weights('spare', 9)],
    },
  );
  expect(await lines(base, other)).toEqual([
    'changed model  The opset of ONNX changed from 18 to 20.',
    'changed input x It changed from float32[4, 4] to float32[n, 4].',
    'added input more',
    'changed output y It is now called z.',
    'added weight spare',
  ]);
});

test('a constant counts by its value, in a node or in an initializer', async () => {
  const asNode = (value) =>
    withGraph(base, {
      initializers: base.graph.initializers.slice(1),
      nodes: [
        makeNode('Constant', [], ['two'], { value: makeTensor('', 'float32', [], [value]) }),
        ...base.graph.nodes,
      ],
    });
  expect(await lines(base, asNode(2))).toEqual([]);
  expect(await lines(asNode(2), asNode(3))).toEqual(
    [1, 2, 3].map((n) => `changed Div Div_${n} Input 1 (two) changed from 2 to 3.`),
  );
});

test('weights that cannot be read are never called the same', async () => {
  const folder = scratchFolder();
  const external = () => {
    const storage = { kind: 'external', folder, location: 'gone.data', offset: 0, length: 64 };
    return withGraph(base, {
      initializers: base.graph.initializers.with(1, { ...weights('w1', 0), storage }),
    });
  };
  const diff = await diffModels(external(), renamed(external()));
  expect(diff.notCompared).toEqual({
    count: 1,
    reason: expect.stringContaining('"gone.data", and that file is missing'),
  });
  expect(summariseDiff(diff)).not.toContain('same weights');
});

test('one element of a large weight is found, and a cancel stops the search', async () => {
  const large = (last) => {
    const values = new Float32Array(300_001).fill(1).fill(last, -1);
    return makeModel({
      nodes: [makeNode('Abs', ['w'], ['y'])],
      initializers: [makeTensor('w', 'float32', [values.length], values)],
    });
  };
  expect((await lines(large(1), large(2)))[0]).toContain('differs in 1 of 300,001 elements, by 0.18%');
  await expect(diffModels(large(1), large(2), { signal: AbortSignal.abort() })).rejects.toThrow('aborted');
});

test('any model, however broken, equals its copy and can be compared with any other', async () => {
  const property = fc.asyncProperty(arbitraryModel, arbitraryModel, async (first, second) => {
    expect((await diffModels(first, structuredClone(first))).changes).toEqual([]);
    const { changes, sameNodes } = await diffModels(first, second);
    expect(sameNodes + changes.filter(({ before }) => before !== null).length).toBe(
      indexModel(first).nodes.length,
    );
  });
  await fc.assert(property, { seed: 17, numRuns: 60, endOnFailure: true });
});
