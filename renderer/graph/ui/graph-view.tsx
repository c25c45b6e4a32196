import '@xyflow/react/dist/base.css';
import './colors.css';
import { CircleSlash, TriangleAlert } from 'lucide-react';
import { useLayoutEffect, useRef, useState } from 'react';
import { EmptyState } from '../../components/empty-state.tsx';
import { resizeView } from '../stage/reveal.ts';
import { useStage } from '../stage/stage.ts';
import { BoxMenu } from './box-menu.tsx';
import { onGraphKey } from './graph-keys.ts';
import styles from './graph-view.module.css';
import { Layers } from './layers.tsx';
import { Legend } from './legend.tsx';
import { Minimap } from './minimap.tsx';
import { OutlineMargin } from './outline-margin.tsx';
import { Breadcrumbs, HighlightChip, Toolbar, ZoomControls } from './toolbar.tsx';
import { usePointer, type MenuRequest } from './use-pointer.ts';

export function GraphView() {
  const drawing = useStage((stage) => stage.drawing);
  const surface = useRef<HTMLDivElement>(null);
  const [menu, setMenu] = useState<MenuRequest | null>(null);
  const { handlers, rectangle } = usePointer(setMenu);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) =>
      resizeView(entry!.contentRect.width, entry!.contentRect.height),
    );
    observer.observe(surface.current!);
    return () => observer.disconnect();
  }, []);

  const closeMenu = () => {
    setMenu(null);
    surface.current!.querySelector<HTMLElement>('[role=application]')!.focus();
  };
  const hasBoxes = drawing !== null && drawing.layout.boxCount > 0;
  return (
    <section aria-label="Graph" className={styles.view}>
      <div
        ref={surface}
        className={styles.surface}
        {...handlers}
        onKeyDown={(event) => onGraphKey(event, setMenu)}
      >
        <Layers />
      </div>
      {rectangle && <div className={styles.rectangle} style={rectangle} />}
      <Notice />
      <div className={styles.frame}>
        {hasBoxes && <OutlineMargin drawing={drawing} />}
        <div className={styles.corners}>
          <div className={styles.top}>
            <div className={styles.context}>
              {drawing && <Breadcrumbs scene={drawing.scene} />}
              <HighlightChip />
            </div>
            {hasBoxes && <Toolbar />}
          </div>
          {hasBoxes && (
            <div className={styles.bottom}>
              <Legend />
              <ZoomControls />
            </div>
          )}
        </div>
        {hasBoxes && <Minimap />}
      </div>
      {menu && drawing && menu.box < drawing.layout.boxCount && (
        <BoxMenu {...menu} scene={drawing.scene} onClose={closeMenu} />
      )}
    </section>
  );
}

function Notice() {
  const failure = useStage((stage) => stage.failure);
  const boxCount = useStage((stage) => stage.drawing?.layout.boxCount);
  if (!failure && boxCount) return null;
  return (
    <div className={styles.notice}>
      {failure ? (
        <EmptyState icon={TriangleAlert} tone="error" title="The graph could not be laid out">
          {failure}
        </EmptyState>
      ) : boxCount === 0 ? (
        <EmptyState icon={CircleSlash} title="This graph is empty">
          It has no nodes, inputs or outputs.
        </EmptyState>
      ) : (
        <div className={styles.late}>
          <EmptyState title="Laying out the graph" />
        </div>
      )}
    </div>
  );
}
