/** Values that TensorRT needs when it builds, and that the model gives only when it runs. */
import { MAIN_SCOPE, NO_TENSOR, type TensorId } from '../../../model/onnx/model-index.ts';
import { quote, type Evidence } from './evidence.ts';
import type { Diagnosis, Rule } from './rule.ts';

const NEEDS_CONSTANT =
  /build-time constant|is not a constant|(be|as) an initializer|be a constant|dynamic axes|must be (a )?weights?\b/i;

/** Which input a message means, by operator. For the rest it is the first input after the data that is not stored. */
const CONSTANT_INPUTS: readonly [RegExp, position: number, role: string][] = [
  [/^(Reduce|Squeeze|Unsqueeze)/, 1, 'axes'],
  [/^(Slice|Pad)$/, 3, 'axes'],
  [/^CumSum$/, 1, 'axis'],
  [/^Conv$/, 1, 'weights'],
  [/^Dropout$/, 2, 'training mode'],
  [/^TopK$/, 1, 'K'],
];

function isModelInput(e: Evidence, id: TensorId): boolean {
  const { origin, scope } = e.facts.index.tensors[id]!;
  return origin === 'input' && scope === MAIN_SCOPE;
}

/** TensorRT 10.6 gives no reason for computed axes, and blames the shapes for the computed weights of a 1-D Conv. */
function needsConstantUnsaid(e: Evidence): boolean {
  const second = e.input(1);
  if (second === NO_TENSOR || e.facts.storedValue(second)) return false;
  if (/^(CumSum|Squeeze|Unsqueeze)$/.test(e.op)) return !e.sentence;
  const isOneDimensional = [e.input(0), second].every((id) => e.facts.typeOf(id)?.shape.length === 3);
  return e.op === 'Conv' && isOneDimensional && e.says(/misaligns with the input kernel/) !== null;
}

function explainNotConstant(e: Evidence): Diagnosis {
  const [, position, role] = CONSTANT_INPUTS.find(([pattern]) => pattern.test(e.op)) ?? [];
  const computed = e.inputs.slice(1).find((id) => !e.facts.storedValue(id)) ?? NO_TENSOR;
  const tensor = position === undefined ? computed : e.input(position);
  if (tensor === NO_TENSOR)
    return { explanation: `${e.subject} needs a constant that it is not given: ${e.sentence}` };
  const needs = `TensorRT needs the ${role ?? /(\w+) must be an initializer/.exec(e.message)?.[1] ?? 'input'} of ${e.op} when it builds`;
  const producer = e.producer(tensor);
  if (producer === null) {
    return {
      explanation: `${needs}, but ${e.name(tensor)} is an input, known only at run time.`,
      advice: `Store ${e.name(tensor)} in the model as an initializer, and take it off the inputs.`,
      tensors: [tensor],
    };
  }
  const foldable = e.facts.natureOf(tensor) === 'constant';
  const input = e.traceUp([tensor], (id) => isModelInput(e, id));
  const from = foldable || input === null ? '' : ` from the input ${e.name(input)}`;
  return {
    explanation: `${needs}, but ${e.name(tensor)} is computed${from}${foldable ? ', although it never changes' : ''}.`,
    advice: foldable ? 'Store its value as an initializer.' : undefined,
    upstream: { node: producer, text: `${e.name(tensor)} comes from ${e.nodeName(producer)}.` },
    tensors: [tensor],
  };
}

export const SQUEEZE_WITHOUT_AXES = /ISqueezeLayer without an axes input|Cannot infer squeeze dimensions/;
export const NAME_THE_AXES =
  'Give the Squeeze its axes. In PyTorch, write x.squeeze(1) in place of x.squeeze(), and export again.';

/** Comes before the rules on profiles, since the builder words it as a fault of the sizes. */
export const squeezeRule: Rule = {
  id: 'squeeze-without-axes',
  stubSensitive: true,
  title: 'Squeeze without axes',
  summary:
    'A Squeeze that names no axes drops every dimension of size 1. An open dimension may be 1 or not, but the ranks in an engine are fixed.',
  advice: NAME_THE_AXES,
  explain: (e) =>
    e.says(SQUEEZE_WITHOUT_AXES) && {
      explanation: `This Squeeze names no axes${e.entry ? `, and ${e.shapes()}` : ''}. The rank of its output would change when an open dimension is 1.`,
    },
};

/** The Range, Resize or the like nearest upstream whose size is worked out from the contents of a tensor. */
export function computedLength(e: Evidence): Diagnosis['upstream'] {
  const sizedByData = (id: TensorId) => {
    const entry = e.facts.index.nodes[e.producer(id) ?? -1];
    const from = { Range: 0, ConstantOfShape: 0, Expand: 1, Tile: 1 }[entry?.node.op ?? ''];
    return (
      typeof from === 'number' &&
      entry!.inputs.slice(from).some((input) => e.facts.natureOf(input) === 'data')
    );
  };
  const node = e.producer(e.traceUp(e.inputs, sizedByData) ?? NO_TENSOR);
  return node === null
    ? null
    : { node, text: `The length comes from ${e.nodeName(node)}, which works it out from the data.` };
}

export const constantRules: Rule[] = [
  {
    id: 'needs-constant',
    stubSensitive: true,
    title: 'Input must be a constant',
    summary:
      'TensorRT needs an input of the node, such as its axes, when it builds. The model gives it only at run time.',
    advice: 'Make the value a constant in the source (a plain number, not a tensor), and export again.',
    explain: (e) =>
      e.op !== 'If' && (e.says(NEEDS_CONSTANT) || needsConstantUnsaid(e)) ? explainNotConstant(e) : null,
  },
  {
    id: 'float-shape-input',
    stubSensitive: true,
    title: 'A float input decides a shape',
    summary:
      "The values of one of the model's inputs decide the size of a tensor. TensorRT allows that only for int32 and int64 inputs.",
    advice:
      'Store the input as a constant, or work the size out in your own code and pass it as an int64 input.',
    explain(e) {
      const found = e.says(/Network input (.+?) is a shape tensor and must have type/);
      if (!found) return null;
      const input = e.facts.tensorNamed(found[1]!) ?? NO_TENSOR;
      const what =
        e.op === 'Loop'
          ? 'how often this Loop runs'
          : `the size of ${e.entry ? `this ${e.op}'s output` : 'a tensor'}`;
      return {
        explanation: `The ${e.dtype(input)} input ${quote(found[1]!)} decides ${what}. Only int32 and int64 inputs may decide a size.`,
        advice:
          e.op === 'Resize'
            ? 'Store the scales as a constant, or give Resize int64 sizes in their place.'
            : undefined,
        upstream: computedLength(e),
        tensors: [input],
      };
    },
  },
  {
    id: 'computed-shape',
    stubSensitive: true,
    title: 'Size worked out from the data',
    summary:
      "A tensor's size is worked out from the values of another, in a way that TensorRT cannot follow.",
    advice: 'Make the size a constant, or work it out in your own code and pass it as an int64 input.',
    explain(e) {
      if (e.says(/isInFlight/)) {
        const deciding = e.op === 'Range' || e.inputs.length === 1 ? e.inputs : e.inputs.slice(1, 2);
        const tensor = deciding.find((id) => e.facts.natureOf(id) === 'data') ?? deciding[0] ?? NO_TENSOR;
        const by = tensor === NO_TENSOR ? 'a value' : `the ${e.dtype(tensor)} tensor ${e.name(tensor)}`;
        return {
          explanation: `The size of this ${e.op || 'layer'}'s output is decided by ${by}, known only at run time. TensorRT fails on that with an internal assertion.`,
          tensors: [tensor],
        };
      }
      const upstream =
        e.says(/dims should be non-negative|cannot be used to compute a shape tensor|data.dependent/i) &&
        computedLength(e);
      if (!upstream && !e.says(/cannot be used to compute a shape tensor/)) return null;
      return {
        explanation: `${e.subject} works on a size that is worked out from the data, which TensorRT cannot follow here.`,
        upstream,
      };
    },
  },
  {
    id: 'needs-fixed-size',
    stubSensitive: true,
    title: 'Dimension must be fixed',
    summary:
      'The operator needs a dimension of its input to be a fixed number, and the model leaves it open.',
    advice:
      'Fix that dimension in the inputs: leave it out of dynamic_axes or dynamic_shapes when exporting.',
    explain(e) {
      if (
        !e.says(
          /dynamically shaped|cannot be dynamic|dynamic (shape|dimension|channel)|must be (static|known at build|a build.time)|must have (static|fixed|build.time)/i,
        )
      )
        return null;
      return {
        explanation: `${e.subject} needs a fixed size, and ${e.shapes(e.inputs.slice(0, 2))}: ${e.sentence}`,
      };
    },
  },
];
