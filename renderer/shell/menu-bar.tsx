import { useState, type KeyboardEvent } from 'react';
import { MENUS } from '../commands/command.ts';
import { currentMenus } from '../commands/menus.ts';
import { runCommand } from '../commands/registry.ts';
import { Menu } from '../components/menu.tsx';
import styles from './header.module.css';

/** For a host that has no menu bar of its own. */
export function MenuBar() {
  const [open, setOpen] = useState<{ index: number; anchor: HTMLElement } | null>(null);
  const menu = open && currentMenus()[open.index]!;

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const titles = [...event.currentTarget.querySelectorAll<HTMLElement>('[aria-haspopup]')];
    const current = open?.index ?? titles.findIndex((title) => title === event.target);
    const steps: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: 0 };
    const step = steps[event.key];
    if (step === undefined || event.defaultPrevented || event.altKey) return;
    event.preventDefault();
    const index = (current + step + titles.length) % titles.length;
    if (open || step === 0) setOpen({ index, anchor: titles[index]! });
    else titles[index]!.focus();
  };

  return (
    <div className={styles.menuBar} onKeyDown={onKeyDown}>
      <div role="menubar" aria-label="Menus">
        {MENUS.map((label, index) => (
          <button
            key={label}
            type="button"
            role="menuitem"
            aria-haspopup="menu"
            aria-expanded={open?.index === index}
            tabIndex={index === 0 ? 0 : -1}
            onClick={(event) =>
              setOpen(open?.index === index ? null : { index, anchor: event.currentTarget })
            }
            onPointerEnter={(event) => open && setOpen({ index, anchor: event.currentTarget })}
          >
            {label}
          </button>
        ))}
      </div>
      {menu && (
        <Menu
          key={menu.label}
          label={menu.label}
          anchor={open.anchor}
          items={menu.items.map(
            (item) => item && { ...item, disabled: !item.enabled, run: () => runCommand(item.command) },
          )}
          onClose={() => setOpen((now) => (now?.index === open.index ? null : now))}
        />
      )}
    </div>
  );
}
