import { inferShapes, type CustomOutputs, type Shapes } from '../../model/shapes/infer.ts';
import type { GivenSizes } from '../../model/shapes/symbol-table.ts';
import { perWorkspace, type OpenDocument, type Workspace } from './workspace.ts';

/** The shapes of a window's model, with its user's declarations of custom operators applied. */
class WorkspaceShapes {
  private hook: CustomOutputs | undefined;
  private remembered = new WeakMap<OpenDocument, Shapes>();

  constructor(private readonly workspace: Workspace) {}

  get customOutputs(): CustomOutputs | undefined {
    return this.hook;
  }

  of(document: OpenDocument): Shapes {
    if (!this.remembered.has(document)) this.remembered.set(document, this.at(document, {}));
    return this.remembered.get(document)!;
  }

  at({ index }: OpenDocument, given: GivenSizes): Shapes {
    return inferShapes(index, { ...given, customOutputs: this.hook });
  }

  setCustomOutputs(hook: CustomOutputs | undefined): void {
    this.hook = hook;
    this.remembered = new WeakMap();
    const { document } = this.workspace;
    if (document) this.workspace.send('shapes.changed', { revision: document.revision });
  }
}

export const shapesOf = perWorkspace((workspace) => new WorkspaceShapes(workspace));
