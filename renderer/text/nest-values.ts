import { elementCount } from '../../app/model/onnx/data-type.ts';

/** Row-major values in nested brackets, a row to a line. `values` may stop early, which `…` then marks. */
export function nestValues(values: readonly string[], dims: readonly number[]): string {
  if (elementCount(dims) === 0) return '[]';
  const write = (axis: number, start: number): string => {
    if (axis === dims.length) return values[start] ?? '…';
    const stride = elementCount(dims.slice(axis + 1));
    const shown = Math.min(dims[axis]!, Math.ceil((values.length - start) / stride));
    const parts = Array.from({ length: shown }, (_, index) => write(axis + 1, start + index * stride));
    if (shown < dims[axis]!) parts.push('…');
    return `[${parts.join(stride === 1 ? ', ' : `,\n${' '.repeat(axis + 1)}`)}]`;
  };
  return write(0, 0);
}
