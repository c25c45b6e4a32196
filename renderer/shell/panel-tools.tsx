import { createContext, use, type ReactNode } from 'react';
import { createPortal } from 'react-dom';

export const PanelToolsTarget = createContext<HTMLElement | null>(null);

/** Puts a panel's controls in its title bar, which saves a row where height is scarce. */
export function PanelTools({ children }: { readonly children: ReactNode }) {
  const target = use(PanelToolsTarget);
  return target && createPortal(children, target);
}
