/** What is known of the working model's tensors: what TensorRT has said of them, and what inference adds. */
import { TENSORRT_TYPES } from '../../../model/declarations/declaration.ts';
import type { WorkingModel } from '../../../model/edit/inline.ts';
import { ancestry } from '../../../model/onnx/ancestry.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import { elementCount, isFloat, type DataType } from '../../../model/onnx/data-type.ts';
import {
  MAIN_SCOPE,
  NO_TENSOR,
  nodeLabel,
  type NodeId,
  type ScopeId,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import type { Tensor, TensorStorage } from '../../../model/onnx/model.ts';
import { sortNodes, type NodeOrder } from '../../../model/onnx/node-order.ts';
import { drawsRandomNumbers } from '../../../model/onnx/random-operators.ts';
import { sizesOf } from '../../../model/shapes/expr/expr.ts';
import {
  inferShapes,
  type CustomOutputs,
  type InferOptions,
  type Shapes,
} from '../../../model/shapes/infer.ts';
import {
  constantValues,
  fixedShape,
  UNKNOWN,
  type InferredType,
} from '../../../model/shapes/types/inferred-type.ts';
import type { TensorRTType } from '../result/contract.ts';

/** What a tensor's values depend on: nothing, the sizes of the inputs, or their contents. */
export type Nature = 'constant' | 'shape' | 'data';

const NATURES: readonly Nature[] = ['constant', 'shape', 'data'];

export class Facts {
  readonly index;
  /** By TensorId, from `getLayerOutputTensor` and the network's inputs. */
  readonly observed: (TensorRTType | undefined)[];
  private readonly orders = new Map<ScopeId, NodeOrder>();
  private inferredShapes: Shapes | null = null;
  private needed: Set<NodeId> | null = null;
  private hasForgotten = false;
  private natures: Uint8Array | null = null;

  constructor(
    readonly working: WorkingModel,
    /** For the operators that the user has declared. */
    private customOutputs: CustomOutputs | undefined,
    /** Weights whose data cannot be read. */
    readonly unreadable: ReadonlySet<TensorStorage>,
    private infer = () => inferShapes(working.index, { customOutputs }),
  ) {
    this.index = working.index;
    this.observed = Array.from({ length: this.index.tensors.length });
  }

  get shapes(): Shapes {
    return (this.inferredShapes ??= this.infer());
  }

  /**
   * Where two computed operands differ in type, nothing tells which was meant. A stub of the wrong one would get
   * the nodes after it refused, so from now on the result's type counts as unknown.
   */
  forgetAmbiguousTypes(): void {
    if (this.hasForgotten) return;
    this.hasForgotten = true;
    const { index, customOutputs: declared } = this;
    const results = new Map<NodeId, InferredType[]>();
    for (const { node, kind } of this.shapes.conflicts) {
      const { inputs, outputs } = index.nodes[node]!;
      const computed = inputs.filter((id) => this.natureOf(id) !== 'constant').map((id) => this.dtypeOf(id));
      const dtypes = new Set(
        index.nodes[node]!.node.op === 'Where' ? computed.filter((dtype) => dtype !== 'bool') : computed,
      );
      if (kind !== 'type' || dtypes.size < 2 || !dtypes.has(this.dtypeOf(outputs[0] ?? NO_TENSOR))) continue;
      results.set(
        node,
        outputs.map((id) => ({ dtype: null, shape: this.inferred(id).shape })),
      );
    }
    if (results.size === 0) return;
    this.customOutputs = (entry, ...rest) => results.get(entry.id) ?? declared?.(entry, ...rest) ?? null;
    this.infer = () => inferShapes(index, { customOutputs: this.customOutputs });
    this.inferredShapes = null;
  }

  /** With a number for each open dimension. */
  inferAt(dimensions: ReadonlyMap<string, number>, stopAt: InferOptions['stopAt']): Shapes {
    return inferShapes(this.index, { customOutputs: this.customOutputs, dimensions, stopAt });
  }

  inferred(tensor: TensorId): InferredType {
    return this.shapes.types[tensor] ?? UNKNOWN;
  }

  dtypeOf(tensor: TensorId): DataType | null {
    return this.observed[tensor]?.dtype ?? this.inferred(tensor).dtype;
  }

  /** Null unless both the element type and the rank are known. */
  typeOf(tensor: TensorId): TensorRTType | null {
    const observed = this.observed[tensor];
    const { dtype, shape } = this.inferred(tensor);
    const sizes = shape?.map((dim) => (typeof dim === 'number' ? dim : -1));
    if (!observed) return dtype && sizes ? { dtype, shape: sizes } : null;
    if (sizes?.length !== observed.shape.length) return observed;
    return { ...observed, shape: observed.shape.map((dim, axis) => (dim < 0 ? sizes[axis]! : dim)) };
  }

  /** Whether TensorRT would know no more of the tensor's shape than `typeOf` says. */
  hasExactShape(tensor: TensorId): boolean {
    if (this.typeOf(tensor)?.shape.includes(-1) === false) return true;
    const { shape } = this.inferred(tensor);
    return !!shape && shape.every((dim) => sizesOf(dim).every(({ cause }) => cause === 'data'));
  }

  /** The stored data of an initializer or a Constant, if it can be read. */
  storedValue(tensor: TensorId): Tensor | null {
    const stored = constantOf(this.index, tensor);
    return stored && !this.lacksVitalData(stored) ? stored : null;
  }

  isUnreadable({ storage }: Tensor): boolean {
    return this.unreadable.has(storage);
  }

  /** Missing data that zeros cannot stand in for, since it may be a shape, a list of axes or a scale. */
  lacksVitalData({ storage, dtype, dims }: Tensor): boolean {
    return (
      this.unreadable.has(storage) && dims.length <= 1 && elementCount(dims) <= (isFloat(dtype) ? 8 : 64)
    );
  }

  valuesOf(tensor: TensorId): readonly number[] | null {
    return constantValues(this.inferred(tensor));
  }

  natureOf(tensor: TensorId): Nature {
    return NATURES[(this.natures ??= this.findNatures())[tensor] ?? 0]!;
  }

  order(scope: ScopeId): NodeOrder {
    if (!this.orders.has(scope)) this.orders.set(scope, sortNodes(this.index, scope));
    return this.orders.get(scope)!;
  }

  /** Every node of a scope and of its bodies. Each comes after all that it needs, and so after its own bodies. */
  importOrder(scope: ScopeId = MAIN_SCOPE): NodeId[] {
    return this.order(scope).order.flatMap((id) => {
      const { bodies } = this.index.nodes[id]!;
      return bodies.length ? [...bodies.flatMap((body) => this.importOrder(body)), id] : id;
    });
  }

  /** The nodes that the model's outputs are computed from. The builder drops the rest. */
  neededNodes(): ReadonlySet<NodeId> {
    const { tensors, scopes } = this.index;
    this.needed ??= new Set(
      [...ancestry(this.index, scopes[MAIN_SCOPE]!.outputs)].flatMap((id) => tensors[id]!.producer ?? []),
    );
    return this.needed;
  }

  /** The If, Loop and Scan nodes that enclose a node, outermost first. */
  ownersOf(node: NodeId): NodeId[] {
    const { owner } = this.index.scopes[this.index.nodes[node]!.scope]!;
    return owner === null ? [] : [...this.ownersOf(owner), owner];
  }

  /** In a branch that a constant condition never takes, where the parser may not look at all. */
  isDead(scope: ScopeId): boolean {
    const { owner, attribute, parent } = this.index.scopes[scope]!;
    if (owner === null || parent === null) return false;
    const { node, inputs } = this.index.nodes[owner]!;
    const condition = node.op === 'If' ? this.valuesOf(inputs[0] ?? NO_TENSOR)?.[0] : undefined;
    if (condition !== undefined && attribute === (condition ? 'else_branch' : 'then_branch')) return true;
    return this.isDead(parent);
  }

  /** As the user knows it, from the file. */
  nodeName(node: NodeId): string {
    if (!this.index.nodes[node]) return `#${node}`;
    return nodeLabel(this.working.original.nodes[this.working.originOf(node).node]!);
  }

  tensorName(tensor: TensorId): string {
    const [origin = NO_TENSOR] = tensor === NO_TENSOR ? [] : this.working.tensorOrigins(tensor);
    return this.working.original.tensors[origin]?.name ?? '';
  }

  /** The tensor that TensorRT means by this name, which it may have given a numbered suffix. */
  tensorNamed(name: string): TensorId | null {
    for (const candidate of [name, name.replace(/_\d+$/, '')]) {
      const found = this.index.scopes.find(({ tensorsByName }) => tensorsByName.has(candidate));
      if (found) return found.tensorsByName.get(candidate)!;
    }
    return null;
  }

  private findNatures(): Uint8Array {
    const { tensors, nodes } = this.index;
    const [constant, shape, data] = [0, 1, 2];
    const natures = Uint8Array.from(tensors, ({ origin }) => (origin === 'initializer' ? constant : data));
    for (const id of this.importOrder()) {
      const { node, inputs, captures, outputs } = nodes[id]!;
      let nature = drawsRandomNumbers(node) ? data : constant;
      for (const input of [...inputs, ...captures]) nature = Math.max(nature, natures[input] ?? constant);
      if (node.op === 'Shape' || node.op === 'Size') {
        nature = fixedShape(this.inferred(inputs[0] ?? NO_TENSOR)) ? constant : Math.min(nature, shape);
      }
      for (const output of outputs) {
        if (output !== NO_TENSOR) natures[output] = this.valuesOf(output) ? constant : nature;
      }
    }
    return natures;
  }
}

/** The parser also takes float64, which it narrows, and FP4. A stub of any other type would itself be refused. */
const PARSER_TYPES = new Set<DataType>([...TENSORRT_TYPES, 'float64', 'float4e2m1']);

export function isTensorRTType(dtype: DataType): boolean {
  return PARSER_TYPES.has(dtype);
}
