import { makeModel, tensorInfo } from '../app/model/onnx/make.ts';
import { detector } from '../app/session/samples/models.ts';
import { transformerModel } from '../bench/viewer/made-models.ts';
import { expect, test } from './support/fixture.ts';
import { named } from './support/models.ts';
import { makeFunction } from './testing/make-function.ts';

const float = (name) => tensorInfo(name, 'float32', [4]);
const card = (page, name) => page.getByRole('application').getByRole('group', { name });
const selected = (page) => page.getByRole('application').locator('[aria-current=true]');

/** Four layers in a line, each a call of one function. */
function layeredModel() {
  const nodes = [0, 1, 2, 3].map((layer) => ({
    ...named(`/layers.${layer}/Mlp`, 'Mlp', [`x${layer}`], [`x${layer + 1}`]),
    domain: 'local',
  }));
  const body = [named('relu', 'Relu', ['a'], ['b']), named('neg', 'Neg', ['b'], ['c'])];
  const mlp = makeFunction({ name: 'Mlp', domain: 'local', inputs: ['a'], outputs: ['c'], nodes: body });
  return makeModel({ nodes, inputs: [float('x0')], outputs: [float('x4')] }, { functions: [mlp] });
}

test('a function that was entered from the inspector is left through the same call', async ({
  app,
  page,
}) => {
  await app.open(layeredModel());
  const enter = async () => {
    await card(page, '/layers.2/Mlp').click({ position: { x: 20, y: 8 } });
    await app.inspector.getByRole('button', { name: 'Open its 2 nodes' }).click();
    await expect(selected(page)).toHaveAccessibleName(/Relu/);
  };
  await enter();
  await page.getByRole('navigation', { name: 'Scope' }).getByRole('button').click();
  await expect(selected(page)).toHaveAccessibleName(/layers\.2/);

  await enter();
  await page.keyboard.press('ControlOrMeta+r');
  await page.waitForFunction(() => performance.getEntriesByName('graph-drawn').length === 2);
  await page.keyboard.press('u');
  await expect(selected(page)).toHaveAccessibleName(/layers\.2/);
});

test('folding all groups and unfolding them comes back to the selected node', async ({ app, page }) => {
  await app.open(transformerModel(400));
  await page.keyboard.press('ControlOrMeta+f');
  await page.keyboard.type('layers.7/mlp/Relu');
  await page.getByRole('listbox', { name: 'Matches' }).getByRole('option').first().click();
  await expect(selected(page)).toBeInViewport();

  await app.command('Fold all groups');
  await expect(card(page, 'Group layers.7')).toBeInViewport();
  await app.command('Unfold all groups');
  await expect(card(page, /^Relu \/layers\.7/)).toBeInViewport();
  await expect(selected(page)).toHaveAccessibleName(/^Relu \/layers\.7/);
});

test('a small window leaves the graph most of its width, and the verdict all of its words', async ({
  app,
  page,
}) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await app.open(await app.writeModel(detector(), 'a-detector-with-a-long-name-from-an-experiment.onnx'));
  await expect(selected(page)).toBeInViewport();
  const view = await page.getByRole('application').boundingBox();
  expect(view.width).toBeGreaterThan(0.54 * 1280);
  const minimap = await page.getByRole('img', { name: 'Minimap' }).boundingBox();
  const cards = await page
    .locator('.react-flow__node')
    .evaluateAll((nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON()));
  expect(cards.length).toBeGreaterThan(10);
  expect(cards.filter(({ left, right }) => left < view.x || right > minimap.x)).toEqual([]);

  await page.keyboard.press('ControlOrMeta+Enter');
  await expect(app.verdict.locator('strong')).toHaveCount(2);
  await app.checked();
  for (const width of [1100, 800]) {
    await page.setViewportSize({ width, height: 600 });
    for (const part of [...(await app.verdict.locator('strong').all()), page.getByText('Export engine')])
      await expect(part).toBeInViewport({ ratio: 0.99 });
    const isCut = (chips) => chips.some((chip) => chip.scrollWidth > chip.clientWidth);
    expect(await app.verdict.getByRole('button').evaluateAll(isCut)).toBe(false);
  }
});
