/** Declarations as a hook of shape inference. */
import type { Node } from '../onnx/model.ts';
import { operation, type Operation as ShapeOperation } from '../shapes/expr/algebra.ts';
import type { Expr } from '../shapes/expr/expr.ts';
import type { CustomOutputs } from '../shapes/infer.ts';
import { findRule } from '../shapes/rules/index.ts';
import type { InferredType } from '../shapes/types/inferred-type.ts';
import { DeclarationMismatch } from './bind-declaration.ts';
import { findDeclaration, type Declaration } from './declaration.ts';
import { evaluateDeclaration, type DeclaredOutput } from './evaluate-declaration.ts';
import type { Operation } from './expression.ts';
import { SHIPPED_DECLARATIONS } from './shipped-declarations.ts';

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

export function declaredOutputs(
  declaration: Declaration,
  node: Node,
  inputs: readonly (InferredType | null)[],
  newSize: (upper: Expr | null) => Expr,
): DeclaredOutput<Expr>[] {
  const outputs = evaluateDeclaration<Expr>(declaration, node, inputs, {
    constant: (value) => value,
    operation: (name, left, right) => {
      if (right === 0 && name.endsWith('_div'))
        throw new DeclarationMismatch('On this node it divides by zero.');
      return operation(SHAPE_OPERATIONS[name], left, right);
    },
    declareSize: (_output, _opt, upper) => newSize(upper),
    unknown: () => newSize(null),
  });
  return outputs.map((output) => {
    const axis = output.shape?.findIndex((size) => typeof size === 'number' && size < 0) ?? -1;
    if (axis < 0) return output;
    return {
      dtype: null,
      shape: null,
      mismatch: `Axis ${axis} comes to ${output.shape![axis] as number} on this node.`,
    };
  });
}

/** For `inferShapes`. The user's declarations beat its own rules, which in turn know more than the shipped ones. */
export function customOutputsOf(declarations: readonly Declaration[]): CustomOutputs {
  const declared = new Set(declarations.map(({ op }) => op));
  return ({ node }, inputs, newSize) => {
    const declaration = declared.has(node.op) && findDeclaration(declarations, node);
    if (!declaration || (SHIPPED_DECLARATIONS.includes(declaration) && findRule(node))) return null;
    const outputs = declaredOutputs(declaration, node, inputs, newSize);
    return outputs.every(({ mismatch }) => mismatch)
      ? null
      : outputs.map(({ dtype, shape }) => ({ dtype, shape }));
  };
}
