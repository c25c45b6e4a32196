/** Applies a declaration to one node: its attributes become numbers, and its inputs are checked to exist. */
import { formatCount } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { per } from '../../base/per-owner.ts';
import { findAttribute } from '../onnx/attributes.ts';
import type { Node } from '../onnx/model.ts';
import type { ParsedOutput } from './check-declaration.ts';
import { typeSource, type Declaration } from './declaration.ts';
import type { Expression, ShapeTerm } from './expression.ts';
import { parseTerm } from './parse-expression.ts';

/** The declaration is sound, but does not fit this node. */
export class DeclarationMismatch extends AppError {
  constructor(message: string) {
    super('declaration-mismatch', message);
  }
}

/** For a declaration that has been validated. Remembered, since a model may use an operator thousands of times. */
export const parseOutputs = per(({ outputs }: Declaration): ParsedOutput[] =>
  outputs.map(({ dtype, shape }) => ({ dtype, terms: shape.map(parseTerm) })),
);

/** The output with no `attribute` left in it. Throws `DeclarationMismatch`. */
export function bindOutput(
  output: ParsedOutput,
  node: Node,
  defaults: Declaration['defaults'],
): ParsedOutput {
  const requireInput = (input: number | null) => {
    if (input === null || node.inputs[input]) return;
    const count = node.inputs.length;
    throw new DeclarationMismatch(
      input < count
        ? `The node leaves out input ${input}.`
        : `There is no in${input}: the node has ${formatCount(count, 'input')}, counted from in0.`,
    );
  };
  const bind = (expression: Expression): Expression => {
    switch (expression.kind) {
      case 'constant':
        return expression;
      case 'axis':
        requireInput(expression.input);
        return expression;
      case 'attribute':
        return { kind: 'constant', value: attributeValue(expression, node, defaults) };
      case 'operation':
        return { ...expression, left: bind(expression.left), right: bind(expression.right) };
      case 'size':
        return { ...expression, opt: bind(expression.opt), upper: bind(expression.upper) };
    }
  };
  requireInput(typeSource(output.dtype));
  const terms = output.terms.map((term): ShapeTerm => {
    if (term.kind !== 'axes') return bind(term);
    requireInput(term.input);
    return term;
  });
  return { dtype: output.dtype, terms };
}

function attributeValue(
  { name, index }: Extract<Expression, { kind: 'attribute' }>,
  node: Node,
  defaults: Declaration['defaults'] = {},
): number {
  const value = storedValue(node, name) ?? (Object.hasOwn(defaults, name) ? defaults[name] : undefined);
  if (value === undefined) {
    const usable = node.attributes.filter(({ type }) => type === 'int' || type === 'ints');
    const others = usable.length > 0 ? ` It has ${usable.map((other) => other.name).join(', ')}.` : '';
    throw new DeclarationMismatch(`The node has no attribute ${name}.${others}`);
  }
  const values = [value].flat();
  if (index === null && values.length !== 1) {
    throw new DeclarationMismatch(`${name} is a list. Pick one of its values, as in attr.${name}[0].`);
  }
  // Exporters write a stride of (2, 2) as a plain 2, so one number stands for every position.
  const picked = typeof value === 'number' ? value : values.at(index ?? 0);
  if (picked === undefined) {
    throw new DeclarationMismatch(`There is no attr.${name}[${index}]: the list is [${values.join(', ')}].`);
  }
  if (!Number.isSafeInteger(picked)) {
    throw new DeclarationMismatch(`${name} is ${picked}, which cannot be part of a size.`);
  }
  return picked;
}

function storedValue(node: Node, name: string): number | readonly number[] | undefined {
  const attribute = findAttribute(node, name);
  if (!attribute) return undefined;
  switch (attribute.type) {
    case 'int':
    case 'float':
      return Number(attribute.value);
    case 'ints':
    case 'floats':
      return attribute.value.map(Number);
    case 'reference':
      throw new DeclarationMismatch(`${name} is set by each caller of the function that holds this node.`);
    default:
      throw new DeclarationMismatch(
        `${name} is of the kind "${attribute.type}", and a shape needs integers.`,
      );
  }
}
