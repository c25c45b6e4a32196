// Runs the bundled command line from the bytecode that the build stored, which halves the time to start.
// Node has this built in only from version 22.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { Script } = require('node:vm');

const bundleIn = (root) => join(root, 'dist', 'cli.cjs');
const bytecodeIn = (root) => join(root, 'dist', `cli.${process.arch}.bytecode`);

/** V8 refuses the bytecode of another version of itself, and then compiles the source as usual. */
function compile(root, cachedData) {
  const source = `(function (require, __filename) {${readFileSync(bundleIn(root), 'utf8')}\n})`;
  return new Script(source, { filename: bundleIn(root), cachedData });
}

function loadBundle(root) {
  return compile(root, existsSync(bytecodeIn(root)) ? readFileSync(bytecodeIn(root)) : undefined);
}

function runBundle(root) {
  loadBundle(root).runInThisContext()(createRequire(bundleIn(root)), bundleIn(root));
}

/** Of every function, where V8 would wait for its first call. Flags must be as at a start when it is stored. */
function storeBytecode(root) {
  const { setFlagsFromString } = require('node:v8');
  setFlagsFromString('--no-lazy');
  const script = compile(root);
  setFlagsFromString('--lazy');
  writeFileSync(bytecodeIn(root), script.createCachedData());
}

module.exports = { bundleIn, bytecodeIn, loadBundle, runBundle, storeBytecode };
