import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { ShapeCalls } from './contract.ts';
import { formatShape } from './expr/format.ts';
import { shapeTable } from './shape-table.ts';
import { shapesOf } from './workspace-shapes.ts';

export function shapeService(workspace: Workspace): Handlers<ShapeCalls> {
  const shapes = shapesOf(workspace);
  return {
    async 'shapes.table'({ revision, pinned }) {
      await workspace.require(revision).firstDraw.done;
      const document = workspace.require(revision);
      const atPinned = pinned?.length ? shapes.at(document, { dimensions: new Map(pinned) }) : undefined;
      return shapeTable(revision, document.index, shapes.of(document), atPinned);
    },
    'shapes.formula'({ revision, tensor }) {
      const shape = shapes.of(workspace.require(revision)).types[tensor]?.shape;
      return shape ? formatShape(shape) : '';
    },
  };
}
