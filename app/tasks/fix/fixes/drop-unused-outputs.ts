import { decline } from '../../../model/edit/decline.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

/** Operators whose outputs after the first are optional, and do not change it. */
const OPTIONAL_OUTPUTS =
  /^(Attention|BatchNormalization|Dropout|(Simplified)?LayerNormalization|MaxPool|com\.microsoft\.(MultiHeadAttention|Skip(Simplified)?LayerNormalization))$/;

export const dropUnusedOutputs: Fix = {
  id: 'drop-unused-outputs',
  title: 'Drop the unused outputs',
  description: 'The node names optional outputs that TensorRT does not compute and that nothing reads.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (!entry || !OPTIONAL_OUTPUTS.test(operatorKey(entry.node))) return;
    if (entry.outputs.length < 2 || entry.outputs.slice(1).some((id) => edit.isUsed(id))) return;
    const site = edit.site(entry);
    // Before opset 14 the further outputs are themselves what asks for training.
    if (entry.node.op === 'BatchNormalization' && (site.opset < 14 || site.int('training_mode', 0)))
      decline("the node is in training mode, and normalises by the batch's own statistics");
    edit.replace(entry, site.copy(site.inputs, { outputCount: 1 }));
  },
};
