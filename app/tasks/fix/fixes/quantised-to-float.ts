import type { Fix } from '../definition/fix.ts';
import { quantisedToFloat } from '../lowerings/quantised-operators.ts';

/** The fixed model may keep its old rounding, or weights that are quantised already. */
const WAY_BACK =
  'To get INT8 back, quantise the float model that this one was made from ("trtscope quantize --to int8").';

export const emulateQuantisation: Fix = {
  id: 'quantised-to-float',
  title: 'Compute the quantised operators in float',
  description:
    'Does the same integer arithmetic, rounding included, in FP32. The weights become four times as large; if you have the float model that this one was made from, it is the better start.',
  label: 'exact',
  cost: `The rewritten layers no longer compute in INT8. If the model has fixed scales, the approximate fix "Move the zero points to 0" keeps INT8 (--allow-approximate). ${WAY_BACK}`,
  rewrite: quantisedToFloat(true),
};

export const removeQuantisation: Fix = {
  id: 'remove-quantisation',
  title: 'Remove the quantisation',
  description:
    'Turns the weights into floats and stops rounding the activations. The graph is simpler than with the exact fix, and the results move towards those of the float original.',
  label: 'approximate',
  cost: `The rewritten layers no longer compute in INT8. ${WAY_BACK}`,
  rewrite: quantisedToFloat(false),
};
