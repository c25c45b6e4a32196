import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { constant, type Value } from '../../../model/edit/value.ts';
import { isStandardDomain } from '../../../model/onnx/attributes.ts';
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import type { Fix } from '../definition/fix.ts';

function is(entry: NodeEntry | null | undefined, op: string): entry is NodeEntry {
  return entry?.node.op === op && isStandardDomain(entry.node.domain);
}

/** The one zero point of every channel, if there is one. */
function commonZeroPoint({ inputs }: NodeEntry, edit: GraphEditor): number | undefined {
  const points = new Set((inputs[2] ?? -1) < 0 ? [0] : Array.from(edit.value(inputs[2]!).read?.() ?? []));
  return points.size === 1 ? [...points][0] : undefined;
}

function symmetric(entry: NodeEntry, input: Value, edit: GraphEditor): Value {
  const site = edit.site(entry);
  const scale = site.input(1);
  const dims = scale.fixedDims ?? [];
  const zeros = constant('int8', dims, new Int8Array(scale.numbers('the scale').length));
  const attributes = is(entry, 'QuantizeLinear') ? { output_dtype: undefined } : {};
  return site.copy([input, scale, zeros], { attributes })[0]!;
}

/** UINT8 around 128 has the same 256 steps as INT8 around 0. */
function shiftPair(quantise: NodeEntry, edit: GraphEditor): void {
  const [levels] = quantise.outputs;
  const readers = edit.readers(levels);
  const isCentred = (entry: NodeEntry) => commonZeroPoint(entry, edit) === 128;
  if (edit.value(levels!).dtype !== 'uint8' || edit.index.tensors[levels!]!.isOutput || !isCentred(quantise))
    return;
  if (!readers.every((reader) => is(reader, 'DequantizeLinear') && isCentred(reader))) return;
  const shifted = symmetric(quantise, edit.value(quantise.inputs[0]!), edit);
  for (const reader of readers) edit.replace(reader, symmetric(reader, shifted, edit));
}

/** Stored weights can take any shift that leaves them within INT8. */
function shiftWeights(dequantise: NodeEntry, edit: GraphEditor): void {
  const weights = edit.value(dequantise.inputs[0]!);
  const zeroPoint = commonZeroPoint(dequantise, edit);
  if (!weights.read || zeroPoint === undefined) return;
  if (weights.dtype !== 'uint8' && !(weights.dtype === 'int8' && zeroPoint !== 0)) return;
  const shifted = Int16Array.from(weights.read()).map((level) => level - zeroPoint);
  if (shifted.some((level) => level < -128 || level > 127)) return;
  edit.replace(dequantise, symmetric(dequantise, constant('int8', weights.fixedDims!, shifted), edit));
}

export const symmetricQdq: Fix = {
  id: 'symmetric-qdq',
  title: 'Make the quantisation symmetric',
  description:
    'Shifts UINT8 Q/DQ pairs with zero point 128, and weights that fit, to INT8 with zero point 0. The model stays quantised.',
  label: 'exact',
  rewrite(edit, { entry }) {
    const producer = edit.producer(entry?.inputs[0]);
    if (is(entry, 'QuantizeLinear')) shiftPair(entry, edit);
    else if (!is(entry, 'DequantizeLinear')) return;
    else if (is(producer, 'QuantizeLinear')) shiftPair(producer, edit);
    else shiftWeights(entry, edit);
  },
};
