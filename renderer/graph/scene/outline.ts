/** Which rows belong to which name group, for the brackets in the margin. */
import { lineage, nameGroupsOf, type NameGroup } from './name-groups.ts';
import type { Drawing } from './scene.ts';

export interface Bracket {
  readonly group: NameGroup;
  /** The first box that speaks for it. */
  readonly box: number;
  readonly top: number;
  bottom: number;
}

const MOST_DEPTHS = 4;

/**
 * By depth, then top to bottom. Parallel branches put several groups in one row, so the row goes to its box on
 * the trunk, or else to its weightiest. Brackets of one depth then never overlap.
 */
export function outlineOf({ scene, layout }: Drawing): Bracket[][] {
  const { groups, innermost } = nameGroupsOf(scene.graph, scene.options.scope);
  const depths: Bracket[][] = [];
  const open: Bracket[] = [];
  for (let row = 0; groups.length > 0 && row < layout.rowTop.length; row++) {
    let owner: NameGroup | null = null;
    let [speaker, most] = [-1, 0];
    for (let i = layout.rowStart[row]!; i < layout.rowStart[row + 1]!; i++) {
      const vertex = layout.order[i]!;
      const box = scene.boxes[vertex];
      const isOnTrunk = layout.x[vertex] === 0;
      // Where the trunk only passes through, a side branch would break the group that it passes through in two.
      if (isOnTrunk && !box) [speaker, most] = [-1, Infinity];
      if (!box || !('node' in box)) continue;
      const claim = scene.weight[vertex]! * (isOnTrunk ? 100 : 1);
      if (claim <= most) continue;
      [speaker, most] = [vertex, claim];
      owner = box.kind === 'group' ? box.group.parent : innermost(box.node);
    }
    if (speaker < 0 || !owner) continue;
    const chain = lineage(owner)
      .filter(({ isWrapper }) => !isWrapper)
      .reverse()
      .slice(0, MOST_DEPTHS);
    open.length = Math.min(open.length, chain.length);
    chain.forEach((group, depth) => {
      if (open[depth]?.group !== group) {
        (depths[depth] ??= []).push(
          (open[depth] = { group, box: speaker, top: layout.rowTop[row]!, bottom: 0 }),
        );
      }
      open[depth]!.bottom = layout.rowBottom[row]!;
    });
  }
  return depths;
}
