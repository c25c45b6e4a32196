import { EventEmitter } from 'node:events';
import { AppError, toFailure } from '../../base/errors.ts';
import { per } from '../../base/per-owner.ts';
import {
  defaultInstallation,
  findInstallations,
  installationAt,
} from '../../runtime/tensorrt/installations/find-installations.ts';
import type { Installation } from '../../runtime/tensorrt/installations/installation.ts';
import { flagsFor } from '../../runtime/tensorrt/library/parser-flags.ts';
import { storedChoices } from '../../runtime/tensorrt/library/stored-choices.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { customOpsOf } from './workspace-custom-ops.ts';
import type { Workspace } from './workspace.ts';

/** The toolchain that one window works with. Every verdict goes stale on `change`. */
class ToolchainState extends EventEmitter<{ change: [Toolchain] }> {
  readonly choices;
  private current: Toolchain | null = null;
  private shared: TensorRTWorker | null = null;

  constructor(private readonly workspace: Workspace) {
    super();
    this.choices = storedChoices(workspace.warn);
    workspace.signal.addEventListener('abort', () => this.shared?.dispose());
    customOpsOf(workspace).on('change', (customOps) => this.current && this.update({ customOps }));
  }

  get(): Toolchain {
    return (this.current ??= this.remembered());
  }

  /** For this window only. What is to be remembered also goes to `choices`. */
  update(change: Partial<Toolchain>): Toolchain {
    const before = this.current ?? this.remembered(change.installation);
    const next = { ...before, ...change };
    if (!change.parserFlags) next.parserFlags = flagsFor(next.installation, next.parserFlags);
    if (JSON.stringify(next) === JSON.stringify(before)) return (this.current = before);
    this.current = next;
    this.releaseWorker();
    this.emit('change', next);
    return next;
  }

  /** All on this machine, and the one in use wherever it lies. */
  installations(): Installation[] {
    const found = findInstallations(this.choices.read().folders);
    const { installation } = this.get();
    return installation && !found.some(({ id }) => id === installation.id) ? [installation, ...found] : found;
  }

  installation(id: string): Installation {
    const found = this.installations().find((candidate) => candidate.id === id);
    if (!found) throw new AppError('no-tensorrt', `${id} is no longer there.`);
    return found;
  }

  /** For short requests such as parses. A change of toolchain cancels what it is doing and replaces it. */
  worker(): TensorRTWorker {
    return (this.shared ??= new TensorRTWorker(this.get(), (line) => this.workspace.current?.log(line)));
  }

  releaseWorker(): void {
    this.shared?.dispose();
    this.shared = null;
  }

  /** For long work that must not hold up the rest, such as a build. The caller disposes of it. */
  createWorker(toolchain = this.get()): TensorRTWorker {
    const { current } = this.workspace;
    return new TensorRTWorker(toolchain, (line) => current?.log(line));
  }

  /** TRTSCOPE_TENSORRT may name a folder that holds none. The window is then a viewer, until another is picked. */
  private byDefault(): Installation | null {
    try {
      return defaultInstallation();
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      this.workspace.warn(`TRTSCOPE_TENSORRT names no TensorRT. ${error.message}`);
      return null;
    }
  }

  private remembered(given?: Installation | null): Toolchain {
    const { library, parserFlags, stronglyTyped, verbosity } = this.choices.read();
    const installation = given ?? this.lastPicked(library) ?? this.byDefault();
    const customOps = customOpsOf(this.workspace).current;
    return {
      installation,
      parserFlags: flagsFor(installation, parserFlags),
      stronglyTyped,
      verbosity,
      customOps,
    };
  }

  private lastPicked(library: string | null): Installation | null {
    if (!library || process.env.TRTSCOPE_TENSORRT) return null;
    try {
      return installationAt(library);
    } catch (error) {
      this.workspace.warn(`The TensorRT that was last picked is gone. ${toFailure(error).message}`);
      this.choices.update((choices) => ({ ...choices, library: null })).catch(() => {});
      return null;
    }
  }
}

export const toolchainOf = per((workspace: Workspace) => new ToolchainState(workspace));
