/** Says why each node has its precision, and how much of the model is quantised. */
import { formatCount } from '../../../base/counts.ts';
import type { DataSet } from '../../../runtime/data/data-set.ts';
import { formatError } from '../../../runtime/measure/format-error.ts';
import type { Choice, Choices } from '../job/job.ts';
import { formatShare, precisionOf, withReason } from '../layers/reasons.ts';
import { PRECISION_NAMES } from '../result/contract.ts';
import type { Candidates } from './candidates.ts';
import type { Group, Use } from './placement.ts';
import type { Scheme } from './scheme.ts';
import { workOf } from './sensitivity.ts';
import { among } from './write-pairs.ts';

interface Outcome {
  readonly target: 'int8' | 'fp8';
  readonly scheme: Scheme;
  readonly candidates: Candidates;
  readonly chosen: ReadonlySet<Group>;
  /** Empty when no ranking was needed. */
  readonly errors: ReadonlyMap<Group, number>;
}

const FEW_SAMPLES = 16;

/** `floats` are the precisions that the nodes have without any pair. */
export function explainChoices(outcome: Outcome, floats: Choices, pins: Choices): Choices {
  const { target, scheme, candidates, chosen, errors } = outcome;
  const type = PRECISION_NAMES[target];
  const choices = new Map(floats);
  const leaveOut = (name: string, reason: string, sensitivity?: number) =>
    choices.set(name, {
      ...withReason(floats.get(name) ?? precisionOf(scheme.index, name), reason),
      sensitivity,
    });
  for (const [name, reason] of candidates.leftOut) leaveOut(name, reason);
  for (const { name } of candidates.layers)
    leaveOut(name, 'ONNX Runtime did not compute its input, so that has no scale.');
  for (const group of scheme.groups.filter((each) => !chosen.has(each))) {
    const error = errors.get(group)!;
    const subject =
      group.layers.length > 1
        ? `the ${group.layers.length} layers that read its input cause`
        : 'it alone causes';
    const reason = `In ${type}, ${subject} an error of ${formatError(error)}. Other layers make better use of the budget.`;
    for (const { name } of group.layers) leaveOut(name, reason, error);
  }
  for (const use of among(scheme.uses, chosen)) {
    const { name } = use.reader.node;
    const choice: Choice = {
      precision: target,
      reason: pins.get(name)?.reason ?? whyQuantized(scheme, use, type),
    };
    choices.set(name, use.role === 'layer' ? { ...choice, sensitivity: errors.get(use.needs[0]!) } : choice);
  }
  for (const { nodes } of among(scheme.gelus, chosen)) {
    const { name } = nodes.at(-1)!.node;
    const { precision } = floats.get(name) ?? precisionOf(scheme.index, name);
    const reason = `It belongs to a GELU after a layer in ${type}. That became one Gelu node in its tanh form, which TensorRT can compute in the layer's kernel.`;
    for (const { node } of nodes) choices.set(node.name, { precision, reason });
  }
  return choices;
}

function whyQuantized({ activations, format }: Scheme, { role, tensor }: Use, type: string): string {
  if (role === 'skip')
    return `Its skip input is ${type}, so that TensorRT can add it inside the convolution's kernel.`;
  if (role === 'pool') return `It reads ${type}, so that the convolution before it can write ${type}.`;
  const { scale, smoothing } = activations.get(tensor)!;
  const clip = Number((scale * format.top).toPrecision(3));
  return `Its input and its weights are ${type}. The input is ${smoothing ? 'smoothed, and then ' : ''}clipped at ±${clip}.`;
}

export function summarize({ target, scheme, chosen }: Outcome, calibrated: DataSet): string[] {
  const total = (groups: Iterable<Group>, of: (group: Group) => number) =>
    [...groups].reduce((sum, group) => sum + of(group), 0);
  const [count, all] = [chosen, scheme.groups].map((groups) => total(groups, ({ layers }) => layers.length));
  const share =
    total(chosen, (group) => workOf(scheme, group)) / total(scheme.groups, (group) => workOf(scheme, group));
  const type = PRECISION_NAMES[target];
  const notes = [];
  if (count! < all!)
    notes.push(
      `${type} is used in ${count} of the ${all} layers that could have it, for ${formatShare(share)} of their arithmetic.`,
    );
  if (calibrated.count < FEW_SAMPLES)
    notes.push(
      `The scales come from only ${formatCount(calibrated.count, 'sample')}. Other inputs may be clipped, so give 64 or more.`,
    );
  if (calibrated.madeUpInputs.length)
    notes.push(
      `The values of ${calibrated.madeUpInputs.map((name) => `"${name}"`).join(', ')} were made up, and the scales depend on them too.`,
    );
  if (target === 'fp8') notes.push('FP8 needs a GPU of compute capability 8.9 or later.');
  return notes;
}
