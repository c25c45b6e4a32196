/**
 * Pools of any rank, one axis at a time. Along each axis the windows are gathered side by side and then reduced,
 * so the number of nodes does not grow with the kernel.
 */
import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import {
  minus,
  notBelowZero,
  over,
  plus,
  product,
  range,
  sizesIn,
  times,
} from '../../../model/edit/sizes.ts';
import { op, scalar, type Size, type Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { loweringFix, type PartialLowerings } from '../definition/fix.ts';
import { LOWEST_FLOAT } from '../detection/suppress.ts';
import { inFullPrecision } from '../lowerings/activations.ts';

/** The windows along one axis. */
interface Windows {
  readonly axis: number;
  /** Whether a window may step over all of a short input. */
  readonly mayMiss: boolean;
  /** Each window's elements, along a new axis after this one. Those in the padding become `fill`, if it is given. */
  gather(x: Value, fill?: number): Value;
  /** How many elements each window has, shaped to broadcast. */
  count(withPadding: boolean): Value;
}

function windowsOf(site: NodeSite): Windows[] {
  const kernel = site.ints('kernel_shape');
  const autoPad = site.string('auto_pad', 'NOTSET');
  const pads = autoPad === 'NOTSET' ? site.ints('pads', []) : [];
  return kernel.map((taps, nth) => {
    const [axis, size] = [2 + nth, site.input(0).size(2 + nth)];
    const [stride = 1, dilation = 1] = [site.ints('strides', [])[nth], site.ints('dilations', [])[nth]];
    const extent = dilation * (taps - 1) + 1;
    const stepsIn = (length: Size) => over(plus(length, stride - 1), stride);
    let [before, after]: [Size, Size] = [pads[nth] ?? 0, pads[kernel.length + nth] ?? 0];
    if (autoPad.startsWith('SAME')) {
      // With a stride beyond the window, it is negative, and the windows start inside the input.
      const total = minus(plus(times(minus(stepsIn(size), 1), stride), extent), size);
      before = over(plus(total, Number(autoPad === 'SAME_LOWER')), 2);
      after = minus(total, before);
    }
    const room = minus(plus(size, plus(before, after)), extent);
    let length = plus(over(room, stride), 1);
    if (site.int('ceil_mode', 0)) {
      // A window that would start in the padding at the end is left out.
      const rounded = stepsIn(plus(room, stride));
      length = minus(rounded, notBelowZero(minus(rounded, stepsIn(plus(size, before)))));
    }
    if (typeof length === 'number' && length < 0) decline('its input is smaller than its window');
    const places = range(length).mul(stride).sub(before).unsqueeze(1).add(range(taps).mul(dilation));
    const isInside = places.greater(-1).and(places.less(size));
    // The division rounds towards zero, as in ONNX Runtime, so an input that is less than a stride short has a window.
    const mayOverhang = stride > 1 && taps > 1 && (typeof room !== 'number' || room < 0);
    const mayLeave = before !== 0 || after !== 0 || site.int('ceil_mode', 0) !== 0 || mayOverhang;
    const trailing = Array<number>(kernel.length - nth - 1).fill(1);
    return {
      axis,
      mayMiss: dilation > 1 && before !== 0 && (typeof size !== 'number' || size < dilation),
      gather(x, fill) {
        const elements = x.gather(axis, mayLeave ? places.clamp(0, minus(size, 1)) : places);
        if (!mayLeave || fill === undefined) return elements;
        return isInside.reshape([-1, taps, ...trailing]).where(elements, fill);
      },
      count: (withPadding) =>
        (withPadding ? places.less(plus(size, after)) : isInside)
          .cast('float32')
          .reduce('Sum', [1])
          .reshape([-1, ...trailing]),
    };
  });
}

function summed(x: Value, windows: Windows): Value {
  return windows.gather(x, 0).reduce('Sum', [windows.axis + 1]);
}

/** ONNX's `storage_order` 1 numbers each channel's elements with the first axis as the fastest. */
function inColumnOrder(indices: Value, sizes: readonly Size[]): Value {
  const area = product(sizes);
  return sizes.reduce<Value>((sum, size, axis) => {
    const passed = indices.div(product(sizes.slice(axis + 1)));
    const coordinate = passed.sub(passed.div(size).mul(size));
    return sum.add(coordinate.mul(product(sizes.slice(0, axis))));
  }, indices.div(area).mul(area));
}

function maxPool(site: NodeSite): Value[] {
  let values = site.input(0);
  const sizes = values.sizes();
  let indices = range(product(sizes)).reshapeExactly(sizes);
  for (const windows of windowsOf(site)) {
    const candidates = windows.gather(values, -Infinity);
    const largest = candidates.reduce('Max', [windows.axis + 1], true);
    // Of equal elements the first wins. TensorRT's ArgMax does not promise that, and ties are common after a Relu.
    const winners = candidates.less(largest).where(product(sizes), windows.gather(indices));
    indices = op('ReduceMin', [winners], { axes: [windows.axis + 1], keepdims: 0 });
    values = largest.squeeze(windows.axis + 1);
    // ONNX leaves the maximum of no element open. This is ONNX Runtime's.
    if (windows.mayMiss && values.dtype === 'float32')
      values = windows.count(false).greater(0.5).where(values, LOWEST_FLOAT);
  }
  return [values, site.int('storage_order', 0) ? inColumnOrder(indices, sizes.slice(2)) : indices];
}

function maxUnpool(site: NodeSite): Value {
  const [x, given] = [site.input(0), site.inputs[2]];
  const [kernel, strides, pads] = [
    site.ints('kernel_shape'),
    site.ints('strides', []),
    site.ints('pads', []),
  ];
  const unpooled = (taps: number, nth: number) => {
    const padding = (pads[nth] ?? 0) + (pads[kernel.length + nth] ?? 0);
    return plus(times(minus(x.size(2 + nth), 1), strides[nth] ?? 1), taps - padding);
  };
  const sizes = given ? sizesIn(given, kernel.length + 2) : [x.size(0), x.size(1), ...kernel.map(unpooled)];
  const zeros = scalar(x.dtype, 0).expand([product(sizes)]);
  return op('ScatterND', [zeros, site.input(1).reshape([-1, 1]), x.reshape([-1])]).reshapeExactly(sizes);
}

function isDilated(site: NodeSite): boolean {
  return site.ints('dilations', []).some((dilation) => dilation > 1);
}

/** TensorRT pools along at most three axes. */
function isBeyondTensorRT(site: NodeSite): boolean {
  return isDilated(site) || site.ints('kernel_shape', []).length > 3;
}

const POOLS: PartialLowerings = {
  MaxPool: (site) =>
    isFloat(site.input(0).dtype) && (isBeyondTensorRT(site) || site.outputs[1]) ? maxPool(site) : null,
  AveragePool(site) {
    if (!isBeyondTensorRT(site)) return null;
    const withPadding = site.int('count_include_pad', 0) !== 0;
    const averaged = (x: Value, windows: Windows) =>
      summed(x, windows).div(windows.count(withPadding).atLeast(1).cast(x.dtype));
    return inFullPrecision(site.input(0), (x) => windowsOf(site).reduce(averaged, x));
  },
  LpPool(site) {
    const p = site.int('p', 2);
    if (!isBeyondTensorRT(site) && p <= 2) return null;
    const power = (x: Value, exponent: number) => op('Pow', [x, x.like(exponent)]);
    return inFullPrecision(site.input(0), (x) =>
      power(windowsOf(site).reduce(summed, power(x.map('Abs'), p)), 1 / p),
    );
  },
  MaxUnpool: maxUnpool,
};

export const lowerPooling = loweringFix(
  {
    id: 'lower-pooling',
    title: 'Write the pooling out',
    description:
      "Gathers each window and reduces it. That gives MaxPool's indices, dilated pools and any norm for LpPool. MaxUnpool becomes a scatter.",
    label: 'exact',
  },
  POOLS,
);
