/** Failures of TensorRT itself, and the honest last resort for a message that no rule knows. */
import { describeCrash } from '../../../runtime/tensorrt/library/outcome.ts';
import { computedLength } from './constants.ts';
import { listOf, type Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

const OUT_OF_MEMORY =
  /out ?of ?memory|bad_alloc|insufficient (device |host |workspace ?)?memory|insufficient workspace|within workspace limit|MEM_ALLOC_FAILED|cudaErrorMemoryAllocation|could not be allocated|exceeds .*(workspace|memory pool)/i;

const REPORT =
  'Try another release of TensorRT, or express this step with other operators. NVIDIA takes reports at github.com/NVIDIA/TensorRT.';

const WITHOUT_TURING = 'Leave 7.5 out of the GPUs to build for (--computeCapabilities).';

function operands(e: Evidence): string {
  const types = e.inputs.slice(0, 4).map((id) => `${e.dtype(id)} ${e.shape(id)}`);
  return types.length ? ` on ${listOf(types)}` : '';
}

export const memoryRule: Rule = {
  id: 'out-of-memory',
  title: 'Out of memory',
  summary:
    'TensorRT ran out of memory. That is a limit of this machine or of the sizes asked for; no kernel is missing.',
  advice:
    'Lower the largest sizes of the profile, raise the workspace limit, free memory, or build on a larger machine.',
  explain(e) {
    if (!e.says(OUT_OF_MEMORY)) return null;
    if (e.says(/workspace/i)) {
      return {
        explanation: 'A layer needs more scratch memory than the workspace limit allows. Its kernels exist.',
        advice: 'Raise the workspace limit, or lower the largest sizes of the profile.',
      };
    }
    return {
      explanation: `TensorRT ran out of memory while it was ${e.refusal.stage === 'build' ? 'building' : 'parsing'}.`,
    };
  },
};

export const crashRule: Rule = {
  id: 'tensorrt-crash',
  title: 'TensorRT crashed or hung',
  summary:
    'The parser or the builder died, or made no progress. That is a fault of TensorRT, even if the model is wrong too.',
  advice: REPORT,
  explain(e) {
    const { crash, stage } = e.refusal;
    if (!crash) return null;
    const where = e.entry ? ` on this ${e.op}${operands(e)}` : '';
    return {
      explanation: `The ${stage === 'build' ? 'builder' : 'parser'} of ${e.library} ${describeCrash(crash)}${where}.`,
    };
  },
};

export const failureRules: Rule[] = [
  {
    id: 'addend-taken-for-bias',
    stage: 'build',
    title: 'Add after a convolution, taken for its bias',
    summary:
      'The builder folds a constant-filled tensor that is added to a convolution, such as zeros_like(x), into its bias, and then fails an assertion on its rank. The model is valid.',
    advice: 'Remove the addition of zeros, which changes nothing. Add any other fill as a scalar.',
    explain(e) {
      if (!e.says(/nbdims_bias/)) return null;
      const fill = e.inputs.find((id) => e.facts.inferred(id).fill !== undefined);
      const added =
        fill === undefined
          ? 'a filled tensor'
          : `${e.name(fill)}, a tensor filled with ${e.facts.inferred(fill).fill},`;
      return {
        explanation: `${e.subject} adds ${added} to a convolution's result. The builder takes it for a bias, and fails an assertion.`,
      };
    },
  },
  {
    id: 'not-on-turing',
    stage: 'build',
    title: 'Not supported on Turing',
    summary:
      'TensorRT-RTX has fewer kernels for Turing (compute capability 7.5, the RTX 20 series) than for later GPUs.',
    advice: WITHOUT_TURING,
    explain(e) {
      const limit = e.says(/for Turing \(SM75\): (.*?)\.?\)*$/m)?.[1];
      if (!limit) return null;
      return {
        explanation: `${e.subject} cannot be built for compute capability 7.5 (Turing). On those GPUs, ${limit}.`,
        advice: limit.includes('FP32')
          ? `Convert the model to FP16 ("trtscope fix --fp16"). Or: ${WITHOUT_TURING}`
          : undefined,
      };
    },
  },
  {
    id: 'strided-dilated-deconvolution',
    stage: 'build',
    title: 'ConvTranspose with both strides and dilations',
    summary: 'The builder has kernels for a transposed convolution with strides or with dilations, not both.',
    advice: "Put the dilation's gaps into the weights as zeros, and set the dilations to 1.",
    explain(e) {
      if (!e.says(/Strided & Dilated Deconv/)) return null;
      const values = `strides ${e.attribute('strides')} and dilations ${e.attribute('dilations')}`;
      return {
        explanation: `${e.subject} has ${e.op === 'ConvTranspose' ? values : 'both strides and dilations'}. ${e.library} takes one or the other.`,
      };
    },
  },
  {
    id: 'resize-of-open-size',
    stage: 'build',
    title: 'Resize of open size that the builder fails on',
    summary:
      'The builder fails an assertion of its own on some Resize nodes of open size, such as two behind a recurrent layer. The model is valid.',
    advice: 'Give the inputs fixed sizes, or repeat the elements with Expand and Reshape.',
    explain: (e) =>
      e.says(/resize_lowering/) && {
        explanation: `The builder of ${e.library} fails an assertion of its own while it rewrites a Resize of open size.`,
      },
  },
  {
    id: 'tensor-too-large',
    stage: 'build',
    title: 'Tensor too large',
    summary: 'A tensor would have more elements than TensorRT can index.',
    advice: 'Lower the largest sizes of the profile, or process the input in pieces.',
    explain: (e) =>
      e.says(/volume exceeds|exceeds .*(2\^31|2147483647)|too (large|big) (a )?(tensor|volume)/i) && {
        explanation: `${e.subject} works on a tensor that is too large: ${e.sentence}`,
      },
  },
  {
    id: 'no-kernel',
    stage: 'build',
    title: 'No kernel for this layer',
    summary: 'The node parses, but the builder has no implementation of it for these types and shapes.',
    advice:
      'Try float32 or float16 for this step, express it with other operators, or cut the model before it ("trtscope cut").',
    explain: (e) =>
      e.says(
        /no runners that implement|Could not find any implementation|No supported formats|could not find any supported formats/i,
      ) && {
        explanation: `The builder of ${e.library} has no kernel for ${e.entry ? `${e.op}${operands(e)}` : 'one of the layers'}.`,
        upstream: computedLength(e),
      },
  },
  {
    id: 'internal-error',
    stubSensitive: true,
    title: 'Internal error in TensorRT',
    summary:
      "One of TensorRT's own assertions failed. Such a message says where TensorRT stopped, not what the model did.",
    advice: REPORT,
    explain: (e) =>
      e.says(/Internal Error|Myelin|CHECK\(.*\) failed/) && {
        explanation: `${e.library} stopped with an internal error${e.entry ? ` at this ${e.op}${operands(e)}` : ''}: ${e.sentence}`,
        upstream: computedLength(e),
      },
  },
];

export const fallbackRule = {
  id: 'unrecognized',
  stubSensitive: true,
  title: 'Refused, with a message that trtscope does not know',
  summary:
    "TensorRT refused this, and no rule knows its message. The library's own words are all there is to go on.",
  advice:
    "Compare the node's inputs and attributes with the message. Expressing the step with other operators, or another TensorRT, may help.",
  explain: (e: Evidence) => ({
    explanation: `${e.library} refused ${e.entry ? `this ${e.op}${operands(e)}` : 'the model'}${e.sentence ? `, saying: ${e.sentence}` : ' and gave no reason, as it does when a node lacks an input or an attribute that its operator needs.'}`,
  }),
} satisfies Rule;
