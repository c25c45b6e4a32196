import { per } from '../../base/per-owner.ts';
import { inferShapes, type CustomOutputs, type Shapes } from '../../model/shapes/infer.ts';
import type { GivenSizes } from '../../model/shapes/symbol-table.ts';
import type { Revision } from './revision.ts';
import type { Workspace } from './workspace.ts';

/** The shapes of a window's model, with its user's declarations of custom operators applied. */
class WorkspaceShapes {
  customOutputs: CustomOutputs | undefined;
  private remembered = new WeakMap<Revision, Shapes>();

  constructor(private readonly workspace: Workspace) {}

  of(document: Revision): Shapes {
    if (!this.remembered.has(document)) this.remembered.set(document, this.at(document, {}));
    return this.remembered.get(document)!;
  }

  at({ index }: Revision, given: GivenSizes): Shapes {
    return inferShapes(index, { ...given, customOutputs: this.customOutputs });
  }

  setCustomOutputs(hook: CustomOutputs | undefined): void {
    this.customOutputs = hook;
    this.remembered = new WeakMap();
    this.workspace.current?.send('shapes.changed', {});
  }
}

export const shapesOf = per((workspace: Workspace) => new WorkspaceShapes(workspace));
