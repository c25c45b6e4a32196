/** Arithmetic on dimensions, done ahead of time where they are fixed and in the graph where they are open. */
import { elementCount } from '../onnx/data-type.ts';
import { constant, op, scalar, Value, vector, type Size } from './value.ts';

function combine(method: 'add' | 'sub' | 'mul' | 'div', fold: (a: number, b: number) => number) {
  return (first: Size, second: Size): Size => {
    if (typeof first === 'number' && typeof second === 'number') return fold(first, second);
    return vector([first])[method](second);
  };
}

export const plus = combine('add', (a, b) => a + b);
export const minus = combine('sub', (a, b) => a - b);
export const times = combine('mul', (a, b) => a * b);
/** Rounds towards zero. */
export const over = combine('div', (a, b) => Math.trunc(a / b));

export function product(sizes: readonly Size[]): Size {
  return sizes.length ? sizes.reduce(times) : 1;
}

export function notBelowZero(size: Size): Size {
  return size instanceof Value ? size.atLeast(0) : Math.max(size, 0);
}

/** For a divisor that is 0 only where a tensor is empty, and the quotient is then never used. */
export function notBelowOne(size: Size): Size {
  return size instanceof Value ? size.atLeast(1) : Math.max(size, 1);
}

/** 0, 1, … up to `count`, as INT64. */
export function range(count: Size): Value {
  if (count instanceof Value) return op('Range', [scalar('int64', 0), count.squeeze(0), scalar('int64', 1)]);
  return constant('int64', [count], () => sequence(count));
}

/** The elements of an integer vector, each as a size. */
export function sizesIn(value: Value, count: number): Size[] {
  if (value.read) return value.numbers('the sizes');
  return sequence(count).map((at) => value.cast('int64').slice(0, at, at + 1));
}

/** Where element number `at` lies in a tensor of these dimensions. */
export function coordinatesOf(at: number, dims: readonly number[]): number[] {
  return dims.map((size, axis) => Math.floor(at / elementCount(dims.slice(axis + 1))) % size);
}

export function sequence(count: number, from = 0): number[] {
  return Array.from({ length: count }, (_, at) => from + at);
}
