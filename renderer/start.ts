/** The page's first script. It starts the session, which then reads the model while the large `screen.js` loads. */
import { call, openConnection, useConnection } from './host/client.ts';
import { RESUME_KEY } from './host/resume-key.ts';
import { usePreferences } from './stores/preferences.ts';
import { useSession } from './stores/session.ts';
import { showError } from './stores/toasts.ts';

async function startSession(): Promise<void> {
  call('view.drawFirst', {}).catch(showError);
  const info = await call('session.start', { resume: sessionStorage.getItem(RESUME_KEY) ?? undefined });
  usePreferences.setState(info.preferences);
  useSession.setState({ info });
}

useConnection.subscribe(({ status }) => status === 'connected' && startSession().catch(showError));
openConnection();

// Otherwise they are fetched when text first needs them, and the window is laid out and painted a second time.
for (const family of ['Inter Variable', 'JetBrains Mono Variable']) {
  document.fonts.load(`1em '${family}'`).catch(() => {});
}
