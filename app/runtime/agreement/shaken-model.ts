/** A reference whose close choices fall now one way and now the other, to show which results hang on them. */
import { GraphEditor } from '../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../model/edit/node-site.ts';
import type { Value } from '../../model/edit/value.ts';
import { isFloat } from '../../model/onnx/data-type.ts';
import { float } from '../../model/onnx/make.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';

/** Scores from this size on are a mask's, and would swamp the mean of the others. */
const MASKED = 1e4;

/** TF32 and FP16 round a value by up to this share of it. */
const LAST_DIGIT = 2 ** -11;

/** Each element of an FP32 value, changed at random by up to this share of itself. */
export function withNoise(value: Value, share: number, seed: number): Value {
  const range = { low: float(-share), high: float(share), seed: float(seed) };
  return value.add(value.mul(value.map('RandomUniformLike', range)));
}

/** Each run changes the last digits of what the model quantizes, which moves some values to the next level. */
export function withShakenLevels(model: Model): Model {
  const edit = new GraphEditor(model);
  for (const entry of edit.index.nodes) {
    if (!/^(Round|QuantizeLinear|DynamicQuantizeLinear)$/.test(entry.node.op)) continue;
    edit.attempt(() => {
      const site = edit.site(entry);
      const [real, ...rest] = site.inputs as [Value, ...Value[]];
      const shaken = withNoise(real.cast('float32'), LAST_DIGIT, entry.id).cast(real.dtype);
      edit.replace(entry, site.copy([shaken, ...rest]));
    });
  }
  return edit.finish().model;
}

/** Each run adds new noise to what the `nodes` decide on. It is well above what an engine within the budget adds. */
export function shakenModel(model: Model, nodes: Iterable<NodeId>, budget: number): Model {
  const edit = new GraphEditor(model);
  let seed = 0;
  const noiseFor = (value: Value) => {
    const single = value.cast('float32');
    const noise = single.map('RandomUniformLike', { low: float(-1), high: float(1), seed: float(++seed) });
    // Integers are exact, so only their ties can fall either way.
    if (!isFloat(value.dtype)) return noise.mul(0.4);
    const size = single.map('Abs');
    const score = size.less(MASKED).where(size, 0);
    return noise.mul(
      score
        .add(score.reduce('Mean'))
        .add(1e-12)
        .mul(2 * budget),
    );
  };
  const shaken = (value: Value) => value.cast('float32').add(noiseFor(value));
  const shakenAt = (site: NodeSite, ...positions: number[]) =>
    site.copy(
      site.inputs.map((value, at) =>
        value && positions.includes(at) ? shaken(value).cast(value.dtype) : value,
      ),
    );

  const rewrite = (site: NodeSite): (Value | undefined)[] => {
    const [first, ...rest] = site.inputs as [Value, ...Value[]];
    switch (site.node.op) {
      case 'NonMaxSuppression':
        return shakenAt(site, 1, 3);
      case 'TopK':
        return [
          site.copy()[0],
          site.copy([shaken(first), ...rest], { dtype: (at) => (at ? 'int64' : 'float32') })[1],
        ];
      case 'ArgMax':
      case 'ArgMin':
        return site.copy([shaken(first)]);
      case 'Equal': {
        const [a, b] = [first.cast('float32'), rest[0]!.cast('float32')];
        return [a.sub(b).map('Abs').greater(noiseFor(a).atLeast(0)).not()];
      }
      default:
        return shakenAt(site, 0);
    }
  };
  for (const id of nodes) {
    const entry = edit.index.nodes[id]!;
    edit.attempt(() => edit.replace(entry, rewrite(edit.site(entry))));
  }
  return edit.finish().model;
}
