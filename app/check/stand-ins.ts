import { findDeclaration } from '../custom-ops/declaration.ts';
import { standInNode } from '../custom-ops/stand-in.ts';
import type { NodeId } from '../onnx/model-index.ts';
import type { Node } from '../onnx/model.ts';
import type { Inquiry } from './inquiry.ts';

/** Where TensorRT takes plugins, a declared operator that was refused becomes one, and TensorRT works out its shapes. */
export function standInFor({ library, toolchain, ledger }: Inquiry, id: NodeId): Node | null {
  if (!library.capabilities.userPlugins) return null;
  const { node, bodies } = ledger.facts.index.nodes[id]!;
  const declaration = findDeclaration(toolchain.customOps.declarations, node);
  return declaration && !bodies.length ? standInNode(node, declaration) : null;
}
