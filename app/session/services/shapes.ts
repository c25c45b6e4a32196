import { formatShape } from '../../model/shapes/expr/format.ts';
import { shapeTable } from '../../model/shapes/shape-table.ts';
import type { Handlers } from '../api/api.ts';
import type { ShapeCalls } from '../api/shapes.ts';
import { shapesOf } from '../document/workspace-shapes.ts';
import type { Workspace } from '../document/workspace.ts';

export function shapeService(workspace: Workspace): Handlers<ShapeCalls> {
  const shapes = shapesOf(workspace);
  return {
    'shapes.table'({ revision, pinned }) {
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
