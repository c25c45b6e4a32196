import { once } from 'node:events';
import { get } from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { startServer } from './server.ts';
// Compiled here, and not within the time of the first test that connects.
import './tab-sessions.ts';

const server = await startServer({ port: 0 });
const { hostname, port, search } = new URL(server.url);
afterAll(() => server.close());

async function statusOf(path, headers = {}) {
  const [response] = await once(get({ hostname, port, path, headers }), 'response');
  response.resume();
  return response.statusCode;
}

const connect = (query, headers = {}) => new WebSocket(`ws://${hostname}:${port}/api${query}`, { headers });

test('the page needs the token', async () => {
  expect(hostname).toBe('127.0.0.1');
  expect(await statusOf(`/${search}`)).toBe(200);
  for (const path of ['/', '/index.html', '/?token=', '/?token=wrong', '/api'])
    expect(await statusOf(path)).toBe(401);
});

test('a foreign Host or Origin is refused even with the token; a tunnel on another port is not', async () => {
  expect(await statusOf(`/${search}`, { Host: `site.example:${port}` })).toBe(403);
  expect(await statusOf(`/${search}`, { Host: 'localhost.site.example' })).toBe(403);
  expect(await statusOf(`/${search}`, { Origin: 'http://site.example' })).toBe(403);
  expect(await statusOf(`/${search}`, { Host: 'localhost:9000', Origin: 'http://localhost:9000' })).toBe(200);
});

test("only the screen's own files are served", async () => {
  expect(await statusOf('/screen.js')).toBe(200);
  for (const path of ['/../electron.js', '/..%2felectron.js', '/%', '/a%00.js'])
    expect(await statusOf(path + search)).toBe(404);
});

test.each([
  ['', {}, 401],
  ['?token=wrong', {}, 401],
  [search, { Origin: 'http://site.example' }, 403],
  [search, { Origin: 'http://127.0.0.1:1' }, 403],
  [search, { Origin: 'null' }, 403],
  [search, { Host: 'site.example' }, 403],
])('the socket is guarded the same way (%#)', async (query, headers, status) => {
  await expect(once(connect(query, headers), 'open')).rejects.toThrow(String(status));
});

test('calls are answered, and junk closes only its own socket', async () => {
  const [junk, page] = [connect(search), connect(search)];
  await Promise.all([once(junk, 'open'), once(page, 'open')]);
  junk.send('null');
  expect((await once(junk, 'close'))[0]).toBe(1008);
  const answers = [];
  page.on('message', (text) => answers.push(JSON.parse(text)));
  page.send(JSON.stringify({ type: 'call', id: 7, name: 'session.recent', params: {} }));
  await expect.poll(() => answers).toContainEqual({ type: 'result', id: 7, value: [] });
});

test('a port in use is named', async () => {
  await expect(startServer({ port: Number(port) })).rejects.toThrow(`Port ${port} is in use`);
});
