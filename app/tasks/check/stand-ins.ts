import { findDeclaration } from '../../model/declarations/declaration.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Node } from '../../model/onnx/model.ts';
import { standInNode } from '../../runtime/tensorrt/plugins/stand-in.ts';
import type { CheckContext } from './check-context.ts';

/** Where TensorRT takes plugins, a declared operator that was refused becomes one, and TensorRT works out its shapes. */
export function standInFor({ library, toolchain, checkState }: CheckContext, id: NodeId): Node | null {
  if (!library.capabilities.userPlugins) return null;
  const { node, bodies } = checkState.facts.index.nodes[id]!;
  const declaration = findDeclaration(toolchain.customOps.declarations, node);
  return declaration && !bodies.length ? standInNode(node, declaration) : null;
}
