import { Check, type LucideIcon } from 'lucide-react';
import { useLayoutEffect, useRef, useState, type ComponentProps } from 'react';
import { shortcutLabels } from '../commands/shortcut.ts';
import { Button } from './button.tsx';
import styles from './menu.module.css';
import { moveFocus } from './move-focus.ts';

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
  readonly label: string;
  /** Null is a separator. */
  readonly items: readonly (MenuItem | null)[];
  /** The button that opened it. It hangs from that, and gives the focus back to it. */
  readonly anchor: HTMLElement;
  readonly onClose: () => void;
}

const MARGIN = 4;

export function Menu({ label, items, anchor, onClose }: MenuProps) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const menu = ref.current!;
    menu.showPopover();
    const { left, top, bottom } = anchor.getBoundingClientRect();
    const fitsBelow = bottom + menu.offsetHeight + MARGIN < innerHeight;
    menu.style.left = `${Math.min(left, innerWidth - menu.offsetWidth - MARGIN)}px`;
    menu.style.top = `${fitsBelow ? bottom + MARGIN : Math.max(top - menu.offsetHeight - MARGIN, MARGIN)}px`;
    (menu.querySelector<HTMLElement>('button:enabled') ?? menu).focus();
  }, [anchor]);

  const close = () => {
    anchor.focus();
    onClose();
  };
  const hasMarks = items.some((item) => item?.icon || item?.checked !== undefined);
  return (
    <div
      ref={ref}
      role="menu"
      popover="manual"
      tabIndex={-1}
      aria-label={label}
      className={styles.menu}
      onBlur={({ currentTarget, relatedTarget }) => {
        if (!currentTarget.contains(relatedTarget) && relatedTarget !== anchor) onClose();
      }}
      onKeyDown={(event) => {
        if (event.key === 'Escape') event.preventDefault();
        if (event.key === 'Escape' || event.key === 'Tab') close();
        else moveFocus(event, 'button:enabled', 'vertical');
      }}
    >
      {items.map((item, index) =>
        item ? <Item key={index} item={item} hasMarks={hasMarks} close={close} /> : <hr key={index} />,
      )}
    </div>
  );
}

function Item({ item, hasMarks, close }: { item: MenuItem; hasMarks: boolean; close: () => void }) {
  const Icon = item.checked ? Check : item.icon;
  return (
    <button
      type="button"
      role={item.checked === undefined ? 'menuitem' : 'menuitemradio'}
      aria-checked={item.checked}
      tabIndex={-1}
      disabled={item.disabled}
      onPointerMove={(event) => event.currentTarget.focus()}
      onClick={() => {
        close();
        item.run();
      }}
    >
      {hasMarks && <span className={styles.mark}>{Icon && <Icon size={14} aria-hidden />}</span>}
      <span className={styles.label}>
        {item.label}
        {item.detail && <small>{item.detail}</small>}
      </span>
      {item.shortcut && <small aria-hidden>{shortcutLabels(item.shortcut).join('+')}</small>}
    </button>
  );
}

type MenuButtonProps = Pick<MenuProps, 'label' | 'items'> & ComponentProps<typeof Button>;

export function MenuButton({ label, items, ...button }: MenuButtonProps) {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  return (
    <>
      <Button
        aria-label={button.children ? undefined : label}
        {...button}
        aria-haspopup="menu"
        aria-expanded={anchor !== null}
        onClick={(event) => setAnchor(anchor ? null : event.currentTarget)}
      />
      {anchor && <Menu label={label} items={items} anchor={anchor} onClose={() => setAnchor(null)} />}
    </>
  );
}
