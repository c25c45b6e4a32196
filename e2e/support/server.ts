import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../../bin/trtscope.js', import.meta.url));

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
}

/** Runs the real `trtscope serve`, from what `npm run build` left in dist/. */
export async function startServer({ cwd, configDir, args = [], env }: ServerOptions): Promise<Server> {
  const child = spawn(process.execPath, [BIN, 'serve', '--port', '0', ...args], {
    cwd,
    env: { ...process.env, TRTSCOPE_CONFIG_DIR: configDir, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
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
