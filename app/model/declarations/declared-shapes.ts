/** Declarations as a hook of shape inference. */
import type { CustomOutputs } from '../shapes/infer.ts';
import { findRule } from '../shapes/rules/index.ts';
import { findDeclaration, type Declaration } from './declaration.ts';
import { declaredOutputs } from './evaluate-declaration.ts';
import { SHIPPED_DECLARATIONS } from './shipped-declarations.ts';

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
