import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { cacheDir, packageRoot } from '../../app/base/paths.ts';

const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

const downloadFolder = () => join(cacheDir(), `electron-${manifest.optionalDependencies.electron}`);

/** Found without importing it, which would start a download. */
export function electronPackage(): string | null {
  try {
    return dirname(createRequire(join(packageRoot(), 'package.json')).resolve('electron/package.json'));
  } catch {
    return null;
  }
}

export function electronBinary(): string | null {
  for (const folder of [downloadFolder(), electronPackage()]) {
    if (!folder || !existsSync(join(folder, 'path.txt'))) continue;
    const path = join(folder, 'dist', readFileSync(join(folder, 'path.txt'), 'utf8').trim());
    if (existsSync(path)) return path;
  }
  return null;
}

/** Electron's installer unpacks beside itself, so it runs from a copy: an installed package is never written to. */
export async function downloadElectron(electron: string, signal: AbortSignal): Promise<string | null> {
  process.stderr.write("Downloading Electron's binary, which is needed once ...\n");
  try {
    for (const file of ['install.js', 'package.json', 'checksums.json'])
      cpSync(join(electron, file), join(downloadFolder(), file));
  } catch {
    return null;
  }
  const modules = createRequire(join(electron, 'install.js')).resolve.paths('@electron/get') ?? [];
  const env = { ...process.env, NODE_PATH: modules.join(delimiter) };
  await exitCode(process.execPath, [join(downloadFolder(), 'install.js')], {
    env,
    stdio: 'ignore',
    timeout: DOWNLOAD_TIMEOUT_MS,
    signal,
  });
  signal.throwIfAborted();
  return electronBinary();
}

/** Null when it could not be started, or was ended by a signal. */
export async function exitCode(
  program: string,
  args: string[],
  options: Parameters<typeof spawn>[2],
): Promise<number | null> {
  const [code] = await once(spawn(program, args, { stdio: 'inherit', ...options }), 'exit').catch(() => [
    null,
  ]);
  return code as number | null;
}
