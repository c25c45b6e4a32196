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
