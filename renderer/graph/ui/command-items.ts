import { findCommand, isEnabled, runCommand } from '../../commands/registry.ts';
import type { MenuItem } from '../../components/menu.tsx';

export function commandItem(id: string): MenuItem {
  const command = findCommand(id)!;
  return {
    label: command.title,
    shortcut: command.shortcut,
    get disabled() {
      return !isEnabled(command);
    },
    run: () => runCommand(id),
  };
}

/** For an `IconButton`. */
export function commandButton(id: string) {
  const { title, shortcut } = findCommand(id)!;
  return { label: title, shortcut, size: 'small', onClick: () => runCommand(id) } as const;
}
