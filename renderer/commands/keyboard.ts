import { useDialogs } from '../stores/dialogs.ts';
import { allCommands, isEnabled, runCommand } from './registry.ts';
import { matchesShortcut } from './shortcut.ts';

/** These edit the text while a field has the focus. */
const TEXT_SHORTCUTS = new Set(['Mod+A', 'Mod+C', 'Mod+V', 'Mod+X', 'Mod+Y', 'Mod+Z', 'Mod+Shift+Z']);

function worksWhileTyping(shortcut: string): boolean {
  return /^(Mod\+|(Shift\+)?F\d)/.test(shortcut) && !TEXT_SHORTCUTS.has(shortcut);
}

export function listenForShortcuts(): void {
  addEventListener('keydown', (event) => {
    if (event.defaultPrevented || event.isComposing || useDialogs.getState().dialogs.length > 0) return;
    const typing =
      event.target instanceof Element &&
      event.target.matches(
        'input:not([type=checkbox], [type=radio]), textarea, select, [role^=menu]:not([aria-haspopup])',
      );
    const command = allCommands().find(
      (candidate) =>
        candidate.shortcut !== undefined &&
        matchesShortcut(candidate.shortcut, event) &&
        (!typing || worksWhileTyping(candidate.shortcut)) &&
        isEnabled(candidate),
    );
    if (!command) return;
    event.preventDefault();
    runCommand(command.id);
  });
}
