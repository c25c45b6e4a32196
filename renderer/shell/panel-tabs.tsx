import { shortcutLabels } from '../commands/shortcut.ts';
import { moveFocus } from '../components/move-focus.ts';
import type { Panel } from '../features/feature.ts';
import { contributions } from '../features/registry.ts';
import { togglePanel, usePanels, type PanelPlace } from '../stores/panels.ts';
import styles from './shell.module.css';

const useNoCount = () => 0;

export function PanelTabs({ place }: { readonly place: PanelPlace }) {
  const shown = usePanels((panels) => panels[place]);
  const panels = contributions('panels').filter((panel) => panel.place === place);
  const direction = place === 'side' ? 'vertical' : 'horizontal';
  return (
    <div
      role="tablist"
      aria-label={place === 'side' ? 'Side panels' : 'Bottom panels'}
      aria-orientation={direction}
      className={place === 'side' ? styles.rail : styles.drawerTabs}
      onKeyDown={(event) => moveFocus(event, '[role=tab]', direction)}
    >
      {panels.map((panel) => (
        <PanelTab
          key={panel.id}
          panel={panel}
          selected={panel.id === shown}
          focusable={panel.id === (shown ?? panels[0]!.id)}
        />
      ))}
    </div>
  );
}

function PanelTab({ panel, selected, focusable }: { panel: Panel; selected: boolean; focusable: boolean }) {
  const { id, place, title, shortcut, icon: Icon, useCount = useNoCount } = panel;
  const count = useCount();
  return (
    <button
      type="button"
      role="tab"
      aria-label={title}
      aria-description={count > 0 ? String(count) : undefined}
      aria-selected={selected}
      tabIndex={focusable ? 0 : -1}
      title={shortcut ? `${title} (${shortcutLabels(shortcut).join('+')})` : title}
      onClick={() => togglePanel(place, id)}
    >
      <Icon size={place === 'side' ? 18 : 13} strokeWidth={place === 'side' ? 1.7 : 2} aria-hidden />
      {place === 'bottom' && title}
      {count > 0 && <span aria-hidden data-count={count > 99 ? '99+' : count} className={styles.count} />}
    </button>
  );
}
