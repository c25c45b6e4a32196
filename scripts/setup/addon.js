import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { FAMILY_HEADERS, headersFor } from './headers.js';
import { cacheDir } from './product.js';
import {
  filesUnder,
  fingerprint,
  inDraft,
  publish,
  readStamp,
  root,
  run,
  SetupError,
  step,
  works,
} from './steps.js';

const store = join(cacheDir(), 'addons');

/** Addons of other checkouts and of earlier sources are kept this long. */
const KEEP_MS = 30 * 24 * 3600 * 1000;

/** A sentence for each. */
function missingTools() {
  const compilers = [process.env.CXX, 'c++', 'g++', 'clang++'].filter(Boolean);
  // On Windows CMake finds Visual Studio and its MSBuild, which are not on the path.
  const has = (...commands) =>
    process.platform === 'win32' || commands.some((command) => works(command, '--version'));
  return [
    !(has(...compilers) && has('make', 'ninja')) &&
      'The TensorRT addon needs a C++17 compiler and make: install them (on Debian or Ubuntu, "sudo apt install build-essential").',
    !works('cmake', '--version') &&
      'The TensorRT addon needs CMake 3.16 or later: install it ("sudo apt install cmake" or "pip install cmake").',
  ].filter(Boolean);
}

async function compile(family, headers, target) {
  const failure = `The addon for ${family} did not compile; the compiler's words are above.`;
  await inDraft(store, async (draft) => {
    const generator =
      !process.env.CMAKE_GENERATOR && works('ninja', '--version') && process.platform !== 'win32';
    const options = [`-DTENSORRT_INCLUDE_DIR=${headers}`];
    await run('cmake', ['-S', 'native', '-B', draft, ...(generator ? ['-GNinja'] : []), ...options], {
      failure,
    });
    await run('cmake', ['--build', draft, '--config', 'Release'], { failure });
    publish(join(draft, 'addon.node'), target);
  });
  for (const name of readdirSync(store)) {
    const path = join(store, name);
    const modified = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - modified > KEEP_MS) rmSync(path, { recursive: true, force: true });
  }
}

const addonPath = (family) => join(root, 'dist', 'native', `${family}.node`);

const sourcesKey = fingerprint(
  filesUnder('native/CMakeLists.txt', 'native/src', 'native/cuda-types'),
  FAMILY_HEADERS,
  process.platform,
  process.arch,
);

const isFresh = (family) =>
  existsSync(addonPath(family)) && readStamp(`${addonPath(family)}.stamp`) === sourcesKey;

/**
 * Brings dist/native/FAMILY.node up to date. Compiled addons are cached by their sources, so a second checkout
 * or a return to an earlier commit compiles nothing.
 */
export async function ensureAddon(family, { sdkInclude } = {}) {
  if (isFresh(family)) return;
  const headers = await headersFor(family, sdkInclude).catch((error) => {
    // All that is missing is told at once, not one thing per attempt.
    error.message = [...missingTools(), error.message].join('\n');
    throw error;
  });
  const key = fingerprint([], sourcesKey, readFileSync(join(headers, 'NvInferVersion.h'), 'latin1'));
  const target = addonPath(family);
  const cached = join(store, `${family}-${key}.node`);
  if (!existsSync(cached)) {
    const missing = missingTools();
    if (missing.length > 0) throw new SetupError(missing.join('\n'));
    await step(`Compiling the addon for ${family}`, () => compile(family, headers, cached));
  }
  // By a rename, since a running worker has the old file mapped.
  mkdirSync(join(target, '..'), { recursive: true });
  copyFileSync(cached, `${target}.${process.pid}`);
  renameSync(`${target}.${process.pid}`, target);
  writeFileSync(`${target}.stamp`, sourcesKey);
}

export const FAMILIES = Object.keys(FAMILY_HEADERS);

export const compiledFamilies = () => FAMILIES.filter((family) => existsSync(addonPath(family)));

/** The app compiles a missing addon when it is first wanted, but cannot tell that one is from older sources. */
export function dropStaleAddons() {
  for (const family of compiledFamilies()) if (!isFresh(family)) rmSync(addonPath(family));
}
