/** Runs a model a node at a time, and tallies its activations where they are computed. None leaves this process. */
import { dirname } from 'node:path';
import { groupBy } from '../../../base/group-by.ts';
import { endWithParent, serve } from '../../../base/process/inside-worker.ts';
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import { decodeModel } from '../../../model/onnx/read-model.ts';
import { Padding } from '../../../runtime/measure/padding.ts';
import { loadRuntime } from '../../../runtime/onnx-runtime/open-session.ts';
import { unpackTensors } from '../../../runtime/runner/packed-tensors.ts';
import { Pass } from '../../../runtime/stepwise/pass.ts';
import { planSteps, stepsBehind } from '../../../runtime/stepwise/plan.ts';
import { Stepper } from '../../../runtime/stepwise/stepper.ts';
import { isValue, type Value } from '../../../runtime/stepwise/value.ts';
import { inputValues, type Feed } from '../../run/values/feed.ts';
import { addToTally, emptyTally, type ChannelTally } from './channel-tally.ts';
import type { PackedBatch, Requests, Watched } from './requests.ts';
import { runOf, Trials } from './trials.ts';

const ROOM_FOR_WEIGHTS = 2 ** 29;

let stepper: Stepper;
let trials: Trials;
let axes: ReadonlyMap<TensorId, Watched['axis']>;
/** `elements` are over all batches, with their padding. */
const seen = new Map<TensorId, { tally: ChannelTally; elements: number }>();

const idOf = (name: string) => stepper.plan.index.scopes[MAIN_SCOPE]!.tensorsByName.get(name)!;

function feedOf({ samples, rows, ...packed }: PackedBatch): Feed {
  return { samples, rows, label: '', inputs: unpackTensors(packed) };
}

/** Returns false if a value that counts is not finite. */
function record(
  id: TensorId,
  { dims, data }: Value,
  { rows, samples }: Feed,
  padding: Padding | null,
): boolean {
  const axis = axes.get(id)!;
  if (data.length === 0) return true;
  if (!seen.has(id)) seen.set(id, { tally: emptyTally(dims.at(axis)!), elements: 0 });
  const found = seen.get(id)!;
  // Rows past the batch's samples only fill it up.
  const counted = dims[0] === rows ? (data.length / rows) * samples.length : data.length;
  found.elements += counted;
  const values = data as Float32Array;
  const stretches = padding?.stretchesOf(dims, stepper.plan.types[id]);
  if (!stretches) return addToTally(found.tally, values.subarray(0, counted), runOf(dims, axis));
  return [...groupBy(stretches, ([sample]) => sample)].every(([sample, own]) => {
    const kept = new Float32Array(own.reduce((sum, [, start, end]) => sum + end - start, 0));
    let filled = 0;
    for (const [, start, end] of own)
      kept.set(values.subarray(start, end), (filled += end - start) - (end - start));
    // Before a convolution, each channel has lost the same tokens.
    const run = axis === -1 ? 1 : kept.length / found.tally.sums.length / (dims[0]! / (rows ?? dims[0]!));
    return (rows !== null && sample >= samples.length) || addToTally(found.tally, kept, run);
  });
}

const handlers: {
  [Name in keyof Requests]: (...body: Parameters<Requests[Name]>) => Promise<ReturnType<Requests[Name]>>;
} = {
  async open({ model, modelPath, watched, compared }) {
    stepper = new Stepper(
      await loadRuntime(),
      planSteps(decodeModel(model, dirname(modelPath))),
      ROOM_FOR_WEIGHTS,
    );
    axes = new Map(watched.map(({ tensor, axis }) => [idOf(tensor), axis]));
    trials = new Trials(stepper, new Set(compared.map(idOf)));
    return null;
  },
  async add(body) {
    const { plan } = stepper;
    const feed = feedOf(body);
    const padding = Padding.of(feed.inputs, (name) => plan.types[idOf(name)]);
    const inputs = inputValues(plan, feed);
    const pass = new Pass(stepper, inputs);
    const firstSpoiled = (ids: readonly TensorId[]) =>
      ids.find((id) => {
        const outcome = axes.has(id) ? pass.get(id) : undefined;
        return isValue(outcome) && !record(id, outcome, feed, padding);
      });
    let spoiled = firstSpoiled([...inputs.keys()]);
    for (const step of stepsBehind(plan, [...axes.keys()])) {
      if (spoiled !== undefined) break;
      await pass.run(step);
      spoiled = firstSpoiled(step.outputs);
      pass.leave(step);
    }
    return spoiled === undefined ? null : plan.index.tensors[spoiled]!.name;
  },
  async tally({ tensor }) {
    const found = seen.get(idOf(tensor));
    if (!found) return null;
    seen.delete(idOf(tensor));
    const { count, bins, sums, peaks } = found.tally;
    return {
      count,
      elements: found.elements,
      arrays: [bins, sums, peaks].map(({ buffer }) => new Uint8Array(buffer)),
    };
  },
  async hold(body) {
    await trials.hold(feedOf(body));
    return null;
  },
  // JSON has no infinity.
  trial: async (body) => Math.min(await trials.errorOf(body), Number.MAX_VALUE),
};

endWithParent();
serve(({ name, body }) => handlers[name as keyof Requests](body as never));
