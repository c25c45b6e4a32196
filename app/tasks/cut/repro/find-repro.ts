/** The smallest model that still draws a blocker's error. Every candidate is put to the real library. */
import { AppError } from '../../../base/errors.ts';
import { customOutputsOf } from '../../../model/declarations/declared-shapes.ts';
import { indexModel, MAIN_SCOPE, type ModelIndex, type NodeId } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { GivenProfile } from '../../../runtime/profiles/profile.ts';
import type { Toolchain } from '../../../runtime/tensorrt/library/toolchain.ts';
import type { TensorRTWorker } from '../../../runtime/tensorrt/worker-client.ts';
import { checkModel } from '../../check/check-model.ts';
import type { Blocker, CheckResult } from '../../check/result/contract.ts';
import { topLevelOwner } from '../choose-nodes.ts';
import type { ReproSummary } from '../contract.ts';
import { cutChoice, type CheckedSource, type Source } from '../cut-piece.ts';
import { liftNode } from './lift-node.ts';
import { narrowDown } from './shrink.ts';
import { hasWeights, withFilledWeights, withoutNotes, withWeightsAsInputs } from './without-weights.ts';

export interface ReproJob {
  readonly source: CheckedSource;
  readonly blocker: Blocker;
  readonly modelPath: string;
  readonly worker: TensorRTWorker;
  readonly keepWeights: boolean;
  readonly signal?: AbortSignal;
  readonly onTry?: (nodeCount: number) => void;
}

/** A model, and the check of that very model. */
interface Confirmed {
  readonly model: Model;
  readonly result: CheckResult;
  readonly blocker: Blocker;
  readonly toolchain: Toolchain;
}

export interface Repro extends Confirmed {
  readonly weights: ReproSummary['weights'];
}

/** A small parse takes milliseconds, and a small build up to a second. */
const MOST_TRIES = { parse: 120, build: 40 };

export async function findRepro(job: ReproJob): Promise<Repro> {
  const { source, blocker } = job;
  if (blocker.stage === 'file') {
    throw new AppError(
      'no-repro',
      'This fault lies in the file and not in TensorRT, so there is no error of its to show.',
    );
  }
  let smallest: Confirmed | null = null;
  if (blocker.node !== null && source.index.nodes[blocker.node]!.scope !== MAIN_SCOPE) {
    const lifted = liftNode(
      source.index,
      blocker.node,
      customOutputsOf(job.worker.toolchain.customOps.declarations),
    );
    smallest = lifted && (await search(job, lifted.source, [lifted.node]));
  }
  smallest ??= await search(job, source, blamedNodes(source.index, blocker));
  // Cutting sorts the nodes and drops what is unused, either of which may be the fault.
  smallest ??= await confirm(job, withoutNotes(source.index.model));
  if (!smallest)
    throw new AppError(
      'no-repro',
      'TensorRT did not give the same error again, not even for the whole model.',
    );

  if (!hasWeights(smallest.model)) return { ...smallest, weights: 'none' };
  if (job.keepWeights) return { ...smallest, weights: 'kept' };
  const shareable =
    (await confirm(job, withWeightsAsInputs(smallest.model))) ??
    (await confirm(job, withFilledWeights(smallest.model)));
  if (shareable) return { ...shareable, weights: 'replaced' };
  throw new AppError('needs-weights', "The error appears only with the model's own weights.");
}

function blamedNodes(index: ModelIndex, { node, relatedNodes, tensors }: Blocker): NodeId[] {
  const touching = tensors.flatMap((id) => index.tensors[id]!.producer ?? index.tensors[id]!.readers);
  const [first] = node === null ? [...relatedNodes, ...touching] : [node];
  const owner = first === undefined ? null : topLevelOwner(index, first);
  return owner === null ? [] : [owner];
}

async function search(job: ReproJob, source: Source, seeds: readonly NodeId[]): Promise<Confirmed | null> {
  let last: Confirmed | null = null;
  const fails = async (nodes: readonly NodeId[]) => {
    const model = candidate(source, nodes);
    const confirmed = model && (await confirm(job, model));
    last = confirmed ?? last;
    return confirmed !== null;
  };
  await narrowDown(source.index, seeds, fails, MOST_TRIES[job.blocker.stage === 'build' ? 'build' : 'parse']);
  return last;
}

function candidate(source: Source, nodes: readonly NodeId[]): Model | null {
  try {
    return withoutNotes(cutChoice(source, { nodes: new Set(nodes), bare: true }).model);
  } catch (error) {
    if (error instanceof AppError && error.code === 'bad-cut') return null;
    throw error;
  }
}

async function confirm(job: ReproJob, model: Model): Promise<Confirmed | null> {
  const { source, modelPath, worker, signal } = job;
  job.onTry?.(model.graph.nodes.length);
  const build = job.blocker.stage === 'build';
  const profiles = build ? sameRanges(source.check, model) : undefined;
  const result = await checkModel(model, {
    modelPath,
    toolchain: worker.toolchain,
    worker,
    build,
    profiles,
    signal,
  });
  const wanted = fingerprint(source.index, job.blocker);
  const blocker = result.blockers.find((found) => fingerprint(indexModel(model), found) === wanted);
  return blocker ? { model, result, blocker, toolchain: worker.toolchain } : null;
}

/** The sizes that the build failed at, for the inputs that the small model still has. */
function sameRanges({ build }: CheckResult, { graph }: Model): GivenProfile[] {
  const ranges = build.profile.filter(
    ({ name, kind }) => kind === 'shape' && graph.inputs.some((input) => input.name === name),
  );
  return ranges.length > 0 ? [ranges.map(({ name, min, opt, max }) => ({ name, min, opt, max }))] : [];
}

/** Layer numbers and the ends of a fused range change when nodes are taken away, and the error is still the same. */
function fingerprint(
  index: ModelIndex,
  { stage, rule, node, message, parserError, foundBy }: Blocker,
): string {
  // Which node of a cycle is blamed depends on their order.
  const op = node === null || foundBy === 'reader' ? '' : index.nodes[node]!.node.op;
  const place = parserError?.line ? `${parserError.func}:${parserError.line}` : '';
  return [stage, rule, op, place || message.replace(/\{?ForeignNode\[.*\]\}?|\d+/g, '#')].join('\n');
}
