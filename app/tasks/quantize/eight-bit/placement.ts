/**
 * Where the Q/DQ pairs go. A pair costs nothing only when TensorRT fuses it into a layer. A convolution then reads
 * 8 bits, adds the skip input, applies its activation and writes 8 bits, all in one kernel.
 */
import { groupBy } from '../../../base/group-by.ts';
import { obstacleToRaising } from '../../../model/edit/raise-opset.ts';
import {
  MAIN_SCOPE,
  producerOf,
  tensorsRead,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { findChoices, Past } from '../../../runtime/agreement/choices.ts';
import type { Choices } from '../job/job.ts';
import { isProduct, soleReader, type Layer } from '../layers/layer.ts';
import { GELU_OPSET, geluAfter, type Gelu } from './gelu.ts';
import { convolutionBehind, pickedFrom } from './neighbours.ts';

/** The layers that read one tensor. They share its pair, so they are quantised together or not at all. */
export interface Group {
  readonly input: TensorId;
  readonly layers: readonly Layer[];
  readonly isConvolution: boolean;
}

/** A node reads a tensor through its pair, if all of some groups are quantised. The first one answers for the error. */
export interface Use {
  readonly reader: NodeEntry;
  readonly tensor: TensorId;
  readonly needs: readonly Group[];
  readonly role: 'layer' | 'skip' | 'pool';
}

/** A GELU that TensorRT can compute in the kernel of the layer before it. */
export interface PlacedGelu extends Gelu {
  readonly needs: readonly [writer: Group];
  /** If this group is quantised too, that kernel writes 8 bits. */
  readonly reader: Group | undefined;
}

export interface Placement {
  /** In the order in which they run. */
  readonly groups: readonly Group[];
  readonly uses: readonly Use[];
  readonly gelus: readonly PlacedGelu[];
  /** The tensors that have one scale between them. A tensor that shares with none has no entry. */
  readonly sharing: ReadonlyMap<TensorId, readonly TensorId[]>;
}

interface Freedom {
  readonly pools: boolean;
  /** Whether a node that is no layer may read 8 bits. */
  readonly isFree: (entry: NodeEntry) => boolean;
  readonly pins: Choices;
}

export function placePairs(
  index: ModelIndex,
  layers: readonly Layer[],
  { pools, isFree, pins }: Freedom,
): Placement {
  const order = sortNodes(index, MAIN_SCOPE).order.map((id) => index.nodes[id]!);
  const layerAt = new Map(layers.map((layer) => [layer.entry, layer]));
  const byInput = groupBy(
    order.flatMap((entry) => layerAt.get(entry) ?? []),
    ({ input }) => input,
  );
  const groups = [...byInput].map(([input, members]): Group => ({
    input,
    layers: members,
    isConvolution: members[0]!.isConvolution,
  }));
  const groupOf = new Map(
    groups.flatMap((group) => group.layers.map(({ entry }) => [entry, group] as const)),
  );
  const groupReading = new Map(groups.map((group) => [group.input, group]));
  const uses = [...groupOf].map(([reader, group]): Use => ({
    reader,
    tensor: group.input,
    needs: [group],
    role: 'layer',
  }));

  const { past } = findChoices(index);
  const depths = layerDepths(index, order);
  const writerOf = (id: TensorId) =>
    soleReader(index, id) ? groupOf.get(convolutionBehind(index, id)!) : undefined;
  /** By the result of a residual Add: the group of the convolution that computes it too. */
  const sums = new Map<TensorId, Group>();
  const add = (reader: NodeEntry, tensor: TensorId, writer: Group, role: Use['role']) => {
    const own = groupReading.get(tensor);
    if (own?.isConvolution !== false)
      uses.push({ reader, tensor, needs: own ? [own, writer] : [writer], role });
  };
  for (const entry of order.filter(isFree)) {
    const op = operatorKey(entry.node);
    if (op === 'Add' && !convolutionBehind(index, entry.outputs[0]!)) {
      // The sum is computed by the convolution that runs last.
      const [main] = entry.inputs.filter(writerOf).sort((a, b) => depths[b]! - depths[a]!);
      const skip = entry.inputs.find((id) => id !== main)!;
      if (main === undefined || !(past[skip]! & Past.data)) continue;
      sums.set(entry.outputs[0]!, writerOf(main)!);
      add(entry, skip, writerOf(main)!, 'skip');
    } else if (pools && /^(Global)?AveragePool$/.test(op) && soleReader(index, entry.inputs[0]!)) {
      const before = producerOf(index, entry.inputs[0]);
      const writer =
        writerOf(entry.inputs[0]!) ??
        sums.get(before?.node.op === 'Relu' ? before.inputs[0]! : entry.inputs[0]!);
      if (writer) add(entry, entry.inputs[0]!, writer, 'pool');
    }
  }
  // What lies inside a GELU is never stored, so only its two ends must fit into 16 bits.
  const gelus = findGelus(index, groups).filter(
    ({ input, output, nodes }) =>
      [input, output].every((id) => isFree(producerOf(index, id)!)) &&
      !nodes.some(({ node }) => pins.has(node.name)),
  );
  return { groups, uses, gelus, sharing: findSharing(index, new Set(uses.map(({ tensor }) => tensor))) };
}

function findGelus(index: ModelIndex, groups: readonly Group[]): PlacedGelu[] {
  if (obstacleToRaising(index, GELU_OPSET)) return [];
  const groupPicking = new Map(
    groups.flatMap((group) => Array.from(pickedFrom(index, group.input), (id) => [id, group] as const)),
  );
  return groups.flatMap((writer) =>
    writer.layers.flatMap((layer): PlacedGelu | [] => {
      const gelu = geluAfter(index, layer);
      return gelu ? { ...gelu, needs: [writer], reader: groupPicking.get(gelu.output) } : [];
    }),
  );
}

/** By TensorId: the most layers on any way to it. */
function layerDepths(index: ModelIndex, order: readonly NodeEntry[]): Uint32Array {
  const depths = new Uint32Array(index.tensors.length);
  for (const entry of order) {
    const before = tensorsRead(entry).reduce((most, id) => Math.max(most, depths[id] ?? 0), 0);
    for (const id of entry.outputs) depths[id] = before + Number(isProduct(entry));
  }
  return depths;
}

/** A layer writes its result once, in one scale. So a Concat must not ask for another scale than a second reader does. */
function findSharing(index: ModelIndex, tensors: ReadonlySet<TensorId>): Map<TensorId, TensorId[]> {
  const sharing = new Map<TensorId, TensorId[]>();
  const firstReaching = new Map<TensorId, TensorId>();
  for (const tensor of tensors) {
    for (const source of pickedFrom(index, tensor)) {
      const other = firstReaching.get(source) ?? tensor;
      firstReaching.set(source, other);
      if (other === tensor || sharing.get(other)?.includes(tensor)) continue;
      const joined = [tensor, other].flatMap((id) => sharing.get(id) ?? id);
      for (const id of joined) sharing.set(id, joined);
    }
  }
  return sharing;
}
