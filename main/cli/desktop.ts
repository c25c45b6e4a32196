/** Starts the Electron window from plain Node, or says why it cannot. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { packageRoot, workerNode } from '../../app/paths.ts';

const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;
/** Electron that fails sooner than this never showed a window: its sandbox, or a library, is missing. */
const FAILED_TO_START_MS = 10_000;

export function hasDisplay(): boolean {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

/** Resolves once the window has closed, to null; or to the reason why there is no window. */
export async function runWindow(args: readonly string[], signal: AbortSignal): Promise<string | null> {
  if (!hasDisplay()) return 'There is no display';
  const electron = electronPackage();
  if (!electron) return 'Electron is not installed';
  if (process.getuid?.() === 0) return 'Electron will not run as root with its sandbox on';
  const binary = electronBinary(electron) ?? (await download(electron, signal));
  if (!binary) return "Electron's binary is missing and could not be downloaded";

  // Inherited from an editor's terminal, this would start Electron as a bare Node.
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  const started = performance.now();
  const code = await exitCode(binary, [packageRoot(), ...args], {
    env: { ...env, TRTSCOPE_NODE: workerNode() },
    signal,
  });
  if (code === 0 || signal.aborted) return null;
  if (performance.now() - started < FAILED_TO_START_MS) return 'Electron failed to start';
  process.exitCode = code ?? 1;
  return null;
}

/** Found without importing it, which would start a download. */
function electronPackage(): string | null {
  try {
    return dirname(createRequire(join(packageRoot(), 'package.json')).resolve('electron/package.json'));
  } catch {
    return null;
  }
}

export function electronBinary(folder = electronPackage()): string | null {
  if (!folder || !existsSync(join(folder, 'path.txt'))) return null;
  const path = join(folder, 'dist', readFileSync(join(folder, 'path.txt'), 'utf8').trim());
  return existsSync(path) ? path : null;
}

async function download(folder: string, signal: AbortSignal): Promise<string | null> {
  process.stderr.write("Downloading Electron's binary (about 120 MB, once)…\n");
  await exitCode(process.execPath, [join(folder, 'install.js')], {
    stdio: 'ignore',
    timeout: DOWNLOAD_TIMEOUT_MS,
    signal,
  });
  signal.throwIfAborted();
  return electronBinary(folder);
}

/** Null when it could not be started, or was ended by a signal. */
async function exitCode(
  program: string,
  args: string[],
  options: Parameters<typeof spawn>[2],
): Promise<number | null> {
  const [code] = await once(spawn(program, args, { stdio: 'inherit', ...options }), 'exit').catch(() => [
    null,
  ]);
  return code as number | null;
}

/** Best effort: the address is printed too. */
export function openInBrowser(url: string): void {
  const opener = { win32: ['rundll32', 'url.dll,FileProtocolHandler'], darwin: ['open'] }[
    process.platform as string
  ];
  const [program, ...args] = opener ?? ['xdg-open'];
  spawn(program!, [...args, url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
