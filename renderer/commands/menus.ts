import type { MenuSpec } from '../../app/session/api/session.ts';
import { MENUS } from './command.ts';
import { commandsInOrder, isEnabled } from './registry.ts';

/** The menus as they stand now, for the host's menu bar or the page's own. */
export function currentMenus(): MenuSpec[] {
  const all = commandsInOrder();
  return MENUS.map((label) => {
    const commands = all.filter(({ menu, group }) => menu === label && group !== undefined);
    const items = commands.flatMap((command, index) => {
      const { id, title, shortcut, group } = command;
      const item = { command: id, label: title, shortcut, enabled: isEnabled(command) };
      return index > 0 && commands[index - 1]!.group !== group ? [null, item] : [item];
    });
    return { label, items };
  });
}
