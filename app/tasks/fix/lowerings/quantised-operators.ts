/**
 * Quantised operators in FP32. A quantised tensor is carried as its levels, the integers themselves, which FP32
 * holds exactly. Sums of products of levels are exact too, up to 2^24.
 */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor, Results } from '../../../model/edit/graph-editor.ts';
import {
  findStretch,
  integerRange,
  isMover,
  isNarrow,
  moveWide,
  widened,
} from '../../../model/edit/narrow-integers.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range } from '../../../model/edit/sizes.ts';
import { multiple, op, scalar, type Value } from '../../../model/edit/value.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import { dataTypeFromCode, elementCount, isFloat, type DataType } from '../../../model/onnx/data-type.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { forOperator, inMicrosoftDomain, operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';
import { channelsFirst, CONVOLUTION, WITHOUT_WEIGHTS } from './qlinear-operators.ts';

/** How a scale or zero point with several elements lines up with its tensor. */
type Layout = (parameter: Value) => Value;

const alongLast: Layout = (parameter) => parameter;
const along =
  (axis: number, rank: number): Layout =>
  (parameter) =>
    parameter.along(axis, rank);
const perRow: Layout = (parameter) => (parameter.rank === 1 ? parameter.along(0, 2) : parameter);

class Quantised {
  constructor(
    readonly site: NodeSite,
    private readonly edit: GraphEditor,
    /** Whether activations are rounded to whole levels, as the original does. */
    readonly rounds: boolean,
  ) {}

  levels(position: number): Value {
    return widened(this.edit, this.site.entry.inputs[position] ?? -1, 'float32');
  }

  /** A scale or a zero point, ready to broadcast. */
  parameter(position: number, layout = alongLast): Value | undefined {
    if (!this.site.inputs[position]) return undefined;
    const value = this.levels(position);
    if (!value.isSingle) return layout(value);
    return value.rank === 0 ? value : value.reshape([]);
  }

  scale(position: number, layout = alongLast): Value {
    return this.parameter(position, layout) ?? decline('a scale is missing');
  }

  /** Levels less their zero point. */
  centred(position: number, zeroPoint: number, layout = alongLast): Value {
    const levels = this.levels(position);
    return levels.sub(nonZero(this.parameter(zeroPoint, layout))).withDims(levels.dims);
  }

  /** The numbers that input `position` stands for, where its scale and zero point follow it. */
  real(position: number, layout = alongLast): Value {
    const centred = this.centred(position, position + 2, layout);
    return centred.mul(this.scale(position + 1, layout)).withDims(centred.dims);
  }

  /** From a value that is already in units of the output's scale. */
  output(
    steps: Value,
    zeroPoint: number,
    layout = alongLast,
    dtype = this.site.inputs[zeroPoint]?.dtype ?? this.site.outputType(),
  ): Value {
    const whole = this.rounds ? steps.map('Round') : steps;
    return whole
      .add(nonZero(this.parameter(zeroPoint, layout)))
      .clamp(...integerRange(dtype))
      .cast(dtype);
  }

  /** From real numbers, where the output's scale is at `position` and its zero point follows. */
  requantised(real: Value, position: number): Value {
    return this.output(real.div(this.scale(position)), position + 1);
  }

  /** Sums of `terms` products as INT32. A long one may be rounded, which is harmless only on its way to a float. */
  wholeSums(sums: Value, terms: number | null | undefined): Value {
    const mayRound = (terms ?? Infinity) * 255 ** 2 > 2 ** 24;
    if (mayRound && this.rounds && !becomesFloat(this.edit, this.site.entry.outputs[0]!))
      decline('its sums are used as integers, and may be too large for FP32 to hold exactly');
    return sums.cast('int32');
  }

  /** Levels, scale and zero point, with the range taken from the values themselves. */
  dynamic(x: Value): [Value, Value, Value] {
    if (!this.rounds) return [x, scalar('float32', 1), scalar('float32', 0)];
    const low = op('ReduceMin', [x], { keepdims: 0 }).atMost(0);
    const span = x.reduce('Max').atLeast(0).sub(low);
    const scale = span.equal(0).where(1, span.div(255));
    const zeroPoint = low.map('Neg').div(scale).clamp(0, 255).map('Round');
    return [x.div(scale).map('Round').add(zeroPoint).clamp(0, 255), scale, zeroPoint];
  }

  /** For QuantizeLinear and DequantizeLinear: per axis, or per block along it. */
  linearLayout(): Layout {
    const x = this.site.input(0);
    const [axis, block] = [this.site.int('axis', 1), this.site.int('block_size', 0)];
    return (parameter) =>
      block ? parameter.gather(axis, range(x.size(axis)).div(block)) : parameter.along(axis, x.rank);
  }
}

function becomesFloat(edit: GraphEditor, id: TensorId): boolean {
  const leadsToFloat = (reader: NodeEntry) => {
    const name = operatorKey(reader.node);
    if (name === 'Cast' || name.endsWith('DequantizeLinear')) return isFloat(edit.site(reader).outputType());
    if (name === 'Shape') return true;
    return (
      (name === 'Add' || isMover(reader)) && reader.outputs.every((output) => becomesFloat(edit, output))
    );
  };
  return !edit.isReturned(id) && edit.readers(id).every(leadsToFloat);
}

function nonZero(value: Value | undefined): Value | 0 {
  return !value || (value.read && value.numbers('a zero point').every((point) => point === 0)) ? 0 : value;
}

type QuantisedLowering = (node: Quantised, site: NodeSite) => Results;

const quantizeLinear: QuantisedLowering = (node, site) => {
  const layout = node.linearLayout();
  const declared = site.int('output_dtype', 0);
  const dtype: DataType = site.inputs[2]?.dtype ?? (declared ? dataTypeFromCode(declared) : 'uint8');
  return node.output(site.input(0).cast('float32').div(node.scale(1, layout)), 2, layout, dtype);
};

const dequantizeLinear: QuantisedLowering = (node, site) => {
  const declared = site.int('output_dtype', 0);
  return node.real(0, node.linearLayout()).cast(declared ? dataTypeFromCode(declared) : site.input(1).dtype);
};

const qLinearConv: QuantisedLowering = (node, site) => {
  const { rank } = site.input(3);
  const weights = node.centred(3, 5, along(0, rank));
  const bias = site.inputs[8] && node.levels(8);
  const factor = node
    .scale(1)
    .mul(node.scale(4, along(1, rank)))
    .div(node.scale(6));
  const convolve = (x: Value) => op('Conv', [x, weights, bias], site.attributes(...CONVOLUTION)).mul(factor);
  return node.output(channelsFirst(site, node.centred(0, 2), convolve), 7);
};

const LOWERINGS: Readonly<Record<string, QuantisedLowering>> = {
  QuantizeLinear: quantizeLinear,
  DequantizeLinear: dequantizeLinear,
  QLinearConv: qLinearConv,
  DynamicQuantizeLinear(node, site) {
    const [levels, scale, zeroPoint] = node.dynamic(site.input(0));
    return [levels.cast('uint8'), scale, zeroPoint.cast('uint8')];
  },
  MatMulInteger(node, site) {
    const depth = site.input(0).dims?.at(-1) ?? site.input(1).dims?.at(-2);
    return node.wholeSums(node.centred(0, 2, perRow).matmul(node.centred(1, 3)), depth);
  },
  ConvInteger(node, site) {
    const weights = node.centred(1, 3, along(0, site.input(1).rank));
    const kernel = site.input(1).fixedDims?.slice(1);
    const sums = op('Conv', [node.centred(0, 2), weights], site.attributes(...CONVOLUTION));
    return node.wholeSums(sums, kernel && elementCount(kernel));
  },
  QLinearMatMul(node) {
    const factor = node.scale(1, perRow).mul(node.scale(4)).div(node.scale(6));
    return node.output(node.centred(0, 2, perRow).matmul(node.centred(3, 5)).mul(factor), 7);
  },
  ...WITHOUT_WEIGHTS,
  ...inMicrosoftDomain<QuantisedLowering>({
    QuantizeLinear: quantizeLinear,
    DequantizeLinear: dequantizeLinear,
    QLinearConv: qLinearConv,
    QGemm(node, site) {
      const weights = node.centred(3, 5, site.int('transB', 0) ? perRow : alongLast);
      const inputs = [node.centred(0, 2), weights, site.inputs[6] && node.levels(6)];
      const factor = node.scale(1).mul(node.scale(4)).mul(site.float('alpha', 1));
      const sums = op('Gemm', inputs, site.attributes('transA', 'transB'));
      return site.inputs[7] ? node.output(sums.mul(factor.div(node.scale(7))), 8) : sums.mul(factor);
    },
    DynamicQuantizeMatMul(node, site) {
      const [levels, scale, zeroPoint] = node.dynamic(site.input(0));
      const sums = levels.sub(nonZero(zeroPoint)).matmul(node.centred(1, 3));
      return sums.mul(scale.mul(node.scale(2))).add(site.inputs[4] ?? 0);
    },
    MatMulIntegerToFloat(node, site) {
      const sums = node.centred(0, 4, perRow).matmul(node.centred(1, 5));
      return sums
        .mul(node.scale(2, perRow).mul(node.scale(3)))
        .cast(site.input(2).dtype)
        .add(site.inputs[6] ?? 0);
    },
  }),
};

/** It quantises its state anew at every step, which no LSTM layer can imitate. */
const UNROUNDED_ONLY = inMicrosoftDomain<QuantisedLowering>({
  DynamicQuantizeLSTM(node, site) {
    const perDirection: Layout = (parameter) => parameter.reshape([0, 1, -1]);
    const weights = (position: number, scale: number) =>
      node
        .centred(position, scale + 1, perDirection)
        .mul(node.scale(scale, perDirection))
        .transpose([0, 2, 1]);
    const inputs = [site.input(0), weights(1, 8), weights(2, 10), ...site.inputs.slice(3, 8)];
    const attributes = site.attributes(...site.node.attributes.map(({ name }) => name));
    return multiple('LSTM', inputs, attributes, site.outputs.length);
  },
});

/** Rewrites the refused node with all that it shares levels with, so that no narrow tensor is left between them. */
export function quantisedToFloat(rounds: boolean): Fix['rewrite'] {
  const lowerings = rounds ? LOWERINGS : { ...LOWERINGS, ...UNROUNDED_ONLY };
  const isQuantised = ({ node }: NodeEntry) => !!forOperator(lowerings, node);
  const belongs = (other: NodeEntry) => isQuantised(other) || isMover(other);
  const rewrite = (edit: GraphEditor, entry: NodeEntry) => {
    if (!belongs(entry) || edit.isReplaced(entry)) return;
    // The builder may blame a node that only moves levels, such as the Gather from an INT8 table.
    const members = findStretch(edit, entry, isNarrow, belongs);
    if (!members.some(isQuantised)) return;
    for (const member of members.filter((other) => !edit.isReplaced(other))) {
      const [site, lower] = [edit.site(member), forOperator(lowerings, member.node)];
      if (lower) edit.replace(member, lower(new Quantised(site, edit, rounds), site));
      else moveWide(edit, member, 'float32');
      for (const id of member.outputs.filter((output) => edit.isUsed(output))) skipCasts(edit, id);
    }
  };
  return (edit, { entry, rule }) => {
    if (entry) rewrite(edit, entry);
    if (rule !== 'quantized-constant' || (entry && !edit.isReplaced(entry))) return;
    // The builder stops at the first such table, and would take one slow round for each.
    for (const other of edit.index.nodes.filter(isMover)) {
      if (constantOf(edit.index, other.inputs[0] ?? -1)?.dtype === 'int8')
        edit.attempt(() => rewrite(edit, other));
    }
  };
}

/** A reader that wants floats, or only the shape, can take the levels as they are. */
function skipCasts(edit: GraphEditor, id: TensorId): void {
  const { dtype } = edit.value(id);
  for (const reader of isNarrow(dtype) || dtype === 'int32' ? edit.readers(id) : []) {
    const site = edit.site(reader);
    if (operatorKey(reader.node) === 'Shape') edit.replace(reader, site.copy([widened(edit, id, 'float32')]));
    if (operatorKey(reader.node) === 'Cast' && !isNarrow(site.outputType()))
      edit.replace(reader, widened(edit, id, 'float32').cast(site.outputType()));
  }
}
