/**
 * Some models turn a change in the last digit into another result, as a vocoder does with the phase of its waveform.
 * Their outputs cannot judge a rewrite. That is believed only when the old model shows it, against itself.
 */
import { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { MAIN_SCOPE } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { withNoise } from '../../../runtime/agreement/shaken-model.ts';
import { judge, type Tolerance } from '../../../runtime/measure/judge.ts';
import { named } from './translation.ts';

/** A few units in the last place of FP32, as another order of operations costs. */
const NOISE = 2 ** -21;
/** One draw of noise gives only the order of size. */
const MOST_BEYOND_NOISE = 4;

/** The same model, with the last digits of these FP32 tensors changed at random. */
export function withRoundingNoise(model: Model, tensors: ReadonlySet<string>): Model {
  const edit = new GraphEditor(model);
  for (const entry of edit.index.nodes.filter(
    ({ scope, bodies }) => scope === MAIN_SCOPE && !bodies.length,
  )) {
    if (!entry.node.outputs.some((name) => tensors.has(name))) continue;
    const noisy = (value: Value) => (value.dtype === 'float32' ? withNoise(value, NOISE, entry.id) : value);
    edit.attempt(() => edit.replace(entry, edit.site(entry).copy().map(noisy)));
  }
  return edit.finish().model;
}

/** The outputs of each run. */
type Results = readonly (readonly Tensor[])[];

/** Whether each output that the change moves past the bound is moved about as far by noise. */
export function noiseExplains(old: Results, changed: Results, noisy: Results, bound: Tolerance): boolean {
  const isFinite = (tensor?: Tensor) => !!tensor && readNumbers(tensor).every(Number.isFinite);
  return old[0]!.every(({ name, dtype }) => {
    const against = (results: Results) =>
      old.map((outputs, nth) => judge(named(outputs, name)!, named(results[nth]!, name), bound));
    const [moved, shaken] = [against(changed), against(noisy)];
    if (moved.every(({ matches }) => matches)) return true;
    if (!isFloat(dtype) || ![...changed, ...noisy].every((outputs) => isFinite(named(outputs, name))))
      return false;
    const worst = (found: typeof moved) => Math.max(...found.map(({ error }) => error ?? Infinity));
    return shaken.some(({ matches }) => !matches) || worst(moved) <= MOST_BEYOND_NOISE * worst(shaken);
  });
}
