import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** A text that changes when one of these files does, or anything in one of these folders. */
export async function stampOf(paths: readonly string[]): Promise<string> {
  return (await Promise.all(paths.map((path) => stampWithin(path, DEEPEST_DATA)))).join();
}

/** Data lies no deeper than `folder/test_data_set_0/input_0.pb`. */
const DEEPEST_DATA = 2;

async function stampWithin(path: string, depth: number): Promise<string> {
  const stats = await stat(path).catch(() => null);
  if (!stats?.isDirectory()) return `${path} ${stats?.size} ${stats?.mtimeMs}`;
  const names = depth > 0 ? await readdir(path).catch(() => []) : [];
  return (await Promise.all(names.map((name) => stampWithin(join(path, name), depth - 1)))).join();
}
