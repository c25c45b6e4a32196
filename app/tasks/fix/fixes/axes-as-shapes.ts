/** Axes that are known only at run time. They cannot choose what a layer does, but they can decide a Reshape. */
import { MAX_RANK } from '../../../model/declarations/declaration.ts';
import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range, sequence, sizesIn, times } from '../../../model/edit/sizes.ts';
import { vector, type Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';

const REDUCTIONS = ['L1', 'L2', 'LogSum', 'LogSumExp', 'Max', 'Mean', 'Min', 'Prod', 'Sum', 'SumSquare'];

/** Each as a vector of one element, counted from the start. TensorRT computes shapes only in vectors. */
function listed(axes: Value, count: number, rank: number): Value[] {
  const fromStart = axes.less(0).where(axes.add(rank), axes);
  return sequence(count).map((at) => fromStart.slice(0, at, at + 1));
}

/** For each axis of a tensor of this rank, whether it is not among `axes`. */
function unnamed(axes: readonly Value[], rank: number): Value {
  return axes.map((axis) => range(rank).equal(axis).not()).reduce((all, each) => all.and(each));
}

function countBelow(axes: readonly Value[], limits: Value): Value {
  return axes.map((axis) => axis.less(limits).cast('int64')).reduce((sum, each) => sum.add(each));
}

/** A kept axis lies past its new position by the number of named axes up to it. Each round finds one more of those. */
function keptSizes(x: Value, axes: readonly Value[]): Value {
  if (axes.length >= x.rank) return vector([]);
  const positions = range(x.rank - axes.length);
  const sources = axes.reduce((found) => positions.add(countBelow(axes, found.add(1))), positions);
  return x.shape().gather(0, sources).withDims(positions.dims);
}

/**
 * Each axis is split into a part that is kept and a part that is reduced, one of which has size 1. Like parts of
 * neighbouring axes are joined, which leaves one axis more than before: kept, reduced, kept, and so on.
 */
function reduced(site: NodeSite, x: Value, axes: Value, count: number): Value {
  const { rank } = x;
  if (rank >= MAX_RANK) decline(`the input has ${rank} dimensions, and one more is needed`);
  const named = listed(axes, count, rank);
  const isKept = unnamed(named, rank);
  const kept = isKept.where(x.shape(), 1);
  const parts = [kept, isKept.where(1, x.shape())].map((sizes) => sizesIn(sizes, rank));
  const joined = sequence(rank + 1).map((at) => times(parts[at % 2]![at - 1] ?? 1, parts[at % 2]![at] ?? 1));
  const odd = sequence(rank + 1).filter((at) => at % 2);
  const [result] = site.copy([x.reshapeExactly(joined), vector(odd)], {
    attributes: { keepdims: 0 },
  });
  return result!.reshapeExactly(site.int('keepdims', 1) ? kept.withDims([rank]) : keptSizes(x, named));
}

function squeezed(_site: NodeSite, x: Value, axes: Value, count: number): Value {
  return x.reshapeExactly(keptSizes(x, listed(axes, count, x.rank)));
}

function unsqueezed(_site: NodeSite, x: Value, axes: Value, count: number): Value {
  const rank = x.rank + count;
  const named = listed(axes, count, rank);
  const sizes = vector([...x.sizes(), ...Array<number>(count).fill(1)]);
  const sources = range(rank).sub(countBelow(named, range(rank)));
  return x.reshapeExactly(unnamed(named, rank).where(sizes.gather(0, sources), 1).withDims([rank]));
}

function withAxes(lower: typeof reduced) {
  return (site: NodeSite) => {
    const axes = site.inputs[1];
    if (!axes || axes.read) return null;
    if (site.input(0).dims?.includes(0)) decline('the input is always empty');
    const count = axes.fixedSize(0, 'the number of axes');
    return count === 0 ? site.copy([site.input(0)]) : lower(site, site.input(0), axes, count);
  };
}

export const axesAsShapes = loweringFix(
  {
    id: 'axes-as-shapes',
    title: 'Let the axes decide a Reshape',
    description:
      'TensorRT needs constant axes, but takes a shape at run time. The input that holds the axes becomes a shape input, so a build needs a range for its values.',
    label: 'exact',
  },
  {
    ...Object.fromEntries(REDUCTIONS.map((kind) => [`Reduce${kind}`, withAxes(reduced)])),
    Squeeze: withAxes(squeezed),
    Unsqueeze: withAxes(unsqueezed),
  },
);
