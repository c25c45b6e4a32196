/**
 * Turns edges into links between neighbouring rows. Layout libraries give every edge a point in every row that
 * it passes, which is millions of points in a large transformer. Here a bundle shares one lane, and a very
 * long edge becomes two stubs.
 */
import { bucketsOf, type Buckets } from './buckets.ts';
import { STUB_HEIGHT, STUB_WIDTH, type LayoutInput } from './contract.ts';

export interface Layers {
  readonly boxCount: number;
  /** The first vertex that is a lane's point. */
  readonly laneStart: number;
  readonly stubEdge: Int32Array;
  readonly stubLeaves: Uint8Array;
  readonly isCut: Uint8Array;
  readonly width: Float32Array;
  readonly height: Float32Array;
  readonly row: Int32Array;
  readonly rowCount: number;
  readonly linkStart: Int32Array;
  readonly linkFrom: Int32Array;
  readonly linkTo: Int32Array;
  readonly linkEdge: Int32Array;
  /** Each vertex's links to the row above, and to the row below. */
  readonly above: Buckets;
  readonly below: Buckets;
}

/** About six screens: nobody follows a line further. */
const LONGEST_LANE = 100;
/** A mask or a position table has a reader in every layer. Its lane would cross them all. */
const BROADCAST = { rows: 12, readers: 6 };
/** Bounds the work on graphs that are nearly all long edges. Real models need one or two points a box. */
const LANE_POINTS = { perBox: 6, spare: 20_000 };

export function buildLayers(input: LayoutInput, boxRow: Int32Array, cutLongEdges: boolean): Layers {
  const { source, target, bundle, bundleCount } = input;
  const boxCount = boxRow.length;
  const span = source.map((from, edge) => boxRow[target[edge]!]! - boxRow[from]!);
  const { isCut, longest, points } = chooseCuts(input, span, cutLongEdges);

  const stubEdge: number[] = [];
  const stubLeaves: number[] = [];
  const leaves = new Uint8Array(bundleCount);
  isCut.forEach((cut, edge) => {
    if (!cut) return;
    stubEdge.push(edge);
    stubLeaves.push(0);
    if (leaves[bundle[edge]!]) return;
    leaves[bundle[edge]!] = 1;
    stubEdge.push(edge);
    stubLeaves.push(1);
  });

  const laneStart = boxCount + stubEdge.length;
  const count = laneStart + points;
  const row = new Int32Array(count);
  row.set(boxRow);
  const from: number[] = [];
  const to: number[] = [];
  const served: number[] = [];
  const link = (upper: number, lower: number, edge: number) => {
    from.push(upper);
    to.push(lower);
    served.push(edge);
  };

  const firstPoint = new Int32Array(bundleCount);
  let vertex = laneStart;
  longest.forEach((edge, lane) => {
    if (edge < 0) return;
    firstPoint[lane] = vertex;
    for (let step = 1, upper = source[edge]!; step < span[edge]!; step++, upper = vertex++) {
      row[vertex] = row[upper]! + 1;
      link(upper, vertex, edge);
    }
  });
  for (let edge = 0, stub = boxCount; edge < source.length; edge++) {
    if (!isCut[edge]) {
      const upper = span[edge] === 1 ? source[edge]! : firstPoint[bundle[edge]!]! + span[edge]! - 2;
      link(upper, target[edge]!, edge);
    }
    for (; stubEdge[stub - boxCount] === edge; stub++) {
      const isLeaving = stubLeaves[stub - boxCount];
      row[stub] = isLeaving ? row[source[edge]!]! + 1 : row[target[edge]!]! - 1;
      if (isLeaving) link(source[edge]!, stub, edge);
      else link(stub, target[edge]!, edge);
    }
  }
  const rowCount = closeEmptyRows(row);

  const byRow = bucketsOf(
    new Int32Array(from).map((upper) => row[upper]!),
    rowCount,
  );
  const linkFrom = byRow.members.map((index) => from[index]!);
  const linkTo = byRow.members.map((index) => to[index]!);
  const sizes = (boxes: Float32Array, stub: number) => {
    const all = new Float32Array(count).fill(stub, boxCount, laneStart);
    all.set(boxes);
    return all;
  };
  return {
    boxCount,
    laneStart,
    stubEdge: Int32Array.from(stubEdge),
    stubLeaves: Uint8Array.from(stubLeaves),
    isCut,
    width: sizes(input.width, STUB_WIDTH),
    height: sizes(input.height, STUB_HEIGHT),
    row,
    rowCount,
    linkStart: byRow.start,
    linkFrom,
    linkTo,
    linkEdge: byRow.members.map((index) => served[index]!),
    above: bucketsOf(linkTo, count),
    below: bucketsOf(linkFrom, count),
  };
}

/** `longest` is each bundle's longest edge that is drawn whole, and `points` what the lanes then need. */
function chooseCuts({ bundle, bundleCount, width }: LayoutInput, span: Int32Array, cutLongEdges: boolean) {
  const farReaders = new Int32Array(bundleCount);
  span.forEach((rows, edge) => {
    if (rows > BROADCAST.rows) farReaders[bundle[edge]!]!++;
  });
  const budget = width.length * LANE_POINTS.perBox + LANE_POINTS.spare;
  for (let limit = LONGEST_LANE; ; limit >>= 1) {
    const isCut = new Uint8Array(span.length);
    const longest = new Int32Array(bundleCount).fill(-1);
    span.forEach((rows, edge) => {
      const lane = bundle[edge]!;
      const isLong = rows > limit || (rows > BROADCAST.rows && farReaders[lane]! >= BROADCAST.readers);
      if (rows <= 0 || (cutLongEdges && isLong)) isCut[edge] = 1;
      else if (longest[lane]! < 0 || rows > span[longest[lane]!]!) longest[lane] = edge;
    });
    const points = longest.reduce((sum, edge) => (edge < 0 ? sum : sum + span[edge]! - 1), 0);
    if (points <= budget || !cutLongEdges) return { isCut, longest, points };
  }
}

/** Renumbers the rows from 0 without gaps, and returns their count. A stub may have been put in row -1. */
function closeEmptyRows(row: Int32Array): number {
  const renumbered = new Int32Array(row.reduce((last, value) => Math.max(last, value), 0) + 2);
  for (let vertex = 0; vertex < row.length; vertex++) renumbered[row[vertex]! + 1] = 1;
  let count = 0;
  for (let i = 0; i < renumbered.length; i++) if (renumbered[i]) renumbered[i] = count++;
  for (let vertex = 0; vertex < row.length; vertex++) row[vertex] = renumbered[row[vertex]! + 1]!;
  return count;
}
