import { mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { AppError } from '../../../base/errors.ts';
import { describeFileError } from '../../../base/files/file-error.ts';
import { runProgram } from '../../../base/process/run-program.ts';
import { installationAt, managedInstallations } from './find-installations.ts';
import { familyOf, isRelease, type Installation } from './installation.ts';
import { describePipFailure } from './pip-failure.ts';
import { findInstaller, findPip } from './pip.ts';
import { RTX_PACKAGE } from './rtx-package.ts';
import { managedRoot } from './search-places.ts';

export interface InstallOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (text: string) => void;
}

/** A download that was killed outright leaves its draft, and no download takes this long. */
const ABANDONED_MS = 24 * 3600 * 1000;

/** The releases that the index offers and this trtscope can drive, newest first. Empty when there is no pip. */
export async function availableRtxVersions(signal?: AbortSignal): Promise<string[]> {
  const [command, ...args] = (await findPip(signal)) ?? [];
  if (!command) return [];
  const query = [...args, 'index', 'versions', '--retries=1', RTX_PACKAGE];
  const { ok, output } = await runProgram(command, query, { signal });
  if (!ok) throw new AppError('no-index', describePipFailure(output));
  const listed = /^Available versions: (.+)$/m.exec(output)?.[1]?.split(', ') ?? [];
  return listed.filter((version) => familyOf({ product: 'tensorrt-rtx', version }));
}

/** The newest release already fetched that `version` ("1.4", "1.7.1.116") names. */
export function installedRtx(version: string): Installation | undefined {
  return managedInstallations().find((installation) => isRelease(installation, version));
}

/** Takes "1.4", "v1.7.1" and the like. */
export function normalRtxVersion(typed: string): string {
  const version = typed.trim().replace(/^v/i, '');
  if (!/^\d+(\.\d+){1,3}$/.test(version)) {
    throw new AppError('bad-version', `"${typed}" is not a version. Write one such as 1.7 or 1.7.1.116.`);
  }
  if (!familyOf({ product: 'tensorrt-rtx', version })) {
    throw new AppError(
      'bad-version',
      `Only TensorRT-RTX 1.3 and later 1.x can be fetched, not ${version}. Install TensorRT 10 or 11 from NVIDIA, and trtscope finds it.`,
    );
  }
  return version;
}

function explainFailure(output: string, version: string): AppError {
  const offered = /\(from versions: (\d[^)]*)\)/.exec(output)?.[1];
  if (offered)
    return new AppError('bad-version', `There is no TensorRT-RTX ${version}. The index has ${offered}.`);
  return new AppError('no-tensorrt', `TensorRT-RTX could not be fetched. ${describePipFailure(output)}`);
}

async function makeDraft(): Promise<string> {
  const root = managedRoot();
  try {
    await mkdir(root, { recursive: true });
    for (const name of (await readdir(root)).filter((entry) => entry.startsWith('.draft-'))) {
      const modified = (await stat(join(root, name)).catch(() => null))?.mtimeMs ?? Date.now();
      if (Date.now() - modified > ABANDONED_MS) await rm(join(root, name), { recursive: true, force: true });
    }
    return await mkdtemp(join(root, '.draft-'));
  } catch (error) {
    throw describeFileError(error, 'write', root);
  }
}

/** Into the cache folder, whole or not at all. No Python environment is touched. */
export async function installRtx(typed: string, options: InstallOptions = {}): Promise<Installation> {
  const { signal, onProgress } = options;
  const version = normalRtxVersion(typed);
  const present = installedRtx(version);
  if (present) return present;

  const draft = await makeDraft();
  try {
    const target = join(draft, 'wheel');
    onProgress?.('Looking for pip');
    const [command, ...args] = await findInstaller(target, signal);
    const requirement = `${RTX_PACKAGE}==${version}${version.split('.').length < 4 ? '.*' : ''}`;
    const onLine = (line: string) => {
      const size = /(?:Downloading|Using cached) .*\(([\d.]+ MB)\)/.exec(line)?.[1];
      if (size) onProgress?.(`Downloading ${size}`);
      else if (line.startsWith('Installing collected')) onProgress?.('Unpacking');
    };
    onProgress?.('Asking the package index');
    const { ok, output } = await runProgram(command!, [...args, requirement], { signal, onLine });
    if (!ok) throw explainFailure(output, version);
    const home = join(managedRoot(), installationAt(target).version);
    // What stands there is damaged, unless another process has just fetched the same release.
    if (!installedRtx(version)) {
      await rm(home, { recursive: true, force: true });
      await rename(target, home);
    }
    return installedRtx(version) ?? installationAt(home);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
