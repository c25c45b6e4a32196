/** Compiles the shipped RoI plugins with the user's nvcc, for the user's TensorRT. */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { replaceWhole } from '../../base/files/write-whole.ts';
import { cacheDir, packageRoot } from '../../base/paths.ts';
import { runProgram } from '../../base/process/run-program.ts';
import { ensureAddon } from '../../runtime/tensorrt/installations/addon-file.ts';
import { headersFor } from '../../runtime/tensorrt/installations/headers.ts';
import { releaseName, type Installation } from '../../runtime/tensorrt/installations/installation.ts';

const ON_WINDOWS = process.platform === 'win32';
const LIBRARY = ON_WINDOWS ? 'trtscope_roi.dll' : 'libtrtscope_roi.so';

// Every major architecture, and PTX for later ones, so that the library goes wherever its engines do.
// The kernels need no device link, in which nvcc's threads share one temporary file and now and then fail.
const FLAGS = ['-O3', '-std=c++17', '-arch=all-major', '--threads=0', '--no-device-link', '-shared'];
const HOST_FLAGS = ON_WINDOWS ? [] : ['-Xcompiler', '-fPIC,-fvisibility=hidden,-Wno-deprecated-declarations'];

export function findNvcc(env = process.env): string | null {
  const toolkits = [env.CUDA_HOME, env.CUDA_PATH].flatMap((root) => (root ? join(root, 'bin') : []));
  const folders = [...toolkits, ...(env.PATH ?? '').split(delimiter).filter(Boolean), '/usr/local/cuda/bin'];
  const candidates = folders.map((folder) => join(folder, ON_WINDOWS ? 'nvcc.exe' : 'nvcc'));
  return [env.CUDACXX ?? '', ...candidates].find((path) => existsSync(path)) ?? null;
}

/** The library's path in the cache. It is compiled again only when the sources, headers or compiler change. */
export async function compileRoiPlugins(installation: Installation, signal?: AbortSignal): Promise<string> {
  if (installation.product !== 'tensorrt') {
    throw new AppError(
      'no-plugins-in-rtx',
      `${releaseName(installation)} takes no plugins. Choose an installation of TensorRT 10 or 11.`,
    );
  }
  const nvcc = findNvcc();
  if (!nvcc) {
    throw new AppError(
      'no-nvcc',
      'nvcc was not found. Install the CUDA Toolkit, and put its bin folder on PATH or set CUDA_HOME.',
    );
  }
  // Compiling the addon fetches the headers that a wheel lacks.
  await ensureAddon(installation, signal);
  const headers = headersFor(installation);
  if (!headers) {
    throw new AppError(
      'no-headers',
      `${releaseName(installation)} in ${installation.folder} came without headers. Install its SDK or its -dev package.`,
    );
  }
  const folder = join(packageRoot(), 'native', 'plugins');
  const files = readdirSync(folder).filter((name) => name.startsWith('roi-'));
  const paths = files.sort().map((name) => join(folder, name));
  const hash = createHash('sha256').update(
    (await runProgram(nvcc, ['--version'], { signal })).output + FLAGS.join(),
  );
  for (const path of [...paths, join(headers, 'NvInferVersion.h')]) hash.update(readFileSync(path));
  const library = join(cacheDir(), 'plugins', hash.digest('hex').slice(0, 16), LIBRARY);
  if (existsSync(library)) return library;
  mkdirSync(dirname(library), { recursive: true });
  await replaceWhole(library, async (draft) => {
    const sources = paths.filter((path) => !path.endsWith('.h'));
    const { ok, output } = await runProgram(
      nvcc,
      [...FLAGS, ...HOST_FLAGS, '-I', headers, ...sources, '-o', draft],
      { signal },
    );
    if (ok) return;
    const log = output.trim().split('\n').slice(-20).join('\n');
    throw new AppError(
      'compile-failed',
      `${nvcc} could not compile the RoI plugins. "trtscope doctor --log" explains common causes.\n${log}`,
    );
  });
  return library;
}
