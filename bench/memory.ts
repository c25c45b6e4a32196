/** `npm run bench:memory`: the memory goals, on files that it makes itself. Linux only: it reads /proc. */
import { chromium, type Page } from '@playwright/test';
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LIMITS } from '../app/model/onnx/limits.ts';
import { makeModel, makeNode, tensorInfo } from '../app/model/onnx/make.ts';
import type { Model, Tensor } from '../app/model/onnx/model.ts';
import { bytesFieldHeader } from '../app/model/onnx/wire-format.ts';
import { encodeModel, writeModel } from '../app/model/onnx/write-model.ts';
import { detector, quantisedEncoder } from '../app/session/samples/models.ts';
import { findChromium } from '../e2e/support/chromium.js';
import { workersOf } from '../e2e/support/processes.ts';
import { startServer } from '../e2e/support/server.ts';
import { fixRows, type MemoryRow } from './fix-memory.ts';

const WIDTH = 2048;
const LAYER_BYTES = WIDTH * WIDTH * 4;
const OPENS = 200;

const folder = mkdtempSync(join(tmpdir(), 'trtscope-memory-'));
const browser = await chromium.launch({ executablePath: findChromium() });

function megabytes(pid: number, field: 'VmHWM' | 'VmRSS'): number {
  const kilobytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1];
  return Math.round((Number(kilobytes) * 1024) / 1e6);
}

/** A chain of MatMuls whose weights are zeros in a sparse file. */
function chain(layers: number): Model {
  const location = `zeros-${layers}.data`;
  writeFileSync(join(folder, location), '');
  truncateSync(join(folder, location), layers * LAYER_BYTES);
  const each = <T>(make: (at: number) => T) => Array.from({ length: layers }, (_, at) => make(at));
  return makeModel({
    nodes: each((at) => makeNode('MatMul', [`x${at}`, `w${at}`], [`x${at + 1}`])),
    initializers: each((at): Tensor => {
      const storage = {
        kind: 'external',
        folder,
        location,
        offset: at * LAYER_BYTES,
        length: LAYER_BYTES,
      } as const;
      return { name: `w${at}`, dtype: 'float32', dims: [WIDTH, WIDTH], storage };
    }),
    inputs: [tensorInfo('x0', 'float32', [1, WIDTH])],
    outputs: [tensorInfo(`x${layers}`, 'float32', [1, WIDTH])],
  });
}

async function withWeightsInside(model: Model): Promise<string> {
  const initializers = model.graph.initializers.map((tensor): Tensor => {
    if (tensor.storage.kind !== 'external') return tensor;
    const { location, offset } = tensor.storage;
    return {
      ...tensor,
      storage: { kind: 'file', field: 'raw', path: join(folder, location), offset, length: LAYER_BYTES },
    };
  });
  return (
    await writeModel({ ...model, graph: { ...model.graph, initializers } }, join(folder, 'inside.onnx'))
  ).path;
}

function save(name: string, bytes: Uint8Array): string {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

/** Opens a model in the real app, waits for `text` on the screen, and hands over the running pair. */
async function inApp<T>(
  path: string,
  text: RegExp,
  measure: (pid: number, page: Page) => Promise<T> | T,
): Promise<T> {
  const server = await startServer({ cwd: folder, configDir: folder, args: [path] });
  const page = await browser.newPage();
  try {
    await page.goto(server.url);
    await page.getByText(text).first().waitFor({ timeout: 120_000 });
    return await measure(server.pid, page);
  } finally {
    await page.close();
    await server.stop();
  }
}

const rows: MemoryRow[] = [];
const peaks = (pid: number) => [pid, ...workersOf(pid)].map((each) => megabytes(each, 'VmHWM'));

try {
  const [inside = 0, insideWorker = 0] = await inApp(await withWeightsInside(chain(26)), /^Parses/, peaks);
  rows.push([
    'Open and check 436 MB, weights inside',
    `${inside} MB (worker ${insideWorker} MB)`,
    '150 MB, the worker aside',
    inside < 150,
  ]);

  const [outside = 0, worker = 0] = await inApp(
    save('outside.onnx', encodeModel(chain(300))),
    /^Parses/,
    peaks,
  );
  rows.push([
    'Open and check 5 GB, weights outside',
    `${outside} MB + worker ${worker} MB`,
    '500 MB together',
    outside + worker < 500,
  ]);

  const emptyNodes = Buffer.alloc(LIMITS.nodes.most * 200, Uint8Array.of(0x0a, 0));
  const hostile = Buffer.concat([Uint8Array.of(8, 8), bytesFieldHeader(7, emptyNodes.length), emptyNodes]);
  const [refusing = 0] = await inApp(save('hostile.onnx', hostile), /more than 500,000 nodes/, peaks);
  rows.push(['Refuse a file of 50 million nodes', `${refusing} MB`, '150 MB', refusing < 150]);

  const paths = [save('a.onnx', encodeModel(detector())), save('b.onnx', encodeModel(quantisedEncoder()))];
  const [before, after] = await inApp(paths[1]!, /^Blocked/, async (pid, page) => {
    const devtools = await page.context().newCDPSession(page);
    const openMany = async (count: number) => {
      for (let done = 0; done < count; done++) {
        await page.keyboard.press('Control+o');
        await page.getByRole('combobox', { name: 'Name or path' }).fill(paths[done % 2]!);
        await page.keyboard.press('Enter');
        await page
          .getByRole('banner')
          .getByText(done % 2 ? 'b.onnx' : 'a.onnx')
          .waitFor();
        await page.locator('[aria-label=Verdict][aria-busy=false]').waitFor();
      }
      await devtools.send('HeapProfiler.collectGarbage');
      const { usedSize } = await devtools.send('Runtime.getHeapUsage');
      const workers = workersOf(pid).reduce((sum, each) => sum + megabytes(each, 'VmRSS'), 0);
      return { server: megabytes(pid, 'VmRSS'), worker: workers, 'page heap': Math.round(usedSize / 1e6) };
    };
    // Heaps and compiled code grow to their working size first.
    return [await openMany(OPENS / 2), await openMany(OPENS)];
  });
  for (const part of ['server', 'worker', 'page heap'] as const) {
    const [from, to] = [before![part], after![part]];
    rows.push([
      `${OPENS} more opens: ${part}`,
      `${from} MB to ${to} MB`,
      'within 10% or 5 MB',
      to <= Math.max(from * 1.1, from + 5),
    ]);
  }
  rows.push(...(await fixRows(folder)));
} finally {
  await browser.close();
  rmSync(folder, { recursive: true, force: true });
}

console.log('| Work | Result | Goal | Met |\n|---|---|---|---|');
for (const [work, result, goal, met] of rows)
  console.log(`| ${work} | ${result} | ${goal} | ${met ? 'yes' : 'NO'} |`);
process.exitCode = rows.every((row) => row[3]) ? 0 : 1;
