import type { ReactNode } from 'react';
import { create } from 'zustand';

interface OpenDialog {
  readonly id: number;
  readonly content: ReactNode;
}

export const useDialogs = create<{ dialogs: readonly OpenDialog[] }>(() => ({ dialogs: [] }));

/** The dialogs' elements, the topmost last. All that is outside that one takes no clicks. */
export const useModals = create<{ modals: readonly HTMLElement[] }>(() => ({ modals: [] }));

let lastId = 0;

/** `showDialog((close) => <MyDialog onClose={close} />)`. Dialogs stack. */
export function showDialog(render: (close: () => void) => ReactNode): void {
  const id = ++lastId;
  const content = render(() => closeDialog(id));
  useDialogs.setState(({ dialogs }) => ({ dialogs: [...dialogs, { id, content }] }));
}

export function closeDialog(id: number): void {
  useDialogs.setState(({ dialogs }) => ({ dialogs: dialogs.filter((dialog) => dialog.id !== id) }));
}
