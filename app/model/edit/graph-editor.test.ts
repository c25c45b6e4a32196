import { describe, expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../e2e/testing/fix-bench.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../onnx/make.ts';
import { readNumbers } from '../onnx/tensor-data.ts';
import { decline } from './decline.ts';
import { GraphEditor } from './graph-editor.ts';
import { constant } from './value.ts';

const { expectFixed, newProver, run } = fixBench();

function edited(model, op, lower) {
  const edit = new GraphEditor(model);
  for (const entry of edit.index.nodes)
    if (entry.node.op === op) edit.replace(entry, lower(edit.site(entry)));
  return edit.finish();
}

test('keeps the names that the model uses, makes new ones unique, and removes only what the edit left unused', () => {
  const nodes = [
    makeNode('Neg', ['x'], ['target/Exp_output'], {}, { name: 'unused all along' }),
    makeNode('Add', ['x', 'w'], ['sum']),
    makeNode('Mul', ['x', 'sum'], ['y'], {}, { name: 'target' }),
  ];
  const initializers = [makeTensor('w', 'float32', [2]), makeTensor('spare', 'float32', [2])];
  const valueInfo = [tensorInfo('sum', 'float32', [2])];
  const before = makeModel({
    nodes,
    initializers,
    valueInfo,
    inputs: [tensorInfo('x', 'float32', [2])],
    outputs: [tensorInfo('y', 'float32', [2])],
  });
  const { model, preview } = edited(before, 'Mul', (site) => site.input(0).map('Exp').map('Log'));
  expect(model.graph.nodes.map(({ name, outputs }) => [name, ...outputs])).toEqual([
    ['unused all along', 'target/Exp_output'],
    ['target/Exp', 'target/Exp_output_1'],
    ['target', 'y'],
  ]);
  expect(model.graph.nodes[0]).toBe(nodes[0]);
  expect([model.graph.initializers.map(({ name }) => name), model.graph.valueInfo]).toEqual([['spare'], []]);
  expect(preview).toMatchObject({
    replaced: [2],
    removed: [1],
    becomes: [{ node: 2, ops: ['Exp', 'Log'] }],
    addedCount: 2,
  });
});

test.each([11, 13, 18])('spells axes as opset %i does', async (opset) => {
  const model = sketch((s) => s.node('Identity', [s.input(['batch', 3])]), opset);
  const change = edited(model, 'Identity', (site) =>
    site.input(0).unsqueeze(0, 1).reduce('Sum', [0]).reduce('Max', [0]),
  );
  expect(await newProver().prove(model, change, 'exact')).toMatchObject({
    outcome: 'proved',
    maxDifference: 0,
  });
});

test('raises an old model to opset 11 with its results intact', async () => {
  const model = sketch((s) => {
    const clipped = s.node('Clip', [s.node('Identity', [s.input([1, 2, 3, 3])])], { max: 0.5 });
    const padded = s.node('Pad', [clipped], { pads: [0, 0, 1, 0, 0, 0, 0, 2], value: 1.5 });
    const grown = s.node('Upsample', [padded, s.constant([1, 1, 2, 3])]);
    return s.node('TopK', [s.node('Slice', [grown], { starts: [1], ends: [2n ** 63n - 1n], axes: [3] })], {
      k: 4,
    });
  }, 9);
  const nodes = model.graph.nodes.map((node) =>
    node.op === 'TopK' ? { ...node, outputs: [...node.outputs, 'places'] } : node,
  );
  const before = { ...model, graph: { ...model.graph, nodes } };
  const change = edited(before, 'Identity', (site) => site.input(0).map('Neg').map('Neg'));
  expect(change.model.opsets).toEqual([{ domain: '', version: 11 }]);
  expect(await newProver().prove(before, change, 'exact')).toMatchObject({
    outcome: 'proved',
    maxDifference: 0,
  });
});

test("gives an old FP16 model's bounds and fills its own type", async () => {
  const model = sketch((s) => {
    const clipped = s.node('Clip', [s.node('Identity', [s.input([2, 9], 'float16')])], { max: 0.5 });
    return s.node('Pad', [clipped], { pads: [0, 1, 0, 0], value: 1.5 });
  }, 9);
  const change = edited(model, 'Identity', (site) => site.input(0).map('Neg').map('Neg'));
  expect(await newProver().prove(model, change, 'exact')).toMatchObject({
    outcome: 'proved',
    maxDifference: 0,
  });
});

test('takes back a rewrite that declines half-way', () => {
  const edit = new GraphEditor(sketch((s) => s.node('Neg', [s.input([2])])));
  const reason = edit.attempt(() => {
    edit.replace(edit.index.nodes[0], edit.value(0));
    decline('it changed its mind');
  });
  expect([reason, edit.changeCount]).toEqual(['it changed its mind', 0]);
});

test('combines constants with broadcasting, and only when the model is encoded', () => {
  let reads = 0;
  const rows = constant('float32', [3, 1], () => (reads++, [1, 2, 3]));
  const columns = constant('float32', [4], [10, 20, 30, 40]);
  const { model } = edited(
    sketch((s) => s.node('Neg', [s.input([4])])),
    'Neg',
    (site) => site.input(0).add(rows.mul(columns)),
  );
  expect([reads, operatorsOf(model)]).toEqual([0, ['Add']]);
  expect([...readNumbers(model.graph.initializers[0])]).toEqual([
    10, 20, 30, 40, 20, 40, 60, 80, 30, 60, 90, 120,
  ]);
});

describe('scopes', () => {
  const gelu = (input, output) => makeNode('FastGelu', [input], [output], {}, { domain: 'com.microsoft' });
  const vector = (name) => tensorInfo(name, 'float32', [4]);

  test('fixes a node in a branch that reads from outside it', async () => {
    const branch = (node) => makeGraph({ nodes: [node], outputs: [vector(node.outputs[0])] });
    const branches = { then_branch: branch(gelu('x', 'a')), else_branch: branch(gelu('negated', 'b')) };
    const nodes = [makeNode('Neg', ['x'], ['negated']), makeNode('If', ['flag'], ['y'], branches)];
    const model = makeModel({
      nodes,
      inputs: [vector('x'), tensorInfo('flag', 'bool', [])],
      outputs: [vector('y')],
    });
    expect(operatorsOf((await expectFixed(model, 'expand-fused-operators')).model)).toEqual(['Neg', 'If']);
  });

  test('fixes a node in the body of a Loop, and of a Scan', async () => {
    const [count, go] = [tensorInfo('turn', 'int64', []), tensorInfo('go', 'bool', [])];
    const loopBody = makeGraph({
      inputs: [count, go, vector('state')],
      nodes: [gelu('state', 'next'), makeNode('Identity', ['go'], ['again'])],
      outputs: [tensorInfo('again', 'bool', []), vector('next')],
    });
    const scanBody = makeGraph({
      inputs: [vector('sum'), vector('row')],
      nodes: [gelu('row', 'active'), makeNode('Add', ['sum', 'active'], ['total'])],
      outputs: [vector('total')],
    });
    const model = makeModel({
      inputs: [vector('x'), tensorInfo('rows', 'float32', [3, 4])],
      initializers: [makeTensor('turns', 'int64', [], 3), makeTensor('yes', 'bool', [], 1)],
      nodes: [
        makeNode('Loop', ['turns', 'yes', 'x'], ['looped'], { body: loopBody }),
        makeNode('Scan', ['looped', 'rows'], ['y'], { body: scanBody, num_scan_inputs: 1 }),
      ],
      outputs: [vector('y')],
    });
    expect(operatorsOf((await expectFixed(model, 'expand-fused-operators')).model)).toEqual(['Loop', 'Scan']);
  });

  test('inlines a function to reach the node in it', async () => {
    const block = makeFunction({
      name: 'Block',
      domain: 'local',
      inputs: ['in'],
      outputs: ['out'],
      nodes: [gelu('in', 'out')],
    });
    const call = (input, output) => makeNode('Block', [input], [output], {}, { domain: 'local' });
    const model = makeModel(
      { nodes: [call('x', 'h'), call('h', 'y')], inputs: [vector('x')], outputs: [vector('y')] },
      { functions: [block] },
    );
    const opsets = [...model.opsets, { domain: 'com.microsoft', version: 1 }];
    expect(
      (await expectFixed({ ...model, opsets }, ['inline-functions', 'expand-fused-operators'])).model
        .functions,
    ).toEqual([]);
  });

  test('leaves a function alone when nothing could mend the node in it', async () => {
    const nodes = [makeNode('Mystery', ['in'], ['out'], {}, { domain: 'acme' })];
    const block = makeFunction({ name: 'Block', domain: 'local', inputs: ['in'], outputs: ['out'], nodes });
    const call = makeNode('Block', ['x'], ['y'], {}, { domain: 'local' });
    const model = makeModel(
      { nodes: [call], inputs: [vector('x')], outputs: [vector('y')] },
      { functions: [block] },
    );
    expect(await run(model)).toMatchObject({ attempts: [], check: { verdict: 'blocked' } });
  });
});
