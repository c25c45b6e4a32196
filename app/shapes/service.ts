import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { ShapeCalls } from './contract.ts';
import { shapeTable } from './shape-table.ts';
import { shapesOf } from './workspace-shapes.ts';

export function shapeService(workspace: Workspace): Handlers<ShapeCalls> {
  const shapes = shapesOf(workspace);
  return {
    'shapes.table'({ revision, pinned }) {
      const document = workspace.require(revision);
      const result = pinned?.length
        ? shapes.at(document, { dimensions: new Map(pinned) })
        : shapes.of(document);
      return shapeTable(revision, document.index, result);
    },
    'shapes.conflictsAt'({ revision, values }) {
      const document = workspace.require(revision);
      const always = new Set(shapes.of(document).conflicts.map(({ node }) => node));
      const { conflicts } = shapes.at(document, { dimensions: new Map(values) });
      return conflicts.filter(
        ({ node, kind, conditional }) => kind !== 'declared' && !conditional && !always.has(node),
      );
    },
  };
}
