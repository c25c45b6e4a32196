/** The language of a declared shape. It can say what TensorRT's `IExprBuilder` can, and no more. */

/** In the order of `nvinfer1::DimensionOperation`. */
export const OPERATIONS = ['+', '*', 'max', 'min', '-', '==', '<', 'floor_div', 'ceil_div'] as const;
export type Operation = (typeof OPERATIONS)[number];

export type Expression =
  | { readonly kind: 'constant'; readonly value: number }
  /** `in0[2]`. A negative axis counts from the end. */
  | { readonly kind: 'axis'; readonly input: number; readonly axis: number }
  /** `attr.pooled_h`, or `attr.stride[0]` of a list. */
  | { readonly kind: 'attribute'; readonly name: string; readonly index: number | null }
  | {
      readonly kind: 'operation';
      readonly operation: Operation;
      readonly left: Expression;
      readonly right: Expression;
    }
  /** A size known only at run time, which the operator writes to its scalar output `output`. */
  | { readonly kind: 'size'; readonly output: number; readonly opt: Expression; readonly upper: Expression };

/** `in0`, `in0[:-1]`, `in1[2:4]`: a run of an input's axes, with the bounds of a Python slice. */
export interface AxisRange {
  readonly kind: 'axes';
  readonly input: number;
  readonly from: number;
  readonly to: number | null;
}

/** One entry of a declared shape. */
export type ShapeTerm = Expression | AxisRange;

/** The term and everything inside it, operands before what uses them. */
export function partsOf(term: ShapeTerm): ShapeTerm[] {
  if (term.kind === 'operation') return [...partsOf(term.left), ...partsOf(term.right), term];
  if (term.kind === 'size') return [...partsOf(term.opt), ...partsOf(term.upper), term];
  return [term];
}

export const PRECEDENCE: Partial<Record<Operation, number>> = { '==': 1, '<': 1, '+': 2, '-': 2, '*': 3 };

/** Text that parses back to the same term, with no more parentheses than that takes. */
export function formatTerm(term: ShapeTerm): string {
  switch (term.kind) {
    case 'constant':
      return String(term.value);
    case 'axis':
      return `in${term.input}[${term.axis}]`;
    case 'axes':
      return `in${term.input}${term.from === 0 && term.to === null ? '' : `[${term.from || ''}:${term.to ?? ''}]`}`;
    case 'attribute':
      return `attr.${term.name}${term.index === null ? '' : `[${term.index}]`}`;
    case 'size':
      return `size(${term.output}, ${formatTerm(term.opt)}, ${formatTerm(term.upper)})`;
    case 'operation': {
      const { operation, left, right } = term;
      const level = PRECEDENCE[operation];
      if (level === undefined) return `${operation}(${formatTerm(left)}, ${formatTerm(right)})`;
      // Comparisons do not chain, so one on the left needs parentheses too.
      return `${formatOperand(left, Math.max(level, 2))} ${operation} ${formatOperand(right, level + 1)}`;
    }
  }
}

function formatOperand(operand: Expression, lowestLevel: number): string {
  const level = operand.kind === 'operation' ? PRECEDENCE[operand.operation] : undefined;
  return level !== undefined && level < lowestLevel ? `(${formatTerm(operand)})` : formatTerm(operand);
}
