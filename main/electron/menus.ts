import type { MenuItemConstructorOptions } from 'electron';
import type { MenuSpec } from '../../app/session/api/session.ts';

const KEY_NAMES: Record<string, string> = { Mod: 'CommandOrControl', '+': 'Plus' };

function accelerator(shortcut: string): string {
  return shortcut
    .split(/\+(?!$)/)
    .map((key) => KEY_NAMES[key] ?? key)
    .join('+');
}

/** The page's own menus, with Quit added to the first and an Edit menu for its text fields after it. */
export function menuTemplate(
  menus: readonly MenuSpec[],
  run: (command: string) => void,
): MenuItemConstructorOptions[] {
  const template = menus.map(({ label, items }) => ({
    label: `&${label}`,
    submenu: items.map((item): MenuItemConstructorOptions => {
      if (!item) return { type: 'separator' };
      return {
        // An ampersand would mark the next letter as an access key.
        label: item.label.replaceAll('&', '&&'),
        enabled: item.enabled,
        click: () => run(item.command),
        // The page handles the keys itself; registered here too, each would act twice.
        ...(item.shortcut && { accelerator: accelerator(item.shortcut), registerAccelerator: false }),
      };
    }),
  }));
  const [file = { label: '&File', submenu: [] }, ...rest] = template;
  return [
    { ...file, submenu: [...file.submenu, { type: 'separator' }, { role: 'quit' }] },
    { role: 'editMenu' },
    ...rest,
  ];
}
