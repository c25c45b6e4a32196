// Bundles the TypeScript into dist/. `node scripts/bundle.js [node|renderer]` builds one half.
import esbuild from 'esbuild';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleIn, bytecodeIn, storeBytecode } from '../bin/bundle-loader.js';
import { generateProto } from './generate-proto.js';
import { thirdPartyNotices } from './package/notices.js';
import { copyOnnxRuntime } from './package/onnx-runtime.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const shared = { absWorkingDir: root, bundle: true, logLevel: 'warning', metafile: true };

const metafiles = [];
const build = async (options) => metafiles.push((await esbuild.build(options)).metafile);

/** A file named `NAME.worker.ts` is a process or thread of its own, and becomes `NAME.worker.js`. */
function workerEntries(folder) {
  const files = readdirSync(join(root, folder), { recursive: true }).filter((file) =>
    file.endsWith('.worker.ts'),
  );
  return files.map((file) => ({ in: join(folder, file), out: /([^\\/]+)\.ts$/.exec(file)[1] }));
}

async function bundleNode() {
  // V8 tells stale bytecode only by the length of its source.
  rmSync(bytecodeIn(root), { force: true });
  const node = { ...shared, platform: 'node', target: 'node20', external: ['electron', 'onnxruntime-node'] };
  const esm = {
    ...node,
    format: 'esm',
    outdir: dist,
    // Bundled CommonJS dependencies call require() for Node's own modules.
    banner: {
      js: `import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);`,
    },
  };
  await Promise.all([
    build({
      ...node,
      format: 'cjs',
      entryPoints: ['main/cli/main.ts'],
      outfile: bundleIn(root),
      // It runs as a plain script, which has neither of these.
      supported: { 'dynamic-import': false },
      define: { 'import.meta.url': '__url' },
      banner: { js: `'use strict';const __url=require('node:url').pathToFileURL(__filename).href;` },
    }),
    build({ ...esm, entryPoints: [{ in: 'main/electron/main.ts', out: 'electron' }] }),
    build({ ...esm, entryPoints: workerEntries('app') }),
    // A sandboxed preload must be one CommonJS file.
    build({
      ...node,
      format: 'cjs',
      entryPoints: ['main/electron/preload.ts'],
      outfile: join(dist, 'preload.cjs'),
    }),
  ]);
  storeBytecode(root);
  cpSync(join(root, 'main/electron/icon.png'), join(dist, 'icon.png'));
  copyOnnxRuntime(root);
}

async function bundleRenderer() {
  const outdir = join(dist, 'renderer');
  rmSync(outdir, { recursive: true, force: true });
  const page = {
    ...shared,
    outdir,
    format: 'esm',
    target: ['chrome120', 'firefox121', 'safari17.2'],
    jsx: 'automatic',
    minify: true,
    define: { 'process.env.NODE_ENV': '"production"' },
    loader: { '.woff2': 'file', '.svg': 'file' },
    // The page names them, so that they are fetched before they are needed.
    chunkNames: '[name]',
    assetNames: '[name]',
  };
  await build({ ...page, entryPoints: workerEntries('renderer') });
  // The page carries this one as text: see layout-thread.ts.
  const layoutWorker = join(outdir, 'layout.worker.js');
  const define = { ...page.define, LAYOUT_WORKER_SOURCE: JSON.stringify(readFileSync(layoutWorker, 'utf8')) };
  rmSync(layoutWorker);
  await build({ ...page, define, entryPoints: ['renderer/main.ts'], splitting: true });
  // main.css holds the styles of what is loaded later too.
  rmSync(join(outdir, 'screen.css'));
  cpSync(join(root, 'renderer/public'), outdir, { recursive: true });
}

const only = process.argv[2];
await generateProto(root);
await Promise.all([only !== 'renderer' && bundleNode(), only !== 'node' && bundleRenderer()]);
if (!only) writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), thirdPartyNotices(root, metafiles));
