/** Optimisation profiles: the sizes that an engine must accept. Pure, so that the form can use it too. */
import type { DataType } from '../../model/onnx/data-type.ts';
import type { Dim } from '../../model/onnx/model.ts';

export const BOUNDS = ['min', 'opt', 'max'] as const;
export type Bound = (typeof BOUNDS)[number];

/** As in trtexec, the numbers are the input's dimensions, or its values when it is a shape tensor. */
export interface InputRange extends Readonly<Record<Bound, readonly number[]>> {
  readonly name: string;
}

/** A list, not a record, since an input may be called `__proto__`. */
export type Profile = readonly InputRange[];

/** A range as it was typed: a bound may be missing, and the name may hold a `*`. */
export interface GivenRange extends Partial<InputRange> {
  readonly name: string;
  /** The name is a dimension's, and the range holds for every input that has it. It has all three bounds. */
  readonly isDimension?: boolean;
}
export type GivenProfile = readonly GivenRange[];

/** A network input, as the parser made it. */
export interface ProfileInput {
  readonly name: string;
  readonly dtype: DataType;
  /** An open dimension is its name, or null. */
  readonly shape: readonly Dim[];
  /** Its values decide some tensor's shape, so the profile bounds its values. */
  readonly isShapeTensor: boolean;
}

export function isOpen(dim: Dim): dim is string | null {
  return typeof dim !== 'number';
}

export function needsRange(input: ProfileInput): boolean {
  return input.isShapeTensor || input.shape.some(isOpen);
}

/** How many numbers each bound of this input holds. Null for a shape tensor whose own length is open. */
export function rangeLength({ shape, isShapeTensor }: ProfileInput): number | null {
  if (!isShapeTensor) return shape.length;
  return shape.some(isOpen) ? null : (shape as number[]).reduce((count, dim) => count * dim, 1);
}

export function mapBounds<T>(make: (bound: Bound) => T): Record<Bound, T> {
  return { min: make('min'), opt: make('opt'), max: make('max') };
}

/** `[batch, 3, ?, 224]`. */
export function describeShape(shape: readonly Dim[]): string {
  return `[${shape.map((dim) => dim ?? '?').join(', ')}]`;
}
