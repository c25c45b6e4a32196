/** The one measure of opening, for every viewer: from starting its process until it answers a click on a node. */
import type { Page } from '@playwright/test';

const LONGEST_OPEN_MS = 240_000;

export interface Viewer {
  /** Selects the titles of the operators on the graph. */
  readonly titles: string;
  /** Selects the panel that describes a clicked node. */
  readonly details: string;
}

/** Runs in the page. It speaks through the console, because Netron's page allows no evaluation. */
function watch({ titles, details }: Viewer): void {
  // The graph may move between the look and the click, which then needs another try.
  const FRAMES_TO_ANSWER = 10;
  const detailsText = () => document.querySelector(details)?.textContent;
  let clicked: { text: string; before?: string; frames: number } | null = null;
  let asked: string | null = null;
  const noteClick = () => ([clicked, asked] = [{ text: asked!, before: detailsText(), frames: 0 }, null]);
  addEventListener('pointerup', noteClick, { capture: true });

  const askForClick = () => {
    for (const title of document.querySelectorAll(titles)) {
      const { left, top, width, height } = title.getBoundingClientRect();
      const [x, y] = [left + width / 2, top + height / 2];
      if (!title.parentElement!.contains(document.elementFromPoint(x, y))) continue;
      [clicked, asked] = [null, title.textContent];
      return console.log(`click at ${x} ${y}`);
    }
  };
  // A task queued from a frame runs after its paint. Before that, a node may stand where no user ever sees it.
  const look = () => {
    const text = clicked && detailsText();
    if (clicked && text !== clicked.before && text?.includes(clicked.text)) {
      return void setTimeout(() => console.log('click answered'));
    }
    const isDue = asked === null && (!clicked || ++clicked.frames > FRAMES_TO_ANSWER);
    if (isDue && document.querySelector(titles)) setTimeout(() => asked === null && askForClick());
    requestAnimationFrame(look);
  };
  look();
}

/** In milliseconds. `start` starts the viewer's process, and resolves to its address. */
export async function timeUntilClickAnswered(
  page: Page,
  viewer: Viewer,
  start: () => Promise<string>,
): Promise<number> {
  await page.addInitScript(watch, viewer);
  page.on('console', (line) => {
    const point = /^click at (\S+) (\S+)$/.exec(line.text());
    if (point) void page.mouse.click(Number(point[1]), Number(point[2]));
  });
  const since = performance.now();
  const answered = page.waitForEvent('console', {
    predicate: (line) => line.text() === 'click answered',
    timeout: LONGEST_OPEN_MS,
  });
  await Promise.all([answered, start().then((url) => page.goto(url, { waitUntil: 'commit' }))]);
  return performance.now() - since;
}
