/** Where an arrow key leads. */
import { placeOf } from '../../layout/queries.ts';
import type { Drawing } from './scene.ts';

export type Heading = 'up' | 'down' | 'left' | 'right';

/** Up and down follow edges, and prefer the data to the shape arithmetic beside it. -1 at a dead end. */
export function neighbourOf({ scene, layout }: Drawing, box: number, heading: Heading): number {
  const { x, row, order, boxCount } = layout;
  if (heading === 'left' || heading === 'right') {
    const step = heading === 'left' ? -1 : 1;
    for (let i = placeOf(layout, box) + step; row[order[i] ?? -1] === row[box]; i += step) {
      if (order[i]! < boxCount) return order[i]!;
    }
    return -1;
  }
  const [near, far] = heading === 'down' ? [scene.source, scene.target] : [scene.target, scene.source];
  let [best, least] = [-1, Infinity];
  near.forEach((end, edge) => {
    const other = far[edge]!;
    if (end !== box || other === box) return;
    const isAside = scene.weight[other] === 0 && scene.weight[box]! > 0;
    const cost = Math.abs(x[other]! - x[box]!) + 20 * Math.abs(row[other]! - row[box]!) + (isAside ? 1e9 : 0);
    if (cost < least) [best, least] = [other, cost];
  });
  return best;
}
