import { EventEmitter, once } from 'node:events';
import { toFailure } from '../../base/errors.ts';
import { per } from '../../base/per-owner.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { checkModel } from '../../tasks/check/check-model.ts';
import type { CheckResult } from '../../tasks/check/result/contract.ts';
import type { Revision } from './revision.ts';
import { toolchainOf } from './toolchain-state.ts';
import { shapesOf } from './workspace-shapes.ts';

/** A bar that moves more often than this tells nobody more. */
const PROGRESS_INTERVAL_MS = 100;

/** The verdict on one revision. */
class RevisionCheck extends EventEmitter<{ result: [] }> {
  /** About the toolchain in use. Partial while its `progress` is set. */
  result: CheckResult | null = null;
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

  start(build?: { readonly profile?: GivenProfile }): void {
    const previous = this.running;
    // Replaced before it is aborted, so that its parting result is not shown.
    const run = (this.running = new AbortController());
    previous?.abort();
    void this.check(run, build).finally(() => this.running === run && (this.running = null));
  }

  /** A change has not worked until the builder agrees, so the builder is asked as soon as the parser has. */
  buildOnceParsed(): void {
    this.settled().then(
      ({ verdict }) => verdict === 'parses' && this.start({}),
      // Another revision has come, and is checked in its turn.
      () => {},
    );
  }

  cancel(): void {
    this.running?.abort();
  }

  /** Takes in what a build of the whole model has shown, unless the toolchain has changed since. */
  adopt(toolchain: Toolchain, change: (latest: CheckResult) => CheckResult): void {
    const isCurrent = toolchainOf(this.revision.document.workspace).get() === toolchain;
    if (isCurrent && this.result?.progress === null) this.show(change(this.result));
  }

  private show(result: CheckResult): void {
    this.result = result;
    this.revision.publish('check.updated', { revision: this.revision.revision, result });
    this.emit('result');
  }

  private async check(run: AbortController, build?: { readonly profile?: GivenProfile }): Promise<void> {
    const { revision, result: before } = this;
    const { workspace } = revision.document;
    const state = toolchainOf(workspace);
    const signal = AbortSignal.any([run.signal, revision.signal]);
    // The parser's verdict stands while it is asked again on the way to a build.
    const standing = build && before?.progress === null && before.parse.parses ? before : null;
    const publish = (update: CheckResult) => {
      if (this.running !== run || revision.signal.aborted) return;
      const isReparsing = update.progress
        ? update.progress.stage === 'parse'
        : signal.aborted && update.build.builds === 0;
      const keep = standing?.build.outcome === 'not-tried' && isReparsing;
      this.show(keep ? { ...standing, progress: update.progress } : update);
    };
    let lastTold = 0;
    using buildWorker = build && state.createWorker();
    try {
      const result = await checkModel(revision.model, {
        modelPath: revision.file.path,
        toolchain: state.get(),
        worker: state.worker(),
        buildWorker,
        build: !!build,
        profiles: build?.profile && [build.profile],
        shapes: () => shapesOf(workspace).of(revision),
        signal,
        onUpdate: publish,
        onProgress: (progress) => {
          if (signal.aborted || performance.now() - lastTold < PROGRESS_INTERVAL_MS) return;
          lastTold = performance.now();
          revision.send('check.progress', { progress });
        },
      });
      publish(result);
    } catch (error) {
      if (!signal.aborted)
        revision.send('session.notice', { level: 'error', message: toFailure(error).message });
    }
  }
}

export const checkOf = per((revision: Revision) => new RevisionCheck(revision));
