/**
 * A model's graph as it is matched: without Constant nodes, and without the nodes that only carry a value on.
 * Exporters and converters add and drop those freely, so they would hide that two graphs are the same.
 */
import { AppError } from '../../base/errors.ts';
import { isStandardDomain } from '../onnx/attributes.ts';
import { constantOf, isConstantNode } from '../onnx/constants.ts';
import { elementCount } from '../onnx/data-type.ts';
import {
  type ModelIndex,
  NO_TENSOR,
  type NodeEntry,
  type NodeId,
  type TensorId,
} from '../onnx/model-index.ts';
import type { Attribute, Tensor } from '../onnx/model.ts';
import { operatorKey } from '../onnx/operator-key.ts';
import { payloadRange, readRange } from '../onnx/tensor-data.ts';
import { smallValueText } from '../onnx/value-text.ts';

const CARRIERS = new Set(['Cast', 'Identity', 'QuantizeLinear', 'DequantizeLinear']);
/** A constant up to this size is a setting, such as a shape or an axis. A larger one is a weight. */
const MOST_SETTING_ELEMENTS = 8;
const FINGERPRINT_BYTES = 128;
/** Deep enough to tell the query, key and value branches of an attention block apart. */
export const OUTLOOK_DEPTH = 8;

export interface Reader {
  readonly node: NodeId;
  readonly port: number;
}

export class Skeleton {
  private readonly roots: Int32Array;
  private readonly readers: (Reader[] | undefined)[];
  private readonly labels: (string | undefined)[];
  private outlooks: Int32Array[] | null = null;

  constructor(
    readonly index: ModelIndex,
    /** The keys of the other model's functions. A function that it lacks may be there under another name. */
    private readonly otherFunctions: ReadonlySet<string>,
  ) {
    this.roots = Int32Array.from(index.tensors, ({ id }) => id);
    this.readers = Array.from({ length: index.tensors.length });
    this.labels = Array.from({ length: index.nodes.length });
    // Producers come first in a valid file. In any other, a root may be a carrier's output, which does no harm.
    for (const entry of index.nodes)
      if (this.isCarrier(entry)) this.roots[entry.outputs[0]!] = this.roots[entry.inputs[0]!]!;
    for (const { id, inputs } of index.nodes) {
      if (!this.isCore(id)) continue;
      inputs.forEach((tensor, port) => {
        if (tensor !== NO_TENSOR) (this.readers[this.root(tensor)] ??= []).push({ node: id, port });
      });
    }
  }

  isCarrier({ node, inputs, outputs }: NodeEntry): boolean {
    return (
      CARRIERS.has(node.op) &&
      isStandardDomain(node.domain) &&
      (inputs[0] ?? NO_TENSOR) !== NO_TENSOR &&
      (outputs[0] ?? NO_TENSOR) !== NO_TENSOR &&
      inputs.every((tensor, port) => port === 0 || tensor === NO_TENSOR || this.isConstant(this.root(tensor)))
    );
  }

  isCore(id: NodeId): boolean {
    const entry = this.index.nodes[id]!;
    return !isConstantNode(entry.node) && !this.isCarrier(entry);
  }

  isConstant(id: TensorId): boolean {
    const tensor = this.index.tensors[id];
    if (!tensor) return false;
    if (tensor.producer === null) return tensor.origin === 'initializer';
    return isConstantNode(this.index.nodes[tensor.producer]!.node);
  }

  /** The tensor whose value this one carries. */
  root(tensor: TensorId): TensorId {
    return this.roots[tensor] ?? NO_TENSOR;
  }

  /** The roots of a node's inputs. `NO_TENSOR` stands for a constant too. */
  sources(id: NodeId): TensorId[] {
    return this.index.nodes[id]!.inputs.map((tensor) =>
      this.isConstant(this.root(tensor)) ? NO_TENSOR : this.root(tensor),
    );
  }

  readersOf(root: TensorId): readonly Reader[] {
    return this.readers[root] ?? [];
  }

  operator(id: NodeId): string {
    const { node, callee } = this.index.nodes[id]!;
    const key = operatorKey(node);
    return callee === null || this.otherFunctions.has(key) ? key : '(a function)';
  }

  /** The operator with its attributes, its settings and the shapes of its weights. */
  label(id: NodeId): string {
    return (this.labels[id] ??= [
      this.operator(id),
      ...this.index.nodes[id]!.node.attributes.map(attributeKey).sort(),
      ...this.constants(id).map(
        (tensor) => tensor && (smallValueText(tensor, MOST_SETTING_ELEMENTS) ?? tensor.dims.join('x')),
      ),
    ].join('|'));
  }

  /** Some bytes of each of a node's weights. Null when it has none, or they cannot be read. */
  fingerprint(id: NodeId): string | null {
    const weights = this.constants(id).filter(
      (tensor): tensor is Tensor => !!tensor && elementCount(tensor.dims) > MOST_SETTING_ELEMENTS,
    );
    try {
      return weights.map((tensor) => `${tensor.dims}:${sampleOf(tensor)}`).join('|') || null;
    } catch (error) {
      if (error instanceof AppError) return null;
      throw error;
    }
  }

  /** A hash of the node's label, and of the labels of what follows it within `depth` steps. */
  outlook(id: NodeId, depth = OUTLOOK_DEPTH): number {
    return (this.outlooks ??= this.hashOutlooks())[depth]![id]!;
  }

  private constants(id: NodeId): (Tensor | null)[] {
    return this.index.nodes[id]!.inputs.map((tensor) => constantOf(this.index, this.root(tensor)));
  }

  private hashOutlooks(): Int32Array[] {
    const { nodes } = this.index;
    const own = Int32Array.from(nodes, ({ id }) => (this.isCore(id) ? hashText(this.label(id)) : 0));
    const hashes = [own];
    for (let depth = 0; depth < OUTLOOK_DEPTH; depth++) {
      const further = hashes[depth]!;
      hashes[depth + 1] = own.map((hash, id) => {
        // A sum, since the order of the readers in the file means nothing.
        for (const tensor of nodes[id]!.outputs)
          for (const { node, port } of this.readersOf(tensor)) hash = (hash + mix(further[node]! + port)) | 0;
        return hash;
      });
    }
    return hashes;
  }
}

function attributeKey({ name, type, value }: Attribute): string {
  const isPlain = ['int', 'float', 'string', 'ints', 'floats'].includes(type);
  return isPlain ? `${name}=${value}` : name;
}

function sampleOf(tensor: Tensor): string {
  const { storage } = tensor;
  const middleOf = (length: number) => Math.max(0, Math.floor((length - FINGERPRINT_BYTES) / 2));
  if (storage.kind === 'memory')
    return storage.bytes.subarray(middleOf(storage.bytes.length)).subarray(0, FINGERPRINT_BYTES).join();
  const range = payloadRange(tensor);
  if (!range) return '';
  const length = Math.min(range.length, FINGERPRINT_BYTES);
  return readRange({ ...range, offset: range.offset + middleOf(range.length), length }).join();
}

/** FNV-1a. */
function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** The last step of MurmurHash3. */
function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}
