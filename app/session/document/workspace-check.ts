import { EventEmitter, once } from 'node:events';
import { toFailure } from '../../base/errors.ts';
import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { checkModel } from '../../tasks/check/check-model.ts';
import type { CheckResult } from '../../tasks/check/result/contract.ts';
import { toolchainOf } from './toolchain-state.ts';
import { wordedForWindow } from './window-wording.ts';
import { shapesOf } from './workspace-shapes.ts';
import { perWorkspace, type OpenDocument, type Workspace } from './workspace.ts';

/** A bar that moves more often than this tells nobody more. */
const PROGRESS_INTERVAL_MS = 100;

/** Keeps a window's verdict up to date: checks again whenever its model or its toolchain changes. */
class WorkspaceCheck extends EventEmitter<{ result: [CheckResult | null] }> {
  private latest: CheckResult | null = null;
  private running: AbortController | null = null;

  constructor(private readonly workspace: Workspace) {
    super();
    workspace.on('document', (document) =>
      document?.cause === 'open' ? this.startOnceDrawn(document) : this.start(),
    );
    toolchainOf(workspace).on('change', () => this.start());
    if (workspace.document) this.start();
  }

  /** About the current revision and toolchain, or null when no model is open. Partial while `progress` is set. */
  get result(): CheckResult | null {
    return this.latest;
  }

  /** The next result that is final. Should the model change meanwhile, it is about the new one. */
  async settled(signal?: AbortSignal): Promise<CheckResult> {
    const lifetime = signal ? AbortSignal.any([signal, this.workspace.signal]) : this.workspace.signal;
    while (!this.latest || this.latest.progress) await once(this, 'result', { signal: lifetime });
    return this.latest;
  }

  start(build?: { readonly profile?: GivenProfile }): void {
    const previous = this.running;
    // Replaced before it is aborted, so that its parting result is not shown.
    const run = (this.running = new AbortController());
    previous?.abort();
    const { document } = this.workspace;
    if (document) void this.check(document, run, build);
    else this.emit('result', (this.latest = null));
  }

  cancel(): void {
    this.running?.abort();
  }

  private startOnceDrawn(document: OpenDocument): void {
    // The last model's run was aborted with its revision, and its verdict must not stand meanwhile.
    this.running = this.latest = null;
    void document.firstDraw.done.then(() => {
      if (this.workspace.document === document && !this.running) this.start();
    });
  }

  /** Takes in what an export of the whole model has shown, unless the model or the toolchain has changed since. */
  adopt(revision: number, toolchain: Toolchain, change: (latest: CheckResult) => CheckResult): void {
    const isCurrent =
      this.workspace.document?.revision === revision && toolchainOf(this.workspace).get() === toolchain;
    if (isCurrent && this.latest?.progress === null)
      this.show(revision, wordedForWindow(change(this.latest)));
  }

  private show(revision: number, result: CheckResult): void {
    this.latest = result;
    this.workspace.send('check.updated', { revision, result });
    this.emit('result', result);
  }

  private async check(
    document: OpenDocument,
    run: AbortController,
    build?: { readonly profile?: GivenProfile },
  ): Promise<void> {
    const { workspace } = this;
    const { revision } = document;
    const state = toolchainOf(workspace);
    const signal = AbortSignal.any([run.signal, document.signal]);
    const isCurrent = () => this.running === run && !document.signal.aborted;
    // The parser's verdict stands while it is asked again on the way to a build.
    const standing = build && this.latest?.progress === null && this.latest.parse.parses ? this.latest : null;
    const publish = (found: CheckResult) => {
      if (!isCurrent()) return;
      const update = wordedForWindow(found);
      const isReparsing = update.progress
        ? update.progress.stage === 'parse'
        : signal.aborted && update.build.builds === 0;
      const keep = standing?.build.outcome === 'not-tried' && isReparsing;
      this.show(revision, keep ? { ...standing, progress: update.progress } : update);
    };
    let lastTold = 0;
    const buildWorker = build && state.createWorker();
    try {
      const result = await checkModel(document.model, {
        modelPath: document.file.path,
        toolchain: state.get(),
        worker: state.worker(),
        buildWorker,
        build: !!build,
        profiles: build?.profile && [build.profile],
        shapes: () => shapesOf(workspace).of(document),
        signal,
        onUpdate: publish,
        onProgress: (progress) => {
          if (!isCurrent() || performance.now() - lastTold < PROGRESS_INTERVAL_MS) return;
          lastTold = performance.now();
          workspace.send('check.progress', { revision, progress });
        },
      });
      publish(result);
    } catch (error) {
      if (isCurrent() && !signal.aborted)
        workspace.send('session.notice', { level: 'error', message: toFailure(error).message });
    } finally {
      buildWorker?.dispose();
    }
  }
}

export const checkOf = perWorkspace((workspace) => new WorkspaceCheck(workspace));
