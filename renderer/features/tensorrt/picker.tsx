import {
  ChevronDown,
  Download,
  FolderOpen,
  GitCompareArrows,
  SlidersHorizontal,
  Stethoscope,
} from 'lucide-react';
import { typingArguments } from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import {
  inReleaseOrder,
  releaseName,
  SOURCE_NAMES,
  whyUnusable,
  type Installation,
} from '../../../app/runtime/tensorrt/installations/installation.ts';
import { parserFlagArguments } from '../../../app/runtime/tensorrt/library/parser-flags.ts';
import { MenuButton, type MenuItem } from '../../components/menu.tsx';
import { Badge, ToneIcon } from '../../components/status.tsx';
import { commandItem } from '../../graph/ui/command-items.ts';
import { call } from '../../host/client.ts';
import { showError } from '../../stores/toasts.ts';
import { formatCount } from '../../text/format.ts';
import { refreshList, useTensorRT } from './store.ts';
import styles from './tensorrt.module.css';

const ACTIONS = [
  ['tensorrt.settings', SlidersHorizontal],
  ['panel.compare', GitCompareArrows, 'Compare installations'],
  null,
  ['tensorrt.install', Download],
  ['tensorrt.addFolder', FolderOpen],
  ['tensorrt.doctor', Stethoscope],
] as const;

function actionItem(action: (typeof ACTIONS)[number]): MenuItem | null {
  if (!action) return null;
  const [id, icon, label] = action;
  return { ...commandItem(id), icon, ...(label && { label }) };
}

/** A folder that trtscope chose says nothing to the user. */
function whereabouts({ source, folder }: Installation): string {
  return source === 'managed' ? SOURCE_NAMES.managed : folder;
}

/** In the header: which TensorRT gives the verdicts. */
export function InstallationPicker() {
  const { toolchain, fault, list } = useTensorRT();
  if (!toolchain) return null;
  const current = toolchain.installation;
  const installations = list ?? (current ? [current] : []);
  const choices = installations.toSorted(inReleaseOrder).map((installation): MenuItem => ({
    label: releaseName(installation),
    detail: whyUnusable(installation) ? 'Cannot be used; the doctor says why' : whereabouts(installation),
    checked: installation.id === current?.id,
    disabled: whyUnusable(installation) !== null,
    run: () => void call('tensorrt.choose', { id: installation.id }).catch(showError),
  }));
  const flags = [
    ...parserFlagArguments(toolchain.parserFlags),
    ...typingArguments(toolchain.installation, toolchain.stronglyTyped),
  ];
  return (
    <MenuButton
      label="TensorRT"
      variant="ghost"
      className={styles.picker}
      title={current?.folder}
      items={[...choices, ...(choices.length > 0 ? [null] : []), ...ACTIONS.map(actionItem)]}
      onFocus={refreshList}
      onPointerEnter={refreshList}
    >
      {(!current || fault) && <ToneIcon tone="warning" />}
      <span className="truncate">{current ? releaseName(current) : 'No TensorRT'}</span>
      {flags.length > 0 && (
        <Badge tone="info" title={flags.join(' ')}>
          {formatCount(flags.length, 'flag')}
        </Badge>
      )}
      <ChevronDown size={13} aria-hidden />
    </MenuButton>
  );
}
