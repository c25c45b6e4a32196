import { useState, useSyncExternalStore, type PointerEvent } from 'react';
import { setPreference, usePreference } from '../stores/preferences.ts';
import { allowedSize, type PaneLimits } from './panes.ts';
import styles from './shell.module.css';

const KEY_STEP = 16;

function onResize(listener: () => void): () => void {
  addEventListener('resize', listener);
  return () => removeEventListener('resize', listener);
}

/** A pane's remembered size, and the handle that changes it. Draw the handle inside the pane. */
export function useSplitter(pane: PaneLimits) {
  const { label, preference, edge, share = Infinity, min, max } = pane;
  const initial = useSyncExternalStore(onResize, () =>
    allowedSize(pane, Math.min(pane.initial, share * innerWidth)),
  );
  const stored = usePreference(preference, initial);
  const [drag, setDrag] = useState<{ from: number; startSize: number; size: number } | null>(null);
  const size = allowedSize(pane, drag?.size ?? stored);
  const isRow = edge === 'top';
  const growth = edge === 'right' ? 1 : -1;
  const position = (event: PointerEvent) => (isRow ? event.clientY : event.clientX);

  const handle = (
    <div
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={isRow ? 'horizontal' : 'vertical'}
      aria-valuenow={size}
      aria-valuemin={min}
      aria-valuemax={max}
      data-edge={edge}
      className={styles.splitter}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        // A small window may be holding the pane below its remembered size.
        const { offsetHeight, offsetWidth } = event.currentTarget.parentElement!;
        const startSize = isRow ? offsetHeight : offsetWidth;
        setDrag({ from: position(event), startSize, size: startSize });
      }}
      onPointerMove={(event) => {
        if (drag) setDrag({ ...drag, size: drag.startSize + growth * (position(event) - drag.from) });
      }}
      onLostPointerCapture={() => {
        setPreference(preference, size);
        setDrag(null);
      }}
      onDoubleClick={() => setPreference(preference, initial)}
      onKeyDown={(event) => {
        const keys = isRow ? ['ArrowUp', 'ArrowDown'] : ['ArrowLeft', 'ArrowRight'];
        if (!keys.includes(event.key) || event.altKey) return;
        event.preventDefault();
        setPreference(
          preference,
          allowedSize(pane, size + growth * (event.key === keys[0] ? -KEY_STEP : KEY_STEP)),
        );
      }}
    />
  );
  return { size, handle };
}
