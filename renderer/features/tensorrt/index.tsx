import { GitCompareArrows } from 'lucide-react';
import { chooseFolder } from '../../files/choose-file.tsx';
import { call } from '../../host/client.ts';
import { showDialog } from '../../stores/dialogs.ts';
import type { Feature } from '../feature.ts';
import { ComparePanel } from './compare/compare-panel.tsx';
import { NodeAnswers } from './compare/node-answers.tsx';
import { followCompare } from './compare/store.ts';
import { DoctorDialog, type DoctorTab } from './doctor/doctor-dialog.tsx';
import { announceInstallations, InstallDialog } from './install-dialog.tsx';
import { MissingBanner } from './missing-banner.tsx';
import { InstallationPicker } from './picker.tsx';
import { SettingsDialog } from './settings-dialog.tsx';
import { followTensorRT, useTensorRT } from './store.ts';

async function addFolder(): Promise<void> {
  const folder = await chooseFolder('Choose a folder that holds TensorRT');
  if (folder) await call('tensorrt.addFolder', { folder });
}

const openDoctor = (tab: DoctorTab) => () =>
  showDialog((close) => <DoctorDialog first={tab} onClose={close} />);

export const tensorrtFeature: Feature = {
  start() {
    followTensorRT();
    followCompare();
    announceInstallations();
  },
  headerStart: [InstallationPicker],
  banners: [MissingBanner],
  nodeSections: [NodeAnswers],
  panels: [
    { id: 'compare', place: 'side', title: 'Compare', icon: GitCompareArrows, component: ComparePanel },
  ],
  commands: [
    {
      id: 'tensorrt.settings',
      title: 'Parser flags and log…',
      menu: 'Model',
      group: 70,
      keywords: 'tensorrt settings verbose verbosity dla instancenorm',
      enabled: () => useTensorRT.getState().toolchain !== null,
      run: () => showDialog((close) => <SettingsDialog onClose={close} />),
    },
    {
      id: 'tensorrt.install',
      title: 'Install TensorRT-RTX…',
      menu: 'Model',
      group: 70,
      keywords: 'download fetch release version pip',
      run: () => showDialog((close) => <InstallDialog onClose={close} />),
    },
    {
      id: 'tensorrt.addFolder',
      title: 'Use TensorRT from a folder…',
      menu: 'Model',
      group: 70,
      keywords: 'installation sdk choose path',
      run: addFolder,
    },
    {
      id: 'tensorrt.doctor',
      title: 'Doctor…',
      menu: 'Help',
      group: 0,
      keywords: 'installations versions driver gpu cuda diagnose',
      run: openDoctor('machine'),
    },
    {
      id: 'tensorrt.explainLog',
      title: 'Explain a log…',
      menu: 'Help',
      group: 0,
      keywords: 'doctor compile link load error nvcc paste',
      run: openDoctor('log'),
    },
  ],
};
