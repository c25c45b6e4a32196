import type { LayoutInput } from './contract.ts';
import { layOut } from './lay-out.ts';

/** Each round is short, since a real graph may have to wait for one. */
const BOXES = 150;
const ROUNDS = 4;

/** Code that has run takes half the time, so the layout runs while there is nothing else to do. Returns what stops it. */
export function rehearse(): () => void {
  let roundsLeft = ROUNDS;
  const round = () => {
    if (roundsLeft-- <= 0) return;
    layOut(rehearsalInput());
    setTimeout(round);
  };
  setTimeout(round);
  return () => (roundsLeft = 0);
}

/** A graph for V8 to optimise the layout on: short branches and skip connections, tangled enough to reach every step. */
function rehearsalInput(): LayoutInput {
  const source: number[] = [];
  const target: number[] = [];
  for (let box = 1; box < BOXES; box++) {
    const reaches = [1 + (((box * box) % 7) % 3), ...(box % 3 === 0 ? [4 + (box % 11)] : [])];
    for (const from of new Set(reaches.map((reach) => Math.max(0, box - reach)))) {
      source.push(from);
      target.push(box);
    }
  }
  return {
    width: new Float32Array(BOXES).fill(120),
    height: new Float32Array(BOXES).fill(30),
    weight: new Uint8Array(BOXES).fill(1),
    source: Int32Array.from(source),
    target: Int32Array.from(target),
    bundle: Int32Array.from(source),
    bundleCount: BOXES,
  };
}
