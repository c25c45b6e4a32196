/**
 * A model that quantises its activations turns a difference in the last digit into a whole level, so even a right
 * rewrite moves its outputs. Such a rewrite is tested where it was made: each rewritten node gets the inputs that
 * the old model gave it, and must give what it gave there.
 */
import type { Change } from '../../../model/edit/change.ts';
import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { tensorInfo } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { judge, roundingTolerance } from '../../../runtime/measure/judge.ts';
import type { RunResult } from '../../../runtime/runner/runner.ts';

type Run = (
  model: Model,
  feeds: readonly (readonly Tensor[])[],
  extraOutputs?: string[],
) => Promise<RunResult[]>;

export async function agreesNodeByNode(
  before: Model,
  { model, preview }: Change,
  feed: readonly Tensor[],
  run: Run,
): Promise<boolean> {
  const { graph } = model;
  const rewritten = new Set(preview.replaced.flatMap((id) => before.graph.nodes[id]?.outputs ?? []));
  const names = new FreshNames(indexModel(model));
  const seams = graph.nodes.flatMap(({ outputs }) => outputs).filter((name) => name && rewritten.has(name));
  const renamed = new Map(seams.map((name) => [name, names.take(name)]));
  const [reference] = seams.length ? await run(before, [feed], seams) : [];
  if (!reference || 'refusal' in reference) return false;

  // Each seam is cut: its node writes to a new output, and its readers get the old model's value as an input.
  const given = reference.outputs.filter(({ name }) => renamed.has(name));
  const cut = {
    ...graph,
    nodes: graph.nodes.map((node) => ({
      ...node,
      outputs: node.outputs.map((name) => renamed.get(name) ?? name),
    })),
    inputs: [...graph.inputs, ...given.map(({ name, dtype, dims }) => tensorInfo(name, dtype, dims))],
    outputs: graph.outputs.filter(({ name }) => !renamed.has(name)),
  };
  const [result] = await run({ ...model, graph: cut }, [[...feed, ...given]], [...renamed.values()]);
  if (!result || 'refusal' in result) return false;
  const found = new Map(result.outputs.map((tensor) => [tensor.name, tensor]));
  const tolerance = roundingTolerance(before);
  return reference.outputs.every(
    (expected) => judge(expected, found.get(renamed.get(expected.name) ?? expected.name), tolerance).matches,
  );
}
