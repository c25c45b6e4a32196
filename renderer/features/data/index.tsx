import { hasModel } from '../../stores/document.ts';
import type { Feature } from '../feature.ts';
import { DataStatusItem, showDataDialog } from './data-line.tsx';
import { followData, useData } from './store.ts';

export const dataFeature: Feature = {
  start: followData,
  statusItems: [DataStatusItem],
  commands: [
    {
      id: 'data.choose',
      title: 'Choose the data…',
      menu: 'Model',
      group: 19,
      keywords: 'inputs samples calibration npz npy pb images loadInputs',
      enabled: () => hasModel() && useData.getState().status !== null,
      run: showDataDialog,
    },
  ],
};
