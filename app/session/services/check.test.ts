import { expect, onTestFinished, test } from 'vitest';
import { f32, ints, model, op } from '../../../e2e/testing/check-kit.ts';
import { PageClient } from '../../../e2e/testing/page-client.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';

const blocked = model([op('fold', 'Det', 'x'), op('y', 'com.microsoft:FastGelu', 'fold')]);
const failsToBuild = model([op('y, at', 'TopK', 'x, k')], {
  inputs: [f32('x', 5000)],
  initializers: [ints('k', 4000)],
});

async function opened(given, page = new PageClient()) {
  const revision = await page.open(scratchFile('model.onnx', encodeModel(given)));
  const settled = async () =>
    (await page.next('check.updated', (update) => update.revision === revision && !update.result.progress))
      .result;
  return { page, revision, settled };
}

test('an opened model is checked by itself, from pending to a verdict that is worded for a window', async () => {
  const { page, settled } = await opened(blocked);
  expect((await page.next('check.updated')).result).toMatchObject({
    counts: { unchecked: 2 },
    uncheckedReasons: [{ kind: 'pending' }],
  });
  const result = await settled();
  expect(result).toMatchObject({
    verdict: 'blocked',
    nodeStates: [1, 1],
    tensorrt: { product: 'tensorrt-rtx' },
  });
  expect(result.blockers.map(({ advice }) => advice).join()).not.toContain('trtscope');
});

test('a build is a verdict of its own, and cancelling one keeps that of the parser', async () => {
  const { page, revision, settled } = await opened(failsToBuild);
  expect((await settled()).verdict).toBe('parses');

  // TensorRT-RTX has begun to build by itself.
  await page.call('check.cancel', { revision });
  expect(await settled()).toMatchObject({ verdict: 'parses', build: { outcome: 'not-tried' } });

  await page.call('check.tryBuild', { revision });
  expect(await settled()).toMatchObject({
    verdict: 'blocked',
    parse: { outcome: 'parses' },
    blockers: [{ stage: 'build', node: 0 }],
  });
});

test('the trial build adds none of the parser’s lines to the log again', async () => {
  const page = new PageClient();
  await page.call('tensorrt.setOptions', { verbosity: 'verbose' });
  onTestFinished(() => page.call('tensorrt.setOptions', { verbosity: 'warning' }));
  const { settled } = await opened(model([op('y', 'Relu', 'x')]), page);
  await settled();
  expect((await settled()).verdict).toBe('builds');
  const logged = (pattern) =>
    page.events
      .flatMap(({ name, payload }) => (name === 'tensorrt.log' ? payload.lines : []))
      .filter(({ message }) => pattern.test(message));
  // The log comes in batches, so its end may arrive after the verdict.
  await expect.poll(() => logged(/Engine generation completed/)).toHaveLength(1);
  expect(logged(/Registering layer.*\by\b/)).toHaveLength(1);
});

test('nothing more is said of a model once another is open', async () => {
  const first = await opened(blocked);
  const second = await opened(failsToBuild, first.page);
  first.page.events.splice(
    0,
    first.page.events.findIndex(({ payload }) => payload?.revision === second.revision),
  );
  expect((await second.settled()).verdict).toBe('parses');
  expect(first.page.events.filter(({ payload }) => payload?.revision === first.revision)).toEqual([]);
  await expect(first.page.call('check.again', { revision: first.revision })).rejects.toMatchObject({
    code: 'stale-revision',
  });
});

test('a profile that fits no input ends the check, and says why', async () => {
  const { page, revision, settled } = await opened(failsToBuild);
  await settled();
  await page.call('check.tryBuild', { revision, profile: [{ name: 'z', min: [1], opt: [1], max: [1] }] });
  expect((await settled()).build).toMatchObject({
    outcome: 'unchecked',
    reason: expect.stringContaining('no input called z'),
  });
});

test('the check and the shapes wait for a page that draws first, while a node is described at once', async () => {
  const page = new PageClient();
  await page.call('view.drawFirst', {});
  const { revision, settled } = await opened(blocked, page);
  const [checked, shaped] = [page.next('check.updated'), page.call('shapes.table', { revision })];
  const described = page.call('view.node', { revision, node: 0 }).then(() => 'described');
  expect(await Promise.race([checked, shaped, described])).toBe('described');

  await page.call('view.drawn', { revision });
  expect((await shaped).revision).toBe(revision);
  expect((await settled()).verdict).toBe('blocked');
});
