import { Activity } from 'lucide-react';
import { hasModel, useDocument } from '../../stores/document.ts';
import type { Feature } from '../feature.ts';
import { chooseAndCompare, chooseEngineAndCompare, exportedEngine, PANEL, runModel } from './actions.ts';
import { followRun } from './follow-run.ts';
import { NodeSection, OpenWeight, TensorSection } from './inspector-sections.tsx';
import { ValuesPanel } from './values-panel.tsx';

const IN_MENU = { menu: 'Model', group: 22, enabled: hasModel } as const;

export const valuesFeature: Feature = {
  start: followRun,
  panels: [{ id: PANEL, place: 'side', title: 'Values', icon: Activity, component: ValuesPanel }],
  nodeRemedies: [NodeSection],
  tensorActions: [OpenWeight],
  tensorSections: [TensorSection],
  commands: [
    {
      ...IN_MENU,
      id: 'values.run',
      title: 'Run the model',
      keywords: 'values tensors activations range histogram NaN overflow',
      run: () => runModel(),
    },
    {
      id: 'values.compareFp16',
      menu: 'Model',
      enabled: hasModel,
      title: 'Compare results with its FP16 form',
      keywords: 'error accuracy overflow half culprit',
      run: () => runModel({ kind: 'fp16' }),
    },
    {
      id: 'values.compareOriginal',
      menu: 'Model',
      title: 'Compare results with the file as opened',
      keywords: 'error accuracy working copy culprit',
      enabled: () => useDocument.getState().model?.document.edited ?? false,
      run: () => runModel({ kind: 'original' }),
    },
    {
      ...IN_MENU,
      id: 'values.compare',
      title: 'Compare results with another model…',
      keywords: 'error accuracy wrong culprit against',
      run: chooseAndCompare,
    },
    {
      id: 'values.compareExported',
      menu: 'Model',
      title: 'Compare results with the exported engine',
      keywords: 'error accuracy wrong culprit cause GPU',
      enabled: () => exportedEngine() !== null,
      run: () => runModel(exportedEngine()),
    },
    {
      id: 'values.compareEngine',
      menu: 'Model',
      enabled: hasModel,
      title: 'Compare results with an engine file…',
      keywords: 'error accuracy wrong culprit cause GPU plan',
      run: chooseEngineAndCompare,
    },
  ],
};
