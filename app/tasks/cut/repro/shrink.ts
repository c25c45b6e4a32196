/** Finds few nodes that still fail, starting from those that are blamed. */
import { MAIN_SCOPE, type ModelIndex, type NodeId } from '../../../model/onnx/model-index.ts';
import { predecessors, sortNodes } from '../../../model/onnx/node-order.ts';

type Fails = (nodes: readonly NodeId[]) => Promise<boolean>;

/** The last nodes for which `fails` holds are the fewest found. `mostTries` limits the shrinking, not the growing. */
export async function narrowDown(
  index: ModelIndex,
  seeds: readonly NodeId[],
  fails: Fails,
  mostTries: number,
): Promise<void> {
  for (const grown of neighbourhoods(index, seeds)) {
    if (await fails(grown)) return shrink(grown, new Set(seeds), fails, mostTries);
  }
}

/** A cause mostly lies upstream, so the search goes that way first, twice as far each time. Nearer nodes come first. */
function* neighbourhoods(index: ModelIndex, seeds: readonly NodeId[]): Generator<NodeId[]> {
  const { order } = sortNodes(index, MAIN_SCOPE);
  const successors = new Map<NodeId, NodeId[]>(order.map((id) => [id, []]));
  for (const id of order) for (const earlier of predecessors(index, id)) successors.get(earlier)!.push(id);

  const found = new Set(seeds);
  if (found.size > 0) yield [...found];
  const upstream = (id: NodeId) => predecessors(index, id);
  for (const neighbours of [upstream, (id: NodeId) => [...upstream(id), ...successors.get(id)!]]) {
    let edge = [...found];
    for (let steps = 1; edge.length > 0; steps *= 2) {
      const before = found.size;
      for (let step = 0; step < steps; step++) {
        edge = [...new Set(edge.flatMap(neighbours))].filter((id) => !found.has(id));
        for (const id of edge) found.add(id);
      }
      if (found.size > before) yield [...found];
    }
  }
  if (found.size < order.length) yield [...new Set([...found, ...order])];
}

/** Drops ever smaller runs of nodes, the farthest first, as delta debugging does. */
async function shrink(start: readonly NodeId[], kept: ReadonlySet<NodeId>, fails: Fails, mostTries: number) {
  let others = start.filter((id) => !kept.has(id));
  let tries = 0;
  for (let run = Math.ceil(others.length / 2); run > 0; run = run === 1 ? 0 : Math.ceil(run / 2)) {
    for (let end = others.length; end > 0 && tries < mostTries; end -= run) {
      const rest = [...others.slice(0, Math.max(end - run, 0)), ...others.slice(end)];
      // The seeds alone were the first thing tried.
      if (rest.length === 0) continue;
      tries++;
      if (await fails([...kept, ...rest])) others = rest;
    }
  }
}
