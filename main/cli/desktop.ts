/** Starts the Electron window from plain Node, or says why it cannot. */
import { spawn } from 'node:child_process';
import { packageRoot, workerNode } from '../../app/base/paths.ts';
import { downloadElectron, electronBinary, electronPackage, exitCode } from './electron-binary.ts';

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
  const binary = electronBinary() ?? (await downloadElectron(electron, signal));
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
