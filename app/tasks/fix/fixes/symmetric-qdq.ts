/** The fixes that keep a statically quantised model in INT8. */
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { isNarrow } from '../../../model/edit/narrow-integers.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { op, type Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import { forOperator } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';
import { QLINEAR } from '../lowerings/qlinear-operators.ts';
import { quantisedToFloat } from '../lowerings/quantised-operators.ts';
import {
  isQLinear,
  PER_CHANNEL_OPSET,
  quantisedStretch,
  SymmetricStretch,
} from '../lowerings/symmetric-stretch.ts';

/** Each follows a scale. */
function zeroPointsOf({ inputs }: NodeSite) {
  return inputs.flatMap((input, position) =>
    input && isNarrow(input.dtype) && isFloat(inputs[position - 1]?.dtype ?? 'undefined') ? input : [],
  );
}

function isCentred(site: NodeSite): boolean {
  return zeroPointsOf(site).every(
    (points) =>
      points.read && points.numbers('').every((point) => point === (points.dtype === 'uint8' ? 128 : 0)),
  );
}

function allowPerChannel(edit: GraphEditor, members: readonly NodeEntry[]): void {
  if (members.some((member) => isQLinear(member) && !edit.site(member).inputs[4]?.isSingle))
    edit.requireOpset(PER_CHANNEL_OPSET);
}

export const qLinearToQdq: Fix = {
  id: 'qlinear-to-qdq',
  title: 'Write the QLinear operators as Q/DQ pairs',
  description:
    'Puts a float operator between DequantizeLinear and QuantizeLinear in place of each. TensorRT computes that form in INT8.',
  label: 'exact',
  rewrite(edit, { entry }) {
    const members = quantisedStretch(edit, entry);
    if (!members.every((member) => isCentred(edit.site(member)))) return;
    for (const member of members.filter(isQLinear)) {
      const site = edit.site(member);
      const parameters = (position: number) =>
        site.inputs
          .slice(position, position + 2)
          .map((each) => (each?.isSingle && each.rank ? each.reshape([]) : each));
      const read = (position: number, axis?: number) => {
        const attributes = site.input(position + 1).isSingle ? {} : { axis: axis ?? -2 };
        const levels = site.input(position);
        return op('DequantizeLinear', [levels, ...parameters(position + 1)], attributes, 'float32').withDims(
          levels.dims,
        );
      };
      const requantised = (real: Value, position: number) =>
        op('QuantizeLinear', [real, ...parameters(position)], {}, site.outputType());
      edit.replace(
        member,
        forOperator(QLINEAR, member.node)!({ real: read, weights: read, requantised }, site),
      );
    }
    allowPerChannel(edit, members);
  },
};

export const floatBiases: Fix = {
  id: 'float-biases',
  title: 'Store the biases as floats',
  description: 'TensorRT does not dequantise INT32. It adds a float bias within the INT8 layer.',
  label: 'exact',
  rewrite(edit, target, tools) {
    const bias = target.entry?.node.op === 'DequantizeLinear' ? edit.site(target.entry).input(0) : null;
    if (bias?.dtype === 'int32' && bias.read) return quantisedToFloat(true)(edit, target, tools);
  },
};

function isRefusedForm(site: NodeSite): boolean {
  const isUnsigned = [site.inputs[0]?.dtype, site.outputType()].includes('uint8');
  return isUnsigned || !isCentred(site) || !/^(Deq|Q)uantizeLinear$/.test(site.node.op);
}

function makeSymmetric(mayMove: boolean): Fix['rewrite'] {
  const rewrite = (edit: GraphEditor, entry: NodeEntry | null) => {
    const members = quantisedStretch(edit, entry);
    if (!members.some((member) => isRefusedForm(edit.site(member)))) return;
    // A QLinear operator rounds its sums a little differently, which the exact proof must see one node at a time.
    if (!mayMove && members.some(isQLinear)) return;
    new SymmetricStretch(edit, mayMove).rewrite(members);
    allowPerChannel(edit, members);
  };
  return (edit, { entry }) => {
    const isFirst = edit.changeCount === 0;
    rewrite(edit, entry);
    if (!isFirst || edit.changeCount === 0) return;
    // Behind a stub the parser may not see that levels are unsigned, and would take another round for them.
    for (const other of edit.index.nodes.filter(({ node }) => node.op === 'QuantizeLinear')) {
      if (edit.site(other).outputType() === 'uint8') edit.attempt(() => rewrite(edit, other));
    }
  };
}

export const symmetricQdq: Fix = {
  id: 'symmetric-qdq',
  title: 'Make the quantisation symmetric',
  description:
    'Shifts UINT8 Q/DQ pairs with zero point 128, and weights that fit, to INT8 with zero point 0. The model stays quantised.',
  label: 'exact',
  rewrite: makeSymmetric(false),
};

export const moveZeroPoints: Fix = {
  id: 'move-zero-points',
  title: 'Move the zero points to 0',
  description:
    'Turns asymmetric Q/DQ pairs and QLinear operators into the symmetric INT8 that TensorRT computes with. Each range is kept, so its steps become up to twice as wide.',
  label: 'approximate',
  rewrite: makeSymmetric(true),
};
