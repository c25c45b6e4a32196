import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeGraph, makeModel, makeNode, tensorInfo } from '../app/model/onnx/make.ts';
import { denseModel, transformerModel } from '../bench/viewer/made-models.ts';
import { expect, test } from './support/fixture.ts';

const node = (name, op, inputs, attributes = {}) => makeNode(op, inputs, [name], attributes, { name });
const float = (name) => tensorInfo(name, 'float32', ['batch', 4]);
const modelOf = (nodes, inputs = [float('x')]) =>
  makeModel({ nodes, inputs, outputs: [float(nodes.at(-1).name)] });

/** Blocks of three nodes in a line. The last node also reads the input, over an edge too long to draw. */
function blocks(count, { first = 0, refused = -1 } = {}) {
  const nodes = [];
  for (let block = first; block < count; block++) {
    for (const op of ['Relu', block === refused ? 'NoSuchOp' : 'Neg', 'Tanh']) {
      nodes.push(node(`/block.${block}/${op}`, op, [nodes.at(-1)?.name ?? 'x']));
    }
  }
  return modelOf([...nodes, node('sum', 'Add', [nodes.at(-1).name, 'x'])]);
}

const graph = (page) => page.getByRole('application');
const card = (page, name) => graph(page).getByRole('group', { name });
const margin = (page) => page.getByRole('region', { name: 'Graph' }).locator('canvas').nth(1);
const selected = (page) => graph(page).locator('[aria-current=true]');
const drawn = (page) => page.waitForFunction(() => performance.getEntriesByName('graph-drawn').length > 0);

async function placeOf(locator) {
  await expect(locator).toBeInViewport();
  // The cards of a new layout are on the page before the frame that moves the view to them.
  await locator.evaluate(() => new Promise(requestAnimationFrame));
  const { x, y, width } = await locator.boundingBox();
  return { x: Math.round(x + width / 2), y: Math.round(y) };
}

/** How many pixels of a canvas are clearly red. */
const redPixels = (canvas) =>
  canvas.evaluate((element) => {
    const { data } = element.getContext('2d').getImageData(0, 0, element.width, element.height);
    return data.filter((red, at) => at % 4 === 0 && red > 150 && data[at + 1] < 80 && data[at + 3] > 200)
      .length;
  });

test.use({ contextOptions: { reducedMotion: 'reduce' } });

test('a blocker deep in a large model is opened on, and marked from afar', async ({ app, page }) => {
  await app.openUnbuilt(blocks(700, { refused: 500 }));
  await expect(card(page, 'NoSuchOp /block.500/NoSuchOp, unsupported')).toBeInViewport();
  expect(await page.locator('.react-flow__node').count()).toBeLessThan(60);
  await expect
    .poll(() => redPixels(page.getByRole('img', { name: 'Minimap' }).locator('canvas')))
    .toBeGreaterThan(20);

  await page.keyboard.press('f');
  await expect(page.locator('.react-flow__node')).toHaveCount(0);
  expect(
    await redPixels(page.getByRole('region', { name: 'Graph' }).locator('canvas').first()),
  ).toBeGreaterThan(60);
  await page.keyboard.press('n');
  await expect(card(page, '/block.500/NoSuchOp')).toBeInViewport();
});

test('a crowded view drops its ticks while it moves, and has them back at rest', async ({ app, page }) => {
  await app.open(denseModel(5000));
  await page.setViewportSize({ width: 1600, height: 1000 });
  await page.getByRole('img', { name: 'Minimap' }).click();
  await graph(page).press('-');
  const tick = graph(page).locator('[data-status=supported]').first();
  await expect(tick).toBeVisible();
  const whileMoving = await page.locator('.react-flow__pane').evaluate(async (pane) => {
    for (let frame = 0; frame < 20; frame++) {
      pane.dispatchEvent(new WheelEvent('wheel', { deltaY: 25, bubbles: true, cancelable: true }));
      await new Promise(requestAnimationFrame);
    }
    return pane.querySelector('[data-status=supported]').checkVisibility();
  });
  expect(whileMoving).toBe(false);
  await expect(tick).toBeVisible();
});

test('groups fold in place, show their blockers, and open for a node that is asked for', async ({
  app,
  page,
}) => {
  await app.open(blocks(30, { refused: 20 }));
  const before = await placeOf(selected(page));
  await page.keyboard.press('[');
  const group = card(page, 'Group block.20, 3 nodes, holds 1 blocker');
  expect(await placeOf(group)).toEqual(before);
  await group.dblclick({ position: { x: 20, y: 10 } });
  expect(await placeOf(card(page, '/block.20/Relu'))).toEqual(before);

  await app.command('Fold all groups');
  await expect(card(page, 'Group block.19, 3 nodes, supported')).toBeVisible();
  await page.keyboard.press('n');
  await expect(selected(page)).toHaveAccessibleName('NoSuchOp /block.20/NoSuchOp, unsupported');
  await expect(card(page, 'Group block.19')).toBeVisible();
});

test('the minimap leads to a blocker, and the margin and the menu fold', async ({ app, page }) => {
  await app.openUnbuilt(blocks(100, { refused: 50 }));
  await graph(page).press('Home');
  await card(page, '/block.2/Neg').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Fold block.2' }).click();
  // Until the new layout arrives, the group's three nodes are selected in its place.
  await expect(card(page, 'Group block.2,')).toHaveAttribute('aria-current', 'true');
  await expect(graph(page)).toBeFocused();

  await expect(margin(page)).toBeVisible();
  const { y } = await placeOf(card(page, '/block.0/Neg'));
  await page.mouse.click((await margin(page).boundingBox()).x + 8, y);
  await expect(card(page, 'Group block.0,')).toHaveAttribute('aria-current', 'true');
  await page.keyboard.press('}');
  await expect(card(page, '/block.2/Neg')).toBeVisible();

  const minimap = page.getByRole('img', { name: 'Minimap' });
  const { width, height } = await minimap.boundingBox();
  await minimap.click({ position: { x: width - 4, y: height / 2 } });
  await expect(selected(page)).toHaveAccessibleName('NoSuchOp /block.50/NoSuchOp, unsupported');
});

test('the margin keeps its width while a group folds', async ({ app, page }) => {
  await app.open(blocks(30, { refused: 20 }));
  await expect(margin(page)).toBeVisible();
  const widths = await margin(page).evaluateHandle((canvas) => {
    const seen = new Set([canvas.style.width]);
    new MutationObserver(() => seen.add(canvas.style.width)).observe(canvas, { attributes: true });
    return seen;
  });
  await page.keyboard.press('[');
  await placeOf(card(page, 'Group block.20'));
  expect(await widths.evaluate((seen) => [...seen])).toEqual(['16px']);
});

test('keys, stubs and rectangles move and extend the selection', async ({ app, page }) => {
  await app.open(blocks(40));
  const start = await placeOf(card(page, 'Input x'));
  await card(page, '/block.0/Relu').click();
  await page.keyboard.press('ArrowDown');
  await expect(selected(page)).toHaveAccessibleName('Neg /block.0/Neg, supported');
  await expect(graph(page)).toHaveAttribute('aria-activedescendant', await selected(page).getAttribute('id'));
  await page.keyboard.press('Shift+ArrowDown');
  await card(page, '/block.1/Neg').click({ modifiers: ['ControlOrMeta'] });
  await expect(selected(page)).toHaveCount(3);

  const [top, bottom] = [
    await placeOf(card(page, '/block.1/Tanh')),
    await placeOf(card(page, '/block.2/Relu')),
  ];
  await page.keyboard.down('Shift');
  await page.mouse.move(top.x - 80, top.y - 5);
  await page.mouse.down();
  await page.mouse.move(bottom.x + 80, bottom.y + 10, { steps: 2 });
  await page.mouse.up();
  await page.keyboard.up('Shift');
  await expect(selected(page)).toHaveCount(5);

  await card(page, '/block.1/Relu').click();
  await page.keyboard.press('Shift+T');
  await expect(page.getByRole('status', { name: 'Highlight' })).toContainText(
    'Producers of /block.1/Relu4 nodes',
  );
  await page.getByRole('button', { name: 'Clear the highlight' }).click();

  // The stub is painted on the canvas, beside the first node.
  expect(await placeOf(card(page, 'Input x'))).toEqual(start);
  const first = await placeOf(card(page, '/block.0/Relu'));
  await page.mouse.click(first.x + 85, first.y + 9);
  await expect(card(page, 'Add sum')).toBeInViewport();
});

test('a body is entered and left, and a blocker inside one is found', async ({ app, page }) => {
  const branch = (op) => makeGraph({ nodes: [node(op, op, ['x'])], outputs: [float(op)] });
  const choice = node('choice', 'If', ['flag'], {
    then_branch: branch('Relu'),
    else_branch: branch('NoSuchOp'),
  });
  await app.open(modelOf([choice], [float('x'), tensorInfo('flag', 'bool', [])]));
  const crumbs = page.getByRole('navigation', { name: 'Scope' });
  await expect(crumbs).toContainText('choice.else_branch');
  await expect(card(page, 'From the enclosing graph: x')).toBeVisible();

  await crumbs.getByRole('button', { name: 'Main graph' }).click();
  await expect(selected(page)).toHaveAccessibleName('If choice, holds 1 blocker');
  await selected(page).getByText('then_branch').click();
  await expect(card(page, 'Relu Relu')).toBeVisible();
  await expect(app.inspector.getByRole('list', { name: 'Outputs' })).toContainText('Relu');
  await page.keyboard.press('u');
  await expect(crumbs).toBeHidden();

  await selected(page).getByText('then_branch').click();
  await expect(crumbs).toBeVisible();
  await page.keyboard.press('Alt+ArrowLeft');
  await expect(selected(page)).toHaveAccessibleName(/^If choice/);
});

test('the verdict moves nothing, and a reload keeps the place', async ({ app, page }) => {
  await app.start(await app.writeModel(blocks(60, { first: 10 })));
  const early = await placeOf(card(page, '/block.11/Neg'));
  await app.checked();
  expect(await placeOf(card(page, '/block.11/Neg, supported'))).toEqual(early);

  await page.mouse.move(early.x + 150, early.y);
  await page.mouse.wheel(0, 3 * 53 * 20);
  const before = await placeOf(card(page, '/block.31/Neg'));
  await app.writeModel(blocks(60));
  await page.getByRole('button', { name: 'Reload' }).click();
  await page.waitForFunction(() => performance.getEntriesByName('graph-drawn').length === 2);
  expect(await placeOf(card(page, '/block.31/Neg'))).toEqual(before);
});

test('shape arithmetic hides, and the view is exported with names as text', async ({ app, page }) => {
  const model = transformerModel(10);
  const name = '<b>&"\u0007';
  await app.open({ ...model, graph: { ...model.graph, inputs: [...model.graph.inputs, float(name)] } });
  await expect(card(page, /^Shape /).first()).toBeVisible();
  await page.getByRole('button', { name: 'Hide shape arithmetic' }).click();
  await expect(card(page, /^Shape /)).toHaveCount(0);

  const save = async (command, file) => {
    await app.command(command);
    await app.pickFile(join(app.folder, file));
    await expect(page.getByText(`Saved ${file}.`)).toBeVisible();
    return readFileSync(join(app.folder, file));
  };
  const svg = await save('Export whole graph as SVG…', 'graph.svg');
  const words = await page.evaluate((text) => {
    const parsed = new DOMParser().parseFromString(text, 'image/svg+xml');
    return [...parsed.querySelectorAll('text, parsererror')].map(({ textContent }) => textContent);
  }, svg.toString());
  expect(words).toEqual(expect.arrayContaining(['<b>&"\uFFFD', 'Softmax', '⟨8×8⟩', 'batch×4×8']));
  const png = await save('Export view as PNG…', 'view.png');
  const { width } = await graph(page).boundingBox();
  expect([png.toString('latin1', 1, 4), png.readUInt32BE(16)]).toEqual(['PNG', 2 * width]);
});

const long = 'n'.repeat(10_000);
const readers = Array.from({ length: 10_000 }, (_, index) => node(`r${index}`, 'Relu', ['x']));
const ODD_MODELS = {
  'a cycle': [modelOf([node('a', 'Add', ['x', 'b']), node('b', 'Relu', ['a'])]), 'Relu b'],
  'no nodes': [makeModel({ inputs: [float('x')], outputs: [float('x')] }), 'Output x'],
  '10,000 readers of one tensor': [modelOf(readers), 'Input x'],
  'names of 10,000 characters': [modelOf([node(`${long}1`, 'Relu', [long])], [float(long)]), 'Relu nnn'],
};
for (const [title, [model, name]] of Object.entries(ODD_MODELS)) {
  test(`a graph with ${title} draws`, async ({ app, page }) => {
    await app.start(await app.writeModel(model));
    await drawn(page);
    await expect(card(page, name)).toBeInViewport();
  });
}
