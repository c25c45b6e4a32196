import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range, sequence, sizesIn, times } from '../../../model/edit/sizes.ts';
import { scalar, vector, type Operand, type Size, type Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { lengthNotesOf } from '../../../model/onnx/length-notes.ts';
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { sizesOf } from '../../../model/shapes/expr/expr.ts';
import type { Fix } from '../definition/fix.ts';
import { LENGTH_MESSAGE } from './length-to-input.ts';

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

/** Where each new element lies among the old ones. The steps are ONNX Runtime's, so that they round alike. */
function coordinates(site: NodeSite, { from, to, scale }: Axis): Value {
  const places = range(to).cast('float32');
  const halfPixel = places.add(0.5).div(scale).sub(0.5);
  const mode = site.string('coordinate_transformation_mode', 'half_pixel');
  if (mode === 'asymmetric') return places.div(scale);
  if (mode === 'half_pixel') return halfPixel;
  if (mode === 'pytorch_half_pixel') return lastPlace(to).greater(0).where(halfPixel, 0);
  if (mode !== 'align_corners') decline(`it does not handle the coordinate mode ${mode}`);
  return places.mul(lastPlace(from)).div(lastPlace(to).atLeast(1));
}

const ROUNDINGS: Readonly<Record<string, (place: Value) => Value>> = {
  floor: (place) => place.map('Floor'),
  ceil: (place) => place.map('Ceil'),
  round_prefer_floor: (place) => place.sub(0.5).map('Ceil'),
  round_prefer_ceil: (place) => place.add(0.5).map('Floor'),
};

function resized(site: NodeSite): Value {
  const [input, mode] = [site.input(0), site.string('mode', 'nearest')];
  const round = ROUNDINGS[site.string('nearest_mode', 'round_prefer_floor')];
  const isPlain =
    !site.int('antialias', 0) && site.string('keep_aspect_ratio_policy', 'stretch') === 'stretch';
  if (!isPlain || !round || !(mode === 'nearest' || (mode === 'linear' && isFloat(input.dtype))))
    decline('it handles only plain nearest and linear interpolation');
  return axesOf(site).reduce((x, each) => {
    const last = lastPlace(each.from);
    const place = coordinates(site, each).atLeast(0).atMost(last);
    const at = (whole: Value) => x.gather(each.axis, whole.cast('int64'));
    if (mode === 'nearest') return at(round(place));
    const below = place.map('Floor');
    const share = place.sub(below).cast(x.dtype).along(each.axis, input.rank);
    return at(below)
      .mul(share.like(1).sub(share))
      .add(at(below.add(1).atMost(last)).mul(share));
  }, input);
}

/** A size that follows from data is another fix's business. */
function hasOpenSize(edit: GraphEditor, { inputs }: NodeEntry): boolean {
  const shape = edit.typeOf(inputs[0]!).shape ?? [];
  const followsData = shape.flatMap(sizesOf).some(({ cause }) => cause === 'data');
  return !followsData && shape.some((size) => typeof size !== 'number');
}

export const writeOutResize: Fix = {
  id: 'write-out-resize',
  title: 'Write Resize out as Gather',
  description:
    'The builder fails an assertion of its own on some Resize nodes of open size. Each becomes a Gather of the nearest elements, blended where it interpolates.',
  label: 'exact',
  rewrite(edit, { message }) {
    // Behind a computed length the first failure always comes next, and a build that shows it takes long.
    if (
      !message.includes('resize_lowering') &&
      !(LENGTH_MESSAGE.test(message) && lengthNotesOf(edit.model).lengthInputs.length)
    )
      return;
    // The builder does not say which node it is, and one that builds alone may fail beside another.
    const open = edit.index.nodes.filter(
      (entry) => operatorKey(entry.node) === 'Resize' && hasOpenSize(edit, entry),
    );
    const reasons = open.map((entry) => edit.attempt(() => edit.replace(entry, resized(edit.site(entry)))));
    if (reasons.length && reasons.every(Boolean)) decline(reasons[0]!);
  },
};
