/** Options of an operator that ONNX allows and TensorRT does not. */
import { NO_TENSOR } from '../../../model/onnx/model-index.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { listOf, type Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

type Limit = readonly [said: RegExp, attribute: string, limit: string, advice: string];

function limitsRule(text: Omit<Rule, 'explain' | 'stage'>, ops: RegExp, limits: readonly Limit[]): Rule {
  return {
    ...text,
    stage: 'parse',
    explain(e) {
      const found = ops.test(e.op) && limits.find(([said]) => e.says(said));
      if (!found) return null;
      const [, attribute, limit, advice] = found;
      const value = e.attribute(attribute);
      return {
        explanation: `${e.subject} ${value ? `has ${attribute} = ${value}` : `uses ${attribute}`}; ${e.library} ${limit}.`,
        advice,
      };
    },
  };
}

const OUTPUT_ROLES: Readonly<Record<string, readonly string[]>> = {
  LayerNormalization: ['the mean', 'the inverse deviation'],
  BatchNormalization: ['the running mean', 'the running variance'],
  MaxPool: ['the indices'],
  Attention: ['the present key', 'the present value', 'the attention scores'],
};

const REQUIRED_ATTRIBUTES: readonly [RegExp, string][] = [
  [/^Concat$/, 'axis'],
  [/^(Max|Average|Lp)Pool$/, 'kernel_shape'],
  [/^(DepthToSpace|SpaceToDepth)$/, 'blocksize'],
  [/^(LSTM|GRU|RNN)$/, 'hidden_size'],
  [/^LRN$/, 'size'],
  [/^GroupNormalization$/, 'num_groups'],
];

const BATCH_STATISTICS = "Compute the batch's mean and variance with ReduceMean, and normalise by those.";

/** Whether a BatchNormalization holds a mean and a variance other than the zeros and ones that they start as. */
function hasRunningStatistics(e: Evidence): boolean {
  return [0, 1].some((initial) => {
    const stored = e.facts.storedValue(e.input(3 + initial));
    return !stored || e.facts.isUnreadable(stored) || readNumbers(stored).some((value) => value !== initial);
  });
}

const COMBINE_THEN_SCATTER =
  'If no index repeats, Gather the old values, combine them with the updates, and scatter with no reduction. If indices may repeat, that loses updates. A sum is then a MatMul of a one-hot matrix of the indices with the updates.';

export const attributeRules: Rule[] = [
  {
    id: 'training-mode',
    stage: 'parse',
    title: 'Exported in training mode',
    summary: 'BatchNormalization or Dropout is in training mode. TensorRT runs inference only.',
    advice: 'Call model.eval() before exporting.',
    explain(e) {
      const statistics = e.op === 'BatchNormalization' && e.attribute('training_mode') === '1';
      if (!statistics && !e.says(/training_mode == 1|(with|in) training mode/)) return null;
      if (!statistics)
        return { explanation: `${e.subject} has training_mode = 1; TensorRT runs inference only.` };
      const explanation = `${e.subject} has training_mode = 1, so it normalises by the mean and variance of the batch. TensorRT uses only stored ones.`;
      return {
        explanation,
        advice: hasRunningStatistics(e)
          ? `If it should use its stored statistics, call model.eval() before exporting. Otherwise: ${BATCH_STATISTICS}`
          : `${BATCH_STATISTICS} Its stored statistics are only zeros and ones, as with track_running_stats=False. For such a layer, model.eval() changes nothing.`,
      };
    },
  },
  {
    id: 'optional-output',
    stage: 'parse',
    title: 'Optional output that TensorRT does not give',
    summary:
      'The node names one of its optional outputs. TensorRT computes only the first, and refuses the node even if nothing reads the others.',
    advice: 'Remove the extra outputs from the node.',
    explain(e) {
      if (
        !e.says(/mo[dr]e than \d+ outputs|with one output|indices output in MaxPool|more output tensors than/)
      )
        return null;
      const extra = (e.entry?.outputs ?? []).flatMap((id, at) =>
        at && id !== NO_TENSOR ? [{ id, at }] : [],
      );
      const roles = Object.hasOwn(OUTPUT_ROLES, e.op) ? OUTPUT_ROLES[e.op]! : [];
      const named = extra.map(({ id, at }) => `${roles[at - 1] ?? `output ${at}`} (${e.name(id)})`);
      const used = extra.some(
        ({ id }) => e.facts.index.tensors[id]!.isOutput || e.facts.index.tensors[id]!.readers.length,
      );
      return {
        explanation: `${e.subject} also asks for ${listOf(named) || 'further outputs'}; TensorRT gives only its first output.`,
        advice: used
          ? 'The model uses these values, so compute them with nodes of their own, and leave this node one output.'
          : 'Nothing reads them, so they can be removed without changing the results.',
        tensors: extra.map(({ id }) => id),
      };
    },
  },
  limitsRule(
    {
      id: 'pooling-option',
      title: 'Unsupported pooling option',
      summary: 'TensorRT pools without dilation, and in the L1 and L2 norms only.',
      advice: 'Express the pooling with a convolution, or with Pow and AveragePool.',
    },
    /Pool$|^LpNormalization$/,
    [
      [
        /dilations other than 1/,
        'dilations',
        'pools only with dilations of 1',
        'Use a dilated depthwise Conv for an average, or the Max of strided Slices for a maximum.',
      ],
      [
        /Only L1 and L2/,
        'p',
        'takes only 1 and 2',
        'Raise the absolute values to p with Pow, sum them, and take the root.',
      ],
    ],
  ),
  limitsRule(
    {
      id: 'resize-option',
      title: 'Unsupported Resize option',
      summary:
        'Resize uses antialiasing, a coordinate mode, an aspect policy or a choice of axes that TensorRT does not have.',
      advice: 'Export with a plainer interpolation, or resize outside the engine.',
    },
    /^(Resize|Upsample)$/,
    [
      [
        /Antialiasing/,
        'antialias',
        'does not antialias',
        'Export with antialias=False. That changes the results when shrinking; to keep them, resize outside the engine.',
      ],
      [
        /round_prefer_floor/,
        'nearest_mode',
        'takes only round_prefer_floor with tf_half_pixel_for_nn',
        'Use the asymmetric coordinate mode, or round_prefer_floor.',
      ],
      [
        /transformation mode/,
        'coordinate_transformation_mode',
        'takes half_pixel, pytorch_half_pixel, tf_half_pixel_for_nn, asymmetric and align_corners',
        'Use half_pixel. For a crop, Slice first and then resize.',
      ],
      [
        /keep_aspect_ratio_policy/,
        'keep_aspect_ratio_policy',
        'takes only "stretch"',
        'Work out the final sizes yourself, and pass those.',
      ],
      [
        /`axes` attribute/,
        'axes',
        'needs a scale for every axis, in order',
        'Drop axes, and give a scale of 1 for the axes that keep their size.',
      ],
      [/exclude_outside/, 'exclude_outside', 'does not take it in this mode', 'Set exclude_outside to 0.'],
      [
        /(linear|cubic) resizing on the outermost/,
        'mode',
        'interpolates only the last 3 axes (linear) or the last 2 (cubic)',
        'Transpose to channels first before resizing.',
      ],
    ],
  ),
  limitsRule(
    {
      id: 'scatter-option',
      title: 'Unsupported scatter option',
      summary: 'The scatter has a reduction, a mode or a rank that this TensorRT does not take.',
      advice: 'Do the step outside the engine, or with operators that TensorRT has.',
    },
    /Scatter/,
    [
      [
        /attrs\.count\("reduction"\)/,
        'reduction',
        'refuses that attribute whatever its value',
        `If it is "none", remove it, which changes nothing. ${COMBINE_THEN_SCATTER}`,
      ],
      [/reduction/i, 'reduction', 'only overwrites here', COMBINE_THEN_SCATTER],
      [
        /Only linear mode/,
        'mode',
        'takes only "linear"',
        'Wrap the write positions with Mod, and use ScatterND.',
      ],
      [
        /required to be 4D/,
        'a cache that is not of rank 4',
        'takes only [batch, heads, length, size]',
        'Reshape the cache and the update to rank 4.',
      ],
    ],
  ),
  limitsRule(
    {
      id: 'recurrent-option',
      title: 'Unsupported RNN option',
      summary: 'An LSTM, GRU or RNN uses an option that TensorRT does not have.',
      advice: 'Export the layer with its default options.',
    },
    /^(LSTM|GRU|RNN)$/,
    [
      [
        /Coupled input/,
        'input_forget',
        'does not couple the input and forget gates',
        "Store the forget gate's weights as the negated input gate's, and set input_forget to 0.",
      ],
      [
        /reverse pass/,
        'activations',
        'needs the same activations in both directions',
        'Split it into a forward and a reverse node.',
      ],
      [
        /layout/i,
        'layout',
        'takes only sequence-first tensors',
        'Set layout to 0, and Transpose around the node.',
      ],
    ],
  ),
  {
    id: 'topk-limit',
    title: 'K too large',
    summary: "TopK asks for more elements than TensorRT's kernel can return.",
    advice:
      'Lower K. A full sort (torch.sort, argsort) is exported as a TopK of the whole axis: use topk, or sort outside the engine.',
    explain(e) {
      const limit = e.says(
        /K exceeds the maximum value allowed \((\d+)\)|\bk (?:>= 0 && k )?<= kMAX_TOPK_K|k > 0 && k <= (\d+)/,
      );
      if (!limit) return null;
      const k = e.attribute('k') ?? e.facts.valuesOf(e.input(1))?.[0];
      return {
        explanation: `K ${k === undefined ? 'can grow past the limit' : `is ${k}`}; the builder takes up to ${limit[1] ?? limit[2] ?? 3840}.`,
      };
    },
  },
];

/** Tried after the rules that know their operator. */
export const generalAttributeRules: Rule[] = [
  {
    id: 'missing-attribute',
    stage: 'parse',
    title: 'Required attribute missing',
    summary: 'The node lacks an attribute that its operator requires.',
    advice:
      'Add the attribute, or export the model again. A wrong opset number also causes this, since attributes become inputs over time.',
    modelIsWrong: true,
    explain(e) {
      const [, ...said] = e.says(/Attribute not found: (\w+)|Attribute (\w+) is missing/) ?? [];
      // When an importer misses an attribute, the parser says only "Invalid Node".
      const required = REQUIRED_ATTRIBUTES.find(
        ([ops, name]) => !e.sentence && ops.test(e.op) && !e.attribute(name),
      );
      const name = said.find(Boolean) ?? required?.[1];
      if (!name) return null;
      return { explanation: `${e.subject} has no attribute "${name}", which it needs at opset ${e.opset}.` };
    },
  },
  {
    id: 'unsupported-attribute',
    stage: 'parse',
    title: 'Unsupported attribute value',
    summary: 'An attribute of the node has a value that TensorRT does not take.',
    advice: 'Export the step with another value of that attribute, or as simpler operators.',
    explain(e) {
      const words = new Set(e.sentence.toLowerCase().split(/\W+/));
      const named =
        !e.says(/Internal Error|Myelin/) &&
        e.node.attributes.find(({ name }) => words.has(name.toLowerCase()));
      const [, wanted] = e.says(/only with (\w+) ?= ?\S/) ?? [];
      const fault = named
        ? `has ${named.name} = ${e.attribute(named.name)}`
        : wanted && `leaves ${wanted} at its default`;
      return fault ? { explanation: `${e.subject} ${fault}, which is refused: ${e.sentence}` } : null;
    },
  },
];
