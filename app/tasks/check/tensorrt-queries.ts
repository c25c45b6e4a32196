/** Puts questions to the real TensorRT, and counts them. */
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Model, TensorStorage } from '../../model/onnx/model.ts';
import { stageModel } from '../../runtime/runner/stage-model.ts';
import type { BuildProgressEvent } from '../../runtime/tensorrt/engine/build-progress.ts';
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import type { LibraryInfo } from '../../runtime/tensorrt/library/library.ts';
import { assertNotKilled, type Outcome } from '../../runtime/tensorrt/library/outcome.ts';
import type { LayersResult, NodeInProgress, ParseRequest } from '../../runtime/tensorrt/library/parse.ts';
import type { RequestOptions, TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { BuildAttempt } from '../../runtime/tensorrt/worker/build-requests.ts';
import { nodeKey } from './node-keys.ts';
import { withStandInWeights } from './stand-in-weights.ts';

export interface QueryOptions {
  readonly worker: TensorRTWorker;
  /** Builds take long, so a window gives them a worker of their own. */
  readonly buildWorker: TensorRTWorker;
  readonly library: LibraryInfo;
  /** Weights that cannot be read, for which the parser gets stand-ins. */
  readonly unreadable: ReadonlySet<TensorStorage>;
  readonly settings: BuildSettings;
  /** Only a build needs to know which inputs are shape tensors. */
  readonly willBuild: boolean;
  readonly signal?: AbortSignal;
  /** Gives the nodes their own names back in the log. */
  readonly reword: RequestOptions['reword'];
}

export interface ParseQuestion {
  /** The nodes whose output tensors are wanted. */
  readonly tensorsOf?: readonly NodeId[];
  /** A small piece, or a repeat for the builder's sake, which does not count as a parse of the model. */
  readonly isProbe?: boolean;
  /** Keeps the parser's lines from the user's log, where a fault of our own making would read as theirs. */
  readonly isQuiet?: boolean;
  readonly onStage?: (stage: string | null) => void;
  readonly onNode?: (node: NodeInProgress) => void;
}

/** A crash on the whole model counts only if it happens again. A probe is itself such a second look. */
async function trusted<Value>(ask: () => Promise<Outcome<Value>>, isProbe = false): Promise<Outcome<Value>> {
  let outcome = await ask();
  assertNotKilled(outcome.crash);
  if (!isProbe && outcome.crash?.kind === 'crash') outcome = await ask();
  assertNotKilled(outcome.crash);
  return outcome;
}

export class TensorRTQueries {
  parses = 0;
  probes = 0;
  builds = 0;

  constructor(private readonly options: QueryOptions) {}

  async parse(
    model: Model,
    { tensorsOf = [], isProbe, isQuiet, onStage, onNode }: ParseQuestion = {},
  ): Promise<Outcome<LayersResult>> {
    const { worker, signal, willBuild } = this.options;
    const reword = isQuiet ? () => null : this.options.reword;
    if (isProbe) this.probes++;
    else this.parses++;
    using staged = await this.stage(model);
    const request = {
      ...staged.request,
      layerKeys: tensorsOf.map(nodeKey),
      skipShapeTensors: !willBuild,
    };
    return await trusted(() => worker.parse(request, { signal, reword, onStage, onNode }), isProbe);
  }

  async build(
    model: Model,
    profiles: BuildSettings['profiles'],
    onEvent: (event: BuildProgressEvent) => void,
    isProbe: boolean,
  ): Promise<Outcome<BuildAttempt>> {
    const { buildWorker, settings, signal, library, reword } = this.options;
    this.builds++;
    // The builder is silent for long stretches, the longer the larger the model. Timing kernels on a GPU takes more.
    const hangMs = (library.product === 'tensorrt-rtx' ? 300_000 : 900_000) + 100 * model.graph.nodes.length;
    using staged = await this.stage(model);
    const request = { ...staged.request, settings: { ...settings, profiles } };
    return await trusted(
      () => buildWorker.request('build', request, { signal, reword, onEvent, hangMs }),
      isProbe,
    );
  }

  /** Those of `ops` that the parser has an importer of its own for. */
  async builtIn(ops: readonly string[]): Promise<Set<string>> {
    if (ops.length === 0) return new Set();
    const { worker, signal } = this.options;
    const { value } = await worker.request('supportsOperators', { ops }, { signal });
    return new Set(ops.filter((_, at) => value?.[at]));
  }

  private async stage(given: Model) {
    const { signal, unreadable, library, settings } = this.options;
    const { model, weights } = withStandInWeights(given, unreadable, library.capabilities.suppliedWeights);
    const staged = await stageModel(model, signal);
    const request: ParseRequest = {
      ...staged.source,
      weights,
      // Stubs can leave no node at all, and on such a graph TensorRT 10's supportsModel crashes as it lists subgraphs.
      method: model.graph.nodes.length ? undefined : 'parse',
      stronglyTyped: settings.stronglyTyped,
    };
    return { ...staged, request };
  }
}
