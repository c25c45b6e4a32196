import type { Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

const DECOMPOSE = 'Write the attention as MatMul, Softmax and MatMul, which TensorRT fuses where it can.';

function headSize(e: Evidence): number | undefined {
  const shape = e.facts.typeOf(e.input(0))?.shape ?? [];
  const heads = shape.length === 4 ? 1 : Number(e.attribute('q_num_heads') ?? e.attribute('num_heads'));
  const size = (shape.at(-1) ?? -1) / heads;
  return size > 0 ? size : undefined;
}

function refusedOption(e: Evidence): string | null {
  if (e.says(/softcap/))
    return `has softcap = ${e.attribute('softcap')}, which TensorRT's attention does not have`;
  if (e.says(/softmax precision/)) return "sets softmax_precision, which TensorRT's attention does not have";
  if (e.says(/mask cannot be used together|setMask/))
    return 'has both a mask and is_causal = 1; TensorRT takes one or the other';
  if (e.says(/mask must be broadcastable/))
    return `has a mask that does not cover all the keys: ${e.shapes([e.input(3), e.input(1)])}`;
  if (e.says(/Key and Value must have the same shape/)) {
    return `has keys and values of different sizes (${e.shapes([e.input(1), e.input(2)])}); TensorRT needs them equal`;
  }
  return null;
}

export const attentionRules: Rule[] = [
  {
    id: 'attention-option',
    stage: 'parse',
    title: 'Unsupported attention option',
    summary: "The Attention node uses an option that TensorRT's fused attention does not have.",
    advice: DECOMPOSE,
    explain(e) {
      const option = e.op.endsWith('Attention') && refusedOption(e);
      return option ? { explanation: `${e.subject} ${option}.` } : null;
    },
  },
  {
    id: 'attention-kernel',
    stage: 'build',
    title: 'No kernel for this attention',
    summary:
      'The builder runs an Attention node only as one fused kernel, and has none for this element type or head size.',
    advice: `Convert the model to float16, with a head size such as 64. Or: ${DECOMPOSE}`,
    explain(e) {
      if (!e.says(/not supported by a dedicated kernel/)) return null;
      if (!e.op.endsWith('Attention'))
        return { explanation: 'The builder has no fused kernel for an attention in this model.' };
      const size = headSize(e);
      const dtype = e.dtype(e.input(0));
      return {
        explanation: `The builder has no fused kernel for attention in ${dtype}${size ? ` with a head size of ${size}` : ''}. float16 with a head size of 64 has one.`,
        advice: dtype === 'float32' ? undefined : DECOMPOSE,
      };
    },
  },
  {
    id: 'attention-shared-input',
    stage: 'build',
    title: 'Query and key are one tensor',
    summary:
      "TensorRT's builder crashes on a fused attention whose query and key are the same tensor. The model is valid.",
    advice: `Project the query and the key separately; an Identity between them does not help. Or: ${DECOMPOSE}`,
    explain(e) {
      const source = (position: number) =>
        e.traceUp(
          [e.input(position)],
          (id) => e.facts.index.nodes[e.producer(id) ?? -1]?.node.op !== 'Identity',
        );
      if (e.refusal.crash?.kind !== 'crash' || !e.op.endsWith('Attention') || source(0) !== source(1))
        return null;
      return {
        explanation: `The builder crashed (${e.refusal.crash.cause}) on this ${e.op}, whose query and key are both ${e.name(source(0)!)}.`,
      };
    },
  },
];
