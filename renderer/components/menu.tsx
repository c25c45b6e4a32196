import * as Dropdown from '@radix-ui/react-dropdown-menu';
import type * as Menubar from '@radix-ui/react-menubar';
import { Check, type LucideIcon } from 'lucide-react';
import { useRef, type ComponentProps } from 'react';
import { shortcutLabels } from '../commands/shortcut.ts';
import { Button } from './button.tsx';
import styles from './menu.module.css';

export interface MenuItem {
  readonly label: string;
  /** A second, quieter line. */
  readonly detail?: string;
  readonly icon?: LucideIcon;
  readonly shortcut?: string;
  readonly checked?: boolean;
  readonly disabled?: boolean;
  run(): void;
}

interface MenuProps {
  /** Of the root that the menu stands in. */
  readonly parts?: typeof Dropdown | typeof Menubar;
  readonly label: string;
  /** Null is a separator. */
  readonly items: readonly (MenuItem | null)[];
}

export function Menu({ parts: { Content, Item } = Dropdown, label, items }: MenuProps) {
  const chosen = useRef<MenuItem>(null);
  // An item may move the focus, so it runs after the menu has given the focus back.
  const runChosen = () => {
    chosen.current?.run();
    chosen.current = null;
  };
  const hasMarks = items.some((item) => item?.icon || item?.checked !== undefined);
  return (
    <Content
      loop
      align="start"
      sideOffset={4}
      collisionPadding={4}
      aria-label={label}
      aria-labelledby={undefined}
      className={styles.menu}
      onCloseAutoFocus={() => queueMicrotask(runChosen)}
    >
      {items.map((item, index) => {
        if (!item) return <hr key={index} />;
        const Icon = item.checked ? Check : item.icon;
        return (
          <Item
            key={index}
            role={item.checked === undefined ? 'menuitem' : 'menuitemradio'}
            aria-checked={item.checked}
            disabled={item.disabled}
            onSelect={() => (chosen.current = item)}
          >
            {hasMarks && <span className={styles.mark}>{Icon && <Icon size={14} aria-hidden />}</span>}
            <span className={styles.label}>
              {item.label}
              {item.detail && <small className="caption">{item.detail}</small>}
            </span>
            {item.shortcut && (
              <small className="caption" aria-hidden>
                {shortcutLabels(item.shortcut).join('+')}
              </small>
            )}
          </Item>
        );
      })}
    </Content>
  );
}

type MenuButtonProps = Pick<MenuProps, 'label' | 'items'> & ComponentProps<typeof Button>;

/** A modal menu would add a style element, which the page's policy forbids. */
export function MenuButton({ label, items, ...button }: MenuButtonProps) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>
        <Button aria-label={button.children ? undefined : label} {...button} />
      </Dropdown.Trigger>
      <Dropdown.Portal>
        <Menu label={label} items={items} />
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}
