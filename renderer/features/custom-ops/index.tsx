import type { Feature } from '../feature.ts';
import { showDeclarations } from './declarations-dialog.tsx';
import { showLibraries } from './libraries-dialog.tsx';
import { DeclareAction, LoadAction, OperatorSection, RoiSection } from './operator-section.tsx';
import { announceRoiPlugins } from './roi-offer.tsx';
import { followCustomOps } from './store.ts';

export const customOpsFeature: Feature = {
  start() {
    followCustomOps();
    announceRoiPlugins();
  },
  nodeActions: [DeclareAction, LoadAction],
  nodeRemedies: [RoiSection, OperatorSection],
  commands: [
    {
      id: 'customOps.declarations',
      title: 'Operator declarations…',
      menu: 'Model',
      group: 50,
      keywords: 'custom ops import save shapes generate plugin',
      run: showDeclarations,
    },
    {
      id: 'customOps.libraries',
      title: 'Plugin libraries…',
      menu: 'Model',
      group: 50,
      keywords: 'custom ops load creators RoIAlign RoIPool',
      run: showLibraries,
    },
  ],
};
