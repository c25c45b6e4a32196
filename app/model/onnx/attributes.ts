/** Typed access to a node's attributes. Each reader gives undefined when the attribute is absent or of another kind. */
import type { Attribute, Model, Node, Opset, Tensor } from './model.ts';

const utf8 = new TextDecoder();

export function findAttribute(node: Node, name: string): Attribute | undefined {
  return node.attributes.find((attribute) => attribute.name === name);
}

/** Values past 2^53, such as a Slice's "to the end", lose their last digits and stay huge. */
export function intAttribute(node: Node, name: string): number | undefined {
  const found = findAttribute(node, name);
  return found?.type === 'int' ? Number(found.value) : undefined;
}

export function intsAttribute(node: Node, name: string): number[] | undefined {
  const found = findAttribute(node, name);
  return found?.type === 'ints' ? found.value.map(Number) : undefined;
}

export function floatAttribute(node: Node, name: string): number | undefined {
  const found = findAttribute(node, name);
  return found?.type === 'float' ? found.value : undefined;
}

export function floatsAttribute(node: Node, name: string): readonly number[] | undefined {
  const found = findAttribute(node, name);
  return found?.type === 'floats' ? found.value : undefined;
}

export function stringAttribute(node: Node, name: string): string | undefined {
  const found = findAttribute(node, name);
  return found?.type === 'string' ? utf8.decode(found.value) : undefined;
}

export function stringsAttribute(node: Node, name: string): string[] | undefined {
  const found = findAttribute(node, name);
  return found?.type === 'strings' ? found.value.map((bytes) => utf8.decode(bytes)) : undefined;
}

export function tensorAttribute(node: Node, name: string): Tensor | undefined {
  const found = findAttribute(node, name);
  return found?.type === 'tensor' ? found.value : undefined;
}

/** ONNX's own domain has two spellings. */
export function isStandardDomain(domain: string): boolean {
  return domain === '' || domain === 'ai.onnx';
}

export function opsetVersion({ opsets }: Pick<Model, 'opsets'>, domain = ''): number | undefined {
  const matches = (opset: Opset) =>
    isStandardDomain(domain) ? isStandardDomain(opset.domain) : opset.domain === domain;
  return opsets.find(matches)?.version;
}
