import { runCommand } from '../commands/registry.ts';
import { call, on, useConnection } from '../host/client.ts';
import { followCheck } from '../stores/check.ts';
import { followDocument } from '../stores/document.ts';
import { usePreferences } from '../stores/preferences.ts';
import { followSelection } from '../stores/selection.ts';
import { useSession } from '../stores/session.ts';
import { followShapes } from '../stores/shapes.ts';
import { showError, toast } from '../stores/toasts.ts';

/** Ties the stores to the host. It comes before the features, whose own listeners then find the stores up to date. */
export function followHost(): void {
  followDocument();
  followCheck();
  followShapes();
  followSelection();
  on('session.notice', ({ level, message }) => toast(level, message));
  on('session.command', ({ command }) => runCommand(command));
  useConnection.subscribe(({ status }) => {
    if (status === 'connected') startSession().catch(showError);
  });
}

async function startSession(): Promise<void> {
  const info = await call('session.start', {});
  usePreferences.setState(info.preferences);
  useSession.setState({ info });
}
