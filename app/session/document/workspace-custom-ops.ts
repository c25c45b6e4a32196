import { EventEmitter } from 'node:events';
import { per } from '../../base/per-owner.ts';
import {
  declareSameOperator,
  type Declaration,
  type Operator,
} from '../../model/declarations/declaration.ts';
import { SHIPPED_DECLARATIONS } from '../../model/declarations/shipped-declarations.ts';
import { storedDeclarations } from '../../model/declarations/stored-declarations.ts';
import type { CustomOps } from '../../runtime/tensorrt/plugins/custom-ops.ts';
import type { Workspace } from './workspace.ts';

function without(declarations: readonly Declaration[], operators: readonly Operator[]): Declaration[] {
  return declarations.filter(
    (declaration) => !operators.some((other) => declareSameOperator(declaration, other)),
  );
}

/**
 * A window's declarations and plugin libraries. After `change`, shapes and verdicts are out of date.
 * Libraries are never remembered: each is native code, and runs only in the window where it was asked for.
 */
class WorkspaceCustomOps extends EventEmitter<{ change: [CustomOps] }> {
  private readonly store;
  own: readonly Declaration[];
  /** Those of `--ops`. They win over the stored ones, and last as long as the window. */
  launched: readonly Declaration[] = [];
  /** A new object after each change, whose two lists keep their identity while they stay the same. */
  current: CustomOps;

  constructor(workspace: Workspace) {
    super();
    this.store = storedDeclarations(workspace.warn);
    this.own = this.store.read().ops;
    this.current = { declarations: [...SHIPPED_DECLARATIONS, ...this.own], libraries: [] };
  }

  /** All of the user's that are in force. */
  get users(): Declaration[] {
    return [...without(this.own, this.launched), ...this.launched];
  }

  /** Takes what the command line gave. */
  launchWith({ declarations, libraries }: CustomOps): void {
    const given = declarations.filter((declaration) => !SHIPPED_DECLARATIONS.includes(declaration));
    // Two files may declare one operator, and the later wins.
    this.launched = given.reduce<Declaration[]>((kept, next) => [...without(kept, [next]), next], []);
    this.current = { ...this.current, libraries };
    this.announceDeclarations();
  }

  /** Each replaces an earlier one of the same operator, one from `--ops` included. */
  async declare(added: readonly Declaration[]): Promise<void> {
    await this.updateOwn((ops) => [...without(ops, added), ...added]);
    this.launched = without(this.launched, added);
    this.announceDeclarations();
  }

  async forget(operator: Operator): Promise<void> {
    await this.updateOwn((ops) => without(ops, [operator]));
    this.announceDeclarations();
  }

  setLibraries(libraries: readonly string[]): void {
    this.emit('change', (this.current = { ...this.current, libraries }));
  }

  private async updateOwn(change: (ops: Declaration[]) => Declaration[]): Promise<void> {
    this.own = (await this.store.update(({ ops }) => ({ ops: change(ops) }))).ops;
  }

  private announceDeclarations(): void {
    const declarations = [...SHIPPED_DECLARATIONS, ...this.users];
    this.emit('change', (this.current = { ...this.current, declarations }));
  }
}

export const customOpsOf = per((workspace: Workspace) => new WorkspaceCustomOps(workspace));
