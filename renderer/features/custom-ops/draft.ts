/** A declaration's outputs as the form holds them, and what is wrong with them. */
import { findDeclarationFaults } from '../../../app/model/declarations/check-declaration.ts';
import { TENSORRT_TYPES, type OutputDeclaration } from '../../../app/model/declarations/declaration.ts';
import { formatTerm } from '../../../app/model/declarations/expression.ts';
import {
  ExpressionError,
  parseShape,
  type LocatedTerm,
} from '../../../app/model/declarations/parse-expression.ts';
import type { ModelGraph, NodeView } from '../../../app/session/api/view.ts';

export interface DraftOutput {
  readonly dtype: OutputDeclaration['dtype'];
  /** As typed: `in1[0], in0[1], 7, 7`. */
  readonly shape: string;
}

export interface DraftFault {
  readonly message: string;
  readonly start: number;
  readonly end: number;
}

export interface DraftReading {
  /** One for each output. */
  readonly faults: readonly (DraftFault | null)[];
  /** Null while there is any fault. */
  readonly outputs: OutputDeclaration[] | null;
}

/** What a `size()` needs beside the output that has the size. */
export const SIZE_HOLDER: DraftOutput = { dtype: 'int32', shape: '' };

export function draftOf(outputs: readonly OutputDeclaration[]): DraftOutput[] {
  return outputs.map(({ dtype, shape }) => ({ dtype, shape: shape.join(', ') }));
}

/** Starts from what the file says of each output, where that is complete, and otherwise from the first input. */
export function firstDraft(graph: ModelGraph, node: NodeView): DraftOutput[] {
  const first = node.inputs.findIndex((input) => input >= 0);
  const likeInput: DraftOutput =
    first < 0 ? { dtype: 'float32', shape: '1' } : { dtype: `in${first}`, shape: `in${first}` };
  return node.outputs.map((id) => {
    const { dtype, shape } = graph.tensors[id] ?? {};
    return {
      dtype: TENSORRT_TYPES.find((type) => type === dtype) ?? likeInput.dtype,
      shape: shape?.every((size) => typeof size === 'number') ? shape.join(', ') : likeInput.shape,
    };
  });
}

export function readDraft(draft: readonly DraftOutput[]): DraftReading {
  const faults: (DraftFault | null)[] = draft.map(() => null);
  const shapes = draft.map(({ shape }, output): LocatedTerm[] => {
    try {
      return parseShape(shape);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      faults[output] = { message: error.message, start: error.start, end: error.end };
      return [];
    }
  });
  const parsed = draft.map(({ dtype }, output) => ({
    dtype,
    terms: shapes[output]!.map(({ term }) => term),
  }));
  for (const { output, term, message } of findDeclarationFaults(parsed)) {
    const { start, end } = shapes[output]![term]!;
    faults[output] ??= { message, start, end };
  }
  const outputs = parsed.map(({ dtype, terms }) => ({ dtype, shape: terms.map(formatTerm) }));
  return { faults, outputs: faults.some(Boolean) ? null : outputs };
}
