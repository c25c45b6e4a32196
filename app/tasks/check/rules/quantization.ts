import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { NO_TENSOR, type TensorId } from '../../../model/onnx/model-index.ts';
import { quote, type Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

/** Operators that ONNX Runtime's quantiser writes, in the standard domain and in its own. */
const INTEGER_OPERATOR =
  /^(DynamicQuantize\w+|(MatMul|Conv)Integer\w*|QLinear\w+|QGemm|QAttention|QEmbedLayerNormalization|QOrdered\w+|QMoE|MatMul(NBits|Bnb4|FpQ4)|GatherBlockQuantized)$/;
const QUANTIZED_SUFFIX = /[._-](quantized|quant|dynamic|q?u?int[48]|q[48](f16)?|bnb4)(?=\.onnx$)/i;
const isQuantizer = (op: string) => /(Quantize|Dequantize)Linear$/.test(op);
const ASYMMETRIC =
  /Non-zero zero point|only supports symmetric quantization|must contains? all zeros|zero.point.* must be (all )?zero/i;

export const QUANTIZED_CONSTANT = /Quantized constant \((.+?)\) is only allowed before/;

function isFromOnnxRuntime({ facts }: Evidence): boolean {
  const { model } = facts.index;
  return (
    model.producerName === 'onnx.quantize' || model.graph.nodes.some(({ op }) => INTEGER_OPERATOR.test(op))
  );
}

/** A message may name uint8 only among the types that would do. */
function isUnsigned(e: Evidence): boolean {
  const isUint8 = (id: TensorId) => e.dtype(id) === 'uint8' || e.facts.inferred(id).dtype === 'uint8';
  return !!e.says(/UINT8/i) && [...e.inputs, e.output()].some(isUint8);
}

function isInt32Bias(e: Evidence): boolean {
  return e.op === 'DequantizeLinear' && e.facts.inferred(e.input(0)).dtype === 'int32';
}

function int32Text(e: Evidence): string {
  return `${e.name(e.input(0))} is quantised to int32, as biases often are; TensorRT dequantises only 8-bit and 4-bit types.`;
}

function floatOriginalAdvice({ surroundings: { modelPath } }: Evidence): string {
  const original = basename(modelPath).replace(QUANTIZED_SUFFIX, '');
  const rest = 'For INT8 in TensorRT, build that one with the precision INT8 (--precision=int8).';
  if (original === basename(modelPath)) return `Check the float model that this one was made from. ${rest}`;
  const where = existsSync(join(dirname(modelPath), original))
    ? `${quote(original)}, in the same folder`
    : `usually published as ${quote(original)}`;
  return `Check the float original instead, ${where}. ${rest}`;
}

function zeroPointText(e: Evidence): string {
  const values = e.facts.valuesOf(e.input(2));
  const nonZero = values?.find((value) => value !== 0);
  if (nonZero === undefined) return `${e.name(e.input(2))} is not zero`;
  return values!.length === 1 ? `is ${nonZero}` : `${e.name(e.input(2))} holds ${nonZero}`;
}

export const quantizationRules: Rule[] = [
  {
    id: 'onnxruntime-quantization',
    stage: 'parse',
    title: 'Quantised for ONNX Runtime',
    summary:
      'The model was quantised for ONNX Runtime, with integer operators or unsigned, offset values. TensorRT takes only symmetric QuantizeLinear and DequantizeLinear pairs around float operators.',
    advice: 'Check the float model that this one was made from.',
    explain(e) {
      const advice = () => floatOriginalAdvice(e);
      if (
        INTEGER_OPERATOR.test(e.op) &&
        e.says(/^false$|Plugin not found|failed to load \w+ plugin|is not supported/)
      ) {
        return {
          explanation: `${e.op} belongs to ONNX Runtime's integer quantisation, which ${e.library} does not run. It takes only symmetric QuantizeLinear and DequantizeLinear pairs around float operators.`,
          advice: advice(),
        };
      }
      if (isInt32Bias(e) && isFromOnnxRuntime(e)) {
        return {
          explanation: `${e.subject} is part of ONNX Runtime's quantisation. ${int32Text(e)}`,
          advice: advice(),
        };
      }
      if (!(isUnsigned(e) || e.says(ASYMMETRIC)) || !isFromOnnxRuntime(e)) return null;
      const fault = e.says(ASYMMETRIC) ? `Its zero point ${zeroPointText(e)}` : 'Its values are uint8';
      return {
        explanation: `${e.subject} is part of ONNX Runtime's quantisation. ${fault}; TensorRT takes only signed values with a zero point of 0.`,
        advice: advice(),
      };
    },
  },
  {
    id: 'asymmetric-quantization',
    stage: 'parse',
    title: 'Asymmetric quantisation',
    summary: 'On a GPU, TensorRT quantises only symmetrically: signed values with a zero point of 0.',
    advice:
      'Quantise again with symmetric int8 (in ONNX Runtime, QInt8 with ActivationSymmetric and WeightSymmetric). The flag that the message suggests is for the DLA only.',
    explain(e) {
      if (e.says(ASYMMETRIC)) {
        return {
          explanation: `The zero point ${zeroPointText(e)}; on a GPU, TensorRT takes only 0.`,
          tensors: [e.input(2)],
        };
      }
      if (!isQuantizer(e.op) || !isUnsigned(e)) return null;
      return {
        explanation: `${e.subject} works in uint8; on a GPU, TensorRT quantises only to signed types.`,
      };
    },
  },
  {
    id: 'quantization-parameter',
    stubSensitive: true,
    title: 'Zero point or scale not constant',
    summary:
      'The builder needs the zero point of a QuantizeLinear or DequantizeLinear node as a stored constant.',
    advice: 'Store the scale and the zero point as initializers, or leave the zero point out.',
    explain(e) {
      const found = e.says(
        /`?(zero_point|scale)`? which is not an initializer|Dynamic shape for (scale) tensor/,
      );
      if (!found) return null;
      const [what, tensor] = found[1] === 'zero_point' ? ['zero point', e.input(2)] : ['scale', e.input(1)];
      const which = e.entry ? `The ${what} ${e.name(tensor)}` : `A ${what}`;
      return {
        explanation: `${which} arrives at run time; TensorRT needs it stored in the model.`,
        tensors: [tensor],
      };
    },
  },
  {
    id: 'quantization-limit',
    title: 'Unsupported form of quantisation',
    summary:
      'QuantizeLinear or DequantizeLinear is used with a type, a size or a scale that TensorRT does not take.',
    advice:
      'Quantise the float model with trtscope (--precision=int8) or NVIDIA Model Optimizer. Both write the forms that TensorRT takes. Or keep this tensor in float.',
    explain(e) {
      if (!isQuantizer(e.op) || e.refusal.crash) return null;
      if (e.says(/even number of elements|odd (last dimension|tensor volume)/)) {
        return {
          explanation: `4-bit values are packed in pairs, and ${e.shapes([e.input(0)])}, which leaves one over.`,
          advice: 'Pad the tensor to an even size, or quantise it to 8 bits.',
        };
      }
      if (e.says(/Scale coefficients must all be positive/)) {
        const bad = e.facts.valuesOf(e.input(1))?.find((value) => !(value > 0));
        return {
          explanation: `The scale ${e.name(e.input(1))} holds ${bad ?? 'a value that is not positive'}; every scale must be above 0.`,
          advice:
            'A zero scale comes from a channel that was all zeros in calibration. Give it a small positive value.',
        };
      }
      if (isInt32Bias(e)) {
        return {
          explanation: int32Text(e),
          advice: 'Keep biases in float (QuantizeBias: False in ONNX Runtime).',
        };
      }
      if (e.says(/output_dtype/) && e.op === 'QuantizeLinear') {
        return {
          explanation: `${e.subject} quantises to ${e.dtype(e.output())}; TensorRT quantises only to int8, int4, FP8 and FP4.`,
        };
      }
      if (!e.says(/output_dtype|only allows .* quantization|block|scale/i)) return null;
      return {
        explanation: `${e.subject} takes ${e.dtype(e.input(0))} to ${e.dtype(e.output())} in a form that is refused: ${e.sentence}`,
      };
    },
  },
  {
    id: 'quantized-constant',
    stage: 'build',
    title: 'Quantised weights read before they are dequantised',
    summary:
      'A node other than DequantizeLinear reads quantised weights, as the Gather of a quantised embedding does.',
    advice: 'Dequantise the weights first.',
    explain(e) {
      const name = e.says(QUANTIZED_CONSTANT)?.[1];
      if (name === undefined) return null;
      const tensor = e.facts.tensorNamed(name) ?? NO_TENSOR;
      return {
        explanation: `${e.subject} reads the quantised weights ${tensor === NO_TENSOR ? quote(name) : e.name(tensor)}, which only DequantizeLinear may do.`,
        tensors: [tensor],
      };
    },
  },
  {
    id: 'narrow-type-outside-quantization',
    stage: 'build',
    title: 'FP8, FP4 or INT4 outside quantisation',
    summary: 'Only QuantizeLinear may write these types, and only DequantizeLinear may read them.',
    advice:
      'Convert with QuantizeLinear and DequantizeLinear (a scale of 1 keeps the values), or stay in float16.',
    explain(e) {
      const found = e.says(/Tensor (.+?) has datatype (\w+) but is not (produced|consumed) by/);
      if (!found) return null;
      const [, name, dtype, verb] = found;
      const [does, allowed] =
        verb === 'produced' ? ['writes', 'QuantizeLinear'] : ['reads', 'DequantizeLinear'];
      return {
        explanation: `${e.subject} ${does} ${quote(name!)} as ${dtype}, which only ${allowed} may do.`,
      };
    },
  },
];
