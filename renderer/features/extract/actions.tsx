import { Bug, Package, Scissors } from 'lucide-react';
import type { NodeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import type { Blocker } from '../../../app/tasks/check/result/contract.ts';
import type { Cut } from '../../../app/tasks/export/contract.ts';
import { Button } from '../../components/button.tsx';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { buildPiece } from './build-piece.tsx';
import { showCutDialog } from './cut-dialog.tsx';
import { pieceFrom, pieceOfSelection, pieceUpTo, supportedPiece } from './pieces.ts';
import { showReproDialog } from './repro-dialog.tsx';

interface ModelProps {
  readonly model: ModelView;
}

function CutButton({ model, cut, children }: ModelProps & { cut: Cut | null; children: string }) {
  return (
    cut && (
      <Button size="small" icon={Scissors} onClick={() => showCutDialog(model, cut)}>
        {children}
      </Button>
    )
  );
}

export function CutAtTensor({ model, tensor }: ModelProps & { readonly tensor: TensorId }) {
  return (
    <>
      <CutButton model={model} cut={pieceUpTo(model, [tensor])}>
        Cut up to here…
      </CutButton>
      <CutButton model={model} cut={pieceFrom(model, tensor)}>
        Cut from here…
      </CutButton>
    </>
  );
}

export function CutAtNode({ model, node }: ModelProps & { readonly node: NodeId }) {
  return (
    <CutButton model={model} cut={pieceUpTo(model, model.graph.nodes[node]!.outputs)}>
      Cut up to here…
    </CutButton>
  );
}

export function CutGroup({ model, nodes }: ModelProps & { readonly nodes: readonly NodeId[] }) {
  return (
    <CutButton model={model} cut={pieceOfSelection(model, { kind: 'group', title: '', nodes })}>
      Cut out…
    </CutButton>
  );
}

export function BuildSupported({ model }: ModelProps) {
  const cut = supportedPiece(useCheck(({ result }) => result));
  return (
    cut && (
      <Button
        size="small"
        icon={Package}
        title="Builds an engine, at once, for all that comes before the first nodes that are refused"
        onClick={() => buildPiece(model, cut)}
      >
        Build what is supported
      </Button>
    )
  );
}

export function ReportBlocker({ model, blocker }: ModelProps & { readonly blocker: Blocker }) {
  // Positions in the list settle only when the check is over.
  const position = useCheck(({ result }) =>
    result && !result.progress ? result.blockers.indexOf(blocker) : -1,
  );
  if (position < 0 || blocker.stage === 'file') return null;
  return (
    <Button size="small" icon={Bug} onClick={() => showReproDialog(model, position)}>
      Make a bug report…
    </Button>
  );
}
