import { formatCount } from '../../../base/counts.ts';
import { overridableInputs, withConstantWeights } from '../../../model/edit/overridable.ts';
import type { Fix } from '../definition/fix.ts';

export const freezeWeights: Fix = {
  id: 'freeze-weights',
  title: 'Make the stored inputs constant',
  description:
    'Some stored tensors are listed as inputs too, so a caller may replace them. TensorRT always takes the stored values. Once the model does too, other fixes can build on them.',
  label: 'changes-interface',
  prepares: true,
  rewrite(edit) {
    const [first, ...others] = overridableInputs(edit.model);
    if (first === undefined || edit.changeCount > 0) return;
    edit.announce(
      others.length
        ? `${first} and ${formatCount(others.length, 'other stored tensor')} are no longer inputs.`
        : `The stored tensor ${first} is no longer an input.`,
    );
    edit.afterwards(withConstantWeights);
  },
};
