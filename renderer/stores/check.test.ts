import { beforeEach, expect, test, vi } from 'vitest';

const graphOf = (revision) => ({ revision, scopes: [], nodes: [], tensors: [] });
let host;
let stores;

/** The page's stores behind a bridge whose messages the test delivers, in any order that it likes. */
beforeEach(async () => {
  vi.resetModules();
  const calls = [];
  let deliver;
  vi.stubGlobal('window', {
    trtscope: { send: (text) => calls.push(JSON.parse(text)), onMessage: (listener) => (deliver = listener) },
  });
  stores = { ...(await import('./document.ts')), ...(await import('./check.ts')) };
  stores.followDocument();
  stores.followCheck();
  (await import('../host/client.ts')).connect();
  const event = (name, payload) => deliver(JSON.stringify({ type: 'event', name, payload }));
  host = {
    event,
    open: (revision, path = 'a.onnx') =>
      event('document.changed', { status: 'open', document: { revision, path } }),
    verdict: (revision, verdict) => event('check.updated', { revision, result: { verdict, progress: null } }),
    async answerGraph(revision) {
      const { id } = calls.find(({ params }) => params.revision === revision);
      deliver(JSON.stringify({ type: 'result', id, value: graphOf(revision) }));
      await new Promise((resolve) => setImmediate(resolve));
    },
  };
  return () => vi.unstubAllGlobals();
});

const shownVerdict = () => stores.useCheck.getState().result?.verdict;

test('a verdict that comes before its graph waits for it', async () => {
  host.open(1);
  host.verdict(1, 'parses');
  expect(shownVerdict()).toBeUndefined();
  await host.answerGraph(1);
  expect(shownVerdict()).toBe('parses');
});

test('a verdict goes as soon as its revision is replaced, and a late one is not shown', async () => {
  host.open(1);
  await host.answerGraph(1);
  host.verdict(1, 'parses');
  host.open(2);
  expect(shownVerdict()).toBeUndefined();
  await host.answerGraph(2);
  host.verdict(2, 'blocked');
  host.verdict(1, 'builds');
  expect(shownVerdict()).toBe('blocked');
});

test('the graph of a model that has been left does not replace the next one', async () => {
  host.open(1);
  host.open(2, 'b.onnx');
  await host.answerGraph(2);
  await host.answerGraph(1);
  expect(stores.useDocument.getState().model.document.path).toBe('b.onnx');
});
