/** Resize, one axis at a time, as Gathers of the elements that each new one is made from. */
import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import {
  minus,
  notBelowOne,
  notBelowZero,
  over,
  plus,
  range,
  sequence,
  sizesIn,
  times,
} from '../../../model/edit/sizes.ts';
import { scalar, vector, type Operand, type Size, type Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';

interface Axis {
  readonly axis: number;
  readonly from: Size;
  readonly to: Size;
  readonly scale: Operand;
}

/** For an open size it is counted, since the builder fails another assertion on a size that is used as data. */
function lastPlace(size: Size): Value {
  return typeof size === 'number' ? scalar('float32', size - 1) : range(size).cast('float32').reduce('Max');
}

/** Those that may change. */
function axesOf(site: NodeSite): Axis[] {
  const [x, scales, sizes] = [site.input(0), site.inputs[2], site.inputs[3]];
  const axes = site.ints('axes', sequence(x.rank)).map((axis) => (axis + x.rank) % x.rank);
  if (sizes) {
    return sizesIn(sizes, axes.length).flatMap((to, at) => {
      const [axis, from] = [axes[at]!, x.size(axes[at]!)];
      const isKept = typeof from === 'number' && from === site.outputs[0]!.dims?.[axis];
      return isKept ? [] : { axis, from, to, scale: lastPlace(to).add(1).div(lastPlace(from).add(1)) };
    });
  }
  return (scales ?? decline('it has neither scales nor sizes')).numbers('the scales').flatMap((scale, at) => {
    const [axis, from] = [axes[at]!, x.size(axes[at]!)];
    const scaled = () => vector([from]).cast('float32').mul(scale).map('Floor').cast('int64');
    const to = Number.isInteger(scale) ? times(from, scale) : (site.outputs[0]!.dims?.[axis] ?? scaled());
    return scale === 1 ? [] : { axis, from, to, scale };
  });
}

/**
 * A scale a little above 1 may round back to the old length. ONNX's reference still moves the elements. ONNX Runtime
 * keeps them if every axis keeps its length, and with antialiasing along each axis that does.
 */
function withKeptLengths(axes: readonly Axis[]): Axis[] {
  const hasFixedLengths = ({ from, to }: Axis) => typeof from === 'number' && typeof to === 'number';
  const changing = axes.filter((each) => !hasFixedLengths(each) || each.from !== each.to);
  if (changing.length === 0) return [];
  const mayKeep = (each: Axis) =>
    !hasFixedLengths(each) && typeof each.scale === 'number' && each.scale > 1 && each.scale < 2;
  if (!changing.every(mayKeep)) return [...axes];
  const areKept = changing
    .map(({ from, to }) => lastPlace(to).sub(lastPlace(from)).less(0.5))
    .reduce((all, isKept) => all.and(isKept));
  return axes.map((each) => ({ ...each, scale: areKept.where(scalar('float32', 1), each.scale) }));
}

/** Where each new element lies among the old ones. The steps are ONNX Runtime's, so that they round alike. */
function coordinates(site: NodeSite, { from, to, scale }: Axis): Value {
  const places = range(to).cast('float32');
  const halfPixel = places.add(0.5).div(scale).sub(0.5);
  const mode = site.string('coordinate_transformation_mode', 'half_pixel');
  if (mode === 'asymmetric') return places.div(scale);
  if (mode === 'half_pixel') return halfPixel;
  if (mode === 'pytorch_half_pixel') return lastPlace(to).greater(0).where(halfPixel, 0);
  if (mode === 'half_pixel_symmetric') {
    // Centres the result where its length has been rounded down.
    const covered = lastPlace(to).add(1).div(scale);
    return halfPixel.add(lastPlace(from).add(1).sub(covered).div(2));
  }
  if (mode !== 'align_corners') decline(`it does not handle the coordinate mode ${mode}`);
  return places.mul(lastPlace(from)).div(lastPlace(to).atLeast(1));
}

const ROUNDINGS: Readonly<Record<string, (place: Value) => Value>> = {
  floor: (place) => place.map('Floor'),
  ceil: (place) => place.map('Ceil'),
  round_prefer_floor: (place) => place.sub(0.5).map('Ceil'),
  round_prefer_ceil: (place) => place.add(0.5).map('Floor'),
};

function nearest(site: NodeSite, x: Value, each: Axis): Value {
  const mode = site.string('nearest_mode', 'round_prefer_floor');
  const round = ROUNDINGS[mode] ?? decline(`it does not know the rounding ${mode}`);
  // At many lengths its places are ties, which ONNX Runtime decides in FP64. A proof tries only a few lengths.
  const isSymmetric = site.string('coordinate_transformation_mode', '') === 'half_pixel_symmetric';
  if (isSymmetric && typeof each.from !== 'number' && !Number.isInteger(each.scale))
    decline('with half_pixel_symmetric, it picks the nearest elements only at a fixed size or a whole scale');
  const place = coordinates(site, each).atLeast(0).atMost(lastPlace(each.from));
  return x.gather(each.axis, round(place).cast('int64'));
}

function blended(site: NodeSite, x: Value, each: Axis): Value {
  const last = lastPlace(each.from);
  const place = coordinates(site, each).atLeast(0).atMost(last);
  const at = (whole: Value) => x.gather(each.axis, whole.cast('int64'));
  const below = place.map('Floor');
  const share = place.sub(below).cast(x.dtype).along(each.axis, site.input(0).rank);
  return at(below)
    .mul(share.like(1).sub(share))
    .add(at(below.add(1).atMost(last)).mul(share));
}

/** Keys' cubic convolution kernel. */
function cubicWeight(distance: Value, a: number): Value {
  const near = distance
    .mul(a + 2)
    .sub(a + 3)
    .mul(distance)
    .mul(distance)
    .add(1);
  const far = distance.sub(5).mul(distance).add(8).mul(distance).sub(4).mul(a);
  return distance.less(1).where(near, distance.less(2).where(far, 0));
}

/** A weighted sum of any number of neighbours. Antialiasing stretches the kernel by as much as the axis shrinks. */
function filtered(site: NodeSite, x: Value, each: Axis): Value {
  const { axis, from, to, scale } = each;
  const radius = site.string('mode') === 'cubic' ? 2 : 1;
  const antialiases = site.int('antialias', 0) !== 0;
  const narrowing = antialiases ? scalar('float32', 1).atMost(scale) : scalar('float32', 1);
  const span = antialiases ? plus(to, notBelowZero(minus(from, to))) : to;
  const taps = plus(over(times(span, 2 * radius), notBelowOne(to)), 1);
  const centres = coordinates(site, each).unsqueeze(1);
  const first = centres.sub(scalar('float32', radius).div(narrowing)).map('Ceil');
  const places = first.add(range(taps).cast('float32'));
  const distances = places.sub(centres).mul(narrowing).map('Abs');
  let weights =
    radius === 2
      ? cubicWeight(distances, site.float('cubic_coeff_a', -0.75))
      : distances.like(1).sub(distances).atLeast(0);
  const inside = places.atLeast(0).atMost(lastPlace(from));
  if (site.int('exclude_outside', 0)) weights = inside.equal(places).where(weights, 0);
  const trailing = sequence(site.input(0).rank - axis - 1, 2);
  const shares = weights.div(weights.reduce('Sum', [1], true)).unsqueeze(...trailing);
  return x
    .gather(axis, inside.cast('int64'))
    .mul(shares.cast(x.dtype))
    .reduce('Sum', [axis + 1]);
}

export function resized(site: NodeSite): Value {
  const [input, mode] = [site.input(0), site.string('mode', 'nearest')];
  if (site.string('keep_aspect_ratio_policy', 'stretch') !== 'stretch')
    decline('it does not handle keep_aspect_ratio_policy');
  if (mode !== 'nearest' && !isFloat(input.dtype)) decline('it interpolates only floats');
  const antialiases = site.int('antialias', 0) !== 0;
  const isPlain = mode === 'linear' && !antialiases;
  const step = mode === 'nearest' ? nearest : isPlain ? blended : filtered;
  const axes = axesOf(site);
  const groups = antialiases ? axes.map((each) => [each]) : [axes];
  return groups.flatMap(withKeptLengths).reduce((x, each) => step(site, x, each), input);
}
