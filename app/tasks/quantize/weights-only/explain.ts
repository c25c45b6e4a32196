/** Says why each layer's weights are stored as they are. */
import type { ModelIndex } from '../../../model/onnx/model-index.ts';
import { formatError } from '../../../runtime/measure/format-error.ts';
import type { Choices } from '../job/job.ts';
import type { Layer } from '../layers/layer.ts';
import { formatShare, precisionOf, withReason } from '../layers/reasons.ts';
import { PRECISION_NAMES } from '../result/contract.ts';
import type { Ranked } from './rank-weights.ts';
import type { Storage } from './write-weights.ts';

export interface Outcome {
  readonly target: Storage;
  readonly blockSize: number;
  readonly layers: readonly Layer[];
  /** The matrix products that no pin keeps in floats. */
  readonly open: readonly Layer[];
  readonly chosen: ReadonlyMap<Layer, Storage>;
  /** Empty when no ranking was needed. */
  readonly ranked: readonly Ranked[];
}

/** `floats` are the precisions that the nodes compute in. */
export function explainChoices(outcome: Outcome, index: ModelIndex, floats: Choices, pins: Choices): Choices {
  const { target, blockSize, layers, open, chosen, ranked } = outcome;
  const choices = new Map(floats);
  const rankOf = new Map(ranked.map((each) => [each.layer, each]));
  const whyNot = (layer: Layer) => {
    if (layer.isConvolution) return 'TensorRT compresses the weights of matrix products only.';
    const { count, error } = rankOf.get(layer)?.together ?? {};
    if (error === undefined) return `Its ${layer.inputs} inputs do not divide into blocks of ${blockSize}.`;
    const subject = count === 1 ? 'it alone causes' : `it and ${count! - 1} more like it cause`;
    return `With ${PRECISION_NAMES[target]}, ${subject} an error of ${formatError(error)}. Other layers make better use of the budget.`;
  };
  const how =
    target === 'int4-weights'
      ? `Its weights are INT4, with a scale for each block of ${blockSize}.`
      : 'Its weights are INT8, with a scale for each output channel.';
  for (const layer of layers.filter((each) => open.includes(each) || !pins.has(each.name))) {
    const { name } = layer;
    const [precision, sensitivity] = [chosen.get(layer), rankOf.get(layer)?.error];
    const reason = precision === target ? (pins.get(name)?.reason ?? how) : whyNot(layer);
    const choice = precision
      ? { precision, reason }
      : withReason(floats.get(name) ?? precisionOf(index, name), reason);
    choices.set(name, { ...choice, sensitivity });
  }
  return choices;
}

export function summarize({ target, chosen, open }: Outcome): string[] {
  const size = (layers: readonly Layer[]) =>
    layers.reduce((sum, { inputs, outputs }) => sum + inputs * outputs, 0);
  const reached = open.filter((layer) => chosen.get(layer) === target);
  if (reached.length === open.length) return [];
  const share = size(reached) / size(open);
  const others =
    chosen.size > reached.length ? ` INT8 weights are used in ${chosen.size - reached.length} more.` : '';
  return [
    `${PRECISION_NAMES[target]} are used in ${reached.length} of the ${open.length} matrix products, for ${formatShare(share)} of their weights.${others}`,
  ];
}
