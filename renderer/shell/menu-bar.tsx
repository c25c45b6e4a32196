import * as Menubar from '@radix-ui/react-menubar';
import { MENUS } from '../commands/command.ts';
import { currentMenus } from '../commands/menus.ts';
import { runCommand } from '../commands/registry.ts';
import { Menu } from '../components/menu.tsx';
import styles from './header.module.css';

/** For a host that has no menu bar of its own. */
export function MenuBar() {
  return (
    <Menubar.Root loop aria-label="Menus" className={styles.menuBar}>
      {MENUS.map((label, index) => (
        <Menubar.Menu key={label}>
          <Menubar.Trigger>{label}</Menubar.Trigger>
          <Menubar.Portal>
            <CommandMenu index={index} />
          </Menubar.Portal>
        </Menubar.Menu>
      ))}
    </Menubar.Root>
  );
}

/** It is made each time that it opens, so its items are enabled as they are at that moment. */
function CommandMenu({ index }: { readonly index: number }) {
  const { label, items } = currentMenus()[index]!;
  const runnable = items.map(
    (item) => item && { ...item, disabled: !item.enabled, run: () => runCommand(item.command) },
  );
  return <Menu parts={Menubar} label={label} items={runnable} />;
}
