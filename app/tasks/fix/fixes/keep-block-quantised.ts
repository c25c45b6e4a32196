import { loweringFix } from '../definition/fix.ts';
import { BLOCKS_KEPT } from '../lowerings/block-quantised.ts';

export const keepBlockQuantised = loweringFix(
  {
    id: 'keep-block-quantised',
    title: 'Keep the weights in 4 or 8 bits',
    description:
      "Writes ONNX Runtime's MatMulNBits and GatherBlockQuantized as DequantizeLinear in blocks, the form that TensorRT takes. The weights keep their values and their size. Zero points become a small second product.",
    label: 'exact',
  },
  BLOCKS_KEPT,
);
