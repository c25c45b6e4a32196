import { EventEmitter } from 'node:events';
import { customOpsOf } from '../custom-ops/workspace-custom-ops.ts';
import { perWorkspace, type Workspace } from '../session/workspace.ts';
import { defaultInstallation } from './find-installations.ts';
import type { LogLine } from './log.ts';
import { makeToolchain, type Toolchain } from './toolchain.ts';
import { TensorRTWorker } from './worker-client.ts';

/** The toolchain that one window works with. Every verdict goes stale on `change`. */
export class ToolchainState extends EventEmitter<{ change: [Toolchain]; log: [LogLine] }> {
  private current: Toolchain | null = null;
  private shared: TensorRTWorker | null = null;

  constructor(private readonly workspace: Workspace) {
    super();
    workspace.signal.addEventListener('abort', () => this.shared?.dispose());
    customOpsOf(workspace).on('change', (customOps) => this.update({ customOps }));
  }

  get(): Toolchain {
    return (this.current ??= makeToolchain(defaultInstallation(), {
      customOps: customOpsOf(this.workspace).current,
    }));
  }

  update(change: Partial<Toolchain>): Toolchain {
    const next = { ...this.get(), ...change };
    if (JSON.stringify(next) === JSON.stringify(this.current)) return this.current!;
    this.current = next;
    this.shared?.dispose();
    this.shared = null;
    this.emit('change', next);
    return next;
  }

  /** For short requests such as parses. A change of toolchain cancels what it is doing and replaces it. */
  worker(): TensorRTWorker {
    return (this.shared ??= this.createWorker());
  }

  /** For long work that must not hold up the rest, such as a build. The caller disposes of it. */
  createWorker(toolchain = this.get()): TensorRTWorker {
    return new TensorRTWorker(toolchain, (line) => this.emit('log', line));
  }
}

export const toolchainOf = perWorkspace((workspace) => new ToolchainState(workspace));
