import { chmodSync, copyFileSync, cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root, SetupError } from '../setup/steps.js';

const isWindows = process.platform === 'win32';

/** Assembles what a desktop package holds outside its asar: all that stock Node or C++ must be able to open. */
export function stageResources(folder) {
  if (process.config.variables.node_shared) {
    throw new SetupError(
      "This Node depends on the system's libnode, so it cannot be shipped. Use an official build.",
    );
  }
  rmSync(folder, { recursive: true, force: true });
  for (const path of [
    'package.json',
    'LICENSE',
    'README.md',
    'docs',
    'bin',
    'dist',
    'native/plugins',
    'native/callers',
  ]) {
    cpSync(join(root, path), join(folder, path), {
      recursive: true,
      filter: (file) => !file.endsWith('.stamp'),
    });
  }
  const node = join(folder, isWindows ? 'node.exe' : 'node');
  copyFileSync(process.execPath, node);
  chmodSync(node, 0o755);
  const places = ['LICENSE', '../LICENSE', '../share/doc/nodejs/LICENSE'];
  const licence = places
    .map((path) => join(dirname(process.execPath), path))
    .find((path) => existsSync(path));
  if (!licence) throw new SetupError("Node's licence was not found beside it, and must ship with it.");
  copyFileSync(licence, join(folder, 'LICENSE.node'));

  // Electron needs a display even to start, so the command line runs on the stock Node.
  if (isWindows) {
    writeFileSync(join(folder, 'trtscope.cmd'), '@"%~dp0node.exe" "%~dp0bin\\trtscope.js" %*\r\n');
  } else {
    const script =
      '#!/bin/sh\nhere=$(dirname "$(readlink -f "$0")")\nexec "$here/node" "$here/bin/trtscope.js" "$@"\n';
    writeFileSync(join(folder, 'trtscope'), script, { mode: 0o755 });
  }
}
