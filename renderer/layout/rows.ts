/** Gives each box a row, so that edges point down and are short. */
import { bucketsOf, sizeOf, type Buckets } from './buckets.ts';
import type { LayoutInput } from './contract.ts';

/** An edge that closes a cycle is the only kind whose target does not end up below its source. */
export function assignRows(input: LayoutInput): Int32Array {
  const count = input.width.length;
  const { sorted, closesCycle } = sortBreakingCycles(input);
  const forward = (box: number, edge: number) => (closesCycle[edge] ? -1 : box);
  const incoming = bucketsOf(input.target.map(forward), count);
  const outgoing = bucketsOf(input.source.map(forward), count);
  const row = new Int32Array(count);

  const highest = (box: number) => {
    let result = 0;
    for (let i = incoming.start[box]!; i < incoming.start[box + 1]!; i++) {
      result = Math.max(result, row[input.source[incoming.members[i]!]!]! + 1);
    }
    return result;
  };
  for (let i = 0; i < count; i++) row[sorted[i]!] = highest(sorted[i]!);

  // Each box sinks to just above its first reader. Side branches then stand beside the place where they are
  // used and not all beside their common source, which is what keeps an attention block narrow.
  for (let i = count - 1; i >= 0; i--) {
    const box = sorted[i]!;
    let lowest = Infinity;
    for (let j = outgoing.start[box]!; j < outgoing.start[box + 1]!; j++) {
      lowest = Math.min(lowest, row[input.target[outgoing.members[j]!]!]! - 1);
    }
    if (lowest < Infinity) row[box] = lowest;
  }

  // A box rises again where that ends more lanes than it starts.
  const laneEnd = new Int32Array(input.bundleCount);
  input.bundle.forEach((bundle, edge) => {
    laneEnd[bundle] = Math.max(laneEnd[bundle]!, row[input.target[edge]!]!);
  });
  for (let i = 0; i < count; i++) {
    const box = sorted[i]!;
    let ended = 0;
    for (let j = incoming.start[box]!; j < incoming.start[box + 1]!; j++) {
      if (laneEnd[input.bundle[incoming.members[j]!]!] === row[box]) ended++;
    }
    const started = Math.min(1, sizeOf(outgoing, box));
    if (ended > started || started === 0) row[box] = highest(box);
  }
  return row;
}

/**
 * Depth first from the last box back through its sources. A cycle is thus entered where it is left, and the
 * edge that closes it is the one that a reader of the file would call the way back.
 */
function sortBreakingCycles({ width, source, target }: LayoutInput) {
  const count = width.length;
  const incoming: Buckets = bucketsOf(target, count);
  const closesCycle = new Uint8Array(source.length);
  const sorted = new Int32Array(count);
  const state = new Uint8Array(count);
  const [OPEN, DONE] = [1, 2];
  const next = incoming.start.slice(0, count);
  const stack: number[] = [];
  let done = 0;
  for (let root = count - 1; root >= 0; root--) {
    if (state[root]) continue;
    state[root] = OPEN;
    stack.push(root);
    while (stack.length > 0) {
      const box = stack[stack.length - 1]!;
      if (next[box] === incoming.start[box + 1]) {
        state[box] = DONE;
        sorted[done++] = stack.pop()!;
        continue;
      }
      const edge = incoming.members[next[box]!++]!;
      const from = source[edge]!;
      if (state[from] === OPEN) closesCycle[edge] = 1;
      if (state[from]) continue;
      state[from] = OPEN;
      stack.push(from);
    }
  }
  return { sorted, closesCycle };
}
