/** How the screen answers with 50,000 nodes open and their verdict shown. */
import type { Page } from '@playwright/test';
import { join } from 'node:path';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { median, type BenchOptions, type Row } from '../rows.ts';
import { denseModel } from './made-models.ts';
import { withFolder, withTrtscope } from './trtscope.ts';

const FRAMES = 60;
/** Between them they pass through every level of detail, each near its most crowded. */
const PAN_ZOOMS = [1, 0.56, 0.31, 0.1, 0.03];
const PIXELS_A_FRAME = 25;
/** React Flow zooms by a factor of two for this much of the wheel. */
const WHEEL_PER_OCTAVE = 500;
const QUERIES = ['MatMul', 'layers.7', 'op:Softmax', 'type:int64', 'status:supported'];

interface Wheel {
  readonly deltaY: number;
  readonly ctrlKey: boolean;
}

/** The main thread's CPU time, in milliseconds. */
export async function mainThreadCost(page: Page, work: () => Promise<unknown>): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busySeconds = async () =>
    (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')!.value;
  const before = await busySeconds();
  await work();
  const spent = (await busySeconds()) - before;
  await session.detach();
  return 1000 * spent;
}

/** Turns the wheel once a frame, and returns the main thread's CPU time a frame, in milliseconds. */
export async function costPerFrame(page: Page, turns: readonly Wheel[]): Promise<number> {
  const turn = () =>
    page.evaluate(async (wheels) => {
      const pane = document.querySelector('.react-flow__pane')!;
      const { left, top, width, height } = pane.getBoundingClientRect();
      const middle = { clientX: left + width / 2, clientY: top + height / 2 };
      for (const wheel of wheels) {
        pane.dispatchEvent(new WheelEvent('wheel', { ...wheel, ...middle, bubbles: true, cancelable: true }));
        await new Promise(requestAnimationFrame);
      }
      // What the page puts off until the gesture has ended is part of its cost.
      await new Promise((resolve) => setTimeout(resolve, 200));
      for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
    }, turns);
  return (await mainThreadCost(page, turn)) / turns.length;
}

const zoomTurns = (octaves: number, frames: number): Wheel[] =>
  Array.from({ length: frames }, () => ({ deltaY: (-octaves * WHEEL_PER_OCTAVE) / frames, ctrlKey: true }));

export async function gestureCosts(page: Page): Promise<Map<string, number>> {
  await page.getByRole('img', { name: 'Minimap' }).click({ position: { x: 27, y: 300 } });
  const costs = new Map<string, number>();
  const pan = Array.from({ length: FRAMES }, (_, frame) => ({
    deltaY: frame < FRAMES / 2 ? PIXELS_A_FRAME : -PIXELS_A_FRAME,
    ctrlKey: false,
  }));
  for (const zoom of PAN_ZOOMS) {
    await costPerFrame(page, zoomTurns(Math.log2(zoom), 1));
    const percent = `${Math.round(zoom * 100)}%`;
    // A gesture that did not reach the graph would cost nothing.
    await page.getByRole('button', { name: percent, exact: true }).waitFor();
    costs.set(`pan at ${percent}`, await costPerFrame(page, pan));
    await costPerFrame(page, zoomTurns(-Math.log2(zoom), 1));
  }
  const octaves = Math.log2(PAN_ZOOMS.at(-1)!);
  costs.set(
    'zoom',
    await costPerFrame(page, [...zoomTurns(octaves, FRAMES), ...zoomTurns(-octaves, FRAMES)]),
  );
  return costs;
}

/** Milliseconds from the next `event` until the frame after the text under `selector` has changed. */
export async function answerTime(
  page: Page,
  event: string,
  selector: string,
  act: () => Promise<void>,
): Promise<number> {
  const watch = await page.evaluateHandle(
    ([type, watched]) => ({
      answered: new Promise<number>((resolve) => {
        const text = () => document.querySelector(watched!)?.textContent;
        const before = text();
        const look = (start: number) =>
          requestAnimationFrame(() =>
            text() === before ? look(start) : setTimeout(() => resolve(performance.now() - start)),
          );
        addEventListener(type!, ({ timeStamp }) => look(timeStamp), { capture: true, once: true });
      }),
    }),
    [event, selector],
  );
  await act();
  return watch.evaluate(({ answered }) => answered);
}

export async function selectTimes(page: Page): Promise<number[]> {
  const pane = (await page.locator('.react-flow__pane').boundingBox())!;
  const times: number[] = [];
  for (const card of await page.locator('.react-flow__node[aria-current=false]').elementHandles()) {
    const { x, y, width } = (await card.boundingBox())!;
    const isClear = x > pane.x + 100 && x < pane.x + pane.width - 200 && y > 150 && y < pane.height - 100;
    if (!isClear || times.length === QUERIES.length) continue;
    times.push(
      await answerTime(page, 'mouseup', '[aria-label=Inspector]', () =>
        page.mouse.click(x + width / 2, y + 8),
      ),
    );
  }
  if (times.length === 0) throw new Error('No node was in view to be clicked.');
  return times;
}

export async function searchTimes(page: Page): Promise<number[]> {
  await page.keyboard.press('ControlOrMeta+f');
  const field = page.getByLabel('Search the model');
  // About as long as it takes to reach for the first key.
  await page.waitForTimeout(500);
  const times: number[] = [];
  for (const query of QUERIES)
    times.push(await answerTime(page, 'input', '#search-hits', () => field.fill(query)));
  return times;
}

export function frameRow(model: string, costs: Map<string, number>): Row {
  const [gesture, worst] = [...costs].sort((a, b) => b[1] - a[1])[0]!;
  return {
    work: `Main-thread CPU a frame, ${model}`,
    ours: `${median([...costs.values()]).toFixed(1)} ms; at most ${worst.toFixed(1)} ms (${gesture})`,
    peer: '',
    goal: 'at most 10 ms',
    met: worst <= 10,
  };
}

export function answerRow(work: string, times: readonly number[]): Row {
  const worst = Math.max(...times);
  const ours = `${Math.round(median(times))} ms; at most ${Math.round(worst)} ms`;
  return { work: `${work}, \`llama-50k\``, ours, peer: '', goal: 'within 100 ms', met: worst <= 100 };
}

export async function interactionRows({ models }: BenchOptions): Promise<Row[]> {
  const withChecked = <Result>(model: string, work: (page: Page) => Promise<Result>) =>
    withTrtscope(model, (session) =>
      session
        .open()
        .then(session.checked)
        .then(() => work(session.page)),
    );
  const real = await withChecked(join(models, 'llama-50k.onnx'), async (page) => [
    frameRow('`llama-50k`', await gestureCosts(page)),
    answerRow('Selecting', await selectTimes(page)),
    answerRow('Searching', await searchTimes(page)),
  ]);
  const dense = await withFolder(async (folder) => {
    const path = join(folder, 'dense.onnx');
    await writeModel(denseModel(50_000), path);
    return frameRow('a dense grid of 50,000 nodes', await withChecked(path, gestureCosts));
  });
  return real.toSpliced(1, 0, dense);
}
