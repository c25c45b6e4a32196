import { groupBy } from '../../base/group-by.ts';

export const UNPAIRED = -1;

/** One-to-one pairs between the ids of two models. */
export class Pairing {
  /** By an id of the first model: its partner in the second, or `UNPAIRED`. */
  readonly forward: Int32Array;
  readonly backward: Int32Array;

  constructor(firstCount: number, secondCount: number) {
    this.forward = new Int32Array(firstCount).fill(UNPAIRED);
    this.backward = new Int32Array(secondCount).fill(UNPAIRED);
  }

  /** Does nothing, and returns false, when either has a partner or does not exist. */
  pair(first: number, second: number): boolean {
    if (this.forward[first] !== UNPAIRED || this.backward[second] !== UNPAIRED) return false;
    this.forward[first] = second;
    this.backward[second] = first;
    return true;
  }
}

/** The items whose key occurs exactly once on each side. A null key takes no part. */
export function uniquePairs<T>(
  first: readonly T[],
  second: readonly T[],
  keyOf: (item: T, side: 0 | 1) => string | null,
): [T, T][] {
  if (!first.length || !second.length) return [];
  const [left, right] = [first, second].map((items, side) => {
    const byKey = new Map<string, T | null>();
    for (const item of items) {
      const key = keyOf(item, side as 0 | 1);
      if (key !== null) byKey.set(key, byKey.has(key) ? null : item);
    }
    return byKey;
  });
  const pairs: [T, T][] = [];
  for (const [key, item] of left!) {
    const other = right!.get(key) ?? null;
    if (item !== null && other !== null) pairs.push([item, other]);
  }
  return pairs;
}

/** The first with the first of the same key, the second with the second, and so on. */
export function pairsInOrder<T>(
  first: readonly T[],
  second: readonly T[],
  keyOf: (item: T, side: 0 | 1) => unknown,
): [T, T][] {
  if (!first.length || !second.length) return [];
  const waiting = groupBy(second.toReversed(), (item) => keyOf(item, 1));
  return first.flatMap((item): [T, T][] => {
    const other = waiting.get(keyOf(item, 0))?.pop();
    return other === undefined ? [] : [[item, other]];
  });
}

/** Inputs or outputs: by name, and those that are left over in their order. */
export function pairPorts<T>(
  first: readonly T[],
  second: readonly T[],
  nameOf: (item: T, side: 0 | 1) => string | null,
): [T, T][] {
  const named = uniquePairs(first, second, nameOf);
  const [left, right] = [first, second].map((items, side) => {
    const taken = new Set(named.map((pair) => pair[side]));
    return items.filter((item) => !taken.has(item));
  }) as [T[], T[]];
  // With more on one side, nothing says which of them is the new one.
  return left.length === right.length
    ? [...named, ...left.map((item, at): [T, T] => [item, right[at]!])]
    : named;
}
