/** The types that a file states: those of its inputs, its weights, and its notes on other tensors. */
import { elementCount, isFloat, isInteger } from '../../onnx/data-type.ts';
import type { Dim, Tensor, ValueType } from '../../onnx/model.ts';
import { readNumbers } from '../../onnx/tensor-data.ts';
import { atomOf, type Expr } from '../expr/expr.ts';
import { dimName, isSize, UNKNOWN, type InferredType } from './inferred-type.ts';
import { MAX_LIST_LENGTH } from './operator-call.ts';

/** Floats that decide a shape are scales and scalars. Longer ones are weights, and not worth reading. */
const MAX_FLOAT_VALUES = 8;

/** A large export has tens of thousands of constants such as `[0]`, and only a few dozen different ones. */
const tinyConstants = new Map<string, InferredType>();
const MAX_TINY_BYTES = 32;
const MAX_TINY_CONSTANTS = 4096;

export function typeOfWeights(tensor: Tensor): InferredType {
  const { storage } = tensor;
  if (storage.kind !== 'memory' || storage.bytes.length > MAX_TINY_BYTES) return readType(tensor);
  const key = `${tensor.dtype} ${tensor.dims.join()} ${storage.field} ${storage.bytes.join()}`;
  if (tinyConstants.size > MAX_TINY_CONSTANTS) tinyConstants.clear();
  let type = tinyConstants.get(key);
  if (!type) tinyConstants.set(key, (type = readType(tensor)));
  return type;
}

function readType(tensor: Tensor): InferredType {
  const { dtype, dims } = tensor;
  if (!dims.every(isSize)) return { dtype, shape: null };
  const limit = dtype === 'int64' || dtype === 'int32' ? MAX_LIST_LENGTH : MAX_FLOAT_VALUES;
  const count = elementCount(dims);
  if (count > limit || !(isFloat(dtype) || isInteger(dtype) || dtype === 'bool'))
    return { dtype, shape: dims };
  try {
    const values = count === 0 ? [] : Array.from(readNumbers(tensor));
    return values.length === count ? { dtype, shape: dims, values } : { dtype, shape: dims };
  } catch {
    // Missing or damaged weights are the check's to report. Their shape is still known.
    return { dtype, shape: dims };
  }
}

/** `openDim` stands in for each dimension that is not a number. Some exporters write -1 for those. */
export function fromDeclared(
  type: ValueType | null | undefined,
  openDim: (name: string | null, axis: number, inContainer: boolean) => Expr,
  inContainer = false,
): InferredType {
  if (!type || type.kind === 'unknown') return UNKNOWN;
  if (!('dtype' in type)) {
    const element = fromDeclared(type.element, openDim, inContainer || type.kind !== 'optional');
    return { ...UNKNOWN, container: { kind: type.kind, element } };
  }
  const toExpr = (dim: Dim, axis: number) => (isSize(dim) ? dim : openDim(dimName(dim), axis, inContainer));
  return {
    dtype: type.dtype === 'undefined' ? null : type.dtype,
    shape: type.shape && type.shape.map(toExpr),
  };
}

/**
 * Fills the gaps in what was inferred from what the file declares. Inference wins where it has an answer,
 * since a file's notes often date from before its inputs were opened.
 */
export function fillFromDeclared(
  inferred: InferredType,
  declared: ValueType,
  named: (name: string | null) => Expr | null,
  unknownSize: () => Expr,
): InferredType {
  const stated = () => fromDeclared(declared, (name) => named(name) ?? unknownSize());
  if (inferred.container) return inferred;
  if (!('dtype' in declared)) return inferred.dtype || inferred.shape ? inferred : stated();
  const dtype = inferred.dtype ?? (declared.dtype === 'undefined' ? null : declared.dtype);
  // Exporters that know nothing of a tensor sometimes declare it a scalar.
  if (!inferred.shape) return { dtype, shape: declared.shape?.length ? stated().shape : null };
  if (declared.shape?.length !== inferred.shape.length || !inferred.shape.some(isUnfollowed)) {
    return dtype === inferred.dtype ? inferred : { ...inferred, dtype };
  }
  const shape = inferred.shape.map((dim, axis) => {
    const note = declared.shape![axis]!;
    return isUnfollowed(dim) ? (isSize(note) ? note : (named(dimName(note)) ?? dim)) : dim;
  });
  return { ...inferred, dtype, shape };
}

function isUnfollowed(dim: Expr): boolean {
  const atom = atomOf(dim);
  return atom?.kind === 'size' && atom.cause === 'unknown';
}

/** Whether the file's note cannot be true of the inferred type. */
export function contradicts(declared: ValueType, { dtype, shape }: InferredType): boolean {
  if (!('dtype' in declared)) return false;
  if (dtype && declared.dtype !== 'undefined' && declared.dtype !== dtype) return true;
  if (!shape || !declared.shape?.length) return false;
  if (shape.length !== declared.shape.length) return true;
  return declared.shape.some(
    (dim, axis) => isSize(dim) && typeof shape[axis] === 'number' && shape[axis] !== dim,
  );
}
