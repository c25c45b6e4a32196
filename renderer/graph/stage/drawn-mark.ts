import type { ModelGraph } from '../../../app/session/api/view.ts';

const marked = new WeakSet<ModelGraph>();

/** Resolves once the coming frame is painted, and sets the mark `graph-drawn` if that is the graph's first. */
export async function afterDrawing(graph: ModelGraph): Promise<void> {
  // A task queued from a frame runs after its paint.
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (!marked.has(graph)) performance.mark('graph-drawn');
  marked.add(graph);
}
