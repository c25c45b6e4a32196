import { Cpu, Package } from 'lucide-react';
import type { DocumentState } from '../../../app/session/api/session.ts';
import { Button } from '../../components/button.tsx';
import { Banner } from '../../components/callout.tsx';
import { Spinner } from '../../components/progress.tsx';
import { chooseFile } from '../../files/choose-file.tsx';
import { hasModel, useDocument } from '../../stores/document.ts';
import { toast } from '../../stores/toasts.ts';
import { baseName } from '../../text/paths.ts';
import type { Feature } from '../feature.ts';
import { showEngineFile } from './engine-file-dialog.tsx';
import { EnginePanel, EngineSection } from './engine-panel.tsx';
import { hideLayerOverlay } from './layer-overlay.ts';
import { isExportOpen, openExport } from './open-export.tsx';
import { followProgress, useExport } from './store.ts';

function ExportButton() {
  const hasOne = useDocument(({ model }) => model !== null);
  const isBuilding = useExport(({ job }) => job?.stage === 'building');
  const percent = useExport(({ progress }) => Math.floor((progress?.fraction ?? 0) * 100));
  if (!isBuilding && !hasOne) return null;
  return (
    <Button variant="primary" icon={isBuilding ? undefined : Package} onClick={() => openExport()}>
      {isBuilding && <Spinner />}
      {isBuilding ? `Building${percent ? ` ${percent}%` : ''}` : 'Export engine'}
    </Button>
  );
}

/** The path of an engine that was opened in place of a model. */
function openedEngine(state: DocumentState): string | null {
  return state.status === 'failed' && state.fault?.explanation.includes('TensorRT engine')
    ? state.path
    : null;
}

function EngineBanner() {
  const path = useDocument(({ state }) => openedEngine(state));
  if (path === null) return null;
  const inspect = (
    <Button size="small" onClick={() => showEngineFile(path)}>
      Inspect the engine
    </Button>
  );
  return (
    <Banner actions={inspect}>
      An engine has no ONNX graph, but TensorRT can tell what it takes and whether it loads here.
    </Banner>
  );
}

function announceEndings(): void {
  useExport.subscribe(({ job, built, refusal }, before) => {
    if (built?.run !== before.built?.run) hideLayerOverlay();
    if (before.job?.stage !== 'building' || job?.stage === 'building' || isExportOpen()) return;
    const show = { label: 'Show', run: () => openExport() };
    if (built) toast('success', `Exported ${baseName(built.engine.path)}.`, show);
    else if (job) toast('error', `The build of ${job.form.title} failed.`, show);
    else if (refusal) toast('error', refusal);
  });
}

export const exportFeature: Feature = {
  start() {
    followProgress();
    announceEndings();
    const inspect = (state: DocumentState) => {
      const path = openedEngine(state);
      if (path !== null) showEngineFile(path);
    };
    inspect(useDocument.getState().state);
    useDocument.subscribe(({ state }, before) => state !== before.state && inspect(state));
  },
  commands: [
    {
      id: 'export.engine',
      title: 'Export engine…',
      menu: 'File',
      group: 30,
      shortcut: 'Mod+E',
      keywords: 'build plan trtexec fp16',
      enabled: hasModel,
      run: () => openExport(),
    },
    {
      id: 'export.inspect',
      title: 'Inspect an engine…',
      menu: 'File',
      group: 30,
      keywords: 'plan load',
      async run() {
        const path = await chooseFile({
          mode: 'open',
          title: 'Inspect an engine',
          extensions: ['engine', 'plan', 'trt'],
        });
        if (path !== null) showEngineFile(path);
      },
    },
  ],
  panels: [{ id: 'engine', place: 'bottom', title: 'Engine', icon: Cpu, component: EnginePanel }],
  headerEnd: [ExportButton],
  banners: [EngineBanner],
  nodeSections: [EngineSection],
};
