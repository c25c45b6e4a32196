/**
 * Carries integers that TensorRT cannot compute with in a wider type. A rewritten node ends in a Cast back to its
 * own type; a rewritten reader takes the value from before that Cast, and the Cast dies unless it is needed.
 */
import { stringAttribute } from '../onnx/attributes.ts';
import { isFloat, type DataType } from '../onnx/data-type.ts';
import type { NodeEntry, TensorId } from '../onnx/model-index.ts';
import { forOperator } from '../onnx/operator-key.ts';
import { decline } from './decline.ts';
import type { GraphEditor } from './graph-editor.ts';
import type { Value } from './value.ts';

const FIRST = [0];

/** Operators that only move or choose elements, with the inputs that hold them. Null means all. */
const MOVERS: Readonly<Record<string, readonly number[] | null>> = {
  Identity: FIRST,
  Reshape: FIRST,
  Flatten: FIRST,
  Squeeze: FIRST,
  Unsqueeze: FIRST,
  Transpose: FIRST,
  Slice: FIRST,
  Split: FIRST,
  Expand: FIRST,
  Tile: FIRST,
  Gather: FIRST,
  GatherElements: FIRST,
  GatherND: FIRST,
  DepthToSpace: FIRST,
  SpaceToDepth: FIRST,
  MaxPool: FIRST,
  Resize: FIRST,
  ReduceMax: FIRST,
  ReduceMin: FIRST,
  Relu: FIRST,
  Pad: [0, 2],
  Where: [1, 2],
  ScatterND: [0, 2],
  ScatterElements: [0, 2],
  Concat: null,
  Clip: null,
  Min: null,
  Max: null,
};

const RANGES: Partial<Record<DataType, readonly [number, number]>> = {
  int2: [-2, 1],
  uint2: [0, 3],
  int4: [-8, 7],
  uint4: [0, 15],
  int8: [-128, 127],
  uint8: [0, 255],
  int16: [-32768, 32767],
  uint16: [0, 65535],
  uint32: [0, 2 ** 32 - 1],
};

export function isNarrow(dtype: DataType | null): boolean {
  return dtype !== null && dtype in RANGES;
}

export function integerRange(dtype: DataType): readonly [low: number, high: number] {
  return (
    RANGES[dtype] ??
    decline(`it does not handle ${dtype === 'undefined' ? 'a tensor of unknown type' : dtype}`)
  );
}

/** TensorRT converts UINT8 only to and from floats. */
export function convert(value: Value, dtype: DataType): Value {
  const viaFloat = value.dtype !== dtype && [value.dtype, dtype].includes('uint8') && !value.read;
  return (viaFloat ? value.cast('float32') : value).cast(dtype);
}

export function isMover({ node }: NodeEntry): boolean {
  const interpolates = node.op === 'Resize' && (stringAttribute(node, 'mode') ?? 'nearest') !== 'nearest';
  const accumulates = ['add', 'mul'].includes(stringAttribute(node, 'reduction') ?? '');
  return forOperator(MOVERS, node) !== undefined && !interpolates && !accumulates;
}

/** The nodes that computed tensors of the chosen types join to `entry`, in the order of the file. */
export function findStretch(
  edit: GraphEditor,
  entry: NodeEntry,
  isLink: (dtype: DataType) => boolean,
  belongs: (other: NodeEntry) => boolean = () => true,
): NodeEntry[] {
  const members = new Set([entry]);
  for (const member of members) {
    for (const id of [...member.inputs, ...member.outputs].filter((tensor) => tensor >= 0)) {
      const { dtype, read } = edit.value(id);
      if (!isLink(dtype) || read) continue;
      for (const other of [edit.producer(id) ?? member, ...edit.readers(id)])
        if (belongs(other)) members.add(other);
    }
  }
  return [...members].sort((a, b) => a.id - b.id);
}

/** A tensor's elements as `dtype`, without passing through its own narrow type where that can be avoided. */
export function widened(edit: GraphEditor, id: TensorId, dtype: DataType): Value {
  const own = edit.value(id);
  const source = edit.replacementOf(id)?.source;
  const isCarried = source?.kind === 'result' && source.call.op === 'Cast' && !isFloat(own.dtype);
  const wide = isCarried ? source.call.inputs[0]! : own;
  return convert(wide, dtype).withDims(own.dims);
}

/** Whether an input of a node that `isMover` holds elements that it moves. */
export function isMoved({ node }: NodeEntry, position: number): boolean {
  return forOperator(MOVERS, node)?.includes(position) ?? true;
}

/** Rewrites a node that `isMover` to work on `dtype`. */
export function moveWide(edit: GraphEditor, entry: NodeEntry, dtype: DataType): void {
  const site = edit.site(entry);
  const inputs = site.inputs.map((input, position) =>
    input && isMoved(entry, position) ? widened(edit, entry.inputs[position]!, dtype) : input,
  );
  const isData = (position: number) => isNarrow(site.outputType(position));
  const results = site.copy(inputs, { dtype: (position) => (isData(position) ? dtype : undefined) });
  edit.replace(
    entry,
    results.map((result, position) => convert(result, site.outputType(position))),
  );
}
