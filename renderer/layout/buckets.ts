/** Key `k` holds `members[start[k]]` up to `members[start[k + 1]]`. */
export interface Buckets {
  readonly start: Int32Array;
  readonly members: Int32Array;
}

export function bucketStarts(keys: Int32Array, keyCount: number): Int32Array {
  const start = new Int32Array(keyCount + 1);
  for (let i = 0; i < keys.length; i++) if (keys[i]! >= 0) start[keys[i]! + 1]!++;
  for (let key = 0; key < keyCount; key++) start[key + 1]! += start[key]!;
  return start;
}

/** Groups the indices of `keys` by their value, in their own order. Negative keys are left out. */
export function bucketsOf(keys: Int32Array, keyCount: number): Buckets {
  const start = bucketStarts(keys, keyCount);
  const members = new Int32Array(start[keyCount]!);
  const next = start.slice(0, keyCount);
  for (let i = 0; i < keys.length; i++) if (keys[i]! >= 0) members[next[keys[i]!]!++] = i;
  return { start, members };
}

export function sizeOf({ start }: Buckets, key: number): number {
  return start[key + 1]! - start[key]!;
}

export function membersOf({ start, members }: Buckets, key: number): Int32Array {
  return members.subarray(start[key], start[key + 1]);
}
