import { decline } from '../../../model/edit/decline.ts';
import { loop } from '../../../model/edit/loop.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { product, range, sequence } from '../../../model/edit/sizes.ts';
import { scalar, vector, type Operand, type Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';

/** More samples in a bin are taken in a loop, so that the graph stays small. */
const MOST_UNROLLED = 4;
/** The loop ends with the last sample of the largest region, long before this. TensorRT would not count up to 2^31 - 1. */
const NO_LIMIT = 2 ** 30;

/** One of the two cells between which a sample lies. Both are [regions, height, 1] or [regions, 1, width]. */
interface Tap {
  readonly cell: Value;
  readonly weight: Value;
}

/** How the regions are sampled along the height (axis 2) or the width (axis 3). */
function sampling(site: NodeSite, axis: 2 | 3) {
  const isShifted =
    site.string('coordinate_transformation_mode', site.opset < 16 ? '' : 'half_pixel') === 'half_pixel';
  const corners = site
    .input(1)
    .cast('float32')
    .mul(site.float('spatial_scale', 1))
    .sub(isShifted ? 0.5 : 0);
  const [start, end] = [3 - axis, 5 - axis].map((column) => corners.gather(1, column).along(0, 3)) as [
    Value,
    Value,
  ];
  const extent = isShifted ? end.sub(start) : end.sub(start).atLeast(1);
  const bins = site.int(axis === 2 ? 'output_height' : 'output_width', 1);
  const [binSize, ratio] = [extent.div(bins), site.int('sampling_ratio', 0)];
  const rounded = binSize.map('Ceil');
  // TensorRT multiplies by the reciprocal, which can lift a whole quotient just past itself.
  const adaptive = rounded.sub(1).mul(bins).less(extent).where(rounded, rounded.sub(1)).atLeast(0);
  const count = ratio > 0 ? scalar('float32', ratio) : adaptive;
  const binStarts = start.add(
    range(bins)
      .cast('float32')
      .along(axis - 1, 3)
      .mul(binSize),
  );
  const size = vector([site.input(0).size(axis)]).cast('float32');
  const last = size.sub(1);
  const taps = (nth: Operand): Tap[] => {
    const place = binStarts.add(count.like(nth).add(0.5).mul(binSize).div(count.atLeast(1)));
    const isInside = place.less(-1).not().and(place.greater(size).not());
    // Written so that NaN gives a cell too.
    const held = place.greater(0).where(place, 0).atMost(last);
    const low = held.map('Floor');
    const share = held.sub(low);
    return [
      { cell: low.cast('int64'), weight: isInside.where(scalar('float32', 1).sub(share), 0) },
      { cell: low.add(1).atMost(last).cast('int64'), weight: isInside.where(share, 0) },
    ];
  };
  return { bins, count, taps };
}

function roiAlign(site: NodeSite): Value {
  const [x, mode, ratio] = [site.input(0), site.string('mode', 'avg'), site.int('sampling_ratio', 0)];
  if (mode !== 'avg' && mode !== 'max') decline(`its mode is "${mode}"`);
  const [images, channels, height, width] = x.sizes() as [Operand, Operand, Operand, Operand];
  const [rows, columns] = [sampling(site, 2), sampling(site, 3)];
  // With the channels last, a cell is one row of a table.
  const table = x
    .cast('float32')
    .transpose([0, 2, 3, 1])
    .reshapeExactly([product([images, height, width]), channels]);
  const image = site
    .input(2)
    .cast('int64')
    .clamp(0, vector([images]).sub(1))
    .along(0, 3);
  const firstCell = image.mul(product([height, width]));
  const join = (a: Value, b: Value) => (mode === 'avg' ? a.add(b) : a.atLeast(b));
  const sample = (vertical: readonly Tap[], horizontal: readonly Tap[]) =>
    vertical
      .flatMap((row) => {
        const rowStart = firstCell.add(row.cell.mul(width));
        return horizontal.map(({ cell, weight }) =>
          table.gather(0, rowStart.add(cell)).mul(row.weight.mul(weight).unsqueeze(3)),
        );
      })
      .reduce(join);

  const samples = rows.count.mul(columns.count);
  const unrolled = () => {
    const [vertical, horizontal] = [rows, columns].map(({ taps }) => sequence(ratio).map((nth) => taps(nth)));
    return vertical!.flatMap((row) => horizontal!.map((column) => sample(row, column))).reduce(join);
  };
  const looped = () => {
    const sizes = [site.input(1).size(0), rows.bins, columns.bins, channels];
    const zeros = scalar('float32', 0)
      .expand(sizes)
      .withDims(sizes.map((size) => (typeof size === 'number' ? size : null)));
    return loop(ratio > 0 ? ratio * ratio : NO_LIMIT, [zeros], ([soFar], turn) => {
      const nth = turn.cast('float32');
      const row = nth.add(0.5).div(columns.count.atLeast(1)).map('Floor');
      const found = sample(rows.taps(row), columns.taps(nth.sub(row.mul(columns.count))));
      const next = mode === 'avg' ? soFar!.add(found) : nth.greater(0).where(join(soFar!, found), found);
      if (ratio > 0) return { state: [next] };
      // The extra zero is for a run without regions.
      const most = samples.reshape([-1]).pad([0, 1]).reduce('Max');
      return { state: [nth.less(samples).unsqueeze(3).where(next, soFar!)], goesOn: nth.add(1).less(most) };
    })[0]!;
  };
  const total = ratio > 0 && ratio * ratio <= MOST_UNROLLED ? unrolled() : looped();
  const divisor = ratio > 0 ? ratio * ratio : samples.atLeast(1).unsqueeze(3);
  return (mode === 'avg' ? total.div(divisor) : total).transpose([0, 3, 1, 2]).cast(x.dtype);
}

export const lowerRoiAlign = loweringFix(
  {
    id: 'lower-roi-align',
    title: 'Compute RoiAlign with Gather',
    description:
      'Needs no plugin. With adaptive sampling, a loop takes as many samples as the largest region needs, so large regions take longer.',
    label: 'exact',
  },
  { RoiAlign: roiAlign },
);
