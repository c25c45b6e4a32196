import { expect, onTestFinished, test, vi } from 'vitest';
import { Session } from '../../app/session/session.ts';
import { TabSessions } from './tab-sessions.ts';

const HOUR = 60 * 60_000;

function tabs() {
  vi.useFakeTimers();
  const sessions = new TabSessions({});
  onTestFinished(() => {
    sessions.close();
    vi.useRealTimers();
    vi.restoreAllMocks();
  });
  return (id) => sessions.connect(id, () => {});
}

test('a tab finds its session again, even before its old connection is known to be dead', () => {
  const connect = tabs();
  const [first, other, again] = [connect('a'), connect('b'), connect('a')];
  expect(again.workspace).toBe(first.workspace);
  expect(other.workspace).not.toBe(first.workspace);
  vi.advanceTimersByTime(48 * HOUR);
  expect([first.signal.aborted, again.signal.aborted, again.workspace.signal.aborted]).toEqual([
    true,
    false,
    false,
  ]);
});

test('a session is freed an hour after its page and its work have gone', () => {
  const connect = tabs();
  const isBusy = vi.spyOn(Session.prototype, 'isBusy', 'get').mockReturnValue(true);
  const connection = connect('a');
  connection.close();
  vi.advanceTimersByTime(3 * HOUR);
  isBusy.mockReturnValue(false);
  vi.advanceTimersByTime(0.9 * HOUR);
  expect(connection.workspace.signal.aborted).toBe(false);
  vi.advanceTimersByTime(0.2 * HOUR);
  expect(connection.workspace.signal.aborted).toBe(true);
  expect(connect('a').workspace).not.toBe(connection.workspace);
});

test('work that never ends is given up after a day', () => {
  const connect = tabs();
  vi.spyOn(Session.prototype, 'isBusy', 'get').mockReturnValue(true);
  const connection = connect('a');
  connection.close();
  vi.advanceTimersByTime(25 * HOUR);
  expect(connection.workspace.signal.aborted).toBe(true);
});
