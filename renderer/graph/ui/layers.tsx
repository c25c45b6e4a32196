/** The canvas, and over it React Flow with the cards that are near. React Flow also reads the gestures. */
import { ReactFlow, type ReactFlowInstance } from '@xyflow/react';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { VISIBLE_FROM, type Picture } from '../paint/picture.ts';
import { camera, MOST_ZOOM, type Viewport } from '../stage/camera.ts';
import { reportDrawn } from '../stage/report-drawn.ts';
import { useStage } from '../stage/stage.ts';
import { Backdrop } from './backdrop.ts';
import { CardView, type CardNode } from './card-node.tsx';
import { elementId, flowNodeOf, nearBoxes } from './flow-nodes.ts';
import styles from './graph-view.module.css';

const NODE_TYPES = { card: CardView };
/** The canvas stands in for missing cards, so the page waits until a gesture is over. Frames too, for a slow machine. */
const REST = { milliseconds: 120, frames: 3 };
/** The camera has the true limit, which depends on the graph. */
const LEAST_ZOOM = 1e-9;

interface Page {
  readonly picture: Picture | null;
  readonly nodes: CardNode[];
}

const NO_BOXES: ReadonlySet<number> = new Set();

function pageFor(picture: Picture | null, previous: Page): Page {
  const known = new Map(previous.nodes.map((node) => [node.id, node]));
  const boxes = picture ? nearBoxes(picture, camera.projection) : [];
  const nodes = boxes.map((box) => flowNodeOf(picture!, box, known.get(String(box))));
  const isSame = nodes.length === known.size && nodes.every((node, index) => node === previous.nodes[index]);
  return isSame && picture === previous.picture
    ? previous
    : { picture, nodes: isSame ? previous.nodes : nodes };
}

export function Layers() {
  const picture = useStage((stage) => stage.picture);
  const [page, setPage] = useState<Page>({ picture: null, nodes: [] });
  if (page.picture !== picture) setPage(pageFor(picture, page));
  const [flow, setFlow] = useState<ReactFlowInstance<CardNode> | null>(null);
  const [firstView] = useState(camera.view);
  const canvas = useRef<HTMLCanvasElement>(null);
  const onPage = useRef(NO_BOXES);
  const isSteering = useRef(false);

  useLayoutEffect(() => {
    onPage.current = new Set(page.nodes.map(({ id }) => Number(id)));
    camera.repaint();
  }, [page.nodes]);

  useEffect(() => {
    const element = canvas.current!;
    const backdrop = new Backdrop(element);
    let last = camera.view;
    let motion: { lastStep: number; stillFrames: number; isGesture: boolean } | null = null;
    const stop = camera.onFrame(() => {
      const { view, projection } = camera;
      const shown = flow?.getViewport() ?? view;
      if (shown.x !== view.x || shown.y !== view.y || shown.zoom !== view.zoom) {
        isSteering.current = true;
        void flow!.setViewport(view);
        isSteering.current = false;
      }
      // One step is a jump, and is painted in full. A second one before the view has come to rest is a gesture.
      if (view !== last) motion = { lastStep: performance.now(), stillFrames: 0, isGesture: motion !== null };
      else if (
        motion &&
        ++motion.stillFrames >= REST.frames &&
        performance.now() - motion.lastStep >= REST.milliseconds
      ) {
        motion = null;
        setPage((previous) => pageFor(previous.picture, previous));
      }
      last = view;
      if (motion) camera.repaint();

      const isMoving = motion?.isGesture ?? false;
      const isFar = view.zoom < VISIBLE_FROM.details;
      element.toggleAttribute('data-far', isFar);
      element.toggleAttribute('data-moving', isMoving);
      const { picture } = useStage.getState();
      if (picture)
        backdrop.show({ picture, isMoving, onPage: isFar ? NO_BOXES : onPage.current }, projection);
      element.toggleAttribute('data-draft', backdrop.showsDraft);
    });
    const repaint = () => {
      backdrop.forget();
      camera.repaint();
    };
    document.fonts.addEventListener('loadingdone', repaint);
    return () => {
      stop();
      document.fonts.removeEventListener('loadingdone', repaint);
    };
  }, [flow]);

  useDrawnMark(flow ? page.picture : null);
  const selected = page.picture?.selected?.boxes;
  const active = selected?.length === 1 && page.nodes.some(({ id }) => Number(id) === selected[0]);
  return (
    <>
      <canvas ref={canvas} className={styles.canvas} hidden={!picture} aria-hidden />
      <ReactFlow
        className={styles.flow}
        aria-label="Graph. The arrow keys move between nodes."
        aria-activedescendant={active ? elementId(selected[0]!) : undefined}
        tabIndex={0}
        nodes={page.nodes}
        nodeTypes={NODE_TYPES}
        defaultViewport={firstView}
        onInit={setFlow}
        onViewportChange={(viewport: Viewport) => flow && !isSteering.current && camera.follow(viewport)}
        minZoom={LEAST_ZOOM}
        maxZoom={MOST_ZOOM}
        panOnScroll
        panOnScrollSpeed={1}
        paneDragThreshold={4}
        zoomOnDoubleClick={false}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        elementsSelectable={false}
        disableKeyboardA11y
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        zoomActivationKeyCode={null}
      />
    </>
  );
}

/** Tells the session, and marks in the browser's timeline, when a revision is on screen. */
function useDrawnMark(picture: Picture | null): void {
  const graph = picture?.scene.graph;
  useLayoutEffect(() => {
    if (!graph) return;
    // A task queued from a frame runs after its paint.
    requestAnimationFrame(() =>
      setTimeout(() => {
        performance.mark('graph-drawn');
        reportDrawn(graph);
      }),
    );
  }, [graph]);
}
