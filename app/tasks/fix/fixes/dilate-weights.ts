import type { NodeSite } from '../../../model/edit/node-site.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import { constant, vector, type Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';

function withDilatedWeights(site: NodeSite): Value[] | null {
  const dilations = site.ints('dilations', []);
  if (![dilations, site.ints('strides', [])].every((steps) => steps.some((step) => step > 1))) return null;
  // The builder computes this once, where the weights are constant.
  const weights = dilations.reduce((spread, dilation, nth) => {
    const taps = site.input(1).fixedSize(2 + nth, "the kernel's size");
    if (dilation === 1) return spread;
    const places = sequence(dilation * (taps - 1) + 1);
    const isTap = constant(
      spread.dtype,
      [places.length],
      places.map((place) => Number(place % dilation === 0)),
    );
    return spread
      .gather(2 + nth, vector(places.map((place) => Math.floor(place / dilation))))
      .mul(isTap.along(nth, dilations.length));
  }, site.input(1));
  return site.copy(site.inputs.with(1, weights), {
    attributes: { dilations: undefined, kernel_shape: undefined },
  });
}

export const dilateWeights = loweringFix(
  {
    id: 'dilate-weights',
    title: 'Put the dilation into the weights',
    description:
      'The builder has no ConvTranspose with both strides and dilations. A larger kernel, with zeros in the gaps, needs no dilation.',
    label: 'exact',
  },
  { ConvTranspose: withDilatedWeights },
);
