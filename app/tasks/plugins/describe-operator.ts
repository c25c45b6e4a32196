/** What the declaration form shows of a node. */
import type { Declaration } from '../../model/declarations/declaration.ts';
import { declaredOutputs } from '../../model/declarations/evaluate-declaration.ts';
import type { ModelIndex, NodeEntry } from '../../model/onnx/model-index.ts';
import type { Node } from '../../model/onnx/model.ts';
import { sizeSymbol, type Expr } from '../../model/shapes/expr/expr.ts';
import { withCallerAttributes, type Shapes } from '../../model/shapes/infer.ts';
import { findRule } from '../../model/shapes/rules/index.ts';
import { formatType } from '../../model/shapes/types/inferred-type.ts';
import { roiPluginNode } from '../../runtime/tensorrt/plugins/roi-nodes.ts';
import type { OperatorFacts, OutputPreview } from './contract.ts';

const LONGEST_LIST_SHOWN = 8;

/** A node inside a function, with the attributes that the function's first call gives it. */
export function asFirstCalled({ nodes, scopes }: ModelIndex, entry: NodeEntry): NodeEntry {
  let scope = scopes[entry.scope]!;
  while (scope.parent !== null) scope = scopes[scope.parent]!;
  if (!('attributeDefaults' in scope.source)) return entry;
  const given = nodes.find(({ callee }) => callee === scope.id)?.node.attributes ?? [];
  return { ...entry, node: withCallerAttributes(entry.node, [...given, ...scope.source.attributeDefaults]) };
}

export function operatorFacts(node: Node): OperatorFacts {
  const attributes = node.attributes.flatMap(({ name, type, value }) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) return [];
    if (type === 'int') return [{ name, text: String(value), isList: false }];
    if (type !== 'ints') return [];
    const shown = [
      ...value.slice(0, LONGEST_LIST_SHOWN),
      ...(value.length > LONGEST_LIST_SHOWN ? ['…'] : []),
    ];
    return [{ name, text: `[${shown.join(', ')}]`, isList: true }];
  });
  return { hasShapeRule: findRule(node) !== undefined, isRoi: roiPluginNode(node, 0) !== null, attributes };
}

export function previewOutputs(declaration: Declaration, entry: NodeEntry, shapes: Shapes): OutputPreview[] {
  const inputs = entry.inputs.map((id) => shapes.types[id] ?? null);
  const taken = new Set(
    [...shapes.sizes.filter(({ node }) => node !== entry.id), ...shapes.dimensions].map(({ name }) => name),
  );
  const newSize = (upper: Expr | null) => {
    let name = 'n';
    for (let count = 2; taken.has(name); count++) name = `n${count}`;
    taken.add(name);
    return sizeSymbol({ name, node: entry.id, upper, cause: 'data' });
  };
  return declaredOutputs(declaration, entry.node, inputs, newSize).map((output) => ({
    type: formatType(output),
    mismatch: output.mismatch,
  }));
}
