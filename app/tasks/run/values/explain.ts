/** Says in a sentence or two why a node of the other model adds an error. */
import { bitsPerElement, isFloat, type DataType } from '../../../model/onnx/data-type.ts';
import { NO_TENSOR, type NodeEntry, type TensorId } from '../../../model/onnx/model-index.ts';
import type { Attribute, Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { numberText, smallValueText } from '../../../model/onnx/value-text.ts';
import { errorOf, squaresOf } from '../../../runtime/measure/error.ts';
import { formatError } from '../../../runtime/measure/format-error.ts';
import { LARGEST_FP16, peakOf } from '../../../runtime/measure/statistics.ts';
import { stepsBehind, type Plan, type Step } from '../../../runtime/stepwise/plan.ts';
import { isHalf, numbersOf, valueOf } from '../../../runtime/stepwise/value.ts';
import type { Comparer } from './comparer.ts';
import type { CulpritKind } from './contract.ts';
import { formatPrecision, formatValue } from './figures.ts';
import { explainGap, tensorNames } from './places.ts';
import { peakIn } from './stretches.ts';

const LARGEST_BF16 = 3.39e38;
const SMALLEST_NORMAL_FP16 = 2 ** -14;
/** Half a step of each type, which is the most that rounding costs a value of ordinary size. */
const ROUNDING: Partial<Record<DataType, number>> = {
  float32: 2 ** -24,
  float16: 2 ** -11,
  bfloat16: 2 ** -8,
};
const LEVELS: Partial<Record<DataType, readonly [number, number]>> = {
  int8: [-128, 127],
  uint8: [0, 255],
  float8e4m3fn: [-448, 448],
};

export interface Suspect {
  /** The step that takes the blame, and the other model's tensor at which its error was measured. */
  readonly step: Step;
  readonly tensor: TensorId;
  readonly makesNonFinite: boolean;
}

interface Scene extends Suspect {
  readonly comparer: Comparer;
  readonly reference: Plan;
  readonly other: Plan;
  readonly entry: NodeEntry;
  /** Every step between the reference's values and the measured tensor. */
  readonly region: readonly Step[];
  /** The reference's node, where one node stands against one. */
  readonly twin: NodeEntry | null;
}

/** Operators that only change how a value is stored. */
export function isConversion(plan: Plan, { node }: Step): boolean {
  return /^(Cast|Identity|QuantizeLinear|DequantizeLinear)$/.test(plan.index.nodes[node]!.node.op);
}

const shapeText = (dims: readonly number[]) => `[${dims.join(', ')}]`;
const subject = ({ entry }: Scene) => `This ${entry.node.op}`;

function failure({ comparer, other, tensor }: Scene): string | null {
  const gap = comparer.tensors.get(tensor)?.failure;
  return gap ? explainGap(other, gap) : null;
}

function shape(scene: Scene): string | null {
  const [expected, actual] = scene.comparer.tensors.get(scene.tensor)?.shapes ?? [];
  if (!expected || !actual) return null;
  return `${subject(scene)} gives the shape ${shapeText(actual)}, and the reference has ${shapeText(expected)}.`;
}

function endOf(dtype: DataType, peak: number): string {
  const end = Math.sign(peak) * (dtype === 'bfloat16' ? LARGEST_BF16 : LARGEST_FP16);
  return `${formatPrecision(dtype)} ends at ${formatValue(end)}`;
}

function overflow(scene: Scene): string | null {
  const { comparer, other, entry, makesNonFinite } = scene;
  const peak = comparer.overflows.get(entry.id);
  if (!makesNonFinite || peak === undefined) return null;
  const dtype = other.types[scene.step.outputs[0]!]!.dtype ?? 'float16';
  return `${subject(scene)} reaches ${formatValue(peak)}, and ${endOf(dtype, peak)}.`;
}

function operator({ entry, twin }: Scene): string | null {
  const [here, there] = [operatorKey(entry.node), twin && operatorKey(twin.node)];
  return there && here !== there ? `The operator is ${here} here, and ${there} in the reference.` : null;
}

function attributeText(attribute: Attribute | undefined): string | undefined {
  if (!attribute) return 'not set';
  const { type, value } = attribute;
  if (type === 'int') return String(value);
  if (type === 'float') return numberText(value, 'float32');
  if (type === 'string') return `"${Buffer.from(value).toString()}"`;
  if (type === 'ints' || type === 'floats') return shapeText(value.map(Number));
  return type === 'tensor' ? smallValueText(value, 8) : undefined;
}

function attributes({ entry, twin }: Scene): string | null {
  if (twin?.node.op !== entry.node.op || entry.node.op === 'Cast') return null;
  const names = new Set([...entry.node.attributes, ...twin.node.attributes].map(({ name }) => name));
  const changes = [...names].flatMap((name) => {
    const [here, there] = [entry, twin].map(({ node }) =>
      attributeText(node.attributes.find((each) => each.name === name)),
    );
    return here && there && here !== there
      ? `Its ${name} is ${here} here, and ${there} in the reference.`
      : [];
  });
  return changes.join(' ') || null;
}

function weightChange(here: Tensor, there: Tensor): string | null {
  // Levels of a quantised weight mean nothing without their scale.
  if (isFloat(there.dtype) && bitsPerElement(here.dtype) <= 8 && here.dtype !== there.dtype) return null;
  if (here.dims.join() !== there.dims.join())
    return `has the shape ${shapeText(here.dims)} here, and ${shapeText(there.dims)} in the reference`;
  const [actual, expected] = [numbersOf(valueOf(here)), numbersOf(valueOf(there))];
  const error = errorOf(squaresOf(expected, actual));
  if (error <= (here.dtype === there.dtype ? 0 : (ROUNDING[here.dtype] ?? 0))) return null;
  const peak = error < Infinity ? 0 : peakIn(expected);
  if (here.dtype === 'float16' && there.dtype !== 'float16' && Math.abs(peak) > LARGEST_FP16)
    return `reaches ${formatValue(peak)} in the reference, and ${endOf(here.dtype, peak)}`;
  const [short, wasShort] = [smallValueText(here, 8), smallValueText(there, 8)];
  if (short && wasShort) return `is ${short} here, and ${wasShort} in the reference`;
  return error === Infinity
    ? "differs from the reference's"
    : `differs from the reference's by ${formatError(error)}`;
}

function weights({ entry, twin, reference, other }: Scene): string | null {
  if (twin?.node.op !== entry.node.op) return null;
  const changes = entry.inputs.flatMap((id, at) => {
    const [here, there] = [other.weights.get(id), reference.weights.get(twin.inputs[at] ?? NO_TENSOR)];
    const change = here && there && weightChange(here, there);
    return change
      ? `Its ${isFloat(here.dtype) ? 'weight' : 'constant'} "${tensorNames(other)[id]}" ${change}.`
      : [];
  });
  return changes.join(' ') || null;
}

function wiring({ comparer, entry, twin, reference, other }: Scene): string | null {
  if (twin?.node.op !== entry.node.op) return null;
  const { inReference, inOther } = comparer.counterparts;
  const at = entry.inputs.findIndex(
    (id, position) =>
      inReference.has(id) &&
      inOther.has(twin.inputs[position]!) &&
      inReference.get(id) !== twin.inputs[position],
  );
  if (at < 0) return null;
  const [here, there] = [tensorNames(other)[entry.inputs[at]!], tensorNames(reference)[twin.inputs[at]!]];
  return `Its input ${at} is "${here}" here, and "${there}" in the reference.`;
}

function nonFinite(scene: Scene): string | null {
  return scene.makesNonFinite
    ? `${subject(scene)} gives a NaN or an infinity where the reference has a number.`
    : null;
}

/** What a QuantizeLinear with one scale can represent, against what the reference has there. */
function clipping({ comparer, other }: Scene, { inputs }: NodeEntry, dtype: DataType): string {
  const [scale, zero] = [inputs[1]!, inputs[2] ?? NO_TENSOR].map((id) =>
    other.weights.has(id) ? numbersOf(comparer.other.weight(id)) : null,
  );
  const rounded = `is rounded to ${formatPrecision(dtype)}`;
  if (scale?.length !== 1) return rounded;
  const seen = comparer.values.tallyOf(comparer.counterparts.inReference.get(inputs[0]!) ?? NO_TENSOR)?.result
    .finite;
  const [low, high] = LEVELS[dtype]?.map((level) => (level - (zero?.[0] ?? 0)) * scale[0]!) ?? [];
  if (seen && low !== undefined && high !== undefined) {
    const [peak, end] = seen.max - high > low - seen.min ? [seen.max, high] : [seen.min, low];
    if (Math.abs(peak) > Math.abs(end) + 0.1 * (high - low))
      return `reaches ${formatValue(peak)}, and ${formatPrecision(dtype)} at its scale ends at ${formatValue(end)}`;
  }
  return isFloat(dtype) ? rounded : `${rounded}, in steps of ${formatValue(scale[0]!)}`;
}

function quantisation(scene: Scene): string | null {
  const { other, region, step } = scene;
  const sentences = region.flatMap(({ node, position, inputs }) => {
    const entry = other.index.nodes[node]!;
    const { op } = entry.node;
    if (!/^(Dynamic)?QuantizeLinear$/.test(op) || !other.varying.has(entry.inputs[0]!)) {
      // A zero point is as narrow as the weights, but has at most one axis.
      const levels = inputs
        .flatMap((id) => other.weights.get(id) ?? [])
        .find(({ dtype, dims }) => dims.length > 1 && dtype !== 'bool' && bitsPerElement(dtype) <= 8);
      const dtype = op === 'QuantizeLinear' ? other.types[entry.outputs[0]!]!.dtype : levels?.dtype;
      return dtype ? `Its weights are rounded to ${formatPrecision(dtype)}.` : [];
    }
    const dtype = other.types[entry.outputs[0]!]!.dtype ?? 'int8';
    return `Its ${position > step.position ? 'result' : 'input'} ${clipping(scene, entry, dtype)}.`;
  });
  return [...new Set(sentences)].join(' ') || null;
}

function halfTypeOf({ other, region }: Scene): DataType | undefined {
  const ids = region.flatMap(({ inputs, outputs }) => [...outputs, ...inputs]);
  return ids.map((id) => other.types[id]!.dtype!).find(isHalf);
}

function underflow(scene: Scene): string | null {
  const { counterparts, values } = scene.comparer;
  const seen = values.tallyOf(counterparts.inReference.get(scene.tensor)!)?.result.finite;
  const size = seen ? Math.abs(peakOf(seen)) : 0;
  if (halfTypeOf(scene) !== 'float16' || size === 0 || size >= SMALLEST_NORMAL_FP16) return null;
  return `${subject(scene)} stays within ${formatValue(size)} of zero, and FP16 loses digits below ${formatValue(SMALLEST_NORMAL_FP16)}.`;
}

function rounding(scene: Scene): string | null {
  const dtype = halfTypeOf(scene);
  return dtype ? `${subject(scene)} works on numbers that are rounded to ${formatPrecision(dtype)}.` : null;
}

type Cause = readonly [CulpritKind, (scene: Scene) => string | null];

/** All of these that apply are said. */
const FAULTS: readonly Cause[] = [
  ['cannot-run', failure],
  ['shape', shape],
  ['overflow', overflow],
  ['operator', operator],
  ['attribute', attributes],
  ['weight', weights],
  ['wiring', wiring],
];

/** Otherwise the first of these. */
const CIRCUMSTANCES: readonly Cause[] = [
  ['non-finite', nonFinite],
  ['quantisation', quantisation],
  ['underflow', underflow],
  ['rounding', rounding],
];

export function explain(comparer: Comparer, suspect: Suspect): { kind: CulpritKind; explanation: string } {
  const { reference, other, inReference, inOther } = comparer.counterparts;
  const region = stepsBehind(other, [suspect.tensor], (id) => inReference.has(id));
  const twins = stepsBehind(reference, [inReference.get(suspect.tensor)!], (id) => inOther.has(id));
  const core = (plan: Plan, steps: Step[]) =>
    steps.length === 1 ? steps : steps.filter((step) => !isConversion(plan, step));
  const [here, there] = [core(other, region), core(reference, twins)];
  const isOneToOne = here.length === 1 && there.length === 1 && here[0] === suspect.step;
  const twin = isOneToOne ? reference.index.nodes[there[0]!.node]! : null;
  const entry = other.index.nodes[suspect.step.node]!;
  const scene = { ...suspect, comparer, reference, other, entry, region, twin };

  const saidBy = (causes: readonly Cause[]) =>
    causes.flatMap(([kind, cause]) => {
      const sentence = cause(scene);
      return sentence ? [{ kind, sentence }] : [];
    });
  const faults = saidBy(FAULTS);
  const said = faults.length ? faults : saidBy(CIRCUMSTANCES).slice(0, 1);
  if (said[0]) return { kind: said[0].kind, explanation: said.map(({ sentence }) => sentence).join(' ') };
  const explanation =
    here.length > 1 || there.length > 1
      ? `${subject(scene)} is the last node of a part that the two models compute in different ways. Their results differ there.`
      : `${subject(scene)} gives another result than the reference on the same inputs.`;
  return { kind: 'other', explanation };
}
