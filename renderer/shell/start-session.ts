import { askAboutCompanions } from '../files/ask-about-companions.ts';
import { call, on, useConnection } from '../host/client.ts';
import { followCheck } from '../stores/check.ts';
import { followDocument } from '../stores/document.ts';
import { followJobs } from '../stores/jobs.ts';
import { followLog } from '../stores/log.ts';
import { usePreferences } from '../stores/preferences.ts';
import { followSelection } from '../stores/selection.ts';
import { useSession } from '../stores/session.ts';
import { followShapes } from '../stores/shapes.ts';
import { showError, toast } from '../stores/toasts.ts';

/** What to open again when this tab's session has gone. Another run of the server has another address. */
const RESUME_KEY = `trtscope.resume${location.search}`;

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
    const path = state.status === 'open' ? state.document.path : state.status === 'empty' ? '' : state.path;
    sessionStorage.setItem(RESUME_KEY, path);
    document.title = state.status === 'open' ? `${state.document.name} – trtscope` : 'trtscope';
  });
  useConnection.subscribe(({ status }) => status === 'connected' && startSession().catch(showError));
}

async function startSession(): Promise<void> {
  call('view.drawFirst', {}).catch(showError);
  const info = await call('session.start', { resume: sessionStorage.getItem(RESUME_KEY) ?? undefined });
  usePreferences.setState(info.preferences);
  useSession.setState({ info });
}
