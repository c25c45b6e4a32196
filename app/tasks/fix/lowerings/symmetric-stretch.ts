/** Rewrites nodes that hand 8-bit levels to each other as float operators between symmetric Q/DQ pairs. */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { findStretch, isMoved, isMover, isNarrow } from '../../../model/edit/narrow-integers.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import type { Value } from '../../../model/edit/value.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { forOperator, operatorKey } from '../../../model/onnx/operator-key.ts';
import { Grid } from './grid.ts';
import { QLINEAR } from './qlinear-operators.ts';

/** The first in which Q/DQ nodes take a scale for each channel. */
export const PER_CHANNEL_OPSET = 13;

const isQuantise = ({ node }: NodeEntry) => /^(com\.microsoft\.)?QuantizeLinear$/.test(operatorKey(node));
const isDequantise = ({ node }: NodeEntry) => /^(com\.microsoft\.)?DequantizeLinear$/.test(operatorKey(node));
export const isQLinear = ({ node }: NodeEntry) => !!forOperator(QLINEAR, node);

/** Empty unless the levels are both made and used within the model, or feed a QLinear operator. */
export function quantisedStretch(edit: GraphEditor, entry: NodeEntry | null): NodeEntry[] {
  const belongs = (other: NodeEntry) =>
    [isQuantise, isDequantise, isQLinear, isMover].some((is) => is(other));
  if (!entry || !belongs(entry) || edit.isReplaced(entry)) return [];
  const members = findStretch(edit, entry, isNarrow, belongs);
  const isWeights = isDequantise(entry) && edit.value(entry.inputs[0]!).read;
  const isWhole = members.some(isQLinear) || (members.some(isQuantise) && members.some(isDequantise));
  return isWeights || isWhole ? members : [];
}

export class SymmetricStretch {
  /** What each tensor of levels stands for, behind its new Q/DQ pair. */
  private readonly reals = new Map<TensorId, { readonly grid: Grid; readonly real: Value }>();

  constructor(
    private readonly edit: GraphEditor,
    /** Whether a zero point may move, which widens the steps. */
    private readonly mayMove: boolean,
  ) {}

  /**
   * A node that made levels still ends in them, in case something else reads them. Nodes that only move levels are
   * copied on demand, since only their readers know the grid.
   */
  rewrite(members: readonly NodeEntry[]): void {
    const { edit } = this;
    for (const member of members.filter((other) => !isMover(other))) {
      const site = edit.site(member);
      const lower = forOperator(QLINEAR, member.node);
      const read = (position: number, axis: number | null = null) =>
        this.real(
          member.inputs[position] ?? -1,
          new Grid(site, position + 1, site.input(position).dtype, axis),
        );
      const requantised = (real: Value, position: number, axis: number | null = null) =>
        this.write(site, real, new Grid(site, position, site.outputType(), axis));
      const axis = site.int('axis', 1);
      if (lower) edit.replace(member, lower({ real: read, weights: read, requantised }, site));
      else if (isQuantise(member)) edit.replace(member, requantised(site.input(0), 1, axis));
      else edit.replace(member, read(0, axis).cast(site.outputType()));
    }
    for (const [id, { real }] of this.reals) {
      for (const reader of edit.readers(id).filter(({ node }) => operatorKey(node) === 'Shape'))
        edit.replace(reader, edit.site(reader).copy([real]));
    }
  }

  private write({ entry }: NodeSite, real: Value, grid: Grid): Value {
    const isWithin = isQuantise(entry) && this.isWithin(entry.inputs[0]!, grid);
    const output = entry.outputs[0]!;
    const shaped = real.withDims(this.edit.value(output).dims);
    return grid.toLevels(this.keep(output, grid, isWithin ? shaped : grid.clamped(shaped)));
  }

  private keep(id: TensorId, grid: Grid, unrounded: Value): Value {
    if (!grid.isCentred && !this.mayMove) decline('a zero point would have to move');
    const real = grid.rounded(unrounded);
    this.reals.set(id, { grid, real });
    return real;
  }

  private real(id: TensorId, grid: Grid): Value {
    const { edit } = this;
    const [known, levels, producer] = [this.reals.get(id), edit.value(id), edit.producer(id)];
    if (known)
      return known.grid.key === grid.key
        ? known.real
        : decline('levels are read with another scale than their own');
    if (levels.read) return levels.isSingle ? grid.toReal(levels) : grid.weights(levels, this.mayMove);
    if (!producer || !isMover(producer)) return this.keep(id, grid, grid.toReal(levels));
    const site = edit.site(producer);
    // These two have the level 0 built in, which need not stand for the number 0.
    const usesLevelZero = site.node.op === 'Relu' || (site.node.op === 'Pad' && !site.inputs[2]);
    if (usesLevelZero || !grid.isSingle) decline(`it cannot carry these levels through ${site.node.op}`);
    const inputs = site.inputs.map((input, position) =>
      input && isMoved(producer, position) ? this.real(producer.inputs[position]!, grid) : input,
    );
    const { dtype } = inputs.find((_, position) => isMoved(producer, position))!;
    const moved = site.copy(inputs, {
      dtype: (position) => (isNarrow(site.outputType(position)) ? dtype : undefined),
    });
    return this.keep(id, grid, moved[producer.outputs.indexOf(id)]!);
  }

  /** Whether a float tensor needs no clamp. One behind a pool would keep TensorRT from running the pool in INT8. */
  private isWithin(id: TensorId, grid: Grid): boolean {
    const producer = this.edit.producer(id);
    if (!producer) return false;
    const name = operatorKey(producer.node);
    if (/^(Relu|Sigmoid|Softmax)$/.test(name)) return grid.startsAtZero;
    if (/^(MaxPool|Reshape|Flatten|Transpose|Squeeze|Unsqueeze|Slice|Split)$/.test(name))
      return this.isWithin(producer.inputs[0]!, grid);
    if (!isDequantise(producer) || !grid.isSingle) return false;
    const site = this.edit.site(producer);
    let key = '';
    this.edit.attempt(() => ({ key } = new Grid(site, 1, site.input(0).dtype, null)));
    return key === grid.key;
  }
}
