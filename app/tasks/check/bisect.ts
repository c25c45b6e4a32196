/**
 * The least count in `low + 1 … high` that fails, given that `low` does not and `high` does.
 * `fails` is also told how far the search has come, from 0 to 1.
 */
export async function firstFailing(
  low: number,
  high: number,
  fails: (count: number, fraction: number) => Promise<boolean>,
): Promise<number> {
  const steps = Math.ceil(Math.log2(high - low));
  let [good, bad] = [low, high];
  for (let step = 0; bad - good > 1; step++) {
    const middle = (good + bad) >> 1;
    if (await fails(middle, step / steps)) bad = middle;
    else good = middle;
  }
  return bad;
}

/** Below this, halving a stretch saves less than the extra builds cost. */
const SHORT = 16;

/**
 * Where a stretch that fails ends, at the earliest, given that `0 … length` fails. `hints` are positions that it may
 * lie between. A build's cost grows with its length, so the stretch is first shortened from both sides; bisecting
 * prefixes alone would build half of the model at every step.
 */
export async function findEnd(
  length: number,
  hints: readonly number[],
  fails: (start: number, end: number, fraction: number) => Promise<boolean>,
): Promise<number> {
  let [start, end] = [0, length];
  const fraction = (left: number) => 1 - Math.log2(left + 1) / Math.log2(length + 1);
  const narrowTo = async (from: number, to: number) => {
    const found = to - from < end - start && (await fails(from, to, fraction(end - start)));
    if (found) [start, end] = [from, to];
    return found;
  };
  if (hints.length) await narrowTo(Math.min(...hints), Math.max(...hints) + 1);
  while (end - start > SHORT) {
    const [first, middle, last] = [1, 2, 3].map((quarters) => start + (((end - start) * quarters) >> 2)) as [
      number,
      number,
      number,
    ];
    // The third catches nodes that fail only together, and lie on both sides of the middle.
    if (!((await narrowTo(start, middle)) || (await narrowTo(middle, end)) || (await narrowTo(first, last))))
      break;
  }
  const done = fraction(end - start);
  return firstFailing(start, end, (count, part) => fails(start, count, done + (1 - done) * part));
}
