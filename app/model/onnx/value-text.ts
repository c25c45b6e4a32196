/** Types and values as short text. */
import { elementCount, isFloat, type DataType } from './data-type.ts';
import type { Tensor, ValueType } from './model.ts';
import { readBigInts, readNumbers, readStrings } from './tensor-data.ts';

/** The shortest decimal that is the same float32, so that 0.1 does not read 0.10000000149011612. */
export function numberText(value: number, dtype: DataType): string {
  if (dtype === 'bool') return String(value !== 0);
  if (!isFloat(dtype) || dtype === 'float64' || !Number.isFinite(value)) return String(value);
  const mostDigits = dtype === 'float32' ? 9 : 5;
  for (let digits = 1; digits < mostDigits; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value)
      return short >= 1e16 || short <= -1e16 ? short.toExponential() : String(short);
  }
  return String(Number(value.toPrecision(mostDigits)));
}

export function elementTexts(tensor: Tensor, most: number): string[] {
  const { dtype } = tensor;
  if (dtype === 'string') return readStrings(tensor).slice(0, most);
  if (dtype === 'int64' || dtype === 'uint64') return readBigInts(tensor).slice(0, most).map(String);
  return Array.from(readNumbers(tensor).subarray(0, most), (value) => numberText(value, dtype));
}

/** The value of a scalar or short list that is in memory; else undefined. */
export function smallValueText(tensor: Tensor, most: number): string | undefined {
  const inMemory = tensor.storage.kind === 'memory' || tensor.storage.kind === 'strings';
  if (!inMemory || tensor.dims.length > 1 || elementCount(tensor.dims) > most) return undefined;
  try {
    const texts = elementTexts(tensor, most).map((text) =>
      tensor.dtype === 'string' ? JSON.stringify(text) : text,
    );
    return tensor.dims.length === 0 ? texts.join(', ') : `[${texts.join(', ')}]`;
  } catch {
    // Data that does not fit its shape is the check's to report; the graph still draws.
    return undefined;
  }
}

export function typeText(type: ValueType | undefined): string {
  switch (type?.kind) {
    case 'tensor':
    case 'sparseTensor': {
      const shape = type.shape ? `[${type.shape.map((dim) => dim ?? '?').join(', ')}]` : '';
      return `${type.kind === 'sparseTensor' ? 'sparse ' : ''}${type.dtype}${shape}`;
    }
    case 'sequence':
    case 'optional':
      return `${type.kind}<${typeText(type.element)}>`;
    case 'map':
      return `map<${type.key}, ${typeText(type.element)}>`;
    default:
      return '?';
  }
}
