// Bundles the TypeScript into dist/: `node scripts/bundle.js [node] [renderer] [--development]`.
import esbuild from 'esbuild';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { generateProto } from './generate-proto.js';
import { thirdPartyNotices } from './package/notices.js';
import { copyOnnxRuntime } from './package/onnx-runtime.js';
import { forgetBundle, HALVES, inputsOf, recordBundle, workersIn } from './setup/bundle.js';
import { root } from './setup/steps.js';

const dist = join(root, 'dist');
const development = process.argv.includes('--development');
const named = HALVES.filter((half) => process.argv.includes(half));
const shared = {
  absWorkingDir: root,
  bundle: true,
  logLevel: 'warning',
  metafile: true,
  sourcemap: development && 'inline',
  // Its main file is a UMD module, whose imports a bundler cannot see.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
};

/** Resolves to the files that went in. */
const build = async (options) => Object.keys((await esbuild.build(options)).metafile.inputs);

function workerEntries(folder) {
  return workersIn(folder).map((file) => ({ in: file, out: basename(file, '.ts') }));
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
  const inputs = await Promise.all([
    build({
      ...node,
      format: 'cjs',
      entryPoints: ['main/cli/main.ts'],
      outfile: join(dist, 'cli.cjs'),
      define: { 'import.meta.url': '__url' },
      banner: { js: `'use strict';const __url=require('node:url').pathToFileURL(__filename).href;` },
    }),
    build({ ...esm, entryPoints: [{ in: 'main/electron/main.ts', out: 'electron' }] }),
    build({ ...esm, entryPoints: ['app', 'main'].flatMap(workerEntries) }),
    // A sandboxed preload must be one CommonJS file.
    build({
      ...node,
      format: 'cjs',
      entryPoints: ['main/electron/preload.ts'],
      outfile: join(dist, 'preload.cjs'),
    }),
  ]);
  cpSync(join(root, 'main/electron/icon.png'), join(dist, 'icon.png'));
  const jpegCodec = join(root, 'node_modules/@jsquash/jpeg/codec');
  cpSync(join(jpegCodec, 'dec/mozjpeg_dec.wasm'), join(dist, 'jpeg-decoder.wasm'));
  cpSync(join(jpegCodec, 'LICENSE.codec.md'), join(dist, 'jpeg-decoder.LICENSE.md'));
  copyOnnxRuntime(root);
  return inputs.flat();
}

async function bundleRenderer() {
  const outdir = join(dist, 'renderer');
  rmSync(outdir, { recursive: true, force: true });
  const browser = {
    ...shared,
    outdir,
    format: 'esm',
    target: ['chrome120', 'firefox121', 'safari17.2'],
    jsx: 'automatic',
    minify: !development,
    define: { 'process.env.NODE_ENV': JSON.stringify(development ? 'development' : 'production') },
    loader: { '.woff2': 'file', '.svg': 'file' },
    assetNames: '[name]',
  };
  const page = ['renderer/start.ts', 'renderer/screen.tsx'];
  const inputs = await Promise.all([
    build({ ...browser, entryPoints: page, splitting: true, chunkNames: 'shared' }),
    build({ ...browser, entryPoints: workerEntries('renderer') }),
  ]);
  cpSync(join(root, 'renderer/public'), outdir, { recursive: true });
  return inputs.flat();
}

async function bundle(half) {
  const started = Date.now();
  forgetBundle(half);
  const inputs = await (half === 'node' ? bundleNode() : bundleRenderer());
  recordBundle(half, { inputs, started, development });
}

await generateProto(root);
await Promise.all((named.length ? named : HALVES).map(bundle)).catch((error) => {
  // esbuild has printed its own errors.
  if (!error.errors) throw error;
  process.exit(1);
});
writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), thirdPartyNotices(root, HALVES.flatMap(inputsOf)));
