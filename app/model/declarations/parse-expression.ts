import { partsOf, PRECEDENCE, type Expression, type Operation, type ShapeTerm } from './expression.ts';

/** Far past any real shape, and low enough that every recursion over a term is safe, here and in C++. */
export const MAX_NESTING = 32;
const MAX_TOKENS = 1000;

export class ExpressionError extends Error {
  constructor(
    message: string,
    /** The range of the text that is at fault. Empty at the end when something is missing. */
    readonly start: number,
    readonly end: number,
  ) {
    super(message);
    this.name = 'ExpressionError';
  }
}

/** One entry of a shape. Throws `ExpressionError`. */
export function parseTerm(text: string): ShapeTerm {
  const parser = new Parser(text);
  const term = parser.term();
  parser.finish();
  return term;
}

export interface LocatedTerm {
  readonly term: ShapeTerm;
  readonly start: number;
  readonly end: number;
}

/** A whole shape as one types it: `in1[0], in0[1], 7, 7`, with or without brackets. Nothing is a scalar. */
export function parseShape(text: string): LocatedTerm[] {
  return new Parser(text).shape();
}

interface Token {
  /** Empty at the end of the text. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

const FUNCTIONS: readonly Operation[] = ['min', 'max', 'floor_div', 'ceil_div'];
const INPUT = /^in(0|[1-9]\d{0,3})$/;

/** What people bring from Python or C, and how to say it here. */
const HINTS = new Map([
  ['/', 'Division must say how it rounds: floor_div(a, b) or ceil_div(a, b).'],
  ['//', 'Write floor_div(a, b).'],
  ['%', 'TensorRT has no remainder: write a - floor_div(a, b) * b.'],
  ['>', 'TensorRT has only <: swap the two sides.'],
  ['<=', 'TensorRT has only <: write a < b + 1.'],
  ['>=', 'TensorRT has only <: write b < a + 1.'],
  ['!=', 'TensorRT has only ==: write 1 - (a == b).'],
  ['=', 'Write == to compare.'],
  ['**', 'TensorRT has no power: multiply.'],
]);

class Parser {
  private readonly tokens: Token[] = [];
  private position = 0;
  private nesting = 0;

  constructor(text: string) {
    for (const match of text.matchAll(/\d+(?:\.\d+)?|[A-Za-z_]\w*|[=<>!]=|\/\/|\*\*|\S/gu)) {
      const token = { text: match[0], start: match.index, end: match.index + match[0].length };
      if (this.tokens.push(token) > MAX_TOKENS) throw fault('This is too long for a shape.', token);
    }
    this.tokens.push({ text: '', start: text.length, end: text.length });
  }

  shape(): LocatedTerm[] {
    const closer = this.accept('[') ? ']' : '';
    const terms: LocatedTerm[] = [];
    while (this.peek().text !== closer) {
      const { start } = this.peek();
      terms.push({ term: this.term(), start, end: this.peek(-1).end });
      if (!this.accept(',')) break;
    }
    if (closer) this.expect(closer);
    this.finish();
    return terms;
  }

  term(): ShapeTerm {
    const input = INPUT.exec(this.peek().text);
    if (!input) return this.expression();
    const restart = this.position++;
    const whole = { kind: 'axes', input: Number(input[1]), from: 0, to: null } as const;
    if (['', ',', ']'].includes(this.peek().text)) return whole;
    if (this.accept('[')) {
      const from = this.peek().text === ':' ? 0 : this.signedInteger('an axis');
      if (this.accept(':')) {
        const to = this.peek().text === ']' ? null : this.signedInteger('an axis');
        this.expect(']');
        return { ...whole, from, to };
      }
    }
    this.position = restart;
    return this.expression();
  }

  finish(): void {
    if (this.peek().text !== '') throw this.unexpected('an operator');
  }

  private expression(lowestLevel = 1): Expression {
    let left = this.operand();
    for (let compared = false; ;) {
      const token = this.peek();
      const operation = token.text as Operation;
      const level = Object.hasOwn(PRECEDENCE, operation) ? PRECEDENCE[operation]! : 0;
      if (level < lowestLevel) return left;
      if (level === 1 && compared) throw fault('Comparisons do not chain: put one in parentheses.', token);
      compared = level === 1;
      this.position++;
      left = { kind: 'operation', operation, left, right: this.expression(level + 1) };
    }
  }

  private operand(): Expression {
    if (++this.nesting > MAX_NESTING) {
      throw fault(`This is nested more than ${MAX_NESTING} deep.`, this.peek());
    }
    const operand = this.plainOperand();
    this.nesting--;
    return operand;
  }

  private plainOperand(): Expression {
    const token = this.peek();
    if (/^\d/.test(this.peek(token.text === '-' ? 1 : 0).text)) {
      return { kind: 'constant', value: this.signedInteger('a number') };
    }
    if (this.accept('-')) {
      return {
        kind: 'operation',
        operation: '-',
        left: { kind: 'constant', value: 0 },
        right: this.operand(),
      };
    }
    if (this.accept('(')) return this.before(')');
    if (!/^[A-Za-z_]/.test(token.text)) throw this.unexpected('a size, such as 7 or in0[1]');
    this.position++;
    if (INPUT.test(token.text)) return this.axis(token);
    if (token.text === 'attr') return this.attribute();
    if (token.text === 'size') return this.size();
    const operation = FUNCTIONS.find((name) => name === token.text);
    if (!operation) {
      const known =
        this.peek().text === '('
          ? `The functions are ${FUNCTIONS.join(', ')} and size.`
          : `An input's axis is written in0[1], and an attribute attr.${token.text}.`;
      throw fault(`"${token.text}" is not known. ${known}`, token);
    }
    this.expect('(');
    return { kind: 'operation', operation, left: this.before(','), right: this.before(')') };
  }

  private axis(input: Token): Expression {
    const several = () => fault(`Arithmetic takes one axis, such as ${input.text}[0], not several.`, input);
    if (!this.accept('[') || this.peek().text === ':') throw several();
    const axis = this.signedInteger('an axis');
    if (this.peek().text === ':') throw several();
    this.expect(']');
    return { kind: 'axis', input: Number(input.text.slice('in'.length)), axis };
  }

  private attribute(): Expression {
    this.expect('.');
    const name = this.peek().text;
    if (!/^[A-Za-z_]/.test(name)) throw this.unexpected("an attribute's name");
    this.position++;
    if (!this.accept('[')) return { kind: 'attribute', name, index: null };
    const index = this.signedInteger('a position in the list');
    this.expect(']');
    return { kind: 'attribute', name, index };
  }

  private size(): Expression {
    this.expect('(');
    const output = this.integer('the number of the output that holds the size');
    this.expect(',');
    const { start } = this.peek();
    const opt = this.before(',');
    if (partsOf(opt).some((part) => part.kind === 'size')) {
      const message = 'The typical size may not depend on another size().';
      throw new ExpressionError(message, start, this.peek(-2).end);
    }
    return { kind: 'size', output, opt, upper: this.before(')') };
  }

  private before(closer: string): Expression {
    const expression = this.expression();
    this.expect(closer);
    return expression;
  }

  private signedInteger(what: string): number {
    // Subtracting gives 0 for "-0", where negating would give -0.
    return this.accept('-') ? 0 - this.integer(what) : this.integer(what);
  }

  private integer(what: string): number {
    const token = this.peek();
    if (!/^\d/.test(token.text)) throw this.unexpected(what);
    if (token.text.includes('.')) throw fault('Shapes are made of whole numbers.', token);
    if (!Number.isSafeInteger(Number(token.text))) throw fault('This number is too large.', token);
    this.position++;
    return Number(token.text);
  }

  private peek(offset = 0): Token {
    return this.tokens[this.position + offset]!;
  }

  private accept(text: string): boolean {
    const found = this.peek().text === text;
    if (found) this.position++;
    return found;
  }

  private expect(text: string): void {
    if (!this.accept(text)) throw this.unexpected(`"${text}"`);
  }

  private unexpected(what: string): ExpressionError {
    const token = this.peek();
    const found = token.text === '' ? ' at the end' : `, not "${token.text}"`;
    return fault(HINTS.get(token.text) ?? `Expected ${what}${found}.`, token);
  }
}

function fault(message: string, { start, end }: Token): ExpressionError {
  return new ExpressionError(message, start, end);
}
