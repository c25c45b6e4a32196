import { per } from '../../base/per-owner.ts';
import { blameSentence, declarationBehind } from '../../model/declarations/blame-declaration.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import { formatShape } from '../../model/shapes/expr/format.ts';
import type { Shapes } from '../../model/shapes/infer.ts';
import { shapeTable } from '../../model/shapes/shape-table.ts';
import type { Handlers } from '../api/api.ts';
import type { ShapeCalls } from '../api/shapes.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import { shapesOf } from '../document/workspace-shapes.ts';
import type { Workspace } from '../document/workspace.ts';

/** The declared node behind each conflict. Shapes are inferred again when a declaration changes. */
const blamedIn = per((_owner: Shapes) => new Map<NodeId, NodeId | null>());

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
      const blamed = blamedIn(shapes.of(document));
      const conflicts = table.conflicts.map((conflict) => {
        const { node, message } = conflict;
        if (!blamed.has(node)) blamed.set(node, declarationBehind(index, declarations, node));
        const declared = blamed.get(node)!;
        return declared === null
          ? conflict
          : { ...conflict, message: `${message} ${blameSentence(index, declared)}` };
      });
      return { ...table, conflicts };
    },
    'shapes.formula'({ revision, tensor }) {
      const shape = shapes.of(workspace.require(revision)).types[tensor]?.shape;
      return shape ? formatShape(shape) : '';
    },
  };
}
