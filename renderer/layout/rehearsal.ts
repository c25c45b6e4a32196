import type { LayoutInput } from './contract.ts';

const BOXES = 150;

/** A graph for V8 to optimise the layout on: short branches and skip connections, tangled enough to reach every step. */
export function rehearsalInput(): LayoutInput {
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
