import type { ReportFormat } from '../../../app/tasks/cut/contract.ts';
import { saveFile } from '../../files/choose-file.tsx';
import { call } from '../../host/client.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { toast } from '../../stores/toasts.ts';
import { replaceExtension } from '../../text/paths.ts';

export function saveReport({ revision, document }: ModelView, format: ReportFormat): Promise<unknown> {
  const extension = format === 'html' ? 'html' : 'md';
  const defaultPath = replaceExtension(document.visiblePath, `.check.${extension}`);
  return saveFile({ title: 'Save the check', extensions: [extension], defaultPath }, () =>
    call('extract.report', { revision, format }),
  );
}

export async function copyMarkdown({ revision }: ModelView): Promise<void> {
  await navigator.clipboard.writeText(await call('extract.report', { revision, format: 'markdown' }));
  toast('success', 'Copied the check as Markdown.');
}
