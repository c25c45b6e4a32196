import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const THIS_CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

export interface Server {
  /** With its token. */
  readonly url: string;
  readonly pid: number;
  stop(): Promise<void>;
}

export interface ServerOptions {
  readonly cwd: string;
  readonly configDir: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** Another built checkout to run. */
  readonly checkout?: string;
}

/** Runs the real `trtscope serve`, from what `npm run build` left in dist/. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { cwd, configDir, args = [], env, checkout = THIS_CHECKOUT } = options;
  const child = spawn(
    process.execPath,
    [join(checkout, 'bin', 'trtscope.js'), 'serve', '--port', '0', ...args],
    {
      cwd,
      env: { ...process.env, TRTSCOPE_CONFIG_DIR: configDir, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    },
  );
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const exited = once(child, 'exit');
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).once('line', resolve);
    exited.then(
      () => reject(new Error(`trtscope serve stopped before it printed a URL:\n${stderr}`)),
      reject,
    );
  });
  return {
    url,
    pid: child.pid!,
    async stop() {
      child.kill();
      await exited;
    },
  };
}
