import { WandSparkles } from 'lucide-react';
import type { ComponentType } from 'react';
import { showDialog } from '../../stores/dialogs.ts';
import { hasModel, useDocument } from '../../stores/document.ts';
import { isRunning } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { formatCount } from '../../text/format.ts';
import type { Feature } from '../feature.ts';
import { announceResults, PANEL, redo, relinkWeights, saveAs, undo } from './actions.ts';
import { FixAllDialog } from './fix-all-dialog.tsx';
import { FixesPanel } from './fixes-panel.tsx';
import { BlockerButtons, CauseButtons } from './offer-buttons.tsx';
import { openInputs, PinShapesDialog } from './pin-dialog.tsx';
import { appliedSteps, followFixes, panelJob, useFixes, useOffers } from './store.ts';

const isIdle = () => hasModel() && !isRunning(panelJob());

function opening(Content: ComponentType<{ model: ModelView; onClose: () => void }>) {
  return () => {
    const { model } = useDocument.getState();
    if (model) showDialog((close) => <Content model={model} onClose={close} />);
  };
}

function unsavedFixes(): string | null {
  const count = appliedSteps().length;
  return count && !useFixes.getState().history?.savedTo
    ? `${formatCount(count, 'change to the model has', 'changes to the model have')} not been saved.`
    : null;
}

export const fixFeature: Feature = {
  start() {
    followFixes();
    announceResults();
  },
  panels: [
    {
      id: PANEL,
      place: 'side',
      title: 'Fixes',
      icon: WandSparkles,
      component: FixesPanel,
      useCount: () => useOffers(({ offers }) => offers?.offers.length ?? 0),
    },
  ],
  blockerActions: [BlockerButtons],
  causeActions: [CauseButtons],
  unsavedWork: [unsavedFixes],
  commands: [
    {
      id: 'fix.saveAs',
      title: 'Save model as…',
      menu: 'File',
      group: 20,
      shortcut: 'Mod+Shift+S',
      enabled: isIdle,
      run: saveAs,
    },
    {
      id: 'fix.all',
      title: 'Fix all…',
      menu: 'Model',
      group: 20,
      keywords: 'repair rewrite',
      enabled: isIdle,
      run: opening(FixAllDialog),
    },
    {
      id: 'fix.undo',
      title: 'Undo the last change',
      menu: 'Model',
      group: 20,
      shortcut: 'Mod+Z',
      enabled: () => isIdle() && appliedSteps().length > 0,
      run: () => undo(),
    },
    {
      id: 'fix.redo',
      title: 'Redo the last change',
      menu: 'Model',
      group: 20,
      shortcut: 'Mod+Shift+Z',
      enabled: () => isIdle() && !!useFixes.getState().history?.undone.length,
      run: redo,
    },
    {
      id: 'fix.pinShapes',
      title: 'Pin input shapes…',
      menu: 'Model',
      group: 21,
      keywords: 'static fixed size',
      enabled: () => isIdle() && openInputs(useDocument.getState().model!).length > 0,
      run: opening(PinShapesDialog),
    },
    {
      id: 'fix.relinkWeights',
      title: 'Relink weights…',
      menu: 'Model',
      group: 21,
      keywords: 'external data missing moved',
      enabled: () => isIdle() && useOffers.getState().lostWeights.length > 0,
      run: () => relinkWeights(useOffers.getState().lostWeights[0]!),
    },
  ],
};
