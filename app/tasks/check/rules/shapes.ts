/** Sizes that do not fit together: in the model itself, for some inputs only, or only in TensorRT. */
import { MAX_RANK } from '../../../model/declarations/declaration.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { formatDims } from '../../../runtime/profiles/shape-flags.ts';
import { computedLength } from './constants.ts';
import { listOf, type Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

const PROFILE_VIOLATION =
  /k(MIN|OPT|MAX) values for profile|violates? shape constraints|profile.* (not self-consistent|contradictory|inconsistent)|Dimensions with name .* must be equal|contradictory k(MIN|OPT|MAX)/i;
const SHAPE_FAULT =
  /Shape Error|mismatching dimensions|not compatible|but must match|must (be divisible|divide)|must be even|mismatched inputs|negative length|extent of|cannot be negative|axis \(\d+\)|duplicate index|conformable|broadcast|misalign|dimensions? (mismatch|must|should|differ)|must have the same (shape|rank|dimensions|number of dimensions)|volume(?! exceeds)|[Aa]xis must be in|range of axis|out of (range|bounds)|same rank|shape of the|channels|number of spatial|kernel (weights|shape)/i;

/** Whether the builder found sizes that do not fit, which it looks for before it does any real work. */
export function isAboutSizes(message: string): boolean {
  return (
    PROFILE_VIOLATION.test(message) ||
    (SHAPE_FAULT.test(message) && !/Myelin|Recurrence|Conditional/.test(message))
  );
}

/** The sizes that do not fit follow from the profile, and do not clash at every size. */
function isOfProfile(e: Evidence): boolean {
  if (!e.refusal.profile?.length || !isAboutSizes(e.message) || conflictAt(e)) return false;
  return (
    !e.entry ||
    e.inputs.some((id) => e.facts.typeOf(id)?.shape.includes(-1) !== false || !e.facts.valuesOf(id))
  );
}

/** What shape inference found wrong with the node, which owes nothing to TensorRT. */
function conflictAt(e: Evidence): string | undefined {
  return e.facts.shapes.conflicts.find(({ node, kind }) => node === e.entry?.id && kind === 'shape')?.message;
}

/** "x at 2x4x8x8", at the bound that the message names. */
function sizesTried(e: Evidence): string {
  const bound = (e.says(/k(MIN|OPT|MAX)\b/)?.[1]?.toLowerCase() ?? 'opt') as 'min' | 'opt' | 'max';
  return listOf((e.refusal.profile ?? []).map((input) => `${input.name} at ${formatDims(input[bound])}`));
}

function violation(e: Evidence): string {
  return e.sentence.replace(/^(.*?violates? shape constraints: )?(I\w+Layer )?/, '');
}

export const profileRules: Rule[] = [
  {
    id: 'bad-profile',
    stage: 'build',
    title: 'The profile does not fit the model',
    summary:
      'At one of the sizes that were asked for, the shapes of a node do not fit together. No kernel is missing.',
    advice:
      'Change --minShapes, --optShapes and --maxShapes, or leave them out to have the check look for a range that works.',
    explain(e) {
      if (!isOfProfile(e) || !e.refusal.profile?.some(({ source }) => source === 'given')) return null;
      return {
        explanation: `With ${sizesTried(e)}, the shapes ${e.entry ? `of this ${e.op} ` : ''}do not fit: ${violation(e)}`,
      };
    },
  },
  {
    id: 'fixed-size-in-dynamic-model',
    stage: 'build',
    title: 'Open dimension that a node takes as fixed',
    summary:
      "The model's inputs leave a dimension open, but a node works for one size only, so no range of sizes can be built.",
    advice:
      'Export again so that the node takes its size from its input, or build for the one size that fits, with --optShapes alone.',
    explain(e) {
      if (!isOfProfile(e)) return null;
      const target = e.op === 'Reshape' ? e.facts.valuesOf(e.input(1)) : null;
      if (!target) {
        const operands = e.entry ? `: ${e.shapes(e.inputs.slice(0, 3))}` : '';
        return {
          explanation: `${e.subject} fits none of the ranges of sizes that were tried${operands}. With ${sizesTried(e)}: ${violation(e)}`,
          upstream: computedLength(e),
        };
      }
      const fits = target.every((dim) => dim > 0)
        ? `, which holds exactly ${elementCount(target)} elements`
        : '';
      return {
        explanation: `${e.shapes([e.input(0)])}, but this Reshape has the constant target [${target.join(', ')}]${fits}. It fails with ${sizesTried(e)}.`,
        advice:
          'Use -1 or x.size(0) for the open dimension and export again. Or build for the one size that fits, with --optShapes alone.',
      };
    },
  },
];

export const shapeRules: Rule[] = [
  {
    id: 'operand-rank',
    title: 'Rank that the operator does not take',
    summary: `An input has a number of dimensions that TensorRT does not take for this operator. No tensor may have more than ${MAX_RANK}.`,
    advice: 'Reshape the input to a rank that is taken, and the result back.',
    explain(e) {
      if (e.says(/GEMM must have 2D/)) {
        return {
          explanation: `TensorRT's Gemm takes two matrices, but ${e.shapes(e.inputs.slice(0, 2))}.`,
          advice: 'Use MatMul and Add, which take any rank.',
        };
      }
      if (e.op === 'MatMul' && e.rank(e.input(0)) === 1 && e.says(/reshape changes volume/)) {
        return {
          explanation: `${e.shapes()}. That is valid, but TensorRT mishandles a vector times a batch of matrices.`,
          advice: 'Unsqueeze the vector to [1, n], and squeeze that axis out of the result.',
        };
      }
      // A window has two dimensions fewer than its input.
      const rank = e.says(/\(windowSize\)\.nbDims == 2 \|\|/) ? '4 or 5' : e.says(/nbDims == (\d)\.?\)/)?.[1];
      if (rank && e.inputs.length) {
        return {
          explanation: `${e.shapes([e.input(0)])}; ${e.library} takes ${e.op} only on ${rank} dimensions.`,
          advice:
            e.op === 'GridSample'
              ? 'Use TensorRT 11 or TensorRT-RTX, which sample volumes, or sample each slice and blend them.'
              : undefined,
        };
      }
      const deep = [...e.inputs, ...(e.entry?.outputs ?? [])].find((id) => (e.rank(id) ?? 0) > MAX_RANK);
      if (deep !== undefined) {
        return {
          explanation: `${e.name(deep)} has ${e.rank(deep)} dimensions; TensorRT takes up to ${MAX_RANK}.`,
          advice: 'Merge neighbouring axes that move together, so that the tensor has at most 8.',
          tensors: [deep],
        };
      }
      if (
        !e.says(
          /\b[0-9]D\b|at least (two|\d) dimensions|(cannot|must) be a scalar|to a scalar|must have rank|nbDims >=|NCHW format|Rank of input must/,
        ) ||
        !e.inputs.length
      )
        return null;
      return {
        explanation: `${e.subject} is refused for a rank (${e.shapes(e.inputs.slice(0, 3))}): ${e.sentence}`,
      };
    },
  },
  {
    id: 'uneven-split',
    stage: 'parse',
    stubSensitive: true,
    title: 'Split into equal parts fails',
    summary:
      'Split is to make equal parts of an axis that is too short or open, and the parser finds a negative size for the last.',
    advice: 'Give Split the size of each part as its second input.',
    explain: (e) =>
      e.says(/last chunk size is negative/) && {
        explanation: `${e.shapes([e.input(0)])}, and the parser cannot cut it into ${e.node.outputs.length} equal parts: the last would have a negative size.`,
      },
  },
  {
    id: 'shape-mismatch',
    title: 'Shapes that do not fit',
    summary: 'The shapes of the inputs of a node do not fit together, or do not fit its attributes.',
    advice:
      'Compare the shapes with what the source meant. The usual causes are a rounding in a stride or a padding, and an export at another input size.',
    explain(e) {
      const conflict = conflictAt(e);
      if (conflict)
        return {
          explanation: `${conflict} No runtime can compute this.`,
          modelIsWrong: true,
          tensors: e.inputs,
        };
      if (!e.says(SHAPE_FAULT) || e.says(/Myelin/)) return null;
      const operands = e.inputs.length ? ` (${e.shapes(e.inputs.slice(0, 3))})` : '';
      return {
        explanation: `${e.subject} is refused for its shapes${operands}: ${e.sentence}`,
        upstream: computedLength(e),
      };
    },
  },
];
