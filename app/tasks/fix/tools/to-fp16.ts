import { AppError } from '../../../base/errors.ts';
import { wholeModelChange } from '../../../model/edit/change.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { convertToFp16 } from '../../quantize/convert-to-fp16.ts';
import type { FixInfo } from '../definition/fix-info.ts';
import type { Prover } from '../proof/prover.ts';
import { tryChange, type Attempt, type ProofPolicy } from '../try-change.ts';

const INFO: FixInfo = {
  id: 'convert-to-fp16',
  title: 'Convert to FP16',
  description:
    'Weights and layers become FP16. Inputs, outputs and the operators that need the range stay FP32.',
  label: 'approximate',
};

/** FP16 has three decimal digits. A model that ends up further off has overflowed or cancelled somewhere. */
const MIN_COSINE = 0.999;

export async function tryFp16(prover: Prover, before: Model, policy?: ProofPolicy): Promise<Attempt> {
  const { model, halfNodes } = await convertToFp16(before, prover.signal);
  if (halfNodes === 0)
    throw new AppError('nothing-to-convert', 'The model has no FP32 layer that could compute in FP16.');
  const { step } = await tryChange(
    prover,
    INFO,
    before,
    wholeModelChange(model, [], { minCosine: MIN_COSINE }),
    policy,
  );
  return { model, step: { ...step, replacedNodes: halfNodes } };
}
