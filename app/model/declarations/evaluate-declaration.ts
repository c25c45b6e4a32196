import { formatCount } from '../../base/counts.ts';
import type { DataType } from '../onnx/data-type.ts';
import type { Node } from '../onnx/model.ts';
import { bindOutput, DeclarationMismatch, parseOutputs } from './bind-declaration.ts';
import { typeSource, type Declaration } from './declaration.ts';
import { formatTerm, type Expression, type Operation, type ShapeTerm } from './expression.ts';

/** `IExprBuilder`, over whatever stands for a size. */
export interface SizeBuilder<Size> {
  constant(value: number): Size;
  operation(operation: Operation, left: Size, right: Size): Size;
  /** Called once for each output that holds a size. */
  declareSize(output: number, opt: Size, upper: Size): Size;
  /** An axis of an input whose rank is not known. */
  unknown(): Size;
}

export interface TensorSketch<Size> {
  readonly dtype: DataType | null;
  /** Null when the rank is not known. */
  readonly shape: readonly Size[] | null;
}

export interface DeclaredOutput<Size> extends TensorSketch<Size> {
  /** Why the declaration does not fit the node. The type and shape are then null. */
  readonly mismatch: string | null;
}

/** One result for each declared output. `inputs` follows the node's inputs, with null for what is not known. */
export function evaluateDeclaration<Size>(
  declaration: Declaration,
  node: Node,
  inputs: readonly (TensorSketch<Size> | null | undefined)[],
  builder: SizeBuilder<Size>,
): DeclaredOutput<Size>[] {
  const sizes = new Map<number, Size>();

  const evaluate = (expression: Expression): Size => {
    switch (expression.kind) {
      case 'constant':
        return builder.constant(expression.value);
      case 'attribute':
        throw new Error('Attributes are bound before they are evaluated.');
      case 'axis': {
        const shape = inputs[expression.input]?.shape;
        if (!shape) return builder.unknown();
        if (expression.axis >= -shape.length && expression.axis < shape.length) {
          return shape.at(expression.axis) as Size;
        }
        const axes = formatCount(shape.length, 'axis', 'axes');
        throw new DeclarationMismatch(`There is no ${formatTerm(expression)}: that input has ${axes}.`);
      }
      case 'operation':
        return builder.operation(expression.operation, evaluate(expression.left), evaluate(expression.right));
      case 'size': {
        const { output, opt, upper } = expression;
        if (!sizes.has(output))
          sizes.set(output, builder.declareSize(output, evaluate(opt), evaluate(upper)));
        return sizes.get(output) as Size;
      }
    }
  };
  const expand = (term: ShapeTerm): Size[] | undefined =>
    term.kind === 'axes'
      ? inputs[term.input]?.shape?.slice(term.from, term.to ?? undefined)
      : [evaluate(term)];

  return parseOutputs(declaration).map((output) => {
    try {
      const { dtype, terms } = bindOutput(output, node, declaration.defaults);
      const source = typeSource(dtype);
      const runs = terms.map(expand);
      return {
        dtype: source === null ? (dtype as DataType) : (inputs[source]?.dtype ?? null),
        shape: runs.every((run) => run !== undefined) ? runs.flatMap((run) => run) : null,
        mismatch: null,
      };
    } catch (error) {
      if (!(error instanceof DeclarationMismatch)) throw error;
      return { dtype: null, shape: null, mismatch: error.message };
    }
  });
}
