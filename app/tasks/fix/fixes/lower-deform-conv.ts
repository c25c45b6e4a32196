import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { coordinatesOf, over, range, sequence, times } from '../../../model/edit/sizes.ts';
import { concat, constant, op, vector, type Value } from '../../../model/edit/value.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { loweringFix } from '../definition/fix.ts';

/** Samples the image at every tap of the kernel, and sums the taps with a convolution of size 1. */
function deformConv(site: NodeSite): Value {
  const [x, weights, offsets] = [site.input(0), site.input(1), site.input(2)];
  const [, , , bias, mask] = site.inputs;
  const kernel = weights.fixedDims?.slice(2) ?? decline("the kernel's size must be fixed");
  const rank = kernel.length;
  if (rank !== 2 && !(rank === 3 && site.opset >= 20))
    decline('GridSample has two dimensions, or three from opset 20');
  const ones = Array<number>(rank).fill(1);
  const [strides, dilations] = [site.ints('strides', ones), site.ints('dilations', ones)];
  const pads = site.ints('pads', Array<number>(2 * rank).fill(0));
  const taps = elementCount(kernel);
  const outputSizes = offsets.sizes().slice(2);
  // Each offset group becomes an image of its own, and the taps are stacked along the first spatial axis.
  const stacked = outputSizes.with(0, times(taps, outputSizes[0]!));
  const shifts = offsets.cast('float32').reshape([-1, taps, rank, ...outputSizes]);

  const coordinates = sequence(rank).map((axis) => {
    const tapPositions = sequence(taps).map(
      (tap) => coordinatesOf(tap, kernel)[axis]! * dilations[axis]! - pads[axis]!,
    );
    const origins = range(outputSizes[axis]!)
      .mul(strides[axis]!)
      .cast('float32')
      .along(2 + axis, 2 + rank);
    const pixels = shifts
      .gather(2, axis)
      .add(origins.add(constant('float32', [taps, ...ones], tapPositions)));
    // GridSample puts -1 and 1 at the outer edges of the border pixels.
    return pixels
      .mul(2)
      .add(1)
      .div(vector([x.size(2 + axis)]).cast('float32'))
      .sub(1)
      .unsqueeze(2 + rank);
  });
  const grid = concat(2 + rank, coordinates.reverse()).reshape([-1, ...stacked, rank]);
  const images = x
    .cast('float32')
    .reshape([-1, over(x.size(1), site.int('offset_group', 1)), ...x.sizes().slice(2)]);
  const samples = op('GridSample', [images, grid])
    .cast(x.dtype)
    .mul(mask?.reshape([-1, 1, ...stacked]) ?? 1);
  const columns = samples.reshape([-1, times(x.size(1), taps), ...outputSizes]);
  const flatWeights = weights.reshape([weights.size(0), times(weights.size(1), taps), ...ones]);
  return op('Conv', [columns, flatWeights, bias], site.attributes('group'));
}

export const lowerDeformConv = loweringFix(
  {
    id: 'lower-deform-conv',
    title: 'Compute DeformConv as GridSample and Conv',
    description: 'Needs no plugin. It holds one copy of the input for each tap of the kernel.',
    label: 'exact',
  },
  { DeformConv: deformConv },
);
