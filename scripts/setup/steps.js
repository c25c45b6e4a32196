// Running the steps of set-up: their progress, their programs and their failures. All of it goes to stderr.
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Its message is one sentence that says what to do. `output` is what a failed program printed. */
export class SetupError extends Error {
  constructor(message, output = '') {
    super(message);
    this.output = output;
  }
}

const running = new Map();
const interruption = new AbortController();
const interrupt = () => interruption.abort();

/** Aborted by Ctrl+C during a step. Programs stop, and each step removes what it has half made. */
export const { signal } = interruption;

function showRunning() {
  if (!process.stderr.isTTY) return;
  const titles = [...running].map(
    ([title, start]) => `${title} (${Math.round((Date.now() - start) / 1000)} s)`,
  );
  process.stderr.write(`\r\x1b[K${titles.join(', ').slice(0, (process.stderr.columns || 80) - 1)}`);
}

export function say(text) {
  process.stderr.write(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${text}\n`);
  showRunning();
}

/** Steps may run side by side. */
export async function step(title, work) {
  signal.throwIfAborted();
  const start = Date.now();
  if (running.size === 0) for (const name of ['SIGINT', 'SIGTERM']) process.on(name, interrupt);
  running.set(title, start);
  if (!process.stderr.isTTY) say(`${title} ...`);
  const ticker = setInterval(showRunning, 250);
  let ending = 'failed';
  try {
    const result = await work();
    ending = `done in ${((Date.now() - start) / 1000).toFixed(1)} s`;
    return result;
  } finally {
    clearInterval(ticker);
    running.delete(title);
    if (running.size === 0) for (const name of ['SIGINT', 'SIGTERM']) process.off(name, interrupt);
    say(`${title}: ${signal.aborted ? 'stopped' : ending}`);
  }
}

/**
 * Waits for all the tasks, and prints for each that failed the end of its program's output and its sentence.
 * Returns whether all went well. After an interruption it ends the process.
 */
export async function settle(...tasks) {
  const results = await Promise.allSettled(tasks);
  if (signal.aborted) {
    say('Set-up was interrupted. What was finished is kept; run the command again to go on.');
    process.exit(130);
  }
  const errors = results.filter(({ status }) => status === 'rejected').map(({ reason }) => reason);
  for (const error of new Map(errors.map((each) => [each.message, each])).values()) {
    if (error.output) say(error.output.trimEnd().split('\n').slice(-40).join('\n'));
    // An error with a code is the product's or the system's, and explains itself. Any other is a bug.
    say(error instanceof SetupError || error.code ? error.message : error.stack);
  }
  return errors.length === 0;
}

/** Resolves to the program's output. When it fails, throws `failure` with that output. */
export function run(command, args, { failure, ...options }) {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd: root, signal, stdio: ['ignore', 'pipe', 'pipe'], ...options });
    let output = '';
    for (const pipe of [child.stdout, child.stderr])
      pipe?.setEncoding('utf8').on('data', (text) => (output += text));
    child.on('error', (error) => (output += error.message));
    child.on('close', (code) => {
      if (code === 0) resolve(output);
      else reject(new SetupError(failure, output));
    });
  });
}

export function works(command, ...args) {
  return spawnSync(command, args, { stdio: 'ignore' }).status === 0;
}

/** Lets `fill` work in a draft folder, which is removed afterwards, and after an interruption too. */
export async function inDraft(parent, fill) {
  mkdirSync(parent, { recursive: true });
  const draft = mkdtempSync(join(parent, '.draft-'));
  try {
    return await fill(draft);
  } finally {
    rmSync(draft, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Puts finished work in its place in one move. Another run may have got there first, with the same content. */
export function publish(made, target) {
  mkdirSync(dirname(target), { recursive: true });
  try {
    renameSync(made, target);
  } catch (error) {
    if (!existsSync(target)) throw error;
  }
}

/** The files at or under these paths of the checkout, in a fixed order. */
export function filesUnder(...paths) {
  return paths
    .map((path) => join(root, path))
    .filter((path) => existsSync(path))
    .flatMap((path) =>
      statSync(path).isFile()
        ? [path]
        : readdirSync(path, { recursive: true }).map((name) => join(path, name)),
    )
    .filter((path) => statSync(path).isFile())
    .sort();
}

/** By content, since a checkout or a copy changes a file's time and not what comes of it. */
export function fingerprint(files, ...facts) {
  const hash = createHash('sha256').update(JSON.stringify(facts));
  for (const file of files) hash.update(relative(root, file)).update(readFileSync(file));
  return hash.digest('hex').slice(0, 16);
}

export function readStamp(path) {
  return existsSync(path) ? readFileSync(path, 'utf8') : null;
}

/** npm as the user started it, since on Windows its command is a batch file that cannot be spawned. */
export function npm(...args) {
  const script = process.env.npm_execpath;
  return script?.endsWith('npm-cli.js') ? [process.execPath, [script, ...args]] : ['npm', args];
}
