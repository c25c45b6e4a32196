import { askAboutCompanions } from '../files/ask-about-companions.ts';
import { call, on, useConnection } from '../host/client.ts';
import { followCheck, useCheck } from '../stores/check.ts';
import { useDialogs } from '../stores/dialogs.ts';
import { followDocument, useDocument } from '../stores/document.ts';
import { followJobs, useJobs } from '../stores/jobs.ts';
import { followLog } from '../stores/log.ts';
import { usePreferences } from '../stores/preferences.ts';
import { followSelection } from '../stores/selection.ts';
import { useSession } from '../stores/session.ts';
import { followShapes } from '../stores/shapes.ts';
import { showError, toast } from '../stores/toasts.ts';

/** The open model's path outlives a reload of the page, in this tab only. */
const RESUME_KEY = 'trtscope.resume';

/** Ties the stores to the host. It comes before the features, whose own listeners then find the stores up to date. */
export function followHost(): void {
  followDocument();
  followCheck();
  followShapes();
  followSelection();
  followLog();
  followJobs();
  askAboutCompanions();
  on('session.notice', ({ level, message }) => toast(level, message));
  on('document.changed', (state) => {
    if (state.status === 'open') sessionStorage.setItem(RESUME_KEY, state.document.path);
    else if (state.status !== 'opening') sessionStorage.removeItem(RESUME_KEY);
    document.title = state.status === 'open' ? `${state.document.name} – trtscope` : 'trtscope';
  });
  useConnection.subscribe(({ status }, previous) => {
    if (status === 'connected') startSession().catch(showError);
    else if (previous.status === 'connected') endSession();
  });
}

/** The graph stays to be looked at. The verdict goes, since the file may now change unseen. */
function endSession(): void {
  useDialogs.setState({ dialogs: [] });
  useCheck.setState({ result: null, progress: null });
  useJobs.setState({ jobs: [] });
}

async function startSession(): Promise<void> {
  if (useDocument.getState().model?.document.edited) {
    toast(
      'warning',
      'The working copy was lost with the connection. The model was opened again from its file.',
    );
  }
  const info = await call('session.start', { resume: sessionStorage.getItem(RESUME_KEY) ?? undefined });
  usePreferences.setState(info.preferences);
  useSession.setState({ info });
}
