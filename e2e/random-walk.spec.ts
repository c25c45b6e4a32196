/** `TRTSCOPE_WALK=300` takes that many steps, and `TRTSCOPE_WALK_SEED` another way. */
import { join } from 'node:path';
import fc from 'fast-check';
import { appliedFixes, applyFix, twiceBlocked } from './support/fixing.ts';
import { expect, test } from './support/fixture.ts';
import { lineOf } from './support/line.ts';
import { blockedModel } from './support/models.ts';
import { linearLayer, unbuildable } from './testing/build-models.ts';
import { runCli } from './testing/run-cli.ts';

const STEPS = Number(process.env.TRTSCOPE_WALK ?? 12);
const SEED = Number(process.env.TRTSCOPE_WALK_SEED ?? 1);

const MODELS = {
  fixable: twiceBlocked(),
  good: linearLayer(),
  unbuildable: unbuildable(),
  blocked: blockedModel(),
};
const KINDS = ['fixable', 'fixable', 'fixable', 'good', 'unbuildable', 'blocked'];

test('on a random walk, the header, the panels and `check` agree', async ({ app, page }) => {
  test.setTimeout(60_000 + STEPS * 10_000);
  const dice = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: STEPS * 5 });
  const pick = (choices) => choices[dice.pop() % choices.length];
  const button = (name) => page.getByRole('button', { name, exact: true });
  const line = await lineOf(page);

  /** What the window should hold. `fixes` and `undone` count steps, which always come in the same order. */
  let now;
  const start = (name, kind) => (now = { name, kind, fixes: 0, undone: 0, saved: new Set([0]) });
  const isBlocked = () => now.kind === 'blocked' || (now.kind === 'fixable' && now.fixes < 2);
  const discard = async (label) => now.saved.has(now.fixes) || (await button(label).click());
  let files = 0;

  async function startExport() {
    await page.getByRole('button', { name: 'Export engine' }).click();
    await page.getByLabel('Save to').fill(`${++files}.engine`);
    await button('Export').click();
  }

  /** Whatever has become of the export by now. */
  async function leaveExport() {
    await page.keyboard.press('Escape');
    await expect(page.getByRole('dialog')).toHaveCount(0);
    await expect(button('Export engine')).toBeVisible({ timeout: 60_000 });
    await button('Export engine').click();
    await expect(page.getByRole('dialog')).toContainText(/Save to|Engine exported|The build failed/);
    await page.keyboard.press('Escape');
  }

  async function disconnect() {
    if (pick([true, false])) return void (await page.reload());
    await line.cut();
    await line.mend();
  }

  const moves = {
    async open() {
      const [name, kind] = [`${++files}.onnx`, pick(KINDS)];
      await app.writeModel(MODELS[kind], name);
      await app.command('Open a model…');
      await app.pickFile(name);
      await discard('Discard and open');
      start(name, kind);
    },
    async reload() {
      const kind = pick(KINDS);
      await app.writeModel(MODELS[kind], now.name);
      await expect(page.getByText('has changed on disk.')).toBeVisible();
      await button('Reload').click();
      await discard('Discard and reload');
      await expect(page.getByText('has changed on disk.')).toBeHidden();
      start(now.name, kind);
    },
    async fix() {
      await applyFix(app);
      for (const count of now.saved) if (count > now.fixes) now.saved.delete(count);
      Object.assign(now, { fixes: now.fixes + 1, undone: 0 });
    },
    async undo() {
      await app.command('Undo the last change');
      Object.assign(now, { fixes: now.fixes - 1, undone: now.undone + 1 });
    },
    async redo() {
      await app.command('Redo the last change');
      Object.assign(now, { fixes: now.fixes + 1, undone: now.undone - 1 });
    },
    async export() {
      await startExport();
      const title = now.kind === 'unbuildable' ? 'The build failed' : 'Engine exported';
      await expect(page.getByRole('dialog', { name: title })).toBeVisible({ timeout: 60_000 });
      await leaveExport();
    },
    async cancel() {
      await startExport();
      // A small model may be built before the click.
      await expect(page.getByLabel('Save to')).toBeHidden();
      await page.getByRole('button', { name: /^(Cancel the build|Change the settings)$/ }).click();
      await expect(page.getByRole('dialog')).toContainText(/Save to|Engine exported|The build failed/);
      await leaveExport();
    },
    async 'disconnect while exporting'() {
      await startExport();
      await expect(page.getByLabel('Save to')).toBeHidden();
      await disconnect();
      await app.checked();
      await leaveExport();
    },
    async 'try a build'() {
      await app.command('Try a build');
      if (pick([true, false])) await disconnect();
    },
    disconnect,
  };

  const possibleMoves = () => [
    'open',
    'reload',
    'disconnect',
    ...(now.kind === 'fixable' && now.fixes < 2 ? ['fix', 'fix', 'fix', 'fix'] : []),
    ...(now.fixes > 0 ? ['undo', 'undo'] : []),
    ...(now.undone > 0 ? ['redo', 'redo'] : []),
    ...(isBlocked() ? [] : ['export', 'cancel', 'disconnect while exporting', 'try a build']),
  ];

  const reports = new Map();
  /** What the command line says of the working copy, which is saved for it when it is first met. */
  async function report() {
    const key = `${now.kind}-${now.fixes}.onnx`;
    if (!reports.has(key)) {
      if (now.fixes === 0) await app.writeModel(MODELS[now.kind], key);
      else {
        await app.command('Save model as…');
        await app.pickFile(key);
        await expect(page.getByText(`Saved as ${key}.`)).toBeVisible();
        now.saved.add(now.fixes);
      }
      const env = { TRTSCOPE_CONFIG_DIR: app.configDir };
      reports.set(
        key,
        JSON.parse((await runCli(['check', join(app.folder, key), '--build', '--json'], { env })).stdout),
      );
    }
    return reports.get(key);
  }

  async function expectOneStory() {
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(now.name);
    const fixes = await app.panel('Fixes');
    await expect(appliedFixes(app)).toHaveCount(now.fixes);
    await expect(fixes.getByRole('list', { name: 'Undone fixes' }).getByRole('listitem')).toHaveCount(
      now.undone,
    );
    await expect(page.getByRole('banner').getByText('Edited')).toHaveCount(Math.min(now.fixes, 1));

    const { parse, build, counts, blockers } = await report();
    const nodes = counts.supported + counts.unsupported + counts.unchecked;
    const refused = blockers.filter(({ stage }) => stage === 'parse').length;
    const problems = await app.panel('Problems');
    await expect(async () => {
      expect(await app.verdict.getAttribute('aria-busy')).toBe('false');
      const [header, panel] = [await app.verdict.textContent(), await problems.textContent()];
      expect(header).toMatch(
        parse.outcome === 'parses'
          ? new RegExp(`^Parses ${nodes} nodes`)
          : new RegExp(`^Blocked .* ${refused} of ${nodes} nodes`),
      );
      expect(panel).toContain(parse.outcome === 'parses' ? 'Parses' : 'Blocked');
      // The builder may not have been asked, or may have been stopped. What it did say is what `check` says.
      const [inHeader, inPanel] = [header, panel].map((text) => /Builds|Build fails/.exec(text)?.[0]);
      expect(inPanel).toBe(inHeader);
      if (parse.outcome === 'parses')
        expect([undefined, build.outcome === 'builds' ? 'Builds' : 'Build fails']).toContain(inHeader);
      else expect(inHeader).not.toBe('Builds');
      const causes = [...header.matchAll(/(\d+) cause/g)].reduce((sum, [, count]) => sum + Number(count), 0);
      const badge = await page.getByRole('tab', { name: 'Problems' }).getAttribute('aria-description');
      expect(Number(badge)).toBe(causes);
    }).toPass({ timeout: 30_000 });
    await expect(page.getByRole('alert').filter({ hasNotText: /The build of .* failed/ })).toHaveCount(0);
    await expect(page.getByText('unsaved change')).toHaveCount(0);
    for (const toast of (await button('Dismiss').all()).reverse())
      await toast.dispatchEvent('click', {}, { timeout: 500 }).catch(() => {});
  }

  await app.open(MODELS.fixable);
  start('model.onnx', 'fixable');

  const taken = new Set();
  for (let step = 0; step < STEPS; step++) {
    // Each kind of move comes once before any is repeated, so that a short walk has them all.
    const untried = possibleMoves().filter((name) => !taken.has(name));
    const move = pick(untried.length ? untried : possibleMoves());
    taken.add(move);
    await test.step(`${step}: ${move}, on ${now.kind} with ${now.fixes} fixes`, async () => {
      await moves[move]();
      await expectOneStory();
    });
  }
});
