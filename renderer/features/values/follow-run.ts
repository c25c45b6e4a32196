/** Keeps `useValues` to a run that still holds: for this revision, this data, and these files on disk. */
import type { RunView } from '../../../app/session/api/values.ts';
import { call } from '../../host/client.ts';
import { revisionPart, useDocument } from '../../stores/document.ts';
import { getJob, useJobs } from '../../stores/jobs.ts';
import { showError } from '../../stores/toasts.ts';
import { useValues, valuesOf } from '../../stores/values.ts';
import { useData } from '../data/store.ts';
import { showMeasure } from './overlay.ts';

/** `changed` is the run whose files have changed on disk. */
const useRun = revisionPart<{ shown: RunView | null; changed: RunView | null }>({
  shown: null,
  changed: null,
});

function lastRun(): RunView | null {
  const run = getJob('values.run')?.result ?? null;
  return run?.revision === useDocument.getState().model?.revision ? run : null;
}

function update(): void {
  const [run, { status }, { shown, changed }] = [lastRun(), useData.getState(), useRun.getState()];
  const holds = run && run !== changed && JSON.stringify(run.choice) === JSON.stringify(status?.choice);
  const current = holds ? run : null;
  if (current === shown) return;
  const values = current && valuesOf(current);
  useRun.setState({ shown: current });
  useValues.setState({ values });
  showMeasure(values && (values.comparison ? 'error' : 'range'));
  lookAtFiles();
}

function lookAtFiles(): void {
  const run = useRun.getState().shown;
  if (!run) return;
  call('values.isCurrent', { revision: run.revision }).then((isCurrent) => {
    if (isCurrent) return;
    useRun.setState({ changed: run });
    update();
  }, showError);
}

export function followRun(): void {
  for (const store of [useJobs, useData, useDocument]) store.subscribe(update);
  // Whoever saves the data again does so in another window, and then comes back.
  window.addEventListener('focus', lookAtFiles);
}
