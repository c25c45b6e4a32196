import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useLayoutEffect, useRef, type KeyboardEvent, type ReactNode } from 'react';
import { classNames } from './class-names.ts';
import styles from './virtual-list.module.css';

const PAGE_ROWS = 10;
/** A row cut in two shows that the list goes on, where scroll bars are hidden. */
const HALF_ROW = 0.5;

/** The row that an arrow or page key moves to, or null for any other key. Home and End stay with a text field. */
export function rowAfterKey(event: KeyboardEvent, active: number, count: number): number | null {
  if (event.altKey || event.ctrlKey || event.metaKey || count === 0) return null;
  const targets: Readonly<Record<string, number>> = {
    ArrowDown: active + 1,
    ArrowUp: active - 1,
    PageDown: active + PAGE_ROWS,
    PageUp: active - PAGE_ROWS,
    ...(event.target instanceof HTMLInputElement ? {} : { Home: 0, End: count - 1 }),
  };
  const target = targets[event.key];
  if (target === undefined) return null;
  event.preventDefault();
  return Math.min(Math.max(target, 0), count - 1);
}

/** What a text field needs in order to steer the `VirtualList` with this id. */
export function steersList(id: string, active: number, count: number) {
  return {
    role: 'combobox',
    'aria-expanded': count > 0,
    'aria-controls': count > 0 ? id : undefined,
    'aria-activedescendant': active >= 0 && active < count ? `${id}-${active}` : undefined,
  } as const;
}

/** Draws the rows in view, and keeps the active one among them. */
export function useVirtualRows(count: number, rowHeight: number, active: number, headerHeight = 0) {
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- The rule is for React Compiler, which the build does not use.
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    scrollMargin: headerHeight,
    scrollPaddingStart: headerHeight,
  });
  useEffect(() => {
    if (active >= 0 && active < count) virtualizer.scrollToIndex(active);
  }, [virtualizer, active, count]);
  const rows = virtualizer.getVirtualItems().map(({ index }) => index);
  return { scroller, rows, height: count * rowHeight };
}

interface VirtualListProps {
  readonly id: string;
  readonly label: string;
  readonly count: number;
  readonly rowHeight: number;
  /** -1 for none. */
  readonly active: number;
  /** An arrow key or a click has moved to this row. */
  readonly onActive: (index: number) => void;
  /** Enter, or the click that `openOn` names. */
  readonly onOpen?: (index: number) => void;
  readonly openOn?: 'click' | 'double-click';
  /** Without one it fills its column. */
  readonly maxRows?: number;
  /** When this changes, the list goes back to its top. */
  readonly resetKey?: unknown;
  readonly children: (index: number) => ReactNode;
}

/** A list box of any length. */
export function VirtualList(props: VirtualListProps) {
  const {
    id,
    label,
    count,
    rowHeight,
    active,
    onActive,
    onOpen,
    openOn = 'click',
    maxRows,
    resetKey,
    children,
  } = props;
  const { scroller, rows, height } = useVirtualRows(count, rowHeight, active);
  useLayoutEffect(() => {
    scroller.current!.scrollTo(0, 0);
  }, [scroller, resetKey]);
  return (
    <div
      ref={scroller}
      id={id}
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={rows.includes(active) ? `${id}-${active}` : undefined}
      className={classNames(styles.list, maxRows === undefined && styles.fill)}
      style={{ height: maxRows && (count > maxRows ? maxRows + HALF_ROW : count) * rowHeight }}
      onKeyDown={(event) => {
        const next = rowAfterKey(event, active, count);
        if (next !== null) onActive(next);
        else if (event.key === 'Enter' && active >= 0) {
          event.preventDefault();
          onOpen?.(active);
        }
      }}
    >
      <div role="presentation" style={{ height, paddingTop: (rows[0] ?? 0) * rowHeight }}>
        {rows.map((index) => (
          <div
            key={index}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === active}
            aria-posinset={index + 1}
            aria-setsize={count}
            className={styles.row}
            style={{ height: rowHeight }}
            onClick={() => {
              onActive(index);
              if (openOn === 'click') onOpen?.(index);
            }}
            onDoubleClick={() => openOn === 'double-click' && onOpen?.(index)}
          >
            {children(index)}
          </div>
        ))}
      </div>
    </div>
  );
}
