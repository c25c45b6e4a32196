import { flushSync } from 'react-dom';
import { showPanel, usePanels, type PanelPlace } from '../stores/panels.ts';

const FOCUSABLE =
  ':is(button, input, select, textarea, [tabindex]):not(:disabled, [tabindex="-1"], [role=separator])';

function focusWithin(region: Element | null): void {
  const body = region?.querySelector('[data-panel-body]');
  const target =
    region?.querySelector<HTMLElement>('[data-autofocus]') ??
    body?.querySelector<HTMLElement>(FOCUSABLE) ??
    region?.querySelector<HTMLElement>(FOCUSABLE);
  target?.focus({ preventScroll: true });
  if (target instanceof HTMLInputElement) target.select();
}

/** Moves between the header, the panels, the graph and the inspector. */
export function focusNextRegion(step: 1 | -1): void {
  const regions = [...document.querySelectorAll('[data-region]')].filter((region) =>
    region.querySelector(FOCUSABLE),
  );
  const current = regions.findIndex((region) => region.contains(document.activeElement));
  focusWithin(regions.at((Math.max(current, step === 1 ? -1 : 0) + step) % regions.length) ?? null);
}

export function focusPanel(place: PanelPlace, id: string): void {
  flushSync(() => showPanel(place, id));
  focusWithin(document.querySelector(`[data-region=${place}]`));
}

const lastShown: Record<PanelPlace, string> = { side: 'problems', bottom: 'tensors' };

export function togglePlace(place: PanelPlace): void {
  const shown = usePanels.getState()[place];
  if (shown) lastShown[place] = shown;
  showPanel(place, shown ? null : lastShown[place]);
}
