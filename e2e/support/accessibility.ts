import type { Page } from '@playwright/test';
import axe from 'axe-core';

/** What axe finds serious or critical on the page as it stands, in the light theme and in the dark. */
export async function accessibilityFaults(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const faults: string[] = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
    const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
    for (const { id, impact, nodes } of violations) {
      if (impact !== 'serious' && impact !== 'critical') continue;
      faults.push(...nodes.map((node) => `${colorScheme}: ${id}: ${node.html}\n${node.failureSummary}`));
    }
  }
  return faults;
}
