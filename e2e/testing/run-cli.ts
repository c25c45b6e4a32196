import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { packageRoot } from '../../app/base/paths.ts';

export interface Finished {
  /** Null after a signal. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
}

export function runToEnd(
  program: string,
  args: readonly string[],
  { cwd, env }: RunOptions = {},
): Promise<Finished> {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(program, args, options, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}

export const CLI = join(packageRoot(), 'bin', 'trtscope.js');

/** The real command, from the bundle. */
export function runCli(args: readonly string[], options?: RunOptions): Promise<Finished> {
  return runToEnd(process.execPath, [CLI, ...args], options);
}
