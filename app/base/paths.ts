import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * The checkout or installed package. Found by walking up, since this code runs both bundled and from source.
 * In a desktop package it is the folder beside the asar, which stock Node and C++ cannot see into.
 */
export function packageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'package.json')) && dirname(folder) !== folder) folder = dirname(folder);
  return basename(folder) === 'app.asar' ? join(dirname(folder), 'trtscope') : folder;
}

/** A build product: `worker.js`, `native/…`, `renderer/…`. */
export function distPath(...parts: string[]): string {
  return join(packageRoot(), 'dist', ...parts);
}

/** The stock Node that runs workers. Electron's own cannot: its allocator kills the process at 2 GiB. */
export function workerNode(): string {
  const shipped = join(packageRoot(), process.platform === 'win32' ? 'node.exe' : 'node');
  return process.env.TRTSCOPE_NODE ?? (process.versions.electron ? shipped : process.execPath);
}

/** What can be fetched or compiled again: TensorRT, headers, plugins. */
export function cacheDir(): string {
  return resolve(process.env.TRTSCOPE_CACHE_DIR || userDir('LOCALAPPDATA', 'XDG_CACHE_HOME', '.cache'));
}

/** What the user chose: settings and declarations. */
export function configDir(): string {
  return resolve(process.env.TRTSCOPE_CONFIG_DIR || userDir('APPDATA', 'XDG_CONFIG_HOME', '.config'));
}

function userDir(windowsVariable: string, xdgVariable: string, fallback: string): string {
  const base = process.env[process.platform === 'win32' ? windowsVariable : xdgVariable];
  // The XDG specification says to ignore a relative path.
  return join(base && isAbsolute(base) ? base : join(homedir(), fallback), 'trtscope');
}
