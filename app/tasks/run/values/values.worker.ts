/** Runs models a node at a time, and does all the arithmetic on their tensors. Only the findings leave this process. */
import { dirname } from 'node:path';
import { AppError } from '../../../base/errors.ts';
import { endWithParent, reply, serve } from '../../../base/process/inside-worker.ts';
import { decodeModel } from '../../../model/onnx/read-model.ts';
import { encodeModel } from '../../../model/onnx/write-model.ts';
import { loadRuntime, runtimeWords } from '../../../runtime/onnx-runtime/open-session.ts';
import { packTensors, unpackTensors } from '../../../runtime/runner/packed-tensors.ts';
import { Pass } from '../../../runtime/stepwise/pass.ts';
import { planSteps, type Step } from '../../../runtime/stepwise/plan.ts';
import { Stepper } from '../../../runtime/stepwise/stepper.ts';
import { Comparer } from './comparer.ts';
import { conclude } from './conclude.ts';
import { findCounterparts } from './counterparts.ts';
import { cutCulprit } from './cut-culprit.ts';
import { inputValues, type Feed } from './feed.ts';
import { sampleTensor } from './one-tensor.ts';
import { nodeText } from './places.ts';
import type { PackedFeed, Requests } from './requests.ts';
import { readStretches } from './stretches.ts';
import { ValuesMeter } from './values-meter.ts';

/** For each model. Reading the rest again for every batch costs little beside computing with it. */
const ROOM_FOR_WEIGHTS = 2 ** 29;
const PROGRESS_MS = 100;

let reference: Stepper;
let comparer: Comparer | null = null;
let meter: ValuesMeter;
let isFirstBatch = true;
let lastProgress = 0;

function report(fraction: number): void {
  if (performance.now() - lastProgress < PROGRESS_MS) return;
  lastProgress = performance.now();
  reply({ type: 'event', body: fraction });
}

/** Names each node before its first run, so that a crash can be laid at its door. */
function onStep(stepper: Stepper, { node, position }: Step): void {
  if (isFirstBatch) reply({ type: 'stage', stage: nodeText(stepper.plan, node) });
  if (stepper === reference) report(position / stepper.plan.steps.length);
}

function feedOf({ samples, rows, label, ...packed }: PackedFeed): Feed {
  return { samples, rows, label, inputs: unpackTensors(packed) };
}

async function measure(feed: Feed): Promise<void> {
  const inputs = inputValues(reference.plan, feed);
  for (const [id, value] of inputs) meter.record(id, value, feed);
  const [pass, bodies] = [new Pass(reference, inputs), meter.bodyWalk(feed)];
  for (const step of reference.plan.steps) {
    onStep(reference, step);
    (await pass.run(step)).forEach((outcome, at) => meter.record(step.outputs[at]!, outcome, feed));
    await bodies.inside(pass, step);
    pass.leave(step);
  }
}

const handlers: {
  [Name in keyof Requests]: (...body: Parameters<Requests[Name]>) => Promise<ReturnType<Requests[Name]>>;
} = {
  async open({ models, paths, keepsWeights }) {
    const ort = await loadRuntime().catch((error: unknown) => {
      throw new AppError('no-onnx-runtime', `ONNX Runtime cannot be loaded: ${runtimeWords(error)}.`);
    });
    const [first, second] = models.map(
      (bytes, at) =>
        new Stepper(
          ort,
          planSteps(decodeModel(bytes, dirname(paths[at]!))),
          keepsWeights ? ROOM_FOR_WEIGHTS : 0,
        ),
    );
    reference = first!;
    comparer = second ? new Comparer(findCounterparts(reference.plan, second.plan), reference, second) : null;
    meter = comparer?.values ?? new ValuesMeter(reference.plan);
    return null;
  },
  async add(body) {
    await (comparer ? comparer.add(feedOf(body), onStep) : measure(feedOf(body)));
    isFirstBatch = false;
    return null;
  },
  values: () => meter.result(report),
  comparison: async ({ maxError }) => conclude(comparer!, await meter.result(report), maxError),
  tensor: async (body) => packTensors([await sampleTensor(reference, body.name, feedOf(body), onStep)]),
  stretches({ exposed, ...body }) {
    const { inputs, ...feed } = feedOf(body);
    const first = inputs.length - exposed;
    return readStretches(reference, inputs.slice(first), { ...feed, inputs: inputs.slice(0, first) }, onStep);
  },
  async culprit(body) {
    const pieces = await cutCulprit(comparer!.counterparts, reference, body, feedOf(body), onStep);
    return {
      ...packTensors(pieces.inputs),
      reference: encodeModel(pieces.reference),
      other: encodeModel(pieces.other),
    };
  },
};

endWithParent();
serve(({ name, body }) => handlers[name as keyof Requests](body as never));
