/** Infers the type, the shape and the small values of every tensor. It never throws, whatever the model holds. */
import { memoize, per } from '../../base/per-owner.ts';
import { isStandardDomain, opsetVersion } from '../onnx/attributes.ts';
import { isGraph, MAIN_SCOPE, NO_TENSOR } from '../onnx/model-index.ts';
import type { ModelIndex, NodeEntry, NodeId, ScopeId, TensorEntry, TensorId } from '../onnx/model-index.ts';
import type { Attribute, Node, Opset } from '../onnx/model.ts';
import { sortNodes } from '../onnx/node-order.ts';
import { keyOf, type Expr, type SizeSymbol } from './expr/expr.ts';
import { formatShape } from './expr/format.ts';
import { isNonNegative } from './expr/order.ts';
import { ResultCache } from './result-cache.ts';
import { findRule } from './rules/index.ts';
import { SymbolTable, type GivenSizes } from './symbol-table.ts';
import type { OpenDimension, ShapeConflict } from './types/contract.ts';
import { contradicts, fillFromDeclared, fromDeclared, typeOfWeights } from './types/declared-types.ts';
import {
  formatType,
  isRatio,
  isSize,
  UNKNOWN,
  type Element,
  type InferredType,
} from './types/inferred-type.ts';
import { joinTypes, widening, type JoinDims } from './types/join-types.ts';
import { GIVE_UP, OperatorCall, type BodyMode, type Inference } from './types/operator-call.ts';

/** The outputs of an operator that was declared by the user, or null for any other. An omitted input is null. */
export type CustomOutputs = (
  entry: NodeEntry,
  inputs: readonly (InferredType | null)[],
  newSize: (upper: Expr | null) => Expr,
) => readonly InferredType[] | null;

export interface InferOptions extends GivenSizes {
  readonly customOutputs?: CustomOutputs;
  /** Takes nothing from the file's outputs and `value_info`, which otherwise fill the gaps. */
  readonly ignoreDeclared?: boolean;
  /** Ends the inference at the first conflict that it accepts, for a search that tries many sizes. */
  readonly stopAt?: (conflict: ShapeConflict) => boolean;
}

export interface Shapes {
  /** By TensorId. Inside a function, what holds for all of its calls. */
  readonly types: readonly InferredType[];
  readonly conflicts: readonly ShapeConflict[];
  /** Every size symbol that was made. `node` is -1 for the size of an element of an input sequence. */
  readonly sizes: readonly SizeSymbol[];
  readonly dimensions: readonly OpenDimension[];
  /** The conflict that `stopAt` accepted, and how many nodes were visited up to it. */
  readonly stop: { readonly conflict: ShapeConflict; readonly visits: number } | null;
}

const plainShapes = per((index: ModelIndex): Shapes => new InferenceRun(index, {}).run());

/** Without options the result is remembered per index, so it is cheap to call again. */
export function inferShapes(index: ModelIndex, options: InferOptions = {}): Shapes {
  return Object.values(options).some(Boolean) ? new InferenceRun(index, options).run() : plainShapes(index);
}

/** Past this an expression helps no reader and slows every later node, so a size symbol replaces it. */
const MAX_KEY_LENGTH = 600;
const MAX_RANK = 64;
const MAX_NESTING = 100;
/** Nested calls and loops multiply the visits to a node. This many, and ten for each node, take a few seconds. */
const SPARE_VISITS = 300_000;

interface Frame {
  readonly opsets: readonly Opset[];
  readonly opset: number;
  /** The calling node's attributes, inside a function. */
  readonly attributes: readonly Attribute[];
  readonly mode: BodyMode;
  readonly scopes: readonly ScopeId[];
}

class InferenceRun implements Inference {
  /** A function's tensors are overwritten here by each call; `results` joins the calls. */
  private readonly current: InferredType[];
  private readonly results: (InferredType | undefined)[];
  private readonly conflicts = new Map<string, ShapeConflict>();
  private readonly symbols: SymbolTable;
  private readonly orderOf = memoize((scope: ScopeId) => sortNodes(this.index, scope).order);
  private readonly joiners = new Map<TensorId, JoinDims>();
  private readonly dimensionKeys = new Set<string>();
  private readonly cache = new ResultCache();
  /** Counts sizes and conflicts. They belong to one node, so a result that came with any is not reused. */
  private sideEffects = 0;
  private visits = 0;
  private stop: Shapes['stop'] = null;
  private frame: Frame;

  constructor(
    private readonly index: ModelIndex,
    private readonly options: InferOptions,
  ) {
    this.current = index.tensors.map(() => UNKNOWN);
    this.results = index.tensors.map(() => undefined);
    this.symbols = new SymbolTable(index, options);
    const { opsets } = index.model;
    this.frame = {
      opsets,
      opset: opsetVersion({ opsets }) ?? Infinity,
      attributes: [],
      mode: 'certain',
      scopes: [],
    };
  }

  run(): Shapes {
    const { scopes, tensors } = this.index;
    for (const id of scopes[MAIN_SCOPE]!.inputs) this.store(id, this.symbols.typeOfInput(tensors[id]!), -1);
    this.inferNodes(MAIN_SCOPE);
    return {
      types: this.results.map((type) => type ?? UNKNOWN),
      conflicts: [...this.conflicts.values()],
      sizes: this.symbols.sizes,
      dimensions: this.symbols.dimensions,
      stop: this.stop,
    };
  }

  newSize(entry: NodeEntry, upper: Expr | null, cause: SizeSymbol['cause']): Expr {
    this.sideEffects++;
    return this.symbols.newSize(entry.id, upper, cause);
  }

  report({ id }: NodeEntry, kind: ShapeConflict['kind'], message: string, at: readonly Element[] = []): void {
    this.sideEffects++;
    const key = `${id} ${kind}`;
    if (this.frame.mode === 'trial' || this.conflicts.has(key)) return;
    const sizes = at.filter((size) => typeof size === 'number');
    const conflict = { node: id, kind, message, sizes, conditional: this.frame.mode === 'maybe' };
    if (this.options.stopAt?.(conflict)) this.stop ??= { conflict, visits: this.visits };
    if (kind !== 'disputed') this.conflicts.set(key, conflict);
  }

  noteDimensions(dims: readonly Expr[]): void {
    for (const dim of dims) if (typeof dim !== 'number') this.dimensionKeys.add(dim.key);
  }

  isNonNegative(expr: Expr): boolean {
    return (typeof expr !== 'number' && this.dimensionKeys.has(expr.key)) || isNonNegative(expr);
  }

  inferBody(
    entry: NodeEntry,
    attribute: string,
    inputs: readonly InferredType[],
    mode: BodyMode,
  ): InferredType[] {
    const body = entry.bodies.find((id) => this.index.scopes[id]!.attribute === attribute);
    if (body === undefined) return [];
    const outer = this.frame.mode;
    return this.enter(entry, body, inputs, { mode: outer === 'trial' || mode === 'certain' ? outer : mode });
  }

  private enter(
    owner: NodeEntry,
    scopeId: ScopeId,
    inputs: readonly (InferredType | null)[],
    change: Partial<Frame>,
  ) {
    const outer = this.frame;
    const isSpent = this.visits > SPARE_VISITS + 10 * this.index.nodes.length;
    if (isSpent || outer.scopes.length > MAX_NESTING || outer.scopes.includes(scopeId)) return [];
    const scope = this.index.scopes[scopeId]!;
    this.frame = { ...outer, ...change, scopes: [...outer.scopes, scopeId] };
    scope.inputs.forEach((id, at) => {
      // A function's input that the caller leaves out stays left out for the nodes that read it.
      if (scope.kind === 'function' && !inputs[at]) this.current[id] = OMITTED;
      else this.store(id, this.withDeclared(owner, this.index.tensors[id]!, inputs[at] ?? UNKNOWN), owner.id);
    });
    this.inferNodes(scopeId);
    this.frame = outer;
    return scope.outputs.map((id) => this.current[id]!);
  }

  private inferNodes(scopeId: ScopeId): void {
    const { tensorsByName, source, owner } = this.index.scopes[scopeId]!;
    if (isGraph(source)) {
      for (const { name } of [
        ...source.initializers,
        ...(source.sparseInitializers ?? []).map(({ values }) => values),
      ]) {
        const { id, initializer, sparseInitializer } = this.index.tensors[tensorsByName.get(name)!]!;
        const type = initializer
          ? typeOfWeights(initializer)
          : { dtype: sparseInitializer!.values.dtype, shape: sparseInitializer!.dims };
        this.store(id, type, owner ?? -1);
      }
    }
    for (const id of this.orderOf(scopeId)) {
      if (this.stop) return;
      this.inferNode(this.index.nodes[id]!);
    }
  }

  private inferNode(entry: NodeEntry): void {
    this.visits++;
    const { frame } = this;
    let outputs: readonly InferredType[];
    try {
      outputs = this.outputsOf(entry);
    } catch {
      // A rule gave up, or met a node too malformed to describe. The parser has the word on those.
      this.frame = frame;
      outputs = [];
    }
    entry.outputs.forEach((id, at) => {
      if (id === NO_TENSOR) return;
      this.store(id, this.withDeclared(entry, this.index.tensors[id]!, outputs[at] ?? UNKNOWN), entry.id);
    });
  }

  private outputsOf(entry: NodeEntry): readonly InferredType[] {
    const inputs = entry.inputs.map((id) =>
      id === NO_TENSOR || this.current[id] === OMITTED ? null : this.current[id]!,
    );
    const node =
      this.frame.scopes.length > 0 ? withCallerAttributes(entry.node, this.frame.attributes) : entry.node;
    if (entry.callee !== null)
      return this.call(entry, entry.callee, node, inputs).map((type) => this.vetted(entry, type));
    const custom = this.options.customOutputs?.(
      node === entry.node ? entry : { ...entry, node },
      inputs,
      (upper) => this.newSize(entry, upper, 'data'),
    );
    if (custom) return custom.map((type) => this.vetted(entry, type));
    const rule = findRule(node);
    if (!rule) {
      for (const body of entry.bodies)
        this.enter(entry, body, [], { mode: this.frame.mode === 'trial' ? 'trial' : 'maybe' });
      return [];
    }
    const opset = isStandardDomain(node.domain)
      ? this.frame.opset
      : (opsetVersion(this.frame, node.domain) ?? 1);
    const key = this.cache.keyOf(node, opset, inputs);
    const remembered = key === null ? undefined : this.cache.outputs.get(key);
    if (remembered) return remembered;
    const { sideEffects } = this;
    const result = rule(new OperatorCall(this, entry, node, opset, inputs));
    const outputs = ('dtype' in result ? [result] : result).map((type) => this.vetted(entry, type));
    if (key !== null && sideEffects === this.sideEffects) this.cache.outputs.set(key, outputs);
    return outputs;
  }

  private call(entry: NodeEntry, callee: ScopeId, node: Node, inputs: readonly (InferredType | null)[]) {
    const { source } = this.index.scopes[callee]!;
    if (isGraph(source)) throw GIVE_UP;
    return this.enter(entry, callee, inputs, {
      opsets: source.opsets,
      opset: opsetVersion(source) ?? this.frame.opset,
      attributes: [...node.attributes, ...source.attributeDefaults],
    });
  }

  /** Holds every rule to the same limits: sizes that can exist, and expressions that stay small and exact. */
  private vetted(entry: NodeEntry, type: InferredType): InferredType {
    const { shape, values, dtype } = type;
    if (shape && (shape.length > MAX_RANK || !shape.every(isUsableDim))) {
      if (shape.some((dim) => typeof dim === 'number' && dim < 0)) {
        const message = `${entry.node.op} would give the impossible shape ${formatShape(shape)}.`;
        this.report(entry, 'shape', message, shape);
      } else if (shape.length <= MAX_RANK) {
        return {
          dtype,
          shape: shape.map((dim) => (isUsableDim(dim) ? dim : this.newSize(entry, null, 'unknown'))),
        };
      }
      return { dtype, shape: null };
    }
    if (values && !values.every(isUsableElement)) {
      return { ...type, values: values.map((value) => (isUsableElement(value) ? value : null)) };
    }
    return type === OMITTED ? UNKNOWN : type;
  }

  private withDeclared(
    entry: NodeEntry,
    { declaredType, name }: TensorEntry,
    inferred: InferredType,
  ): InferredType {
    if (!declaredType || this.options.ignoreDeclared) return inferred;
    if (contradicts(declaredType, inferred)) {
      const stated = formatType(fromDeclared(declaredType, (dim) => this.symbols.named(dim) ?? -1));
      this.report(
        entry,
        'declared',
        `The file declares "${name}" as ${stated}, but it is ${formatType(inferred)}.`,
      );
    }
    const named = (dim: string | null) => this.symbols.named(dim);
    return fillFromDeclared(inferred, declaredType, named, () => this.newSize(entry, null, 'unknown'));
  }

  private store(id: TensorId, type: InferredType, node: NodeId): void {
    this.current[id] = type;
    if (this.frame.mode === 'trial') return;
    const earlier = this.results[id];
    this.results[id] = earlier ? joinTypes(earlier, type, this.joinerOf(id, node)) : type;
  }

  private joinerOf(id: TensorId, node: NodeId): JoinDims {
    if (!this.joiners.has(id))
      this.joiners.set(
        id,
        widening(() => this.symbols.newSize(node, null, 'unknown')),
      );
    return this.joiners.get(id)!;
  }
}

const OMITTED: InferredType = { dtype: null, shape: null };

export function withCallerAttributes(node: Node, given: readonly Attribute[]): Node {
  if (!node.attributes.some(({ type }) => type === 'reference')) return node;
  const attributes = node.attributes.flatMap((attribute): Attribute[] => {
    if (attribute.type !== 'reference') return [attribute];
    const value = given.find(({ name }) => name === attribute.value);
    return value ? [{ ...value, name: attribute.name }] : [];
  });
  return { ...node, attributes };
}

function isUsableDim(dim: Expr): boolean {
  return typeof dim === 'number' ? isSize(dim) : isUsableElement(dim);
}

function isUsableElement(element: Element): boolean {
  if (element === null || typeof element === 'number') return true;
  if (isRatio(element)) return isUsableElement(element.numerator) && isUsableElement(element.denominator);
  const key = keyOf(element);
  // A coefficient of 16 digits may have been rounded.
  return key.length <= MAX_KEY_LENGTH && !/\d{16}|\de\+|NaN|Infinity/.test(key);
}
