import type { Locator } from '@playwright/test';
import { sketch } from '../testing/sketch.ts';
import { expect, type App } from './fixture.ts';

/** Two causes, each with an exact fix. */
export const twiceBlocked = (width = 64) =>
  sketch((s) => {
    const dense = s.node('MatMul', [s.input([4, width]), s.weights([width, 64])]);
    const cropped = s.node('CenterCropPad', [s.input([6, 6]), s.constant([4, 4], 'int64')]);
    return [s.node('com.microsoft.FastGelu', [dense]), cropped];
  });

export const appliedFixes = ({ page }: App): Locator =>
  page.getByRole('list', { name: 'Applied fixes' }).getByRole('listitem');

/** Applies the first fix on offer. */
export async function applyFix(app: App): Promise<void> {
  const fixes = await app.panel('Fixes');
  const before = await appliedFixes(app).count();
  await fixes.getByRole('button', { name: 'Apply', exact: true }).first().click();
  await expect(appliedFixes(app)).toHaveCount(before + 1);
}

/** Starts a search in the Precision panel, and returns the panel. */
export async function convertTo(app: App, target: string, budget = ''): Promise<Locator> {
  const panel = await app.panel('Precision');
  await panel.getByLabel('Target').selectOption({ label: target });
  await panel.getByLabel('Error budget').fill(budget);
  await panel.getByRole('button', { name: 'Convert and measure' }).click();
  return panel;
}
