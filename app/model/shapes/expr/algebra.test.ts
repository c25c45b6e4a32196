import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ceilDiv, floorDiv, max, min, operation } from './algebra.ts';
import { evaluate, rangeOf } from './evaluate.ts';
import { add, inputSymbol, keyOf, mul, product, sizeSymbol, sub } from './expr.ts';
import { formatDim, formatExpr, reportShape } from './format.ts';
import { differ, isAtMost } from './order.ts';

const [batch, seq, height, past] = ['batch', 'seq', 'height', 'past'].map((name) => inputSymbol(name));
const n = sizeSymbol({ name: 'n', node: 0, upper: mul(batch, seq), cause: 'data' });
const SYMBOLS = { batch, seq, n, k: inputSymbol('k', 'value') };

const ON_NUMBERS = {
  sum: (a, b) => a + b,
  sub: (a, b) => a - b,
  prod: (a, b) => a * b,
  min: Math.min,
  max: Math.max,
  equal: (a, b) => Number(a === b),
  less: (a, b) => Number(a < b),
  floor_div: (a, b) => Math.floor(a / b),
  ceil_div: (a, b) => Math.ceil(a / b),
};

const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(fc.integer({ min: -4, max: 9 }), fc.constantFrom(...Object.keys(SYMBOLS))),
    { weight: 3, arbitrary: fc.tuple(fc.constantFrom(...Object.keys(ON_NUMBERS)), tie('tree'), tie('tree')) },
    fc.tuple(fc.constantFrom('floor_div', 'ceil_div'), tie('tree'), fc.integer({ min: 2, max: 6 })),
  ),
}));

const bindings = fc
  .record({
    batch: fc.integer({ min: 1, max: 6 }),
    seq: fc.integer({ min: 1, max: 40 }),
    k: fc.integer({ min: -9, max: 9 }),
    n: fc.nat(240),
  })
  .map((values) => ({ ...values, n: values.n % (values.batch * values.seq + 1) }));

const simplified = (node) =>
  Array.isArray(node)
    ? operation(node[0], simplified(node[1]), simplified(node[2]))
    : (SYMBOLS[node] ?? node);

function plainValue(node, values) {
  if (!Array.isArray(node)) return values[node] ?? node;
  const value = ON_NUMBERS[node[0]](plainValue(node[1], values), plainValue(node[2], values));
  fc.pre(Math.abs(value) < 1e9);
  return value + 0;
}

const holds = (...parts) =>
  fc.assert(fc.property(...parts), { seed: 4, numRuns: Number(process.env.PROPERTY_RUNS ?? 3000) });

describe('for any expression', () => {
  it('simplifying keeps the value', () => {
    holds(tree, bindings, (node, values) => {
      const expected = plainValue(node, values);
      expect(evaluate(simplified(node), new Map(Object.entries(values)))).toBe(expected);
    });
  });

  it('the range holds the value, whichever symbols are bound', () => {
    holds(tree, bindings, fc.subarray(Object.keys(SYMBOLS)), (node, values, bound) => {
      const value = plainValue(node, values);
      const [low, high] = rangeOf(simplified(node), new Map(bound.map((name) => [name, values[name]])));
      expect(low <= value && value <= high).toBe(true);
    });
  });

  it('a proved order is true', () => {
    holds(tree, tree, bindings, (a, b, values) => {
      const [x, y] = [plainValue(a, values), plainValue(b, values)];
      expect(isAtMost(simplified(a), simplified(b)) && x > y).toBe(false);
      expect(differ(simplified(a), simplified(b)) && x === y).toBe(false);
    });
  });

  it('the printed text, read as JavaScript, gives the value', () => {
    holds(tree, bindings, (node, values) => {
      const expected = plainValue(node, values);
      const read = new Function(
        'Math',
        'values',
        `with (Math) with (values) return ${formatExpr(simplified(node))}`,
      );
      expect(Number(read(Math, values)) + 0).toBe(expected);
    });
  });

  it('a sum has one spelling, and subtracting undoes it', () => {
    holds(tree, tree, (a, b) => {
      const [x, y] = [simplified(a), simplified(b)];
      expect(keyOf(add(x, y))).toBe(keyOf(add(y, x)));
      expect(sub(add(x, y), y)).toEqual(x);
    });
  });
});

const halved = (size) => add(floorDiv(sub(size, 1), 2), 1);

it.each([
  ['ceil(height/2)', halved(height)],
  ['ceil(height/32)', [1, 2, 3, 4, 5].reduce(halved, height)],
  ['floor(height/4)', floorDiv(floorDiv(height, 2), 2)],
  ['ceil(height/2) - 1', add(floorDiv(sub(height, 3), 2), 1)],
  ['height', ceilDiv(mul(height, 6), 6)],
  ['12*batch', floorDiv(product([batch, add(past, seq), 768]), mul(add(past, seq), 64))],
  ['batch*(past + seq)', mul(add(past, seq), batch)],
  ['seq', max(seq, min(seq, 512))],
  ['seq', max(seq, sub(min(add(past, seq), 1024), min(past, 1024)))],
  ['min(seq, 100)', min(min(seq, 512), 100)],
  ['n', min(n, mul(batch, seq))],
  ['seq', min(seq, mul(batch, seq))],
  ['height', max(height, ceilDiv(height, 2))],
  ["2*'past + 1'", mul(inputSymbol('past + 1'), 2)],
])('reads %s', (text, expr) => {
  expect(formatExpr(expr)).toBe(text);
});

it('shows the bound of a size', () => {
  expect(formatDim(n)).toBe('n ≤ batch*seq');
  expect(reportShape([batch, 4, halved(height)])).toEqual(['batch', 4, 'ceil(height/2)']);
});

it('does not multiply out a product of many sums', () => {
  const sums = Array.from({ length: 24 }, (_, at) => add(inputSymbol(`a${at}`), inputSymbol(`b${at}`)));
  expect(keyOf(product(sums)).length).toBeLessThan(5000);
});
