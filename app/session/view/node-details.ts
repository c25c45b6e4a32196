import { formatNumber } from '../../base/counts.ts';
import { attributeText } from '../../model/onnx/attribute-text.ts';
import type { ModelIndex, NodeEntry } from '../../model/onnx/model-index.ts';
import { sourceFrames } from '../../model/onnx/source-frames.ts';
import type { NodeDetails } from '../api/view.ts';

const MOST_CHARACTERS = 4000;

export function nodeDetails(index: ModelIndex, { node, bodies }: NodeEntry): NodeDetails {
  return {
    attributes: node.attributes.map((attribute) => ({
      name: attribute.name,
      type: attribute.type,
      text: cut(attributeText(attribute)),
      body: bodies.find((scope) => index.scopes[scope]!.attribute === attribute.name),
    })),
    doc: cut(node.doc ?? ''),
    metadata: (node.metadata ?? []).map(({ key, value }) => ({ key, value: cut(value) })),
    source: sourceFrames(node),
  };
}

function cut(text: string): string {
  if (text.length <= MOST_CHARACTERS) return text;
  return `${text.slice(0, MOST_CHARACTERS)}… (${formatNumber(text.length)} characters in all)`;
}
