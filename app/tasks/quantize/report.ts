import { formatCount } from '../../base/counts.ts';
import { overridableInputs } from '../../model/edit/overridable.ts';
import { opsetVersion } from '../../model/onnx/attributes.ts';
import { isConstantNode } from '../../model/onnx/constants.ts';
import { byteSize, type DataType } from '../../model/onnx/data-type.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { allTensors } from '../../model/onnx/walk.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { formatError } from '../../runtime/measure/format-error.ts';
import type { Choice, Choices, Draft, Job } from './job/job.ts';
import {
  PRECISION_NAMES,
  type NodePrecision,
  type Precision,
  type QuantizeReport,
  type TensorRTAnswer,
} from './result/contract.ts';

const PRECISIONS: Partial<Record<DataType, Precision>> = {
  float32: 'fp32',
  float16: 'fp16',
  bfloat16: 'bf16',
};

const HAS_FP32_SCALES = 'It belongs to an 8-bit layer whose scales TensorRT needs in FP32.';
const STAYS_NARROW =
  'You asked for FP32, but the model has it in 16 bits, and no node is given more bits than it had.';

const forJson = (error: number) => Math.min(error, Number.MAX_VALUE);

/** `overrides` are the user's, where `job.pins` has TensorRT's too. */
export function reportOf(
  job: Job,
  draft: Draft,
  overrides: Choices,
  tensorrt: TensorRTAnswer,
): QuantizeReport {
  const { data, judge, search, maxError } = job;
  const score = typeof draft.score === 'string' ? null : draft.score;
  const countCasts = (model: Model) =>
    indexModel(model).nodes.filter(({ node }) => node.op === 'Cast').length;
  const nodes = describeNodes(job, draft, overrides);
  return {
    target: job.settings.target,
    ...verdictOf(job, draft),
    maxError,
    error: score && forJson(score.error),
    worst: score?.worst ? { ...score.worst, error: forJson(score.worst.error) } : null,
    outputs:
      score?.outputs.map(({ name, error }) => ({ name, error: error === null ? null : forJson(error) })) ??
      [],
    computedBy: 'cpu',
    inputs: {
      origin: data.origin,
      description: data.description,
      samples: data.count,
      judged: score ? judge.data.count : 0,
      unseen: judge !== search,
    },
    weightBytes: { before: weightBytes(job.original.model), after: weightBytes(draft.model) },
    nodes,
    casts: Math.max(countCasts(draft.model) - countCasts(job.model), 0),
    tensorrt,
    notes: [
      ...(draft.notes ?? []),
      ...noteOfNarrowNodes(nodes),
      ...notesOf(job, draft),
      ...(score ? notesOnSizes(job) : []),
    ],
  };
}

export function verdictOf(job: Job, { score, choices }: Draft): Pick<QuantizeReport, 'verdict' | 'reason'> {
  if (typeof score === 'string') return { verdict: 'unchecked', reason: score };
  if (score.error > job.maxError) {
    const worst = score.outputs.find(({ error }) => error === score.error)!;
    const fault =
      score.error === Infinity
        ? 'NaN, infinities or another shape'
        : `an error of ${formatError(score.error)}`;
    const reason = `No choice of nodes in ${PRECISION_NAMES[job.settings.target]} holds the budget of ${formatError(job.maxError)}. The best one that was tried leaves ${fault} in "${worst.name}".`;
    const [culprit] = [...choices]
      .filter(([, { precision, sensitivity }]) => precision !== 'fp32' && sensitivity)
      .sort(([, a], [, b]) => forJson(b.sensitivity!) - forJson(a.sensitivity!));
    return {
      verdict: 'exceeds',
      reason: culprit ? `${reason} The node that loses most is "${culprit[0]}".` : reason,
    };
  }
  const [custom] = job.judge.comparison.custom;
  if (!custom) return { verdict: 'holds', reason: '' };
  const reason = `ONNX Runtime cannot run the custom operator ${custom.op}, so only the nodes before it were measured.`;
  return { verdict: 'unchecked', reason };
}

function notesOf({ original, judge }: Job, { model, score }: Draft): string[] {
  const notes: string[] = [];
  const [from, to] = [opsetVersion(original.model), opsetVersion(model)];
  if (from !== to && from)
    notes.push(`The opset was raised from ${from} to ${to}, which the new types need.`);
  const defaults = overridableInputs(original.model).size;
  if (defaults)
    notes.push(
      `${formatCount(defaults, 'weight')} that the model also lists as inputs became constants, as TensorRT takes them.`,
    );
  const { choosers } = judge.comparison;
  if (choosers.length && typeof score !== 'string')
    notes.push(
      `Any rounding can turn a near tie in ${choosers.join(', ')}. The error was measured with the original model's choices, and also covers the values that those are made from.`,
    );
  return notes;
}

/** A note that names the sizes of the samples must not pass off as measured those that did not run. */
function notesOnSizes({ sizeNotes, data, search, judge }: Job): string[] {
  const refused = [...new Set([...search.refused, ...judge.refused])].sort((a, b) => a - b);
  if (!sizeNotes.length || !refused.length) return [...sizeNotes];
  const names = refused.map((sample) => data.sampleName(sample)).join(', ');
  return [...sizeNotes, `The model does not run on ${names}, so the error there was not measured.`];
}

function noteOfNarrowNodes(nodes: readonly NodePrecision[]): string[] {
  const count = nodes.filter(({ reason }) => reason === STAYS_NARROW).length;
  return count
    ? [
        `The model has 16 bits in ${formatCount(count, 'node')} that you asked to keep in FP32, and that stays so. To get FP32 there, convert an FP32 export.`,
      ]
    : [];
}

export function weightBytes(model: Model): number {
  return allTensors(model).reduce((sum, { dtype, dims }) => sum + byteSize(dtype, dims), 0);
}

function describeNodes(job: Job, draft: Draft, overrides: Choices): NodePrecision[] {
  const index = indexModel(job.model);
  const { types } = inferShapes(index);
  const result = indexModel(draft.model);
  const converted = new Map(result.nodes.map(({ id, node }) => [node.name, id]));
  const choiceOf = (name: string): Choice | undefined => {
    const choice = draft.choices.get(name);
    const written = result.nodes[converted.get(name) ?? -1]?.outputs[0];
    const wasWidened =
      choice?.precision === 'fp16' && inferShapes(result).types[written ?? -1]?.dtype === 'float32';
    return wasWidened ? { ...choice, precision: 'fp32', reason: HAS_FP32_SCALES } : choice;
  };
  return index.nodes
    .filter(({ node }) => !isConstantNode(node))
    .map(({ id, node, outputs }) => {
      const choice = choiceOf(node.name);
      const dtype = types[outputs[0] ?? -1]?.dtype;
      const own = PRECISIONS[dtype ?? 'undefined'] ?? null;
      const asItWas = !dtype
        ? 'Its type is not known, so it stays as it is.'
        : own || dtype === 'float64'
          ? 'It keeps the type that it had.'
          : 'It computes no floats.';
      const precision = choice?.precision ?? own;
      const staysNarrow =
        overrides.get(node.name)?.precision === 'fp32' && (precision === 'fp16' || precision === 'bf16');
      const origin = job.originOf(id);
      return {
        name: node.name,
        op: node.op,
        precision,
        reason: staysNarrow ? STAYS_NARROW : (choice?.reason ?? asItWas),
        sensitivity: choice?.sensitivity === undefined ? null : forJson(choice.sensitivity),
        overridden: !!choice && overrides.get(node.name)?.precision === choice.precision,
        original: origin.node,
        callers: origin.callers,
        converted: converted.get(node.name) ?? null,
      };
    });
}
