import { contributions } from '../features/registry.ts';
import { showError } from '../stores/toasts.ts';
import { MENUS, type Command } from './command.ts';

export function allCommands(): readonly Command[] {
  return contributions('commands');
}

/** Menu by menu, and group by group. Those that only the palette has come last in their menu. */
export function commandsInOrder(): Command[] {
  const place = ({ group }: Command) => group ?? Number.MAX_SAFE_INTEGER;
  return allCommands().toSorted(
    (a, b) => MENUS.indexOf(a.menu) - MENUS.indexOf(b.menu) || place(a) - place(b),
  );
}

export function findCommand(id: string): Command | undefined {
  return allCommands().find((command) => command.id === id);
}

export function isEnabled(command: Command): boolean {
  return command.enabled?.() ?? true;
}

/** Does nothing when the command is disabled. */
export function runCommand(id: string): void {
  const run = async () => {
    const command = findCommand(id);
    if (!command) throw new Error(`There is no command “${id}”.`);
    if (isEnabled(command)) await command.run();
  };
  run().catch(showError);
}
