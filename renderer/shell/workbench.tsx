import { X } from 'lucide-react';
import { useState } from 'react';
import { IconButton } from '../components/button.tsx';
import { ErrorBoundary } from '../components/error-boundary.tsx';
import { contributions } from '../features/registry.ts';
import { Slot } from '../features/slot.tsx';
import { Inspector } from '../panels/inspector/inspector.tsx';
import type { ModelView } from '../stores/model-view.ts';
import { showPanel, usePanels, type PanelPlace } from '../stores/panels.ts';
import { usePreference } from '../stores/preferences.ts';
import { PanelTabs } from './panel-tabs.tsx';
import { PanelToolsTarget } from './panel-tools.tsx';
import { PANES, SHOWS_INSPECTOR } from './panes.ts';
import styles from './shell.module.css';
import { useSplitter } from './splitter.tsx';

interface ModelProps {
  readonly model: ModelView;
}

export function Workbench({ model }: ModelProps) {
  const showsInspector = usePreference(SHOWS_INSPECTOR, true);
  return (
    <>
      <main className={styles.workbench}>
        <PanelTabs place="side" />
        <div className={styles.column}>
          <div className={styles.row}>
            <PanelPane place="side" model={model} />
            <div data-region className={styles.centre}>
              <Slot parts={contributions('centre')} props={{ model }} />
            </div>
            {showsInspector && <InspectorPane model={model} />}
          </div>
          <PanelPane place="bottom" model={model} />
        </div>
      </main>
      <footer className={`caption ${styles.statusBar}`}>
        <PanelTabs place="bottom" />
        <Slot parts={contributions('statusItems')} props={{ model }} />
      </footer>
    </>
  );
}

function PanelPane({ place, model }: ModelProps & { readonly place: PanelPlace }) {
  const shown = usePanels((panels) => panels[place]);
  const { size, handle } = useSplitter(PANES[place]);
  const [tools, setTools] = useState<HTMLElement | null>(null);
  const panel = contributions('panels').find(({ id }) => id === shown);
  if (!panel) return null;
  return (
    <section
      data-region={place}
      aria-label={panel.title}
      className={styles[place]}
      style={{ flexBasis: size }}
    >
      <div className={styles.paneTitle}>
        <h2>{panel.title}</h2>
        <div ref={setTools} className={styles.paneTools} />
        <IconButton
          size="small"
          icon={X}
          label={`Hide ${panel.title}`}
          onClick={() => showPanel(place, null)}
        />
      </div>
      <div key={panel.id} data-panel-body className={styles.paneBody}>
        <ErrorBoundary subject="This panel" resetKey={model}>
          <PanelToolsTarget value={tools}>
            <panel.component model={model} />
          </PanelToolsTarget>
        </ErrorBoundary>
      </div>
      {handle}
    </section>
  );
}

function InspectorPane({ model }: ModelProps) {
  const { size, handle } = useSplitter(PANES.inspector);
  return (
    <section data-region aria-label="Inspector" className={styles.inspector} style={{ flexBasis: size }}>
      {handle}
      <Inspector model={model} />
    </section>
  );
}
