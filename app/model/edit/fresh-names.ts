import type { ModelIndex } from '../onnx/model-index.ts';

/** Hands out names that no node or tensor of the model has, in any scope. */
export class FreshNames {
  private readonly taken = new Set<string>();
  private readonly counts = new Map<string, number>();

  constructor({ nodes, tensors }: ModelIndex) {
    for (const { node } of nodes) this.taken.add(node.name);
    for (const { name } of tensors) this.taken.add(name);
  }

  take(wanted: string): string {
    let count = this.counts.get(wanted) ?? 0;
    let name = wanted;
    while (this.taken.has(name)) name = `${wanted}_${++count}`;
    this.counts.set(wanted, count);
    this.taken.add(name);
    return name;
  }
}
