/**
 * What a caller must know of lengths that a fix has moved into the model's interface. The notes stand in the model's
 * metadata, so they reach the engine's record even when the fixed model is saved and built later.
 */
import type { Model } from './model.ts';

/** Only the first entries of `output` along `axis` are results. The integer output `count` says how many. */
export interface PaddedOutput {
  readonly output: string;
  readonly axis: number;
  /** It holds one number, or one for each row of the batch when `axis` is past the batch's. */
  readonly count: string;
}

/** Only the length of the vector `input` matters. Run once, read `output`, and run again with that length. */
export interface LengthInput {
  readonly input: string;
  readonly output: string;
}

export interface LengthNotes {
  readonly paddedOutputs: readonly PaddedOutput[];
  readonly lengthInputs: readonly LengthInput[];
}

const KEYS = { paddedOutputs: 'trtscope.padded_outputs.v1', lengthInputs: 'trtscope.length_inputs.v1' };

/** A note is left out when it is malformed, or when the model has since lost a tensor that it names. */
export function lengthNotesOf(model: Model): LengthNotes {
  const has = (side: 'inputs' | 'outputs', name: unknown): name is string =>
    model.graph[side].some((port) => port.name === name);
  return {
    paddedOutputs: stored(model, KEYS.paddedOutputs).flatMap(({ output, axis, count }) =>
      has('outputs', output) && has('outputs', count) && Number.isInteger(axis) && Number(axis) >= 0
        ? { output, axis: Number(axis), count }
        : [],
    ),
    lengthInputs: stored(model, KEYS.lengthInputs).flatMap(({ input, output }) =>
      has('inputs', input) && has('outputs', output) ? { input, output } : [],
    ),
  };
}

/** For `edit.afterwards`. The notes that the model already has are kept. */
export function withLengthNotes(model: Model, added: Partial<LengthNotes>): Model {
  const earlier = lengthNotesOf(model);
  const others = (model.metadata ?? []).filter(({ key }) => !Object.values(KEYS).includes(key));
  const notes = (['paddedOutputs', 'lengthInputs'] as const).flatMap((kind) => {
    const all = [...earlier[kind], ...(added[kind] ?? [])];
    return all.length ? { key: KEYS[kind], value: JSON.stringify(all) } : [];
  });
  return { ...model, metadata: [...others, ...notes] };
}

function stored(model: Model, key: string): Record<string, unknown>[] {
  try {
    const notes: unknown = JSON.parse(model.metadata?.find((entry) => entry.key === key)?.value ?? '[]');
    return Array.isArray(notes) ? notes.filter(Boolean) : [];
  } catch {
    return [];
  }
}
