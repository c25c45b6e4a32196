import { EventEmitter, once } from 'node:events';
import { toFailure } from '../../base/errors.ts';
import { per } from '../../base/per-owner.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { checkModel } from '../../tasks/check/check-model.ts';
import type { CheckProgress, CheckResult } from '../../tasks/check/result/contract.ts';
import { outlineOf } from '../../tasks/cut/outline.ts';
import type { Revision } from './revision.ts';
import { toolchainOf } from './toolchain-state.ts';
import { shapesOf } from './workspace-shapes.ts';

/** A bar that moves more often than this tells nobody more. */
const PROGRESS_INTERVAL_MS = 100;

/** TensorRT-RTX builds a model of up to this size in seconds, with no GPU. Other releases time kernels for minutes. */
const CHEAP_BUILD = { nodes: 3000, weightBytes: 400e6 };

const STARTING_BUILD: CheckProgress = { stage: 'build', text: 'Trying a build', fraction: null };

interface Build {
  readonly profile?: GivenProfile;
  /** Nobody asked for it, so the parser's result stays on screen, and can be worked with, until it ends. */
  readonly inBackground?: boolean;
}

function isCheapToBuild({ tensorrt, counts }: CheckResult, { index, model }: Revision): boolean {
  return (
    tensorrt?.product === 'tensorrt-rtx' &&
    counts.supported > 0 &&
    index.nodes.length <= CHEAP_BUILD.nodes &&
    outlineOf(model).weightBytes <= CHEAP_BUILD.weightBytes
  );
}

/** The verdict on one revision. */
class RevisionCheck extends EventEmitter<{ result: [] }> {
  /** About the toolchain in use. Partial while its `progress` is set. */
  result: CheckResult | null = null;
  /** The parser's last answer, without any build's. */
  private parsed: CheckResult | null = null;
  private running: AbortController | null = null;

  constructor(private readonly revision: Revision) {
    super();
  }

  get isRunning(): boolean {
    return this.running !== null;
  }

  /** The next result that is final. Fails when another revision takes this one's place. */
  async settled(signal = this.revision.signal): Promise<CheckResult> {
    const lifetime = AbortSignal.any([signal, this.revision.signal]);
    while (!this.result || this.result.progress) await once(this, 'result', { signal: lifetime });
    return this.result;
  }

  start(build?: Build): void {
    const previous = this.running;
    // Replaced before it is aborted, so that its parting result is not shown.
    const run = (this.running = new AbortController());
    previous?.abort();
    void this.check(run, build).finally(() => this.running === run && (this.running = null));
  }

  /** A change has not worked until the builder agrees, so the builder is asked as soon as the parser has. */
  buildOnceParsed(): void {
    this.settled().then(
      ({ verdict }) => verdict === 'parses' && !isCheapToBuild(this.result!, this.revision) && this.start({}),
      // Another revision has come, and is checked in its turn.
      () => {},
    );
  }

  cancel(): void {
    this.running?.abort();
  }

  /**
   * Takes in what a build of the whole model has shown, unless the toolchain has changed since. A model builds once
   * any build has worked: another that fails, or failed before, did so for its sizes or its settings.
   */
  adopt(toolchain: Toolchain, change: (parsed: CheckResult) => CheckResult): void {
    const isCurrent = toolchainOf(this.revision.document.workspace).get() === toolchain;
    if (!isCurrent || !this.parsed || this.result?.progress !== null || this.result.verdict === 'builds')
      return;
    const background = this.running;
    this.running = null;
    background?.abort();
    this.show(change(this.parsed));
  }

  private show(result: CheckResult, building: CheckProgress | null = null): void {
    this.result = result;
    this.revision.publish('check.updated', { revision: this.revision.revision, result, building });
    this.emit('result');
  }

  private async check(run: AbortController, build?: Build): Promise<void> {
    const { revision, result: before } = this;
    const { workspace } = revision.document;
    const state = toolchainOf(workspace);
    const signal = AbortSignal.any([run.signal, revision.signal]);
    // The parser's verdict stands while it is asked again on the way to a build.
    const standing = build && before?.progress === null && before.parse.parses ? before : null;
    const publish = (update: CheckResult) => {
      if (this.running !== run || revision.signal.aborted) return;
      if (build?.inBackground) {
        if (!update.progress) this.show(signal.aborted || update.build.builds === 0 ? before! : update);
        return;
      }
      const isReparsing = update.progress
        ? update.progress.stage === 'parse'
        : signal.aborted && update.build.builds === 0;
      const keep = standing?.build.outcome === 'not-tried' && isReparsing;
      this.show(keep ? { ...standing, progress: update.progress } : update);
    };
    let lastTold = 0;
    if (!build) this.parsed = null;
    // A build parses the model once more, and the log has those lines already.
    using buildWorker = build && new TensorRTWorker(state.get(), revision.logOfNews());
    try {
      const result = await checkModel(revision.model, {
        modelPath: revision.file.path,
        toolchain: state.get(),
        worker: build?.inBackground ? buildWorker : state.worker(),
        buildWorker,
        build: !!build,
        // A weakly typed build would not keep the types that a conversion has chosen.
        ...(revision.conversion && { settings: { ...DEFAULT_SETTINGS, stronglyTyped: true } }),
        profiles: build?.profile && [build.profile],
        shapes: () => shapesOf(workspace).of(revision),
        signal,
        onUpdate: publish,
        onProgress: (progress) => {
          if (signal.aborted || performance.now() - lastTold < PROGRESS_INTERVAL_MS) return;
          lastTold = performance.now();
          const isReparsing = build?.inBackground && progress.stage === 'parse';
          revision.send('check.progress', { progress: isReparsing ? STARTING_BUILD : progress });
        },
      });
      if (this.running !== run) return;
      if (!build) this.parsed = result;
      if (build || signal.aborted || !isCheapToBuild(result, revision)) return publish(result);
      this.show(result, STARTING_BUILD);
      this.start({ inBackground: true });
    } catch (error) {
      if (!signal.aborted)
        revision.send('session.notice', { level: 'error', message: toFailure(error).message });
    }
  }
}

export const checkOf = per((revision: Revision) => new RevisionCheck(revision));
