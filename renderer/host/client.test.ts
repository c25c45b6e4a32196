import { afterEach, expect, test, vi } from 'vitest';

afterEach(() => vi.unstubAllGlobals());

/** A fresh client, in a window whose preload offers `bridge`. */
async function loadClient(bridge) {
  vi.resetModules();
  vi.stubGlobal('window', { trtscope: bridge });
  vi.stubGlobal('location', new URL('trtscope://app/index.html'));
  return import('./client.ts');
}

async function connectedClient() {
  const sent = [];
  let deliver;
  const client = await loadClient({
    send: (text) => sent.push(JSON.parse(text)),
    onMessage: (listener) => (deliver = listener),
  });
  client.connect();
  await vi.waitUntil(() => client.useConnection.getState().status === 'connected');
  return { ...client, sent, reply: (message) => deliver(JSON.stringify(message)) };
}

test('a desktop window without its bridge fails, and does not try a socket', async () => {
  const { connect } = await loadClient(undefined);
  expect(connect).toThrow(/preload script did not run/);
});

test('answers reach their own calls in any order, and a failure keeps its code', async () => {
  const { call, sent, reply } = await connectedClient();
  const first = call('files.exists', { path: 'a' });
  const second = call('files.exists', { path: 'b' });
  reply({ type: 'result', id: sent[1].id, value: true });
  reply({ type: 'failure', id: sent[0].id, failure: { code: 'path-unreadable', message: 'No.' } });
  await expect(first).rejects.toMatchObject({ code: 'path-unreadable', message: 'No.' });
  await expect(second).resolves.toBe(true);
});

test('an abort cancels the call in the host, and its late answer is dropped', async () => {
  const { call, sent, reply } = await connectedClient();
  const lifetime = new AbortController();
  const answer = call('files.exists', { path: 'a' }, lifetime.signal);
  lifetime.abort();
  reply({ type: 'result', id: sent[0].id, value: true });
  await expect(answer).rejects.toMatchObject({ code: 'cancelled' });
  expect(sent[1]).toEqual({ type: 'cancel', id: sent[0].id });
});
