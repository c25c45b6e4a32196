import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { makeNode } from '../onnx/make.ts';
import { evaluate } from '../shapes/expr/evaluate.ts';
import { inputSymbol } from '../shapes/expr/expr.ts';
import { declaredOutputs } from './evaluate-declaration.ts';
import { formatTerm, OPERATIONS } from './expression.ts';
import { ExpressionError, MAX_NESTING, parseShape, parseTerm } from './parse-expression.ts';

const SEEDED = { seed: 11, numRuns: 500 };

const constant = (value) => ({ kind: 'constant', value });
const small = fc.integer({ min: -3, max: 3 });

function expressions(leaf) {
  return fc.letrec((tie) => ({
    any: fc.oneof({ maxDepth: 4, depthSize: 'large' }, leaf, tie('operation'), tie('operation')),
    operation: fc.record({
      kind: fc.constant('operation'),
      operation: fc.constantFrom(...OPERATIONS),
      left: tie('any'),
      right: tie('any'),
    }),
  })).any;
}

const plain = expressions(
  fc.oneof(
    fc.integer().map(constant),
    fc.record({ kind: fc.constant('axis'), input: fc.nat(20), axis: small }),
    fc.record({
      kind: fc.constant('attribute'),
      name: fc.constantFrom('k', 'pooled_h', 'in0', 'size', 'min', '__proto__'),
      index: fc.option(small),
    }),
  ),
);
const terms = fc.oneof(
  plain,
  fc.record({ kind: fc.constant('size'), output: fc.nat(5), opt: plain, upper: plain }),
  fc.record({ kind: fc.constant('axes'), input: fc.nat(20), from: small, to: fc.option(small) }),
);

function faultOf(parse, text) {
  try {
    parse(text);
    return null;
  } catch (error) {
    if (error instanceof ExpressionError) return error;
    throw error;
  }
}

describe('for any term', () => {
  test('its text parses back to it, with or without spaces', () => {
    const roundTrip = fc.property(terms, fc.constantFrom('', ' ', '\t\r\n\u00a0'), (term, space) => {
      expect(parseTerm(`\ufeff${formatTerm(term).replaceAll(' ', space)}${space}`)).toEqual(term);
    });
    fc.assert(roundTrip, SEEDED);
  });

  test('a list of them parses as a shape, and each knows its place', () => {
    const listed = fc.property(fc.array(terms, { maxLength: 4 }), fc.boolean(), (list, bracketed) => {
      const joined = list.map(formatTerm).join(', ');
      const text = bracketed ? `[${joined}]` : joined;
      const parsed = parseShape(text);
      expect(parsed.map(({ term }) => term)).toEqual(list);
      expect(parsed.map(({ start, end }) => text.slice(start, end))).toEqual(list.map(formatTerm));
    });
    fc.assert(listed, SEEDED);
  });

  test('its symbolic shape has the value that integer arithmetic gives', () => {
    const leaf = fc.oneof(
      fc.nat(5).map(constant),
      fc.record({ kind: fc.constant('axis'), input: fc.constant(0), axis: fc.nat(1) }),
    );
    const arithmetic = {
      '+': (a, b) => a + b,
      '-': (a, b) => a - b,
      '*': (a, b) => a * b,
      min: Math.min,
      max: Math.max,
      '==': (a, b) => Number(a === b),
      '<': (a, b) => Number(a < b),
      floor_div: (a, b) => Math.floor(a / b),
      ceil_div: (a, b) => Math.ceil(a / b),
    };
    const agrees = fc.property(expressions(leaf), fc.integer({ min: 1, max: 7 }), fc.nat(7), (tree, h, w) => {
      const valueOf = (part) => {
        if (part.kind !== 'operation') return part.value ?? [h, w + 1][part.axis];
        const value = arithmetic[part.operation](valueOf(part.left), valueOf(part.right));
        fc.pre(Number.isFinite(value));
        return value;
      };
      const expected = valueOf(tree);
      fc.pre(expected >= 0);
      const declaration = { op: 'Op', outputs: [{ dtype: 'int32', shape: [formatTerm(tree)] }] };
      const input = { dtype: 'float32', shape: [inputSymbol('h'), inputSymbol('w')] };
      const [{ shape }] = declaredOutputs(declaration, makeNode('Op', ['x'], ['y']), [input], () => NaN);
      expect(evaluate(shape[0], new Map(Object.entries({ h, w: w + 1 }))) + 0).toBe(expected + 0);
    });
    fc.assert(agrees, SEEDED);
  });
});

test('any text either parses or gives an error that points into it', () => {
  const words = 'in0 in1 attr . size min floor_div ( ) [ ] : , - + * == < / 0 7 1.5 x constructor 😀'.split(
    ' ',
  );
  const soup = fc.array(fc.constantFrom(...words), { maxLength: 12 }).map((list) => list.join(''));
  const damaged = fc.tuple(terms.map(formatTerm), fc.nat(40), soup).map(([text, at, junk]) => {
    return text.slice(0, at) + junk.slice(0, 2) + text.slice(at + 1);
  });
  const pointsInside = fc.property(fc.oneof(soup, damaged, fc.string({ unit: 'binary' })), (text) => {
    for (const fault of [faultOf(parseTerm, text), faultOf(parseShape, text)]) {
      const { start, end } = fault ?? { start: 0, end: 0 };
      expect([0, start, end, text.length].toSorted((a, b) => a - b)).toEqual([0, start, end, text.length]);
    }
  });
  fc.assert(pointsInside, { ...SEEDED, numRuns: 3000 });
});

test('operators bind as in arithmetic, from the left', () => {
  expect(parseTerm('1 - 2 - 3 * 4 < 5')).toEqual(parseTerm('((1 - 2) - (3 * 4)) < 5'));
  expect(parseTerm('-in0[1] * 2')).toEqual(parseTerm('(0 - in0[1]) * 2'));
});

test('depth and length are bounded', () => {
  const nested = (depth) => `${'('.repeat(depth)}1${')'.repeat(depth)}`;
  expect(parseTerm(nested(MAX_NESTING - 1))).toEqual(constant(1));
  expect(() => parseTerm(nested(MAX_NESTING))).toThrow('nested more than');
  expect(() => parseTerm(`${'-'.repeat(500)}in0[0]`)).toThrow('nested more than');
  expect(() => parseTerm(nested(100_000))).toThrow('too long');
  expect(() => parseTerm(`1${'+1'.repeat(100_000)}`)).toThrow('too long');
});

test.each([
  ['in0[1] / 2', '/', 'floor_div(a, b) or ceil_div(a, b)'],
  ['in0[1] * 0.5', '0.5', 'whole numbers'],
  ['height + 1', 'height', 'attr.height'],
  ['sqrt(4)', 'sqrt', 'The functions are'],
  ['in0 * 2', 'in0', 'one axis'],
  ['2 * in0[1:]', 'in0', 'one axis'],
  ['min(1', '', 'Expected "," at the end'],
  ['1 < 2 < 3', '<', 'do not chain'],
  ['7 7', '7', 'Expected an operator'],
  ['99999999999999999999', '99999999999999999999', 'too large'],
  ['size(1, 1 + size(2, 1, 2), 9)', '1 + size(2, 1, 2)', 'may not depend on another size'],
])('%s is faulted at "%s"', (text, culprit, message) => {
  const fault = faultOf(parseTerm, text);
  expect(text.slice(fault.start, fault.end)).toBe(culprit);
  expect(fault.message).toContain(message);
});
