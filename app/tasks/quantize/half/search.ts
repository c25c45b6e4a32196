/** Finds the nodes whose rounding costs most, with far fewer runs than there are nodes. */
import type { NodeId } from '../../../model/onnx/model-index.ts';

/** Nodes that were measured together: the error of the outputs when only they are in 16 bits. */
export interface Group {
  readonly nodes: readonly NodeId[];
  readonly error: number;
}

export type Measure = (half: readonly NodeId[]) => Promise<number>;

/** Splits the worst group in two, again and again, until the runs are used up or no group of several passes `floor`. */
export async function findSensitive(
  kinds: readonly (readonly NodeId[])[],
  measure: Measure,
  { runs, floor }: { runs: number; floor: number },
): Promise<Group[]> {
  const groups: Group[] = [];
  let waiting = kinds.filter((nodes) => nodes.length);
  for (let left = runs; ;) {
    for (const nodes of waiting) groups.push({ nodes, error: await measure(nodes) });
    left -= waiting.length;
    groups.sort((a, b) => descending(a.error, b.error));
    const at = groups.findIndex(({ nodes, error }) => nodes.length > 1 && error > floor);
    if (at < 0 || left < 2) return groups;
    const [{ nodes }] = groups.splice(at, 1) as [Group];
    waiting = [nodes.slice(0, nodes.length >> 1), nodes.slice(nodes.length >> 1)];
  }
}

/** Rounding errors are independent, so their squares add up. */
export function shareOf({ nodes, error }: Group): number {
  return error / Math.sqrt(nodes.length);
}

/** Those first that take most error with them into FP32, for the time that they cost there. */
export function worstFirst(groups: readonly Group[], costOf: (node: NodeId) => number): NodeId[] {
  return groups
    .flatMap((group) => group.nodes.map((node) => ({ node, gain: shareOf(group) ** 2 / costOf(node) })))
    .sort((a, b) => descending(a.gain, b.gain))
    .map(({ node }) => node);
}

/** How many of `ranked` must go back to FP32 for the rest to hold `aim`. More than `tooFew` must. */
export async function fewestToKeep(
  ranked: readonly NodeId[],
  measure: Measure,
  aim: number,
  tooFew: number,
): Promise<number> {
  let enough = ranked.length;
  // The last few nodes of a long list are not worth a run each.
  while (enough - tooFew > Math.max(1, enough >> 4)) {
    const count = (tooFew + enough) >> 1;
    if ((await measure(ranked.slice(count))) <= aim) enough = count;
    else tooFew = count;
  }
  return enough;
}

/** A difference of two infinities would be NaN. */
export function descending(a: number, b: number): number {
  return a > b ? -1 : a < b ? 1 : 0;
}
