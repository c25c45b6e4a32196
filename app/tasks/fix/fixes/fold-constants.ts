import { constantOf } from '../../../model/onnx/constants.ts';
import { forOperator } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

const REDUCTIONS = ['L1', 'L2', 'LogSum', 'LogSumExp', 'Max', 'Mean', 'Min', 'Prod', 'Sum', 'SumSquare'];

/** Inputs that some release of TensorRT wants stored in the model. */
const SETTINGS: Readonly<Record<string, readonly number[]>> = {
  ...Object.fromEntries(REDUCTIONS.map((kind) => [`Reduce${kind}`, [1]])),
  Squeeze: [1],
  Unsqueeze: [1],
  Split: [1],
  CumSum: [1],
  TopK: [1],
  Upsample: [1],
  Slice: [3, 4],
  Pad: [1, 2, 3],
  Resize: [1, 2, 3],
  OneHot: [1, 2],
  Dropout: [1, 2],
  STFT: [1, 2, 3],
  Col2Im: [1, 2],
  NonMaxSuppression: [2, 3, 4],
  QuantizeLinear: [1, 2],
  DequantizeLinear: [1, 2],
  InstanceNormalization: [1, 2],
};

export const foldConstants: Fix = {
  id: 'fold-constants',
  title: 'Compute the setting ahead of time',
  description:
    'The axes, scales or sizes are computed in the graph but never change, so they are stored as the constant that TensorRT asks for.',
  label: 'exact',
  async rewrite(edit, { entry }, tools) {
    const positions = entry && forOperator(SETTINGS, entry.node);
    if (!entry || !positions) return;
    const site = edit.site(entry);
    const inputs = [...site.inputs];
    for (const position of positions) {
      const id = entry.inputs[position] ?? -1;
      if (id >= 0 && !constantOf(edit.index, id))
        inputs[position] = (await tools.fold(id)) ?? inputs[position];
    }
    if (inputs.some((input, position) => input !== site.inputs[position]))
      edit.replace(entry, site.copy(inputs));
  },
};
