/** Gives our layout and dagre the same boxes and edges, and counts where their lines cross in the same way. */
import { Graph, layout as dagreLayout } from '@dagrejs/dagre';
import Flatbush from 'flatbush';
import { join } from 'node:path';
import { indexModel, MAIN_SCOPE } from '../../app/model/onnx/model-index.ts';
import { readModel } from '../../app/model/onnx/read-model.ts';
import { modelGraph } from '../../app/session/view/model-graph.ts';
import { buildScene } from '../../renderer/graph/scene/scene.ts';
import type { Layout, LayoutInput } from '../../renderer/layout/contract.ts';
import { layOut } from '../../renderer/layout/lay-out.ts';
import { seconds, type BenchOptions, type Row } from '../rows.ts';

type Segment = readonly [x1: number, y1: number, x2: number, y2: number];

export function countCrossings(segments: readonly Segment[]): number {
  if (segments.length === 0) return 0;
  const boundsOf = ([x1, y1, x2, y2]: Segment) =>
    [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)] as const;
  const index = new Flatbush(segments.length);
  for (const segment of segments) index.add(...boundsOf(segment));
  index.finish();
  const straddles = ([x1, y1, x2, y2]: Segment, [x3, y3, x4, y4]: Segment) =>
    ((x2 - x1) * (y3 - y1) - (y2 - y1) * (x3 - x1)) * ((x2 - x1) * (y4 - y1) - (y2 - y1) * (x4 - x1)) < 0;
  return segments.reduce((sum, a, i) => {
    const crossed = index.search(
      ...boundsOf(a),
      (j) => j > i && straddles(a, segments[j]!) && straddles(segments[j]!, a),
    );
    return sum + crossed.length;
  }, 0);
}

/** Within a row every line is upright, so lines can cross only between rows. */
export function segmentsOf({ linkFrom, linkTo, linkPort, x, row, rowTop, rowBottom }: Layout): Segment[] {
  return Array.from(linkFrom, (from, link) => {
    const to = linkTo[link]!;
    return [x[from]!, rowBottom[row[from]!]!, x[to]! + linkPort[link]!, rowTop[row[to]!]!];
  });
}

export function dagreSegments({ width, height, source, target }: LayoutInput): Segment[] {
  const graph = new Graph().setGraph({ nodesep: 20, ranksep: 30 });
  width.forEach((size, box) => graph.setNode(`n${box}`, { width: size, height: height[box] }));
  source.forEach((from, edge) => graph.setEdge(`n${from}`, `n${target[edge]}`, {}));
  dagreLayout(graph);
  return graph.edges().flatMap((edge) => {
    const { points } = graph.edge(edge) as { points: { x: number; y: number }[] };
    return points.slice(1).map(({ x, y }, i): Segment => [points[i]!.x, points[i]!.y, x, y]);
  });
}

function timed<Result>(work: () => Result): [Result, number] {
  const start = performance.now();
  return [work(), performance.now() - start];
}

export async function crossingRows({ models }: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const name of ['minilm', 'kokoro', 'piper']) {
    const { model } = await readModel(join(models, `${name}.onnx`));
    const options = { scope: MAIN_SCOPE, folded: new Set<string>(), hideShapeArithmetic: false };
    const scene = buildScene(modelGraph(indexModel(model), 0), options);
    const [layout, ourTime] = timed(() => layOut(scene));
    const [theirSegments, theirTime] = timed(() => dagreSegments(scene));
    const [ours, theirs] = [countCrossings(segmentsOf(layout)), countCrossings(theirSegments)];
    const uncut = countCrossings(segmentsOf(layOut(scene, { cutLongEdges: false })));
    const cutShare = (100 * layout.isCut.filter(Boolean).length) / layout.isCut.length;
    rows.push({
      work: `Crossings, \`${name}\``,
      ours: `${ours} in ${seconds(ourTime)}; ${uncut} with the ${cutShare.toFixed(1)}% of edges that are stubs drawn whole`,
      peer: `dagre: ${theirs} in ${seconds(theirTime)}`,
      goal: "no more than dagre's",
      met: ours <= theirs,
    });
  }
  return rows;
}
