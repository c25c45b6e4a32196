import { mkdir, rm, stat, utimes } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const RETRY_MS = 10;
const HEARTBEAT_MS = 1000;
/** A lock whose date has stood still for this long was left by a process that was killed. */
const ABANDONED_MS = 10_000;

const queues = new Map<string, Promise<unknown>>();

/** Runs short `work` while no other caller, in this process or another, runs any for the same path. */
export function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  // A folder, since making one is atomic on network file systems too.
  const lock = join(dirname(path), `.${basename(path).slice(0, 60)}.lock`);
  const turn = (queues.get(lock) ?? Promise.resolve()).then(async () => {
    await acquire(lock);
    const heartbeat = setInterval(() => utimes(lock, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS);
    try {
      return await work();
    } finally {
      clearInterval(heartbeat);
      await rm(lock, { recursive: true, force: true });
    }
  });
  queues.set(
    lock,
    turn.catch(() => {}),
  );
  return turn;
}

/** The lock's date is compared only with itself, since a file server's clock may differ from this one. */
async function acquire(lock: string): Promise<void> {
  let seen = { date: NaN, since: 0 };
  for (;;) {
    try {
      return await mkdir(lock);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    const date = (await stat(lock).catch(() => null))?.mtimeMs ?? NaN;
    if (date !== seen.date) seen = { date, since: Date.now() };
    if (Date.now() - seen.since > ABANDONED_MS) await rm(lock, { recursive: true, force: true });
    else await setTimeout(RETRY_MS);
  }
}
