/** A tensor as a stack of tables. The last two axes that are longer than 1 make a table, and the others choose it. */
import type { Plane, Rectangle } from '../../../../app/session/api/values.ts';

export const SHOWN_ROWS = 14;
export const SHOWN_COLUMNS = 5;

export interface Axes {
  /** Each is -1 where the tensor has too few. A vector is one column. */
  readonly row: number;
  readonly column: number;
  readonly outer: readonly number[];
}

export function axesOf(dims: readonly number[]): Axes {
  const long = [...dims.keys()].filter((axis) => dims[axis]! > 1);
  const [row = -1, column = -1] = long.slice(-2);
  return { row, column, outer: long.slice(0, -2) };
}

/** The table that holds the element at `index`. */
export function planeAt(dims: readonly number[], index: readonly number[]): Plane {
  const { row, column, outer } = axesOf(dims);
  const start = dims.reduce((sum, size, axis) => sum * size + (outer.includes(axis) ? index[axis]! : 0), 0);
  return { start, rows: dims[row] ?? 1, columns: dims[column] ?? 1 };
}

export function indexAt(dims: readonly number[], position: number): number[] {
  let left = position;
  const backwards = dims.toReversed().map((size) => {
    const at = left % size;
    left = (left - at) / size;
    return at;
  });
  return backwards.reverse();
}

export const clamp = (at: number, size: number) => Math.min(Math.max(at, 0), size - 1);

/** The part of a table that is shown as numbers, with a cell as near its middle as can be. */
export function partAround({ rows, columns }: Plane, row: number, column: number): Rectangle {
  const [height, width] = [Math.min(rows, SHOWN_ROWS), Math.min(columns, SHOWN_COLUMNS)];
  return {
    top: clamp(row - (height >> 1), rows - height + 1),
    left: clamp(column - (width >> 1), columns - width + 1),
    height,
    width,
  };
}
