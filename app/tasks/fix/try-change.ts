import type { Change } from '../../model/edit/change.ts';
import type { Model } from '../../model/onnx/model.ts';
import { operatorsRunByDefinition } from '../../runtime/onnx-runtime/newer-opsets.ts';
import type { FixStep } from './contract.ts';
import type { FixInfo } from './definition/fix-info.ts';
import { describe } from './plan-fix.ts';
import type { Proof } from './proof/proof.ts';
import type { Prover } from './proof/prover.ts';

/** A step with the model that it leads to, whether or not it was kept. */
export interface Attempt {
  readonly step: FixStep;
  readonly model: Model;
}

export interface ProofPolicy {
  /** Keeps a change that cannot be proved. One that fails its proof is never kept. */
  readonly allowUnproved?: boolean;
}

export function attemptOf(
  info: FixInfo,
  { model, preview, hints }: Change,
  proof: Proof,
  { allowUnproved = false }: ProofPolicy = {},
): Attempt {
  const kept = proof.outcome === 'proved' || (proof.outcome === 'unprovable' && allowUnproved);
  const step = {
    ...describe(info),
    kept,
    rejection: kept ? '' : proof.reason,
    proof,
    replacedNodes: preview.replaced.length,
    removedNodes: preview.removed.length,
    addedNodes: preview.addedCount,
    interfaceChanges: preview.interfaceChanges,
    ...(hints.paddedOutputs?.length && { paddedOutputs: hints.paddedOutputs }),
  };
  return { step, model };
}

export async function tryChange(
  prover: Prover,
  info: FixInfo,
  before: Model,
  change: Change,
  policy?: ProofPolicy,
): Promise<Attempt> {
  const proof = await prover.prove(before, change, info.label);
  return attemptOf(info, change, withReferenceNamed(proof, before), policy);
}

/** A proof against a definition of our own is worth less than one against ONNX Runtime's kernel, so it says so. */
function withReferenceNamed(proof: Proof, before: Model): Proof {
  const operators = proof.outcome === 'proved' ? operatorsRunByDefinition(before) : [];
  if (operators.length === 0) return proof;
  const note = `ONNX Runtime lacks this opset's ${operators.join(' and ')}, so the reference was written out from ONNX's definition.`;
  return { ...proof, reason: `${proof.reason} ${note}`.trim() };
}
