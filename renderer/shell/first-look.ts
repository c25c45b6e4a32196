/**
 * Paints the model that the page was opened for, in an empty frame of the window, before React is started. On two
 * cores the graph would otherwise wait half a second for the panels around it.
 */
import { afterDrawing } from '../graph/stage/drawn-mark.ts';
import { camera } from '../graph/stage/camera.ts';
import { useStage } from '../graph/stage/stage.ts';
import { paintView } from '../graph/ui/backdrop.ts';
import '../graph/ui/colors.css';
import { useConnection } from '../host/client.ts';
import { useDocument } from '../stores/document.ts';
import { getPreference } from '../stores/preferences.ts';
import { useSession } from '../stores/session.ts';
import header from './header.module.css';
import { allowedSize, PANES, SHOWS_INSPECTOR, type PaneLimits } from './panes.ts';
import styles from './shell.module.css';

/** A model that takes longer is better waited for in the whole window, which can say so and cancel. */
const PATIENCE_MS = 1000;

/** Resolves once the graph is on screen, or as soon as it is clear that none is about to be. */
export async function showFirstLook(root: HTMLElement): Promise<void> {
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  if (!(await until(() => useStage.getState().isBusy, deadline))) return;
  const canvas = document.createElement('canvas');
  root.append(frameAround(canvas));
  const { width, height } = canvas.parentElement!.getBoundingClientRect();
  camera.resize(width, height);

  if (!(await until(() => useStage.getState().picture !== null, deadline))) return;
  const picture = useStage.getState().picture!;
  paintView(canvas, picture, camera.projection);
  // A tab in the background gets no frames.
  if (!document.hidden) await afterDrawing(picture.scene.graph);
}

function hasNothingToDraw(): boolean {
  const { status } = useDocument.getState().state;
  return (
    ['refused', 'lost'].includes(useConnection.getState().status) ||
    status === 'failed' ||
    (status === 'empty' && useSession.getState().info !== null) ||
    useStage.getState().failure !== null
  );
}

/** False if the wait was given up. */
function until(holds: () => boolean, deadline: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const look = () => {
      if (!holds() && !hasNothingToDraw() && !deadline.aborted) return;
      for (const stop of subscriptions) stop();
      resolve(holds());
    };
    const subscriptions = [useConnection, useSession, useDocument, useStage].map((store) =>
      store.subscribe(look),
    );
    deadline.addEventListener('abort', look);
    look();
  });
}

/** The boxes of `App` and `Workbench`, so that the graph does not move when they take over. */
function frameAround(canvas: HTMLCanvasElement): HTMLElement {
  const box = (className: string | undefined, ...children: Element[]) => {
    const element = Object.assign(document.createElement('div'), { className });
    element.append(...children);
    return element;
  };
  const pane = (className: string | undefined, limits: PaneLimits) => {
    const element = box(className, box(styles.paneTitle));
    element.style.flexBasis = `${allowedSize(limits, getPreference(limits.preference, limits.initial))}px`;
    return element;
  };
  const row = box(styles.row, pane(styles.side, PANES.side), box(styles.centre, canvas));
  if (getPreference(SHOWS_INSPECTOR, true)) row.append(pane(styles.inspector, PANES.inspector));
  return box(
    styles.window,
    box(header.header),
    box(styles.workbench, box(styles.rail), row),
    box(styles.statusBar),
  );
}
