/** Names the symbols of one inference, so that no two things share a name. */
import { elementCount } from '../onnx/data-type.ts';
import { MAIN_SCOPE, type ModelIndex, type NodeId, type TensorEntry } from '../onnx/model-index.ts';
import { rangeOf } from './expr/evaluate.ts';
import { atomOf, inputSymbol, sizeSymbol, termsOf, type Expr, type SizeSymbol } from './expr/expr.ts';
import type { OpenDimension } from './types/contract.ts';
import { fromDeclared } from './types/declared-types.ts';
import { fixedShape, type InferredType } from './types/inferred-type.ts';

export interface GivenSizes {
  /** Values for input symbols, by their names. */
  readonly dimensions?: ReadonlyMap<string, number>;
  /** Whole shapes, by input name. They override what the file declares. */
  readonly inputShapes?: ReadonlyMap<string, readonly number[]>;
  /** The elements of shape tensors, by input name. */
  readonly inputValues?: ReadonlyMap<string, readonly number[]>;
}

/** The pads of a tensor of rank 8, TensorRT's highest. */
const MAX_SHAPE_TENSOR_LENGTH = 16;

/** A bound holds its own sizes' bounds, and a chain of them would grow exponentially as JSON. */
const MAX_BOUND_ATOMS = 60;

export class SymbolTable {
  readonly sizes: SizeSymbol[] = [];
  private readonly open = new Map<string, OpenDimension & { places: OpenDimension['places'][number][] }>();
  private readonly declaredNames = new Set<string>();
  private readonly byDeclaredName = new Map<string, Expr>();
  private sizeCount = 0;

  constructor(
    index: ModelIndex,
    private readonly given: GivenSizes,
  ) {
    for (const id of index.scopes[MAIN_SCOPE]!.inputs) {
      fromDeclared(index.tensors[id]!.declaredType, (name) => (name && this.declaredNames.add(name) ? 1 : 0));
    }
  }

  get dimensions(): OpenDimension[] {
    return [...this.open.values()];
  }

  /** What a dimension name means elsewhere in the file, when an input has it. */
  named(name: string | null): Expr | null {
    return name === null ? null : (this.byDeclaredName.get(name) ?? null);
  }

  typeOfInput(input: TensorEntry): InferredType {
    const givenShape = this.given.inputShapes?.get(input.name);
    const declared = fromDeclared(input.declaredType, (name, axis, inContainer) => {
      // The elements of a sequence may each have another size, which no one input symbol could stand for.
      if (inContainer) return this.newSize(-1, null, 'unknown');
      const dim =
        givenShape?.[axis] ??
        this.symbol(name ?? this.unused(`${input.name}.shape[${axis}]`), 'dimension', input, axis);
      if (name !== null) this.byDeclaredName.set(name, dim);
      return dim;
    });
    const type = givenShape && !declared.container ? { ...declared, shape: givenShape } : declared;
    const shape = fixedShape(type);
    if (!shape) return type;
    const length = elementCount(shape);
    const givenValues = this.given.inputValues?.get(input.name);
    if (givenValues?.length === length) return { ...type, values: givenValues };
    const isIndex = type.dtype === 'int64' || type.dtype === 'int32';
    if (!isIndex || shape.length > 1 || length > MAX_SHAPE_TENSOR_LENGTH) return type;
    const value = (_: unknown, at: number) =>
      this.symbol(this.unused(shape.length === 0 ? input.name : `${input.name}[${at}]`), 'value', input, at);
    return { ...type, values: Array.from({ length }, value) };
  }

  newSize(node: NodeId, upper: Expr | null, cause: SizeSymbol['cause']): Expr {
    if (upper === 0) return 0;
    let name: string;
    do name = ++this.sizeCount === 1 ? 'n' : `n${this.sizeCount}`;
    while (this.declaredNames.has(name) || this.open.has(name));
    const size = sizeSymbol({ name, node, upper: upper === null ? null : manageableBound(upper), cause });
    this.sizes.push(atomOf(size) as SizeSymbol);
    return size;
  }

  private unused(name: string): string {
    return this.declaredNames.has(name) || this.open.has(name) ? this.unused(`${name}_`) : name;
  }

  private symbol(name: string, kind: OpenDimension['kind'], input: TensorEntry, position: number): Expr {
    if (!this.open.has(name)) this.open.set(name, { name, kind, places: [] });
    this.open.get(name)!.places.push({ tensor: input.id, position });
    return this.given.dimensions?.get(name) ?? inputSymbol(name, kind);
  }
}

function manageableBound(upper: Expr): Expr | null {
  if (typeof upper === 'number') return Number.isSafeInteger(upper) && upper >= 0 ? upper : null;
  if (atomCount(upper) <= MAX_BOUND_ATOMS) return upper;
  const [, high] = rangeOf(upper);
  return Number.isSafeInteger(high) ? high : null;
}

function atomCount(expr: Expr): number {
  let count = 0;
  for (const atom of termsOf(expr).flatMap((term) => term.factors)) {
    const parts = 'operands' in atom ? atom.operands : atom.kind === 'size' ? [atom.upper ?? 0] : [];
    count += parts.reduce((soFar: number, part) => soFar + atomCount(part), 1);
  }
  return count;
}
