/** Values and types as text, for the terminal and the screen. */
import { formatNumber } from '../../../base/counts.ts';
import type { DataType } from '../../../model/onnx/data-type.ts';

/** `93,612`, `0.1234`, `-3.4e+38`. */
export function formatValue(value: number): string {
  const size = Math.abs(value);
  if (!Number.isFinite(value) || value === 0) return String(value);
  if (size >= 1e9 || size < 1e-4) return Number(value.toPrecision(3)).toExponential();
  return size >= 1000 ? formatNumber(Math.round(value)) : String(Number(value.toPrecision(4)));
}

/** As people say it: `FP16`, `BF16`, `INT8`. */
export function formatPrecision(dtype: DataType): string {
  return dtype
    .replace(/^bfloat/, 'bf')
    .replace(/^float(\d+).*/, 'fp$1')
    .toUpperCase();
}
