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
import { headersFor } from './headers.js';
import { cacheDir, root } from './places.js';
import {
  filesUnder,
  fingerprint,
  inDraft,
  publish,
  readStamp,
  run,
  SetupError,
  step,
  works,
} from './steps.js';

/** Addons of other checkouts and of earlier sources are kept this long. */
const KEEP_MS = 30 * 24 * 3600 * 1000;

function requireTools() {
  const compilers = [process.env.CXX, 'c++', 'g++', 'clang++'].filter(Boolean);
  // On Windows CMake finds Visual Studio, which is not on the path.
  if (process.platform !== 'win32' && !compilers.some((compiler) => works(compiler, '--version'))) {
    throw new SetupError(
      'The TensorRT addon needs a C++17 compiler: install g++ or clang (on Debian or Ubuntu, "sudo apt install build-essential").',
    );
  }
  if (!works('cmake', '--version')) {
    throw new SetupError(
      'The TensorRT addon needs CMake 3.16 or later: install it ("sudo apt install cmake" or "pip install cmake").',
    );
  }
}

async function compile(family, headers, strict, target) {
  const failure = `The addon for ${family} did not compile; the compiler's words are above.`;
  await inDraft(cacheDir('addons'), async (draft) => {
    const generator =
      !process.env.CMAKE_GENERATOR && works('ninja', '--version') && process.platform !== 'win32';
    const options = [`-DTENSORRT_INCLUDE_DIR=${headers}`, `-DTRTSCOPE_WERROR=${strict ? 'ON' : 'OFF'}`];
    await run('cmake', ['-S', 'native', '-B', draft, ...(generator ? ['-GNinja'] : []), ...options], {
      failure,
    });
    await run('cmake', ['--build', draft, '--config', 'Release'], { failure });
    publish(join(draft, 'addon.node'), target);
  });
  for (const name of readdirSync(cacheDir('addons'))) {
    const path = cacheDir('addons', name);
    const modified = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - modified > KEEP_MS) rmSync(path, { recursive: true, force: true });
  }
}

export const addonPath = (family) => join(root, 'dist', 'native', `${family}.node`);

/**
 * Brings dist/native/FAMILY.node up to date. Compiled addons are cached by their sources, so a second checkout
 * or a return to an earlier commit compiles nothing.
 */
export async function ensureAddon(family, { sdkInclude, strict = false } = {}) {
  const headers = await headersFor(family, sdkInclude);
  const key = fingerprint(
    filesUnder('native/CMakeLists.txt', 'native/src', 'native/cuda-types'),
    readFileSync(join(headers, 'NvInferVersion.h'), 'latin1'),
    process.platform,
    process.arch,
  );
  const target = addonPath(family);
  const stamp = `${target}.stamp`;
  if (existsSync(target) && readStamp(stamp) === key) return;
  const cached = cacheDir('addons', `${family}-${key}.node`);
  if (!existsSync(cached)) {
    requireTools();
    await step(`Compiling the addon for ${family}`, () => compile(family, headers, strict, cached));
  }
  // By a rename, since a running worker has the old file mapped.
  mkdirSync(join(target, '..'), { recursive: true });
  copyFileSync(cached, `${target}.${process.pid}`);
  renameSync(`${target}.${process.pid}`, target);
  writeFileSync(stamp, key);
}
