import { create } from 'zustand';
import { currentMenus } from '../commands/menus.ts';
import { runCommand } from '../commands/registry.ts';
import { call, on } from '../host/client.ts';
import { useCheck } from '../stores/check.ts';
import { useDialogs } from '../stores/dialogs.ts';
import { useDocument } from '../stores/document.ts';
import { useSelection } from '../stores/selection.ts';
import { onSession } from '../stores/session.ts';
import { showError } from '../stores/toasts.ts';

/** Null until the host has said. */
export const useHostMenus = create<{ hasMenuBar: boolean | null }>(() => ({ hasMenuBar: null }));

const SETTLE_MS = 100;

/** Keeps the host's menu bar, where there is one, in step with what is enabled, and runs what is chosen in it. */
export function followMenus(): void {
  let sent = '';
  let timer: number | undefined;
  const send = () => {
    const menus = currentMenus();
    const text = JSON.stringify(menus);
    if (text === sent) return;
    sent = text;
    call('session.setMenus', { menus }).then(
      (hasMenuBar) => useHostMenus.setState({ hasMenuBar }),
      showError,
    );
  };
  const sendSoon = () => {
    clearTimeout(timer);
    if (useHostMenus.getState().hasMenuBar) timer = setTimeout(send, SETTLE_MS);
  };
  onSession(() => {
    sent = '';
    send();
  });
  on('session.command', ({ command }) => {
    if (useDialogs.getState().dialogs.length === 0) runCommand(command);
  });
  for (const store of [useDocument, useCheck, useSelection, useDialogs]) store.subscribe(sendSoon);
  // A feature's own state is not known here, but it changes by the user's hand.
  for (const type of ['click', 'keyup']) addEventListener(type, sendSoon, { capture: true });
}
