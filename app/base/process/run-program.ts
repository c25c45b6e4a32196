import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

export interface ProgramRun {
  readonly ok: boolean;
  /** Its stdout and stderr as they came, or why it could not be started. */
  readonly output: string;
}

/** Runs a program to its end, with no shell. A program that is missing or fails is an answer; a cancel throws. */
export function runProgram(
  command: string,
  args: readonly string[],
  options: { signal?: AbortSignal; timeout?: number; onLine?: (line: string) => void } = {},
): Promise<ProgramRun> {
  const { signal, timeout, onLine } = options;
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, {
      signal,
      stdio: ['ignore', 'pipe', 'pipe'],
      windowsHide: true,
    });
    // Not spawn's own `timeout`, whose timer runs on when the program is missing.
    const timer = timeout && setTimeout(() => child.kill(), timeout);
    const lines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        lines.push(line);
        onLine?.(line);
      });
    }
    child.on('error', (error) => lines.push(error.message));
    child.on('close', (code) => {
      clearTimeout(timer);
      if (signal?.aborted) reject(signal.reason);
      else resolve({ ok: code === 0, output: lines.join('\n') });
    });
  });
}
