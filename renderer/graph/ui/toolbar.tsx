import { ChevronRight, Image, Layers, Maximize, Minus, Plus, Sigma, X } from 'lucide-react';
import { Fragment, useEffect, useRef } from 'react';
import { runCommand } from '../../commands/registry.ts';
import { Button, IconButton, LinkButton } from '../../components/button.tsx';
import { MenuButton } from '../../components/menu.tsx';
import { Spinner } from '../../components/progress.tsx';
import { usePreference } from '../../stores/preferences.ts';
import { formatCount } from '../../text/format.ts';
import { fitNodes, useGraphMarks } from '../graph-api.ts';
import type { Scene } from '../scene/scene.ts';
import { camera } from '../stage/camera.ts';
import { returnTo, scopeTitle, trailTo } from '../stage/scopes.ts';
import { HIDE_SHAPES, useStage } from '../stage/stage.ts';
import { commandButton, commandItem } from './command-items.ts';
import styles from './graph-view.module.css';

const FOLDING = ['foldAll', 'foldLevel', 'unfoldLevel', 'unfoldAll'];
const EXPORTS = ['exportPng', 'exportSvg', 'exportWhole'];
const itemsOf = (names: string[]) => names.map((name) => commandItem(`graph.${name}`));

export function Toolbar() {
  const hidesShapes = usePreference(HIDE_SHAPES, false);
  const isBusy = useStage((stage) => stage.isBusy);
  return (
    <div role="group" aria-label="Graph tools" className={styles.bar}>
      {isBusy && (
        <span role="status" aria-label="Laying out" className={styles.busy}>
          <Spinner size={13} />
        </span>
      )}
      <MenuButton
        variant="ghost"
        size="small"
        icon={Layers}
        label="Groups"
        title="Fold or unfold groups"
        items={itemsOf(FOLDING)}
      />
      <IconButton
        icon={Sigma}
        {...commandButton('graph.toggleShapeArithmetic')}
        label="Hide shape arithmetic"
        aria-pressed={hidesShapes}
      />
      <MenuButton
        variant="ghost"
        size="small"
        icon={Image}
        label="Export a picture"
        title="Export a picture"
        items={itemsOf(EXPORTS)}
      />
    </div>
  );
}

export function ZoomControls() {
  const percent = useRef<HTMLSpanElement>(null);
  useEffect(
    () =>
      camera.onFrame(() => {
        const value = camera.view.zoom * 100;
        const text = `${value < 10 ? Number(value.toPrecision(1)) : Math.round(value)}%`;
        if (percent.current!.textContent !== text) percent.current!.textContent = text;
      }),
    [],
  );
  return (
    <div role="group" aria-label="Zoom" className={styles.bar}>
      <IconButton icon={Minus} {...commandButton('graph.zoomOut')} />
      <Button
        variant="ghost"
        size="small"
        title="Zoom to actual size (0)"
        onClick={() => runCommand('graph.actualSize')}
      >
        <span ref={percent} className={styles.percent} />
      </Button>
      <IconButton icon={Plus} {...commandButton('graph.zoomIn')} />
      <IconButton icon={Maximize} {...commandButton('graph.fit')} />
    </div>
  );
}

export function Breadcrumbs({ scene: { graph, options } }: { readonly scene: Scene }) {
  const callers = useStage((stage) => stage.callers);
  const trail = trailTo(graph, options.scope, callers);
  if (trail.length === 1) return null;
  return (
    <nav aria-label="Scope" className={`${styles.bar} ${styles.words}`}>
      {trail.slice(0, -1).map(({ scope }, index) => (
        <Fragment key={scope}>
          <LinkButton className="truncate" onClick={() => returnTo(trail, index)}>
            {scopeTitle(graph, scope)}
          </LinkButton>
          <ChevronRight size={12} aria-hidden />
        </Fragment>
      ))}
      <strong aria-current="location" className="truncate">
        {scopeTitle(graph, options.scope)}
      </strong>
    </nav>
  );
}

export function HighlightChip() {
  const highlight = useGraphMarks((marks) => marks.highlight);
  if (!highlight) return null;
  return (
    <div role="status" aria-label="Highlight" className={`${styles.bar} ${styles.words} ${styles.chip}`}>
      <span className="truncate">{highlight.title}</span>
      <LinkButton title="Fit them in view" onClick={() => fitNodes(highlight.nodes)}>
        {formatCount(highlight.nodes.length, 'node')}
      </LinkButton>
      <IconButton icon={X} {...commandButton('graph.clearHighlight')} />
    </div>
  );
}
