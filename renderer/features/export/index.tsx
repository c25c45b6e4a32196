import { Cpu, Package } from 'lucide-react';
import { objectionTo } from '../../../app/tasks/run/run-text.ts';
import { Button } from '../../components/button.tsx';
import { Spinner } from '../../components/progress.tsx';
import { chooseFile } from '../../files/choose-file.tsx';
import { hasModel, useDocument } from '../../stores/document.ts';
import { isRunning, onJobEnd, startJob, useJob, useJobs } from '../../stores/jobs.ts';
import { toast } from '../../stores/toasts.ts';
import { formatCount } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import type { Feature } from '../feature.ts';
import { showEngineFile } from './engine-file.tsx';
import { EnginePanel, EngineSection } from './engine-panel.tsx';
import { hideLayerOverlay } from './layer-overlay.ts';
import { isExportOpen, openExport, reopenResult } from './open-export.tsx';
import { OBJECTIONS } from './result-view.tsx';
import { getBuilt, useExport } from './store.ts';

function ExportButton() {
  const hasOne = useDocument(({ model }) => model !== null);
  const job = useJob('build.export');
  const isBuilding = isRunning(job);
  const percent = useJobs(({ progress }) => Math.floor((progress[job?.id ?? 0]?.fraction ?? 0) * 100));
  if (!hasOne) return null;
  return (
    <Button variant="primary" icon={isBuilding ? undefined : Package} onClick={() => openExport()}>
      {isBuilding && <Spinner />}
      {isBuilding ? `Building${percent ? ` ${percent}%` : ''}` : 'Export engine'}
    </Button>
  );
}

function followExports(): void {
  onJobEnd('build.export', ({ status, params, result, isOrphan }) => {
    if (!isOrphan) {
      useExport.setState({ showsOutcome: true });
      if (result?.status === 'failed') void startJob('build.explain', {}, 'Looking for the cause');
    }
    if (isExportOpen() && !isOrphan) return;
    if (status === 'cancelled') toast('info', `The export of ${params.form.title} was cancelled.`);
    if (!result) return;
    const show = isOrphan ? undefined : { label: 'Show', run: reopenResult };
    if (result.status === 'failed') return toast('error', `The build of ${params.form.title} failed.`, show);
    if (result.status === 'exceeds')
      return toast('error', `${params.form.title} cannot hold the budget, so no engine was saved.`, show);
    const [objection, name] = [objectionTo(result.run), baseName(result.engine.path)];
    if (objection) toast('error', `${OBJECTIONS[objection]}. It was saved as ${name}.`, show);
    else toast('success', `Exported ${name}.`, show);
  });
  onJobEnd('build.saveCaller', ({ result }) => {
    if (result) toast('success', `Saved ${formatCount(result.files.length, 'file')} in ${result.folder}.`);
  });
  useJobs.subscribe(() => getBuilt()?.run || hideLayerOverlay());
}

export const exportFeature: Feature = {
  start: followExports,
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
  nodeSections: [EngineSection],
};
