/** Operators of ONNX Runtime that the parser tries to import, so that its message is about something else. */
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

const LACKS_PLUGIN = /Plugin not found|failed to load \w+ plugin|Op type \S+ is not supported/;

function attentionText(e: Evidence): string | null {
  const own = `${e.op} is ONNX Runtime's own operator`;
  switch (operatorKey(e.node)) {
    case 'com.microsoft.Attention':
      return e.says(LACKS_PLUGIN)
        ? null
        : "This Attention is ONNX Runtime's own, and takes an input with its weights and bias. The parser ignores the domain, and reads those as the query, key and value of ONNX's Attention. Its message follows from that.";
    case 'com.microsoft.GroupQueryAttention':
      return e.isRtx || e.says(LACKS_PLUGIN)
        ? `${own}, with the key-value cache inside. ${e.library} needs a plugin for it, which this installation does not hold.`
        : null;
    case 'com.microsoft.RotaryEmbedding':
      return e.says(/num_heads/)
        ? `${own}, and works out the number of heads from its tables. ${e.library} needs it in the attribute num_heads.`
        : null;
    default:
      return null;
  }
}

export const onnxRuntimeRules: Rule[] = [
  {
    id: 'onnxruntime-attention',
    stage: 'parse',
    title: "ONNX Runtime's own attention",
    summary:
      "The node is one of ONNX Runtime's attention operators, written by its graph optimiser or its model builder. It is not part of ONNX.",
    advice:
      'Export the model from PyTorch with plain attention, and do not optimise it for ONNX Runtime. TensorRT does its own fusing.',
    explain(e) {
      const explanation = attentionText(e);
      return explanation ? { explanation } : null;
    },
  },
  {
    id: 'onnxruntime-block-weights',
    stage: 'parse',
    title: "Weights in ONNX Runtime's block format",
    summary:
      "MatMulNBits and GatherBlockQuantized hold weights of a few bits in ONNX Runtime's own layout. TensorRT takes such weights through DequantizeLinear with a block size.",
    advice:
      'Quantise the float model again to the Q/DQ form (in ONNX Runtime, quant_format=QuantFormat.QDQ).',
    explain(e) {
      if (!/^com\.microsoft\.(MatMulNBits|GatherBlockQuantized)$/.test(operatorKey(e.node))) return null;
      const said = e.says(LACKS_PLUGIN) ? 'has no plugin for it' : `refuses it (${e.sentence.slice(0, -1)})`;
      return {
        explanation: `${e.subject} holds ${e.attribute('bits') ?? 4}-bit weights in ONNX Runtime's own layout, and ${e.library} ${said}. It takes such weights through DequantizeLinear with a block size.`,
      };
    },
  },
];
