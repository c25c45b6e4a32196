import type { NodeSite } from '../../../model/edit/node-site.ts';
import { minus, range } from '../../../model/edit/sizes.ts';
import { constant, vector, type Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';

/** Halves go away from zero here, where ONNX's Round would take them to the even number. */
function roundHalfAway(x: Value): Value {
  const size = x.map('Abs');
  const whole = size.map('Floor');
  // Adding a half first would round the last number below a half up.
  return size.sub(whole).less(0.5).where(whole, whole.add(1)).mul(x.map('Sign'));
}

/** Longer than the side of any feature map. */
const TABULATED_SIZES = 2048;

/**
 * Of a whole number. TensorRT multiplies by the reciprocal instead of dividing, and that last bit would move a
 * bin's edge by a whole cell for nearly half of all sizes.
 */
function exactQuotient(size: Value, count: number): Value {
  const quotients = Float32Array.from({ length: TABULATED_SIZES + 1 }, (_, each) => each / count);
  const row = size.atMost(TABULATED_SIZES).cast('int32');
  const tabulated = constant('float32', [quotients.length], quotients).gather(0, row);
  return size.greater(TABULATED_SIZES).where(size.div(count), tabulated);
}

function maxRoiPool(site: NodeSite): Value {
  const [x, rois] = [site.input(0), site.input(1).cast('float32')];
  const corners = roundHalfAway(rois.mul(site.float('spatial_scale', 1)));
  /** Whether each position along `axis` lies in each bin of each region: [regions, bins, positions]. */
  const membership = (axis: number, column: number): Value => {
    const count = site.ints('pooled_shape')[axis - 2]!;
    const corner = (at: number) => corners.gather(1, at).along(0, 3);
    const start = corner(column);
    const binSize = exactQuotient(
      corner(column + 2)
        .sub(start)
        .add(1)
        .atLeast(1),
      count,
    );
    const bins = range(count).cast('float32').along(1, 3);
    const positions = range(x.size(axis)).cast('float32');
    const [from, to] = [
      bins.mul(binSize).map('Floor').add(start),
      bins.add(1).mul(binSize).map('Ceil').add(start),
    ];
    return positions.less(from).not().and(positions.less(to));
  };
  // Nothing tells later proofs and trial runs that this column holds indices, so any number must do.
  const lastImage = vector([minus(x.size(0), 1)]).cast('float32');
  const images = x.gather(0, rois.gather(1, 0).clamp(0, lastImage).cast('int32'));
  // Rows first and columns second, so that no tensor has both kinds of bin and both kinds of position.
  const rows = membership(2, 2).unsqueeze(1, 4).where(images.unsqueeze(2), -Infinity).reduce('Max', [3]);
  const bins = membership(3, 1).unsqueeze(1, 2).where(rows.unsqueeze(3), -Infinity).reduce('Max', [4]);
  return bins.equal(-Infinity).where(0, bins);
}

export const lowerMaxRoiPool = loweringFix(
  {
    id: 'lower-max-roi-pool',
    title: 'Compute MaxRoiPool as a masked maximum',
    description:
      'Needs no plugin. Every region looks at the whole feature map, so with hundreds of regions a plugin is faster and needs less memory.',
    label: 'exact',
  },
  { MaxRoiPool: maxRoiPool },
);
