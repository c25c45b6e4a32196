import { attentionRules } from './attention.ts';
import { attributeRules, generalAttributeRules } from './attributes.ts';
import { constantRules, squeezeRule } from './constants.ts';
import { controlFlowRules } from './control-flow.ts';
import type { Evidence } from './evidence.ts';
import { crashRule, failureRules, fallbackRule, memoryRule } from './failures.ts';
import { arityRule, graphRules } from './graph.ts';
import { onnxRuntimeRules } from './onnx-runtime.ts';
import { operatorRules } from './operators.ts';
import { quantizationRules } from './quantization.ts';
import type { Diagnosis, Rule } from './rule.ts';
import { profileRules, shapeRules } from './shapes.ts';
import { typeRules } from './types.ts';

/** The first that fits explains a refusal, so those that know more come first. */
export const RULES: readonly Rule[] = [
  memoryRule,
  ...graphRules,
  squeezeRule,
  ...profileRules,
  ...onnxRuntimeRules,
  ...quantizationRules,
  ...operatorRules,
  ...attentionRules,
  ...controlFlowRules,
  crashRule,
  ...attributeRules,
  ...constantRules,
  ...typeRules,
  ...shapeRules,
  arityRule,
  ...generalAttributeRules,
  ...failureRules,
  fallbackRule,
];

export function diagnose(evidence: Evidence): { rule: Rule; diagnosis: Diagnosis } {
  for (const rule of RULES) {
    const diagnosis =
      (rule.stage ?? evidence.refusal.stage) === evidence.refusal.stage && rule.explain(evidence);
    if (diagnosis) return { rule, diagnosis };
  }
  return { rule: fallbackRule, diagnosis: fallbackRule.explain(evidence) };
}
