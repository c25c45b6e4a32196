import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { plus, sequence, sizesIn } from '../../../model/edit/sizes.ts';
import { concat, scalar, type Size, type Value } from '../../../model/edit/value.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { forOperator } from '../../../model/onnx/operator-key.ts';
import type { Fix, Lowerings } from '../definition/fix.ts';

function positionIn(site: NodeSite, input: number, length: number, fallback: number): number {
  const position = site.inputs[input]?.numbers('a position in a sequence')[0] ?? fallback;
  return position < 0 ? position + length : position;
}

function split(site: NodeSite): Value[] {
  const [x, parts, axis] = [site.input(0), site.inputs[1], site.int('axis', 0)];
  if (parts && parts.rank === 1) {
    let end: Size = 0;
    const sizes = sizesIn(parts, parts.fixedSize(0, 'the number of pieces'));
    return sizes.map((size) => x.slice(axis, end, (end = plus(end, size))));
  }
  const step = parts?.numbers('the size of a piece')[0] ?? 1;
  const pieces = sequence(Math.ceil(x.fixedSize(axis, 'the length of the sequence') / step));
  if (!parts && !site.int('keepdims', 1)) return pieces.map((piece) => x.gather(axis, piece));
  return pieces.map((piece) => x.slice(axis, piece * step, (piece + 1) * step));
}

const PRODUCERS: Readonly<Record<string, (site: NodeSite, edit: GraphEditor) => Value[]>> = {
  SequenceEmpty: () => [],
  SequenceConstruct: (site) => site.inputs.map((_, position) => site.input(position)),
  SplitToSequence: split,
  Identity: (site, edit) => itemsOf(edit, site.entry.inputs[0]!),
  SequenceInsert(site, edit) {
    const items = itemsOf(edit, site.entry.inputs[0]!);
    return items.toSpliced(positionIn(site, 2, items.length, items.length), 0, site.input(1));
  },
  SequenceErase(site, edit) {
    const items = itemsOf(edit, site.entry.inputs[0]!);
    return items.toSpliced(positionIn(site, 1, items.length, -1), 1);
  },
};

function itemsOf(edit: GraphEditor, id: TensorId): Value[] {
  const producer = edit.producer(id);
  const produce = producer && forOperator(PRODUCERS, producer.node);
  return produce
    ? produce(edit.site(producer), edit)
    : decline('the sequence comes from an input, a loop or a branch');
}

const CONSUMERS: Lowerings = {
  SequenceLength: (site, edit) => scalar('int64', itemsOf(edit, site.entry.inputs[0]!).length),
  SequenceAt(site, edit) {
    const items = itemsOf(edit, site.entry.inputs[0]!);
    return items[positionIn(site, 1, items.length, 0)] ?? decline('a position lies outside its sequence');
  },
  ConcatFromSequence(site, edit) {
    const [items, axis] = [itemsOf(edit, site.entry.inputs[0]!), site.int('axis')];
    if (items.length === 0) decline('the sequence is empty');
    return concat(axis, site.int('new_axis', 0) ? items.map((item) => item.unsqueeze(axis)) : items);
  },
};

export const sequencesToTensors: Fix = {
  id: 'sequences-to-tensors',
  title: 'Use plain tensors for the sequence',
  description: 'The sequence has a fixed length, so each reader can take its tensors directly.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (!entry || entry.node.op === 'Identity' || !forOperator({ ...PRODUCERS, ...CONSUMERS }, entry.node))
      return;
    const pending = new Set<NodeEntry>([entry]);
    for (const next of pending) {
      const consume = forOperator(CONSUMERS, next.node);
      if (consume) edit.replace(next, consume(edit.site(next), edit));
      else if (!forOperator(PRODUCERS, next.node)) decline(`the sequence goes into a ${next.node.op}`);
      else if (edit.index.tensors[next.outputs[0]!]?.isOutput) decline('the sequence is an output');
      else for (const reader of edit.readers(next.outputs[0])) pending.add(reader);
    }
  },
};
