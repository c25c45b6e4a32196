import type { Command } from '../../commands/command.ts';
import { useCheck } from '../../stores/check.ts';
import { useDocument } from '../../stores/document.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { useSelection } from '../../stores/selection.ts';
import type { Feature } from '../feature.ts';
import { BuildSupported, CutAtNode, CutAtTensor, CutGroup, ReportBlocker } from './actions.tsx';
import { buildPiece } from './build-piece.tsx';
import { showCutDialog } from './cut-dialog.tsx';
import { pieceOfSelection, supportedPiece } from './pieces.ts';
import { copyMarkdown, saveReport } from './reports.ts';
import { announceSavedModels } from './save-model-file.ts';

/** A command that is enabled while `subject` finds something in the open model, and is then run on that. */
function commandOn<Subject>(
  subject: (model: ModelView) => Subject | null,
  run: (model: ModelView, found: Subject) => unknown,
): Pick<Command, 'enabled' | 'run'> {
  const find = () => {
    const { model } = useDocument.getState();
    const found = model && subject(model);
    return found && { model: model!, found };
  };
  return {
    enabled: () => !!find(),
    run() {
      const target = find();
      return target && run(target.model, target.found);
    },
  };
}

const selected = (model: ModelView) => pieceOfSelection(model, useSelection.getState().selection);
const supported = () => supportedPiece(useCheck.getState().result);

function finishedCheck() {
  const { result } = useCheck.getState();
  return result?.progress === null ? result : null;
}

export const extractFeature: Feature = {
  start: announceSavedModels,
  commands: [
    {
      id: 'extract.selection',
      title: 'Cut out the selection…',
      menu: 'Model',
      group: 40,
      keywords: 'extract subgraph save piece',
      ...commandOn(selected, showCutDialog),
    },
    {
      id: 'extract.saveSupported',
      title: 'Cut out what is supported…',
      menu: 'Model',
      group: 40,
      keywords: 'extract trunk backbone save',
      ...commandOn(supported, showCutDialog),
    },
    {
      id: 'extract.buildSupported',
      title: 'Build what is supported',
      menu: 'Model',
      group: 40,
      keywords: 'export engine trunk backbone partial',
      ...commandOn(supported, buildPiece),
    },
    {
      id: 'extract.saveHtml',
      title: 'Save the check as HTML…',
      menu: 'File',
      group: 35,
      keywords: 'report page share',
      ...commandOn(finishedCheck, (model) => saveReport(model, 'html')),
    },
    {
      id: 'extract.saveMarkdown',
      title: 'Save the check as Markdown…',
      menu: 'File',
      group: 35,
      keywords: 'report pull request',
      ...commandOn(finishedCheck, (model) => saveReport(model, 'markdown')),
    },
    {
      id: 'extract.copyMarkdown',
      title: 'Copy the check as Markdown',
      menu: 'File',
      group: 35,
      keywords: 'report pull request clipboard',
      ...commandOn(finishedCheck, copyMarkdown),
    },
  ],
  verdictActions: [BuildSupported],
  nodeActions: [CutAtNode],
  tensorActions: [CutAtTensor],
  groupActions: [CutGroup],
  blockerActions: [ReportBlocker],
};
