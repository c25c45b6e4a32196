/** Rewrites that are wrong on purpose, in ways that a plain run of the whole model does not show. */
import { describe, expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { inBranch, indicesOf, inLoop } from '../../../../e2e/testing/fix-cases.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { wholeModelChange } from '../../../model/edit/change.ts';
import { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { withConstantWeights } from '../../../model/edit/overridable.ts';
import { concat, constant, op } from '../../../model/edit/value.ts';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import { plainHalf } from '../../quantize/half/plain-half.ts';

const { newProver } = fixBench();

/** `lowerings` gives each node of an operator its replacement. */
function prove(model, lowerings, label = 'exact') {
  const edit = new GraphEditor(model);
  for (const entry of edit.index.nodes) {
    const lower = lowerings[entry.node.op];
    if (lower) edit.replace(entry, lower(edit.site(entry), edit));
  }
  return newProver().prove(model, edit.finish(), label);
}

const right = { Softsign: ({ inputs: [x] }) => x.div(x.map('Abs').add(1)) };
const rightIfPositive = { Softsign: ({ inputs: [x] }) => x.div(x.add(1)) };
const softsign = (s, x = s.input(['batch', 9])) => s.node('Softsign', [x]);
const scaled = (s, x, factor) => s.node('Mul', [x, s.constant(factor)]);

test.each([
  ['its result is multiplied by zero', sketch((s) => scaled(s, softsign(s), 0))],
  ['its result drowns in a larger one', sketch((s) => s.node('Add', [softsign(s), s.constant(1e12)]))],
  ['only its sign is used', sketch((s) => s.node('Sign', [softsign(s, s.node('Tanh', [s.input([9])]))]))],
  ['it gets only zeros', sketch((s) => softsign(s, scaled(s, s.input([9]), 0)))],
  ['it gets only NaN', sketch((s) => softsign(s, s.node('Acosh', [s.node('Tanh', [s.input([9])])])))],
  ['it gets only positive numbers', sketch((s) => softsign(s, s.node('Exp', [s.input([9])])))],
  ['it lies in a branch that is not taken', inBranch(sketch(softsign))],
  ['it lies in a loop that makes no turn', inLoop(sketch(softsign))],
  [
    'ONNX Runtime cannot run another node',
    sketch((s) => softsign(s, s.node('SwiGLU', [s.input([9]), s.input([9])]))),
  ],
])('tells a right rewrite from a wrong one where %s', async (_, model) => {
  expect(await prove(model, right)).toMatchObject({ outcome: 'proved', regions: 1 });
  expect((await prove(model, rightIfPositive)).outcome).toBe('failed');
});

describe('bodies', () => {
  const vectorInfo = (name) => tensorInfo(name, 'float32', [9]);
  const branch = (node) => makeGraph({ nodes: [node], outputs: [tensorInfo(node.outputs[0], 'float32')] });
  const choice = (condition, taken, output) =>
    makeNode('If', [condition], [output], {
      then_branch: branch(taken),
      else_branch: branch(makeNode('Neg', ['x'], [`${output}_other`])),
    });
  const guarded = (...nodes) =>
    makeModel({
      inputs: [vectorInfo('x'), tensorInfo('flag', 'bool', [])],
      initializers: [
        makeTensor('zeros', 'float32', [9]),
        makeTensor('one', 'int64', [], 1),
        makeTensor('no', 'bool', []),
      ],
      nodes,
      outputs: [tensorInfo('y', 'float32')],
    });
  const inner = makeNode('Softsign', ['x'], ['soft']);

  test.each([
    ['a branch within a branch', guarded(choice('flag', choice('flag', inner, 'nested'), 'y'))],
    [
      'a loop whose state starts at zero',
      guarded(
        makeNode('Loop', ['one', '', 'zeros'], ['y'], {
          body: makeGraph({
            inputs: [tensorInfo('turn', 'int64', []), tensorInfo('go', 'bool', []), vectorInfo('state')],
            nodes: [makeNode('Softsign', ['state'], ['next']), makeNode('Identity', ['go'], ['again'])],
            outputs: [tensorInfo('again', 'bool', []), vectorInfo('next')],
          }),
        }),
      ),
    ],
  ])('enters %s', async (_, model) => {
    expect(await prove(model, right)).toMatchObject({ outcome: 'proved', regions: 1 });
    expect((await prove(model, rightIfPositive)).outcome).toBe('failed');
  });

  test('needs nothing of a branch that no input can take', async () => {
    expect(await prove(guarded(choice('no', inner, 'y')), right)).toMatchObject({
      outcome: 'proved',
      bodies: 0,
    });
  });

  test('does not pass a branch that ran on no inputs', async () => {
    const model = inBranch(
      sketch((s) =>
        softsign(
          s,
          s.node('Gather', [
            s.input([9]),
            s.node('Cast', [s.node('Exp', [s.node('Add', [s.input([1]), s.constant(5)])])], { to: 7 }),
          ]),
        ),
      ),
    );
    expect(await prove(model, right)).toMatchObject({
      outcome: 'unprovable',
      reason: expect.stringContaining('No inputs were found on which the then_branch of If "gate" runs'),
    });
  });

  test('does not pass the removal of an If that went one way only', async () => {
    const proof = await prove(inBranch(sketch(softsign)), { If: () => constant('float32', [1], [1]) });
    expect(proof).toMatchObject({ outcome: 'unprovable', reason: expect.stringContaining('both branches') });
  });

  test('finds an overflow of FP16 in a branch that is not taken', async () => {
    const layer = (size) =>
      inBranch(
        sketch((s) => s.node('MatMul', [s.input([4, 64]), s.weights([64, 4], 'float32', -size, size)])),
      );
    const proof = async (model) =>
      newProver().prove(model, wholeModelChange(await plainHalf(model)), 'approximate');
    expect(await proof(layer(1))).toMatchObject({ outcome: 'proved', bodies: 2 });
    expect((await proof(layer(30000))).outcome).toBe('failed');
  });
});

describe('masks', () => {
  const centred = (limit) =>
    sketch((s) => {
      const x = s.input([6, 4]);
      const mask = s.node('Greater', [s.input([6]), s.constant(limit)]);
      const rows = s.node('GatherND', [x, indicesOf(s, mask)]);
      return s.node('ScatterND', [
        x,
        indicesOf(s, mask),
        s.node('Sub', [rows, s.node('ReduceMean', [rows, s.ints(0)])]),
      ]);
    });
  const maskOf = (edit) => edit.value(edit.index.nodes.find(({ node }) => node.op === 'Greater').outputs[0]);

  test.each([
    ['full', -50],
    ['empty', 50],
  ])('a mean over all rows is caught where the mask is always %s', async (_, limit) => {
    const proof = await prove(centred(limit), {
      GatherND: ({ inputs: [x] }) => x,
      ScatterND: ({ inputs: [x, , rows] }, edit) => maskOf(edit).unsqueeze(1).where(rows, x),
    });
    expect(proof).toMatchObject({ outcome: 'failed', maxDifference: 0 });
  });

  test('dropping a mask that was never seen mixed is not proved', async () => {
    const proof = await prove(centred(-50), {
      GatherND: ({ inputs: [x] }) => x,
      ScatterND: ({ inputs: [, , rows] }) => rows,
    });
    expect(proof).toMatchObject({
      outcome: 'unprovable',
      reason: expect.stringContaining('selects some elements'),
    });
  });

  test('a result that is padded to a fixed size needs an output with its true length', async () => {
    const model = sketch((s) => s.node('Compress', [s.input([9]), s.input([9], 'bool')]));
    const padded = (miscount) => ({
      Compress({ inputs: [x, mask] }, edit) {
        const flags = mask.cast('int64');
        const places = mask.where(op('CumSum', [flags, constant('int64', [], [0])]).sub(1), 9);
        edit.addOutput('count', flags.reduce('Sum').add(miscount), []);
        return op('ScatterElements', [concat(0, [x, x]), places, x]).slice(0, 0, 9);
      },
    });
    expect((await prove(model, padded(0), 'changes-interface')).outcome).toBe('proved');
    expect((await prove(model, padded(1), 'changes-interface')).reason).toContain('true length');
    expect((await prove(model, { Compress: ({ inputs: [x] }) => x })).outcome).toBe('failed');
  });
});

test('results that are never finite prove nothing', async () => {
  const model = sketch((s) => s.node('Div', [s.input([9]), s.constant(0)]));
  expect(await prove(model, { Div: ({ inputs: [x] }) => x.mul(Infinity) })).toMatchObject({
    outcome: 'unprovable',
    reason: expect.stringContaining('not finite'),
  });
});

test('open dimensions get sizes of their own', async () => {
  const model = sketch((s) => s.node('Flatten', [s.input([1, 2, 'height', 'width'])], { axis: 3 }));
  const byAxis = (axis) => ({ Flatten: ({ inputs: [x] }) => x.reshape([-1, x.size(axis)]) });
  expect((await prove(model, byAxis(3))).outcome).toBe('proved');
  expect((await prove(model, byAxis(2))).outcome).toBe('failed');
});

test('a rewrite may read the source of a tensor that stays', async () => {
  const model = sketch((s) => {
    const negated = s.node('Neg', [s.input([9])]);
    return [s.node('Abs', [negated]), negated];
  });
  const proof = await prove(model, {
    Abs: (_, edit) => edit.value(edit.index.scopes[0].inputs[0]).map('Abs'),
  });
  expect(proof.outcome).toBe('proved');
});

test('an exact change may neither drop nor ignore an input that has a stored value', async () => {
  const { graph, ...rest } = sketch((s) => s.node('Add', [s.input([9]), s.constant(2)]));
  const model = {
    ...rest,
    graph: { ...graph, inputs: [...graph.inputs, tensorInfo('weights0', 'float32', [])] },
  };
  expect((await prove(model, { Add: ({ inputs: [x] }) => x.add(2) })).reason).toContain(
    'would now be ignored',
  );
  const frozen = await newProver().prove(model, wholeModelChange(withConstantWeights(model)), 'exact');
  expect(frozen.outcome).toBe('failed');
});
