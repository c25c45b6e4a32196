/** How the screen answers with the values of 50,000 nodes on the graph, in the plot and in the table. */
import type { Locator, Page } from '@playwright/test';
import { join } from 'node:path';
import type { BenchOptions, Row } from '../rows.ts';
import { answerRow, answerTime, frameRow, gestureCosts, mainThreadCost } from './interaction.ts';
import { withTrtscope } from './trtscope.ts';

const LONGEST_RUN_MS = 600_000;
const PLOT_SHARES = [0.1, 0.3, 0.5, 0.7, 0.9];

/** From a click at this share of the target's width until the text under `selector` has changed. */
async function clickCost(page: Page, target: Locator, share: number, selector: string): Promise<number> {
  const { x, y, width, height } = (await target.boundingBox())!;
  const click = () => page.mouse.click(x + share * width, y + height / 2);
  return mainThreadCost(page, () => answerTime(page, 'mouseup', selector, click));
}

export function valuesRows({ models }: BenchOptions): Promise<Row[]> {
  return withTrtscope(join(models, 'llama-50k.onnx'), async ({ page, open, checked }) => {
    await open().then(checked);
    await page.getByRole('tab', { name: 'Values' }).click();
    await page.getByRole('button', { name: 'Run the model' }).first().click();
    const plot = page.locator('[role=slider]');
    await plot.waitFor({ timeout: LONGEST_RUN_MS });
    const frames = await gestureCosts(page);
    const clicks: number[] = [];
    for (const share of PLOT_SHARES)
      clicks.push(await clickCost(page, plot, share, '[aria-label=Inspector]'));
    await page.getByRole('button', { name: 'List all tensors' }).click();
    const sorts: number[] = [];
    for (const name of ['Minimum', 'Maximum', 'Mean']) {
      const header = page.getByRole('button', { name });
      sorts.push(await clickCost(page, header, 0.5, '[aria-label=Tensors] [role=rowgroup]'));
    }
    return [
      frameRow('`llama-50k` coloured by range', frames),
      answerRow('Main-thread CPU for a click in the plot', clicks),
      answerRow('Main-thread CPU for sorting by a value', sorts),
    ];
  });
}
