import { create } from 'zustand';

export type PanelPlace = 'side' | 'bottom';

/** The id of the panel that shows in each place; null where the place is folded away. */
export const usePanels = create<Record<PanelPlace, string | null>>(() => ({
  side: 'problems',
  bottom: null,
}));

export function showPanel(place: PanelPlace, id: string | null): void {
  usePanels.setState({ [place]: id });
}

export function togglePanel(place: PanelPlace, id: string): void {
  showPanel(place, usePanels.getState()[place] === id ? null : id);
}
