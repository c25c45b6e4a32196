import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { coordinatesOf, minus, over, plus, sizesIn } from '../../../model/edit/sizes.ts';
import { constant, op, type Value } from '../../../model/edit/value.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { loweringFix } from '../definition/fix.ts';

/** A transposed convolution adds overlapping blocks up. Its kernel puts each row of a column at its place in the block. */
function col2im(site: NodeSite): Value {
  const x = site.input(0);
  const block = site.input(2).numbers("the block's shape");
  const rank = block.length;
  if (rank > 3) decline('TensorRT convolves in at most three dimensions');
  const image = sizesIn(site.input(1), rank);
  const ones = Array<number>(rank).fill(1);
  const [strides, dilations] = [site.ints('strides', ones), site.ints('dilations', ones)];
  const pads = site.ints('pads', Array<number>(2 * rank).fill(0));
  const taps = elementCount(block);
  // TensorRT has no transposed convolution with both strides and dilations, so the kernel has the gaps itself.
  const extents = block.map((size, axis) => dilations[axis]! * (size - 1) + 1);
  const counts = image.map((size, axis) => {
    const room = minus(plus(size, pads[axis]! + pads[rank + axis]!), extents[axis]!);
    return plus(over(room, strides[axis]!), 1);
  });
  const kernel = constant(x.dtype, [taps, 1, ...extents], () => {
    const elements = new Float32Array(taps * elementCount(extents));
    for (let tap = 0; tap < taps; tap++) {
      const place = coordinatesOf(tap, block);
      elements[place.reduce((at, position, axis) => at * extents[axis]! + position * dilations[axis]!, tap)] =
        1;
    }
    return elements;
  });
  const sums = op('ConvTranspose', [x.reshape([-1, taps, ...counts]), kernel], { strides });
  // The last block may stop up to a stride short of the edge.
  let result = sums.pad([...Array<number>(rank + 4).fill(0), ...strides.map((stride) => stride - 1)]);
  image.forEach((size, axis) => (result = result.slice(2 + axis, pads[axis]!, plus(size, pads[axis]!))));
  return result.reshape([-1, over(x.size(1), taps), ...image]);
}

export const lowerCol2Im = loweringFix(
  {
    id: 'lower-col2im',
    title: 'Compute Col2Im as a transposed convolution',
    description: 'Folds the columns back into an image with a fixed kernel of ones and zeros.',
    label: 'exact',
  },
  { Col2Im: col2im },
);
