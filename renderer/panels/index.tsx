import { FileBox, ListChecks, Network, ScrollText, Search, Table2 } from 'lucide-react';
import type { Command } from '../commands/command.ts';
import type { Feature } from '../features/feature.ts';
import { call } from '../host/client.ts';
import { useCheck } from '../stores/check.ts';
import { hasModel, useDocument } from '../stores/document.ts';
import { LogPanel } from './log/log-panel.tsx';
import { ModelPanel } from './model/model-panel.tsx';
import { canStep, openOnFirstBlocker, showBuildFailure, stepToBlocker } from './problems/blocker-steps.ts';
import { followBlockerChanges } from './problems/changes-section.tsx';
import { ProblemsPanel } from './problems/problems-panel.tsx';
import { SearchPanel } from './search/search-panel.tsx';
import { SubgraphsPanel } from './subgraphs/subgraphs-panel.tsx';
import { exportTensors } from './tensors/table-view.ts';
import { TensorsPanel } from './tensors/tensors-panel.tsx';

const isChecking = () => useCheck.getState().progress !== null;
const isChecked = () => useCheck.getState().result !== null && !isChecking();

function checkCommand(id: 'check.again' | 'check.tryBuild' | 'check.cancel', title: string): Command {
  return {
    id,
    title,
    menu: 'Model',
    group: 10,
    run: () => call(id, { revision: useDocument.getState().model!.revision }),
  };
}

const commands: Command[] = [
  {
    ...checkCommand('check.tryBuild', 'Try a build'),
    shortcut: 'Mod+Enter',
    enabled: () => isChecked() && useCheck.getState().result?.tensorrt !== null,
  },
  { ...checkCommand('check.again', 'Check again'), enabled: isChecked },
  { ...checkCommand('check.cancel', 'Cancel the check'), keywords: 'stop build', enabled: isChecking },
  {
    id: 'go.nextBlocker',
    title: 'Next blocker',
    menu: 'Go',
    group: 1,
    shortcut: 'N',
    enabled: canStep,
    run: () => stepToBlocker(1),
  },
  {
    id: 'go.previousBlocker',
    title: 'Previous blocker',
    menu: 'Go',
    group: 1,
    shortcut: 'Shift+N',
    enabled: canStep,
    run: () => stepToBlocker(-1),
  },
  ...(['csv', 'json'] as const).map((format): Command => ({
    id: `tensors.${format}`,
    title: `Save the tensors as ${format.toUpperCase()}…`,
    menu: 'File',
    group: 40,
    keywords: 'export table',
    enabled: hasModel,
    run: () => exportTensors(format),
  })),
];

const useCauseCount = () => useCheck(({ result }) => result?.causes.length ?? 0);

/** The check's findings and the model's own contents. */
export const panelsFeature: Feature = {
  start() {
    openOnFirstBlocker();
    showBuildFailure();
    followBlockerChanges();
  },
  commands,
  panels: [
    {
      id: 'problems',
      place: 'side',
      title: 'Problems',
      icon: ListChecks,
      shortcut: 'Mod+1',
      component: ProblemsPanel,
      useCount: useCauseCount,
    },
    {
      id: 'subgraphs',
      place: 'side',
      title: 'Subgraphs',
      icon: Network,
      shortcut: 'Mod+2',
      component: SubgraphsPanel,
    },
    { id: 'search', place: 'side', title: 'Search', icon: Search, shortcut: 'Mod+F', component: SearchPanel },
    { id: 'model', place: 'side', title: 'Model', icon: FileBox, shortcut: 'Mod+3', component: ModelPanel },
    {
      id: 'tensors',
      place: 'bottom',
      title: 'Tensors',
      icon: Table2,
      shortcut: 'Mod+4',
      component: TensorsPanel,
    },
    { id: 'log', place: 'bottom', title: 'Log', icon: ScrollText, component: LogPanel },
  ],
};
