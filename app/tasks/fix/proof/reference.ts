/** Finds inputs that the old model runs on, and runs it on them. */
import { AppError } from '../../../base/errors.ts';
import type { Change } from '../../../model/edit/change.ts';
import { rawTensor } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { drawsRandomNumbers } from '../../../model/onnx/random-operators.ts';
import { readTensorBytes } from '../../../model/onnx/tensor-data.ts';
import { sizesOf, type SizeSymbol } from '../../../model/shapes/expr/expr.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { type DataSet, splitData } from '../../../runtime/data/data-set.ts';
import { fitsShape, fitTensor, modelInputs } from '../../../runtime/data/model-inputs.ts';
import { seededInputs, type OpenSizes, type SeedOptions } from '../../../runtime/data/seeded-inputs.ts';
import { withOutputs, type Refusal, type Runner } from '../../../runtime/runner/runner.ts';
import { generationSteps } from './generation-steps.ts';
import { longerMasks } from './longer-masks.ts';
import type { Recording } from './part-prover.ts';
import type { Trial } from './proof.ts';
import { named } from './translation.ts';

/** What the user gave for the first trials. Whatever it leaves out is seeded. */
export interface SuppliedInputs extends Pick<SeedOptions, 'shapes'> {
  readonly data?: DataSet | null;
}

interface Candidate {
  readonly feed: readonly Tensor[];
  readonly source: Trial['source'];
  /** Whether the search goes on after this one, however many have run. */
  readonly hasSequel?: boolean;
}

export interface Run extends Candidate {
  readonly outputs: readonly Tensor[];
  readonly recording: Recording;
}

export interface Reference {
  readonly runs: readonly Run[];
  /** Why any other inputs were refused. */
  readonly refusal: string;
}

export interface ReferenceOptions {
  readonly load: (model: Model) => Runner;
  readonly supplied: SuppliedInputs;
  /** Further tensors to record. */
  readonly seams: readonly string[];
  readonly signal?: AbortSignal;
}

export const TRIALS = 2;
/** Every fix runs each of these through both models, and their results are held in memory. */
const MOST_SAMPLES = 8;
/**
 * The first two are unlike each other in every dimension, so that a size that a rewrite took for fixed shows. The
 * others are for models that want a batch of one, or more room.
 */
const SIZES: readonly OpenSizes[] = [
  { batch: 1, length: 12, side: 64 },
  { batch: 2, length: 21, side: 96 },
  { batch: 1, length: 32, side: 224 },
  { batch: 1, length: 64, side: 256 },
];
/** A model that predicts its own length, as speech synthesis does, makes thousands of samples of each token. */
const SHORT_SIZES: readonly OpenSizes[] = [
  { batch: 1, length: 4, side: 64 },
  { batch: 2, length: 7, side: 96 },
];
/** Its learned inputs, such as a voice, are small. Large ones drive every length to its limit. */
const SHORT_SPREAD = 0.1;
/** Networks halve an image up to five times. */
const SIDE_STEP = 32;

export async function findReference(
  before: Model,
  change: Change,
  options: ReferenceOptions,
): Promise<Reference> {
  const { fixedBatch, narrowsInputs } = change.hints;
  const model = withOutputs(
    before,
    options.seams.filter((name) => !named(before.graph.inputs, name)),
  );
  const run = (runner: Runner, candidate: Candidate) =>
    runInPieces(runner, before, candidate, fixedBatch, options.signal);
  let [runs, refusal] = [new Array<Run>(), ''];
  {
    using runner = options.load(model);
    for await (const candidate of candidates(
      narrowsInputs || fixedBatch ? change.model : before,
      options.supplied,
      fixedBatch,
    )) {
      if (typeof candidate === 'string') return { runs, refusal: candidate };
      const result = await run(runner, candidate);
      if ('outputs' in result) runs.push(result);
      else if (result.stage !== 'run') return { runs: [], refusal: result.refusal };
      else if (candidate.source === 'seeded') refusal = `${result.refusal} Supplied inputs may help.`;
      else
        throw new AppError(
          'input-refused',
          `The model does not run on the supplied inputs. ${result.refusal}`,
        );
      if (runs.length >= TRIALS && runs.at(-1)!.source === 'seeded' && !candidate.hasSequel) break;
    }
  }
  // A refused run may have drawn numbers that the new model never will.
  if (refusal && indexModel(before).nodes.some(({ node }) => drawsRandomNumbers(node))) {
    using runner = options.load(model);
    const accepted = runs;
    runs = [];
    for (const candidate of accepted)
      runs.push(...[await run(runner, candidate)].filter((each) => 'outputs' in each));
  }
  return { runs, refusal };
}

/** Ends with the reason, where no inputs can be made. */
async function* candidates(
  model: Model,
  supplied: SuppliedInputs,
  batchUnit = 1,
): AsyncGenerator<Candidate | string> {
  const samples = await samplesFor(model, supplied, batchUnit);
  try {
    const isShort = predictsItsLength(model);
    for (const [nth, sizes] of [...(isShort ? SHORT_SIZES : []), ...SIZES].entries()) {
      const spread = isShort ? SHORT_SPREAD : 1;
      const options = { sizes: { ...sizes, batch: sizes.batch * batchUnit }, seed: sizes.length, spread };
      if (nth === 0 && samples.length) {
        for (const given of samples)
          yield {
            feed: seededInputs(model, { ...options, shapes: supplied.shapes, given }),
            source: 'supplied',
          };
        // A detector may treat each row of a batch with nodes of its own. Not every model takes a second row.
        for (const given of await largerBatch(model, supplied, batchUnit))
          yield { feed: seededInputs(model, { ...options, given }), source: 'seeded', hasSequel: true };
        continue;
      }
      if (nth === (samples.length ? 1 : 0)) {
        const steps = generationSteps(model);
        for (const feed of steps) yield { feed, source: 'seeded', hasSequel: feed !== steps.at(-1) };
      }
      const feed = seededInputs(model, options);
      const dimensions = longerMasks(model, feed);
      const longer = nth > 0 && dimensions.size ? [seededInputs(model, { ...options, dimensions })] : [];
      for (const each of [...longer, feed]) {
        const shapes = nth === 1 ? unequalShapes(model, each) : null;
        if (shapes) yield { feed: seededInputs(model, { ...options, shapes }), source: 'seeded' };
        yield { feed: each, source: 'seeded' };
      }
    }
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    yield error.message;
  }
}

/** Whether it stretches a signal whose length a Range takes from data. */
function predictsItsLength(model: Model): boolean {
  const index = indexModel(model);
  const { types } = inferShapes(index);
  const isPredicted = ({ cause, node }: SizeSymbol) =>
    cause === 'data' && index.nodes[node]?.node.op === 'Range';
  return index.nodes.some(
    ({ node, inputs }) =>
      node.op === 'ConvTranspose' && types[inputs[0]!]?.shape?.flatMap(sizesOf).some(isPredicted),
  );
}

/** A few of the user's samples, in the types that the model takes now. Those that pinned sizes shut out are left out. */
async function samplesFor(
  model: Model,
  { data, shapes }: SuppliedInputs,
  batchUnit: number,
): Promise<Tensor[][]> {
  if (!data) return shapes?.size ? [[]] : [];
  const inputs = modelInputs(model);
  const [first] = inputs;
  const pinned = first?.shape?.[0];
  const batchSize = typeof pinned === 'number' ? pinned : (shapes?.get(first?.name ?? '')?.[0] ?? batchUnit);
  const samples: Tensor[][] = [];
  for await (const batch of splitData(data, MOST_SAMPLES)[0].batches({ batchSize, fill: true })) {
    const pairs = inputs.flatMap((input) => {
      const tensor = named(batch.inputs, input.name);
      return tensor ? [{ input, tensor }] : [];
    });
    if (pairs.every(({ input, tensor }) => fitsShape(input.shape, tensor.dims)))
      samples.push(pairs.map(({ input, tensor }) => fitTensor(tensor, input, data.description)));
  }
  return samples;
}

/** The first of the user's samples as one batch of twice the size, if they can be stacked and the model takes that. */
async function largerBatch(model: Model, supplied: SuppliedInputs, batchUnit: number): Promise<Tensor[][]> {
  if (!supplied.data || supplied.shapes?.size || typeof modelInputs(model)[0]?.shape?.[0] === 'number')
    return [];
  const data = supplied.data.filter((position) => position < 2 * batchUnit);
  const batches = await samplesFor(model, { data }, 2 * batchUnit);
  return batches.length === 1 && batches[0]![0]?.dims[0] === 2 * batchUnit ? batches : [];
}

/** Gives each open dimension a size of its own, so that a rewrite which takes one for another shows. */
function unequalShapes(model: Model, feed: readonly Tensor[]): Map<string, number[]> | null {
  const index = indexModel(model);
  const shapes = new Map(feed.map(({ name, dims }) => [name, [...dims]]));
  const taken = new Set<number>();
  let hasMoved = false;
  for (const { kind, places } of inferShapes(index).dimensions) {
    const spots = places.map(
      ({ tensor, position }) => [shapes.get(index.tensors[tensor]!.name)!, position] as const,
    );
    // Batches have one size, whatever their names.
    if (kind !== 'dimension' || spots.some(([dims, axis]) => axis === 0 && dims.length > 1)) continue;
    let size = spots[0]![0][spots[0]![1]]!;
    const step = size % SIDE_STEP ? 1 : SIDE_STEP;
    for (; taken.has(size); size += step) hasMoved = true;
    taken.add(size);
    for (const [dims, axis] of spots) dims[axis] = size;
  }
  return hasMoved ? shapes : null;
}

/** Where the model takes one batch size only, runs the feed as several such batches, and joins the results. */
async function runInPieces(
  runner: Runner,
  { graph }: Model,
  candidate: Candidate,
  batch: number | undefined,
  signal?: AbortSignal,
): Promise<Run | Refusal> {
  const isBatched = ({ name }: Tensor) => {
    const type = named(graph.inputs, name)?.type;
    return type?.kind === 'tensor' && !!type.shape?.length && typeof type.shape[0] !== 'number';
  };
  const count = batch ? Math.max(Math.floor((candidate.feed.find(isBatched)?.dims[0] ?? 0) / batch), 1) : 1;
  const recordings: Recording[] = [];
  for (let nth = 0; nth < count; nth++) {
    const feed = candidate.feed.map((input) =>
      count > 1 && isBatched(input) ? pieceOf(input, nth, count) : input,
    );
    const result = await runner.run(feed, signal);
    if ('refusal' in result) return result;
    recordings.push(new Map([...feed, ...result.outputs].map((tensor) => [tensor.name, tensor])));
  }
  const outputs = graph.outputs.map(({ name }) =>
    joined(recordings.map((recording) => recording.get(name)!)),
  );
  return { ...candidate, outputs, recording: recordings[0]! };
}

function pieceOf(tensor: Tensor, nth: number, count: number): Tensor {
  const bytes = readTensorBytes(tensor);
  const size = bytes.length / count;
  const dims = tensor.dims.with(0, tensor.dims[0]! / count);
  return rawTensor(tensor.name, tensor.dtype, dims, bytes.subarray(nth * size, (nth + 1) * size));
}

function joined(pieces: readonly Tensor[]): Tensor {
  const { name, dtype, dims } = pieces[0]!;
  if (pieces.length === 1) return pieces[0]!;
  const bytes = Buffer.concat(pieces.map(readTensorBytes));
  return rawTensor(name, dtype, [(dims[0] ?? 1) * pieces.length, ...dims.slice(1)], bytes);
}
