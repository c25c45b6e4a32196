import { formatCount } from '../../base/counts.ts';
import type { DataType } from '../onnx/data-type.ts';
import type { Node } from '../onnx/model.ts';
import { operation, type Operation as ShapeOperation } from '../shapes/expr/algebra.ts';
import type { Expr } from '../shapes/expr/expr.ts';
import type { InferredType } from '../shapes/types/inferred-type.ts';
import { bindOutput, DeclarationMismatch, parseOutputs } from './bind-declaration.ts';
import { typeSource, type Declaration } from './declaration.ts';
import { formatTerm, type Expression, type Operation, type ShapeTerm } from './expression.ts';

const SHAPE_OPERATIONS: Record<Operation, ShapeOperation> = {
  '+': 'sum',
  '*': 'prod',
  max: 'max',
  min: 'min',
  '-': 'sub',
  '==': 'equal',
  '<': 'less',
  floor_div: 'floor_div',
  ceil_div: 'ceil_div',
};

export interface DeclaredOutput extends Pick<InferredType, 'dtype' | 'shape'> {
  /** Why the declaration does not fit the node. The type and shape are then null. */
  readonly mismatch: string | null;
}

/** One result for each declared output. `inputs` follows the node's inputs, with null for what is not known. */
export function declaredOutputs(
  declaration: Declaration,
  node: Node,
  inputs: readonly (InferredType | null)[],
  newSize: (upper: Expr | null) => Expr,
): DeclaredOutput[] {
  const sizes = new Map<number, Expr>();

  const evaluate = (expression: Expression): Expr => {
    switch (expression.kind) {
      case 'constant':
        return expression.value;
      case 'attribute':
        throw new Error('Attributes are bound before they are evaluated.');
      case 'axis': {
        const shape = inputs[expression.input]?.shape;
        if (!shape) return newSize(null);
        if (expression.axis >= -shape.length && expression.axis < shape.length) {
          return shape.at(expression.axis)!;
        }
        const axes = formatCount(shape.length, 'axis', 'axes');
        throw new DeclarationMismatch(`There is no ${formatTerm(expression)}: that input has ${axes}.`);
      }
      case 'operation': {
        const [left, right] = [evaluate(expression.left), evaluate(expression.right)];
        if (right === 0 && expression.operation.endsWith('_div'))
          throw new DeclarationMismatch('On this node it divides by zero.');
        return operation(SHAPE_OPERATIONS[expression.operation], left, right);
      }
      case 'size': {
        const { output, opt, upper } = expression;
        if (sizes.has(output)) return sizes.get(output)!;
        // Only the bound is used, but the typical size must fit the node too.
        evaluate(opt);
        sizes.set(output, newSize(evaluate(upper)));
        return sizes.get(output)!;
      }
    }
  };
  const expand = (term: ShapeTerm): Expr[] | undefined =>
    term.kind === 'axes'
      ? inputs[term.input]?.shape?.slice(term.from, term.to ?? undefined)
      : [evaluate(term)];

  return parseOutputs(declaration).map((output) => {
    try {
      const { dtype, terms } = bindOutput(output, node, declaration.defaults);
      const source = typeSource(dtype);
      const runs = terms.map(expand);
      const shape = runs.every((run) => run !== undefined) ? runs.flat() : null;
      const axis = shape?.findIndex((size) => typeof size === 'number' && size < 0) ?? -1;
      if (axis >= 0)
        throw new DeclarationMismatch(`Axis ${axis} comes to ${shape![axis] as number} on this node.`);
      return {
        dtype: source === null ? (dtype as DataType) : (inputs[source]?.dtype ?? null),
        shape,
        mismatch: null,
      };
    } catch (error) {
      if (!(error instanceof DeclarationMismatch)) throw error;
      return { dtype: null, shape: null, mismatch: error.message };
    }
  });
}
