import { isStandardDomain } from '../../onnx/attributes.ts';
import type { Node } from '../../onnx/model.ts';
import type { Rule, Rules } from '../types/operator-call.ts';
import { attentionRules } from './attention.ts';
import { controlFlowRules } from './control-flow.ts';
import { convolutionRules } from './convolution.ts';
import { dataDependentRules } from './data-dependent.ts';
import { elementwiseRules } from './elementwise.ts';
import { generatorRules } from './generators.ts';
import { imageRules } from './image.ts';
import { indexingRules } from './indexing.ts';
import { machineLearningRules, trainingRules } from './machine-learning.ts';
import { matrixRules } from './matrix.ts';
import { normalizationRules } from './normalization.ts';
import { onnxRuntimeRules } from './onnx-runtime.ts';
import { quantizationRules } from './quantization.ts';
import { recurrentRules } from './recurrent.ts';
import { reductionRules } from './reduction.ts';
import { reshapingRules } from './reshaping.ts';
import { sequenceRules } from './sequences.ts';
import { signalRules } from './signal.ts';
import { slicingRules } from './slicing.ts';

/** A map, so that an operator named `constructor` finds nothing. */
function table(...families: Rules[]): ReadonlyMap<string, Rule> {
  return new Map(families.flatMap((family) => Object.entries(family)));
}

const STANDARD = table(
  attentionRules,
  controlFlowRules,
  convolutionRules,
  dataDependentRules,
  elementwiseRules,
  generatorRules,
  imageRules,
  indexingRules,
  matrixRules,
  normalizationRules,
  quantizationRules,
  recurrentRules,
  reductionRules,
  reshapingRules,
  sequenceRules,
  signalRules,
  slicingRules,
);

const OTHER_DOMAINS = new Map([
  ['ai.onnx.ml', table(machineLearningRules)],
  ['ai.onnx.preview', table({ FlexAttention: attentionRules.Attention! })],
  ['ai.onnx.preview.training', table(trainingRules)],
  ['com.microsoft', table(onnxRuntimeRules)],
]);

export function findRule({ domain, op }: Node): Rule | undefined {
  return (isStandardDomain(domain) ? STANDARD : OTHER_DOMAINS.get(domain))?.get(op);
}
