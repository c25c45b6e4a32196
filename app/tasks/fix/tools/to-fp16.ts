import { wholeModelChange } from '../../../model/edit/change.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { quantize, type QuantizeContext, type QuantizeOptions } from '../../quantize/quantize.ts';
import type { FixInfo } from '../definition/fix-info.ts';
import { proofOf } from '../proof/proof.ts';
import type { Prover } from '../proof/prover.ts';
import { attemptOf, tryChange, type Attempt, type ProofPolicy } from '../try-change.ts';

const INFO: FixInfo = {
  id: 'convert-to-fp16',
  title: 'Convert to FP16',
  description:
    'Weights and layers become FP16. Inputs, outputs and the nodes that need more range or more digits stay FP32.',
  label: 'approximate',
};

/** FP16 has three decimal digits. A model that ends up further off has overflowed or cancelled somewhere. */
const MIN_COSINE = 0.999;

type Fp16Options = ProofPolicy &
  Pick<QuantizeContext, 'check' | 'onProgress'> &
  Pick<QuantizeOptions, 'profiles'>;

/** The conversion as a step among the fixes, with a proof like theirs. */
export async function tryFp16(
  prover: Prover,
  before: Model,
  { check, onProgress, profiles, ...policy }: Fp16Options = {},
): Promise<Attempt> {
  const { runtime, signal, supplied } = prover;
  const { model, report } = await quantize(
    before,
    { target: 'fp16', profiles, ...supplied },
    { runtime, signal, check, onProgress },
  );
  const change = wholeModelChange(model, [], { minCosine: MIN_COSINE });
  const replacedNodes = report.nodes.filter(({ precision }) => precision === 'fp16').length;
  // A model that stays wholly in FP32 holds any budget, but must not be saved as the FP16 one.
  const failure =
    report.verdict === 'exceeds' ? report.reason : replacedNodes ? null : report.notes.join(' ');
  const { step } =
    failure === null
      ? await tryChange(prover, INFO, before, change, policy)
      : attemptOf(INFO, change, proofOf('failed', failure));
  const reason = [step.proof.reason, ...(step.kept ? report.notes : [])].filter(Boolean).join(' ');
  return { model, step: { ...step, replacedNodes, proof: { ...step.proof, reason } } };
}
