import { expect, test } from './support/fixture.ts';
import { selectionCase } from './testing/detector-cases.ts';
import { dice } from './testing/fix-cases.ts';

test('a detector gets padded outputs after the user has seen them', async ({ app }) => {
  await app.open(selectionCase(dice(1, 'report'), ['suppress'], false));
  const fixes = await app.panel('Fixes');
  const offer = fixes.getByRole('listitem', { name: 'Give selections and outputs a fixed size' });
  await offer.getByRole('button', { name: 'Review' }).click();
  await expect(offer).toContainText(/Padded with zeros to .* The new output \w+_count says how many/);
  await offer.getByRole('checkbox', { name: 'I accept the new inputs and outputs' }).check();
  await offer.getByRole('button', { name: 'Apply and prove' }).click();
  await expect(fixes.getByRole('list', { name: 'Applied fixes' })).toContainText('Proved');
  await expect(fixes).toContainText('Nothing to fix: the model builds.');
});
