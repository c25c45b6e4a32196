import { call, on, useConnection } from '../host/client.ts';
import { followCheck } from '../stores/check.ts';
import { useDialogs } from '../stores/dialogs.ts';
import { followDocument, useDocument } from '../stores/document.ts';
import { clearLog, followLog } from '../stores/log.ts';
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
  on('session.notice', ({ level, message }) => toast(level, message));
  on('document.changed', (state) => {
    if (state.status === 'opening') clearLog();
    else if (state.status === 'open') sessionStorage.setItem(RESUME_KEY, state.document.path);
    else sessionStorage.removeItem(RESUME_KEY);
    const { model } = useDocument.getState();
    const shown = state.status === 'open' ? state.document : model?.document;
    document.title = shown ? `${shown.name} – trtscope` : 'trtscope';
  });
  useConnection.subscribe(({ status }, previous) => {
    if (status === 'connected') startSession().catch(showError);
    else if (previous.status === 'connected') endSession();
  });
}

/** The graph stays to be looked at. The verdict goes, since the file may now change unseen. */
function endSession(): void {
  useDialogs.setState({ dialogs: [] });
  useDocument.setState({ state: { status: 'empty' }, diskChange: null });
}

async function startSession(): Promise<void> {
  if (useDocument.getState().model?.document.edited) {
    toast(
      'warning',
      'The working copy was lost with the connection. The model was opened again from its file.',
    );
  }
  // A new connection numbers its revisions from the start, so nothing of the old one may be kept.
  useDocument.setState({ model: null });
  const info = await call('session.start', { resume: sessionStorage.getItem(RESUME_KEY) ?? undefined });
  usePreferences.setState(info.preferences);
  useSession.setState({ info });
}
