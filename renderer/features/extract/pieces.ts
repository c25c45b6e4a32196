/** The pieces that the screen offers to cut. Each is null where there would be nothing to cut. */
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import type { CheckResult } from '../../../app/tasks/check/result/contract.ts';
import type { Cut } from '../../../app/tasks/export/contract.ts';
import type { ModelView } from '../../stores/model-view.ts';
import type { Selection } from '../../stores/selection.ts';

export function supportedPiece(result: CheckResult | null): Cut | null {
  if (!result || result.progress || result.verdict !== 'blocked') return null;
  const statuses = new Set(result.subgraphs.map(({ status }) => status));
  const isMixed = statuses.has('supported') && statuses.has('unsupported');
  return isMixed ? { piece: { kind: 'supported' }, title: 'What is supported', suffix: '.supported' } : null;
}

function isCuttable({ graph, producers }: ModelView, tensor: TensorId): boolean {
  const view = graph.tensors[tensor];
  return !!view && !view.scope && !view.constant && producers[tensor]! >= 0;
}

export function pieceUpTo(model: ModelView, tensors: readonly TensorId[]): Cut | null {
  const to = tensors.filter((tensor) => isCuttable(model, tensor));
  return to.length > 0
    ? { piece: { kind: 'between', from: [], to }, title: 'Everything up to here', suffix: '.front' }
    : null;
}

export function pieceFrom(model: ModelView, tensor: TensorId): Cut | null {
  if (!isCuttable(model, tensor) || model.readersOf(tensor).length === 0) return null;
  return {
    piece: { kind: 'between', from: [tensor], to: [] },
    title: 'Everything from here on',
    suffix: '.back',
  };
}

export function pieceOfSelection(model: ModelView, selection: Selection | null): Cut | null {
  if (!selection) return null;
  if (selection.kind === 'tensor') return pieceUpTo(model, [selection.id]);
  const nodes = selection.kind === 'node' ? [selection.id] : selection.nodes;
  return { piece: { kind: 'nodes', nodes }, title: 'The selected nodes', suffix: '.cut' };
}
