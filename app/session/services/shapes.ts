import { blameSentence, declarationBehind } from '../../model/declarations/blame-declaration.ts';
import { formatShape } from '../../model/shapes/expr/format.ts';
import { shapeTable } from '../../model/shapes/shape-table.ts';
import type { Handlers } from '../api/api.ts';
import type { ShapeCalls } from '../api/shapes.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import { shapesOf } from '../document/workspace-shapes.ts';
import type { Workspace } from '../document/workspace.ts';

export function shapeService(workspace: Workspace): Handlers<ShapeCalls> {
  const shapes = shapesOf(workspace);
  return {
    async 'shapes.table'({ revision, pinned }) {
      await workspace.require(revision).firstDrawing.ended();
      const document = workspace.require(revision);
      const atPinned = pinned?.length ? shapes.at(document, { dimensions: new Map(pinned) }) : undefined;
      const { index } = document;
      const table = shapeTable(revision, index, shapes.of(document), atPinned);
      const { declarations } = toolchainOf(workspace).get().customOps;
      const conflicts = table.conflicts.map((conflict) => {
        const declared = declarationBehind(index, declarations, conflict.node);
        if (declared === null) return conflict;
        return { ...conflict, message: `${conflict.message} ${blameSentence(index, declared)}` };
      });
      return { ...table, conflicts };
    },
    'shapes.formula'({ revision, tensor }) {
      const shape = shapes.of(workspace.require(revision)).types[tensor]?.shape;
      return shape ? formatShape(shape) : '';
    },
  };
}
