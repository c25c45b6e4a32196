import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { countCrossings, dagreSegments, segmentsOf } from '../../bench/viewer/crossings.ts';
import { Crossings } from './crossings.ts';
import { buildLayers } from './lanes.ts';
import { layOut } from './lay-out.ts';
import { orderRows } from './ordering.ts';
import { boundsOfVertex, isLanePoint, linkAt, verticesIn } from './queries.ts';
import { assignRows } from './rows.ts';

function inputOf(count, pairs, size = (_box) => [60, 24]) {
  const edges = [...new Map(pairs.map((pair) => [pair.join(), pair])).values()];
  return {
    width: Float32Array.from({ length: count }, (_, box) => size(box)[0]),
    height: Float32Array.from({ length: count }, (_, box) => size(box)[1]),
    weight: new Uint8Array(count).fill(1),
    source: Int32Array.from(edges, ([from]) => from),
    target: Int32Array.from(edges, ([, to]) => to),
    bundle: Int32Array.from(edges, ([from]) => from),
    bundleCount: count,
  };
}

const range = (count) => Array.from({ length: count }, (_, index) => index);
const chain = (count) => range(count - 1).map((box) => [box, box + 1]);

/** Mostly short edges, as in a network, with long ones, and with cycles and loops if asked. */
const graphs = (cyclic) =>
  fc.integer({ min: 1, max: 160 }).chain((count) => {
    const box = fc.nat(count - 1);
    const near = fc
      .tuple(box, fc.integer({ min: 1, max: 3 }))
      .map(([from, by]) => [from, Math.min(count - 1, from + by)]);
    const edges = fc.array(fc.oneof({ arbitrary: near, weight: 4 }, fc.tuple(box, box)), {
      maxLength: 2 * count,
      size: 'max',
    });
    const size = fc.tuple(fc.integer({ min: 48, max: 260 }), fc.integer({ min: 18, max: 120 }));
    return fc
      .tuple(edges, fc.array(size, { minLength: count, maxLength: count }), fc.boolean())
      .map(([pairs, sizes, isTall]) => {
        const forward = pairs.filter(([from, to]) => from < to);
        return inputOf(
          count,
          [...(cyclic ? pairs : forward), ...(isTall ? chain(count) : [])],
          (index) => sizes[index],
        );
      });
  });
const forAll = (arbitrary, check) =>
  fc.assert(
    fc.property(arbitrary, (input) => void check(input, layOut(input))),
    { seed: 20_260_101, numRuns: 150 },
  );

describe('for any graph', () => {
  test('no two boxes overlap, and no lane runs through one', () => {
    forAll(graphs(true), (_, layout) => {
      const all = range(layout.x.length).map((vertex) => boundsOfVertex(layout, vertex));
      expect(all.every((bounds) => Object.values(bounds).every(Number.isFinite))).toBe(true);
      const boxes = all.filter((_, vertex) => !isLanePoint(layout, vertex));
      const touch = (a, b) =>
        a !== b && a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
      expect(boxes.filter((box) => all.some((other) => touch(box, other)))).toEqual([]);
    });
  });

  test('every edge leads from its source to its target, whole or by way of two stubs', () => {
    forAll(graphs(true), (input, layout) => {
      const { linkFrom, linkTo, linkEdge, linkPort, boxCount, stubEdge, stubLeaves } = layout;
      const drawn = range(linkTo.length)
        .filter((link) => linkTo[link] < boxCount)
        .map((link) => {
          expect(Math.abs(linkPort[link])).toBeLessThan(layout.width[linkTo[link]] / 2);
          let from = linkFrom[link];
          while (isLanePoint(layout, from)) from = linkFrom[linkTo.indexOf(from)];
          if (from >= boxCount) {
            const bundle = input.bundle[stubEdge[from - boxCount]];
            const leaving = stubEdge.findIndex(
              (edge, stub) => stubLeaves[stub] && input.bundle[edge] === bundle,
            );
            from = linkFrom[linkTo.indexOf(boxCount + leaving)];
          }
          return [linkEdge[link], from, linkTo[link]];
        });
      expect(drawn.sort((a, b) => a[0] - b[0])).toEqual(
        Array.from(input.source, (from, edge) => [edge, from, input.target[edge]]),
      );
      expect(linkFrom.every((from, link) => layout.row[linkTo[link]] === layout.row[from] + 1)).toBe(true);
    });
  });

  test('without a cycle, every edge points down', () => {
    forAll(graphs(false), ({ source, target }, { row }) => {
      expect(source.every((from, edge) => row[from] < row[target[edge]])).toBe(true);
    });
  });

  test('remembered crossings follow a row that is turned round', () => {
    forAll(graphs(true), (input) => {
      const layers = buildLayers(input, assignRows(input), true);
      const ordering = orderRows(layers);
      const { order, place, rowStart } = ordering;
      const rows = range(layers.rowCount);
      const crossings = new Crossings(layers, ordering);
      const pairByPair = (row) => {
        const links = range(layers.linkStart[row + 1] - layers.linkStart[row]).map((at) =>
          [layers.linkFrom, layers.linkTo].map((ends) => place[ends[layers.linkStart[row] + at]]),
        );
        return links.flatMap((a) => links.filter((b) => a[0] < b[0] && a[1] > b[1])).length;
      };
      for (const turned of [0, layers.rowCount >> 1, layers.rowCount - 1]) {
        order.subarray(rowStart[turned], rowStart[turned + 1]).reverse();
        order.forEach((vertex, at) => (place[vertex] = at));
        crossings.forget(turned);
        expect(rows.map((row) => crossings.below(row))).toEqual(rows.map(pairByPair));
      }
    });
  });

  test('a search of an area finds what looking at every vertex finds', () => {
    forAll(graphs(true), (_, layout) => {
      const area = { left: -150, right: 90, top: layout.bounds.bottom / 3, bottom: layout.bounds.bottom / 2 };
      const expected = range(layout.boxCount + layout.stubEdge.length).filter((vertex) => {
        const { left, top, right, bottom } = boundsOfVertex(layout, vertex);
        return left <= area.right && right >= area.left && top <= area.bottom && bottom >= area.top;
      });
      expect(verticesIn(layout, area).sort((a, b) => a - b)).toEqual(expected);
    });
  });
});

test('the trunk is straight, and a residual edge passes beside it', () => {
  const layout = layOut(inputOf(6, [...chain(6), [1, 4]]));
  expect([...layout.x.subarray(0, 6)]).toEqual([0, 0, 0, 0, 0, 0]);
  const lane = layout.x.subarray(6);
  expect([...lane]).toEqual([lane[0], lane[0]]);
  const link = linkAt(layout, lane[0] + 2, layout.rowTop[2] + 10, 5);
  expect(layout.linkEdge[link]).toBe(5);
  expect(linkAt(layout, lane[0] * 3, layout.rowTop[2] + 10, 5)).toBe(-1);
});

test('the readers of one box share a lane', () => {
  expect(layOut(inputOf(10, [...chain(10), [0, 5], [0, 7], [0, 9]])).x.length).toBe(10 + 8);
});

test('a mask that every layer reads becomes stubs, and costs no lane', () => {
  const readers = range(30).map((layer) => [0, 20 + 20 * layer]);
  const layout = layOut(inputOf(620, [...chain(620), ...readers]));
  expect(layout.stubEdge.length).toBe(31);
  expect(layout.x.length).toBe(620 + 31);
});

test('wide branches stand on both sides of the trunk', () => {
  const input = inputOf(
    5,
    [
      [0, 1],
      [0, 2],
      [0, 3],
      [1, 4],
      [2, 4],
      [3, 4],
    ],
    () => [200, 24],
  );
  expect([...layOut(input).x.subarray(1, 4)].map(Math.sign).sort((a, b) => a - b)).toEqual([-1, 0, 1]);
});

test('a cycle loses only the edge that goes back', () => {
  expect([...layOut(inputOf(5, [...chain(5), [3, 1]])).isCut]).toEqual([0, 0, 0, 0, 1]);
});

test('no boxes, a chain of 50,000, and 10,000 readers of one box', () => {
  expect(layOut(inputOf(0, [])).bounds).toEqual({ left: 0, top: 0, right: 0, bottom: 0 });
  expect(layOut(inputOf(50_000, chain(50_000))).rowTop.length).toBe(50_000);
  const fan = layOut(
    inputOf(
      10_002,
      range(10_000).flatMap((box) => [
        [0, box + 1],
        [box + 1, 10_001],
      ]),
    ),
  );
  expect([...fan.rowStart]).toEqual([0, 1, 10_001, 10_002]);
});

test('lanes stay in proportion to a graph that is all long edges', () => {
  const long = range(4900).map((box) => [box, box + 90]);
  expect(layOut(inputOf(5000, [...chain(5000), ...long])).x.length).toBeLessThan(60_000);
});

test('tangled blocks have no more crossings than dagre gives them', () => {
  const skips = fc.sample(fc.tuple(fc.nat(109), fc.integer({ min: 2, max: 9 })), {
    seed: 7,
    numRuns: 50,
    unbiased: true,
  });
  const input = inputOf(120, [...chain(120), ...skips.map(([from, by]) => [from, from + by])]);
  const theirs = countCrossings(dagreSegments(input));
  expect(theirs).toBeGreaterThan(0);
  expect(countCrossings(segmentsOf(layOut(input)))).toBeLessThanOrEqual(theirs);
});
