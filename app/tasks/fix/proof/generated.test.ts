/** Each fix on generated graphs. A plain run of both models, on inputs that the proof never saw, is the judge of both. */
import { expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import {
  dice,
  FIX_CASES,
  inBranch,
  inLoop,
  mixingCases,
  OPENING_LEVEL,
} from '../../../../e2e/testing/fix-cases.ts';
import { LANGUAGE_MODEL_CASES } from '../../../../e2e/testing/language-model-cases.ts';
import { OPERATOR_CASES } from '../../../../e2e/testing/operator-cases.ts';
import { QUANTISED_CASES } from '../../../../e2e/testing/quantised-cases.ts';
import { SPEECH_CASES } from '../../../../e2e/testing/speech-cases.ts';
import { makeNode } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import { mapScopes } from '../../../model/onnx/walk.ts';
import { seededInputs } from '../../../runtime/data/seeded-inputs.ts';
import { judge, USUAL_MIN_COSINE } from '../../../runtime/measure/judge.ts';
import { repeatable } from '../../../runtime/onnx-runtime/repeatable-model.ts';
import { FIXES } from '../catalogue.ts';
import { translatedFeed } from './translation.ts';

const { newProver, planFor, runtime } = fixBench();

const CASES = Number(process.env.FIX_CASES ?? 6);
const GENERATORS = {
  ...FIX_CASES,
  ...QUANTISED_CASES,
  ...LANGUAGE_MODEL_CASES,
  ...SPEECH_CASES,
  ...OPERATOR_CASES,
};

async function agree(before, { model, hints }, label) {
  const given = before.graph.inputs.some(({ name }) => name === 'level') ? [OPENING_LEVEL] : [];
  // ONNX Runtime takes several new tokens behind a cache only in a batch of one.
  const batch = before.graph.nodes.some(({ op }) => op === 'GroupQueryAttention') ? 1 : 3;
  const feed = seededInputs(before, { seed: 777, sizes: { batch, length: 7, side: 16 }, given });
  const extraOutputs = hints.lengths?.map(({ tensor }) => tensor);
  const [expected] = await runtime.run(repeatable(before), [feed], { extraOutputs });
  expect(expected).toHaveProperty('outputs');
  const [actual] = await runtime.run(model, [translatedFeed(feed, model, hints, expected.outputs)]);
  const tolerance = label === 'approximate' ? { minCosine: USUAL_MIN_COSINE } : { rounding: 1e-3 };
  return before.graph.outputs.every(
    (_, at) => judge(expected.outputs[at], actual.outputs?.[at], tolerance).matches,
  );
}

const SLIPS = {
  Add: 'Sub',
  Sub: 'Add',
  Mul: 'Add',
  Div: 'Mul',
  Less: 'Greater',
  Greater: 'Less',
  Round: 'Floor',
  Floor: 'Ceil',
  Not: 'Identity',
  Tanh: 'Sigmoid',
};

/** One of the new nodes gets a like operator, has its choices swapped, or has its result negated. */
function broken(before, change, d) {
  const old = new Set(indexModel(before).nodes.map(({ node }) => node));
  const added = indexModel(change.model).nodes.filter(({ node, bodies }) => !old.has(node) && !bodies.length);
  // Where a constant took the place of the node, its reader slips.
  const readers = indexModel(change.model).nodes.filter(({ node }) => /^(GatherND|Add)$/.test(node.op));
  const victim = d.pick(...(added.length ? added : readers)).node;
  const slip = (node) => {
    if (node.op in SLIPS) return [{ ...node, op: SLIPS[node.op] }];
    if (node.op === 'Where') return [{ ...node, inputs: [0, 2, 1].map((at) => node.inputs[at]) }];
    return [{ ...node, outputs: node.outputs.with(0, 'slip') }, makeNode('Neg', ['slip'], [node.outputs[0]])];
  };
  const model = mapScopes(change.model, (scope) =>
    scope.nodes.includes(victim)
      ? { ...scope, nodes: scope.nodes.flatMap((node) => (node === victim ? slip(node) : node)) }
      : scope,
  );
  return { ...change, model };
}

test.each(Object.keys(GENERATORS))('%s is right and proved, and a slip in it is caught', async (name) => {
  const { make, blocker, stays, id = name } = GENERATORS[name];
  const { label } = FIXES.find((fix) => fix.id === id);
  let caught = 0;
  for (let seed = 0; seed < CASES; seed++) {
    const d = dice(seed, name);
    const model = stays ? make(d) : [(plain) => plain, inBranch, inLoop][seed % 3](make(d));
    const { change, obstructions } = await planFor(id, model, blocker);
    expect.soft(change, `seed ${seed}: ${obstructions[0]?.reason}`).not.toBeNull();
    if (!change) continue;
    expect.soft(await agree(model, change, label), `seed ${seed}`).toBe(true);
    const { outcome, reason } = await newProver().prove(model, change, label);
    expect.soft(outcome, `seed ${seed}: ${reason}`).toBe('proved');

    const wrong = broken(model, change, d);
    if (await agree(model, wrong, label)) continue;
    caught++;
    expect.soft((await newProver().prove(model, wrong, label)).outcome, `slip ${seed}`).toBe('failed');
  }
  expect(caught).toBeGreaterThan(0);
});

test('mask-to-where declines every way of mixing rows', async () => {
  const plans = await Promise.all(mixingCases().map((model) => planFor('mask-to-where', model)));
  expect(plans.map(({ change, obstructions }) => change ?? obstructions[0].reason)).toEqual(
    plans.map(() => expect.stringMatching(/may mix them|used as a value|not selected by the same mask/)),
  );
});
