import { intAttribute } from '../../onnx/attributes.ts';
import { operatorKey, type Fix } from '../fix.ts';

/** Operators whose outputs after the first are optional, and do not change it. */
const OPTIONAL_OUTPUTS =
  /^(Attention|BatchNormalization|Dropout|(Simplified)?LayerNormalization|MaxPool|com\.microsoft\.(MultiHeadAttention|Skip(Simplified)?LayerNormalization))$/;

export const dropUnusedOutputs: Fix = {
  id: 'drop-unused-outputs',
  title: 'Drop the unused outputs',
  description: 'The node names optional outputs that TensorRT does not compute and that nothing reads.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (
      !entry ||
      !OPTIONAL_OUTPUTS.test(operatorKey(entry.node)) ||
      intAttribute(entry.node, 'training_mode')
    )
      return;
    if (entry.outputs.length < 2 || entry.outputs.slice(1).some((id) => edit.isUsed(id))) return;
    const site = edit.site(entry);
    edit.replace(entry, site.copy(site.inputs, { outputCount: 1 }));
  },
};
