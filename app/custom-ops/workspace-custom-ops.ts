import { EventEmitter } from 'node:events';
import { perWorkspace, type Workspace } from '../session/workspace.ts';
import type { CustomOps } from './custom-ops.ts';
import { declareSameOperator, type Declaration } from './declaration.ts';
import { SHIPPED_DECLARATIONS } from './shipped-declarations.ts';
import { storedDeclarations } from './stored-declarations.ts';

/**
 * A window's declarations and plugin libraries. After `change`, shapes and verdicts are out of date.
 * Libraries are never remembered: each is native code, and runs only in the window where it was asked for.
 */
export class WorkspaceCustomOps extends EventEmitter<{ change: [CustomOps] }> {
  private readonly store;
  private ownDeclarations: readonly Declaration[];
  private state: CustomOps;

  constructor(workspace: Workspace) {
    super();
    this.store = storedDeclarations(workspace.warn);
    this.ownDeclarations = this.store.read().ops;
    this.state = { declarations: [...SHIPPED_DECLARATIONS, ...this.ownDeclarations], libraries: [] };
  }

  /** A new object after each change, whose two lists keep their identity while they stay the same. */
  get current(): CustomOps {
    return this.state;
  }

  get own(): readonly Declaration[] {
    return this.ownDeclarations;
  }

  /** Each replaces an earlier one of the same operator. */
  declare(added: readonly Declaration[]): Promise<void> {
    return this.updateOwn((ops) => [
      ...ops.filter((op) => !added.some((other) => declareSameOperator(op, other))),
      ...added,
    ]);
  }

  forget(operator: Pick<Declaration, 'op' | 'domain'>): Promise<void> {
    return this.updateOwn((ops) => ops.filter((op) => !declareSameOperator(op, operator)));
  }

  setLibraries(libraries: readonly string[]): void {
    this.emit('change', (this.state = { ...this.state, libraries }));
  }

  private async updateOwn(change: (ops: Declaration[]) => Declaration[]): Promise<void> {
    this.ownDeclarations = (await this.store.update(({ ops }) => ({ ops: change(ops) }))).ops;
    this.state = { ...this.state, declarations: [...SHIPPED_DECLARATIONS, ...this.ownDeclarations] };
    this.emit('change', this.state);
  }
}

export const customOpsOf = perWorkspace((workspace) => new WorkspaceCustomOps(workspace));
