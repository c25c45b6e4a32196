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
import { root } from './places.js';

/** Its message is one sentence that says what to do. `output` is what a failed program printed. */
export class SetupError extends Error {
  constructor(message, output = '') {
    super(message);
    this.output = output;
  }
}

const drafts = new Set();
const children = new Set();
const running = new Map();

/** Stops what is running and removes what is half made, so that the next run starts clean. */
function interrupt() {
  for (const child of children) child.kill();
  for (const draft of drafts) rmSync(draft, { recursive: true, force: true, maxRetries: 3 });
  say('Set-up was interrupted. What was finished is kept; run the command again to go on.');
  process.exit(130);
}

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
  const start = Date.now();
  if (running.size === 0) for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, interrupt);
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
    if (running.size === 0) for (const signal of ['SIGINT', 'SIGTERM']) process.off(signal, interrupt);
    say(`${title}: ${ending}`);
  }
}

/** Prints the end of a failed program's output, and then the sentence. Any other error is a bug, and is thrown. */
export function report(error) {
  if (!(error instanceof SetupError)) throw error;
  if (error.output) say(error.output.trimEnd().split('\n').slice(-40).join('\n'));
  say(error.message);
}

/** Resolves to the program's output. When it fails, throws `failure` with that output. */
export function run(command, args, { failure, ...options }) {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd: root, stdio: ['ignore', 'pipe', 'pipe'], ...options });
    children.add(child);
    let output = '';
    for (const pipe of [child.stdout, child.stderr])
      pipe?.setEncoding('utf8').on('data', (text) => (output += text));
    child.on('error', (error) => (output += error.message));
    child.on('close', (code) => {
      children.delete(child);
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
  drafts.add(draft);
  try {
    return await fill(draft);
  } finally {
    drafts.delete(draft);
    rmSync(draft, { recursive: true, force: true });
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
