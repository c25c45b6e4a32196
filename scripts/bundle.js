// Bundles the TypeScript into dist/. `node scripts/bundle.js [node|renderer]` builds one half.
import esbuild from 'esbuild';
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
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
      outfile: join(dist, 'cli.cjs'),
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
  cpSync(join(root, 'main/electron/icon.png'), join(dist, 'icon.png'));
  copyOnnxRuntime(root);
}

async function bundleRenderer() {
  const outdir = join(dist, 'renderer');
  rmSync(outdir, { recursive: true, force: true });
  await build({
    ...shared,
    entryPoints: [{ in: 'renderer/screen.tsx', out: 'screen' }, ...workerEntries('renderer')],
    outdir,
    format: 'esm',
    target: ['chrome120', 'firefox121', 'safari17.2'],
    jsx: 'automatic',
    minify: true,
    define: { 'process.env.NODE_ENV': '"production"' },
    loader: { '.woff2': 'file', '.svg': 'file' },
    assetNames: '[name]',
  });
  cpSync(join(root, 'renderer/public'), outdir, { recursive: true });
}

const only = process.argv[2];
await generateProto(root);
await Promise.all([only !== 'renderer' && bundleNode(), only !== 'node' && bundleRenderer()]);
if (!only) writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), thirdPartyNotices(root, metafiles));
