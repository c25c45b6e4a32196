import { FileDiff } from 'lucide-react';
import { hasModel, useDocument } from '../../stores/document.ts';
import type { Feature } from '../feature.ts';
import { chooseAndDiff, diffWithFile, PANEL } from './actions.ts';
import { ChangesSection } from './change-list.tsx';
import { DiffPanel } from './diff-panel.tsx';

export const diffFeature: Feature = {
  panels: [{ id: PANEL, place: 'side', title: 'Diff', icon: FileDiff, component: DiffPanel }],
  nodeRemedies: [ChangesSection],
  commands: [
    {
      id: 'diff.choose',
      title: 'Diff with another model…',
      menu: 'Model',
      group: 22,
      keywords: 'compare difference changes two',
      enabled: hasModel,
      run: chooseAndDiff,
    },
    {
      id: 'diff.withFile',
      title: 'Show my changes to the file',
      menu: 'Model',
      group: 22,
      keywords: 'diff compare working copy',
      enabled: () => useDocument.getState().model?.document.edited ?? false,
      run: diffWithFile,
    },
  ],
};
