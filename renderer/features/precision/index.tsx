import { Gauge } from 'lucide-react';
import { runCommand } from '../../commands/registry.ts';
import { hasModel } from '../../stores/document.ts';
import type { Feature } from '../feature.ts';
import { PANEL } from './actions.ts';
import { NodeSection } from './node-choices.tsx';
import { PrecisionPanel } from './precision-panel.tsx';
import { followPrecision } from './store.ts';

export const precisionFeature: Feature = {
  start: followPrecision,
  panels: [{ id: PANEL, place: 'side', title: 'Precision', icon: Gauge, component: PrecisionPanel }],
  nodeRemedies: [NodeSection],
  commands: [
    {
      id: 'precision.convert',
      title: 'Convert to FP16 or INT8…',
      menu: 'Model',
      group: 21,
      keywords: 'precision half float16 bf16 fp8 int4 quantize quantise calibrate budget',
      enabled: hasModel,
      run: () => runCommand(`panel.${PANEL}`),
    },
  ],
};
