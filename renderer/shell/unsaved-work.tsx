import { History } from 'lucide-react';
import { useState } from 'react';
import type { UnsavedWork } from '../../app/session/api/session.ts';
import { Button } from '../components/button.tsx';
import { Banner } from '../components/callout.tsx';
import { confirm } from '../components/dialog.tsx';
import { openModel } from '../files/open-model.ts';
import { call } from '../host/client.ts';
import { useCall } from '../host/use-call.ts';
import { useDocument } from '../stores/document.ts';
import { isRunning, startJob, useJob } from '../stores/jobs.ts';
import { showPanel } from '../stores/panels.ts';
import { showError } from '../stores/toasts.ts';
import { formatCount } from '../text/format.ts';
import { baseName } from '../text/paths.ts';

const MOST_ON_START_PAGE = 3;
const MOST_TITLES = 3;

/** Offers the steps that an earlier window left unsaved: those of the open model, or on the start page any. */
export function UnsavedWorkBanners() {
  const { state, model, unsaved } = useDocument();
  const isRestoring = isRunning(useJob('document.restore'));
  if (state.status === 'empty') return <StartPageBanners />;
  if (!model || !unsaved || model.document.edited) return null;
  const restore = () => {
    showPanel('side', 'fixes');
    void startJob(
      'document.restore',
      { revision: model.revision, journal: unsaved.journal },
      'Restoring the changes',
    );
  };
  const actions = (
    <>
      {unsaved.fits && (
        <Button size="small" icon={History} busy={isRestoring} onClick={restore}>
          Restore
        </Button>
      )}
      <DiscardButton work={unsaved} />
    </>
  );
  return (
    <Banner tone={unsaved.fits ? 'info' : 'warning'} actions={actions}>
      <Summary work={unsaved} name={model.document.name} />
      {!unsaved.fits && ' The model’s files have changed since, so this cannot be restored.'}
    </Banner>
  );
}

function StartPageBanners() {
  const [discards, setDiscards] = useState(0);
  const found = useCall('document.unsaved', {}, discards).value ?? [];
  return found.slice(0, MOST_ON_START_PAGE).map((work) => {
    const actions = (
      <>
        <Button size="small" title={work.path} onClick={() => openModel(work.path).catch(showError)}>
          Open the model
        </Button>
        <DiscardButton work={work} onDone={() => setDiscards(discards + 1)} />
      </>
    );
    return (
      <Banner key={work.journal} actions={actions}>
        <Summary work={work} name={baseName(work.path)} />
      </Banner>
    );
  });
}

function Summary({ work: { titles, time }, name }: { readonly work: UnsavedWork; readonly name: string }) {
  const when = new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  const more = titles.length > MOST_TITLES ? `, and ${titles.length - MOST_TITLES} more` : '';
  return (
    <>
      <strong>
        {name} has {formatCount(titles.length, 'unsaved change')} from {when}.
      </strong>{' '}
      {titles.slice(0, MOST_TITLES).join('; ')}
      {more}.
    </>
  );
}

function DiscardButton({ work, onDone }: { readonly work: UnsavedWork; readonly onDone?: () => void }) {
  const discard = async () => {
    const message = `${formatCount(work.titles.length, 'change')} to ${baseName(work.path)} will be lost.`;
    if (!(await confirm({ title: 'Discard unsaved work?', message, action: 'Discard', danger: true })))
      return;
    await call('document.discardUnsaved', { journal: work.journal });
    onDone?.();
  };
  return (
    <Button size="small" variant="ghost" onClick={() => discard().catch(showError)}>
      Discard…
    </Button>
  );
}
