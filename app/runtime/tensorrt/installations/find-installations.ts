import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { AppError } from '../../../base/errors.ts';
import { describeFileError } from '../../../base/files/file-error.ts';
import { realPath } from '../../../base/files/real-path.ts';
import { inspectFolder } from './inspect-folder.ts';
import { compareVersions, isRelease, releaseName, whyUnusable, type Installation } from './installation.ts';
import {
  foldersUnder,
  managedPlaces,
  searchPlaces,
  thisMachine,
  type Machine,
  type Place,
} from './search-places.ts';

function inspect(places: readonly Place[]): Installation[] {
  const visited = new Set<string>();
  const found = new Map<string, Installation>();
  for (const { folder, source } of places) {
    const real = realPath(folder);
    if (!real || visited.has(real)) continue;
    visited.add(real);
    for (const installation of inspectFolder(resolve(folder), source)) {
      // Links to both libraries of another folder are that same installation.
      const { core, parser } = installation.libraries;
      const files = `${realPath(core)}\0${parser && realPath(parser)}`;
      if (!found.has(files)) found.set(files, installation);
    }
  }
  return [...found.values()];
}

const chosenPlaces = (root: string): Place[] =>
  foldersUnder(root).map((folder) => ({ folder, source: 'chosen' }));

const newestFirst = (a: Installation, b: Installation) => compareVersions(b.version, a.version);

const usable = (installation: Installation) => !whyUnusable(installation);

/** What `trtscope install` has fetched, newest first. */
export function managedInstallations(): Installation[] {
  return inspect(managedPlaces()).filter(usable).sort(newestFirst);
}

/** Every installation on this machine, usable or not, and those under the folders that the user has chosen. */
export function findInstallations(chosen: readonly string[] = [], machine = thisMachine()): Installation[] {
  const roots = [machine.env.TRTSCOPE_TENSORRT ?? '', ...chosen].filter(Boolean);
  return inspect([...searchPlaces(machine), ...roots.flatMap(chosenPlaces)]);
}

/** The installation that `--tensorrt` names: a folder with one in or under it, or the core library itself. */
export function installationAt(path: string): Installation {
  let isFile: boolean;
  try {
    isFile = statSync(path).isFile();
  } catch (error) {
    throw describeFileError(error, 'read', path);
  }
  const found = inspect(chosenPlaces(isFile ? dirname(path) : path)).sort(newestFirst);
  const named = isFile ? found.find(({ id }) => realPath(id) === realPath(path)) : undefined;
  const installation = named ?? found.find(usable) ?? found[0];
  if (installation) return installation;
  throw new AppError(
    'no-tensorrt',
    `${path} holds no TensorRT. Name the folder with libnvinfer or libtensorrt_rtx in it, or the SDK or Python environment around that.`,
  );
}

/** What `--tensorrt` takes: a path, or the version of an installation that the search finds, such as 1.4. */
export function installationNamed(name: string): Installation {
  if (!/^\d+(\.\d+)*$/.test(name) || existsSync(name)) return installationAt(name);
  const all = findInstallations().sort(newestFirst);
  const found = all.find((installation) => isRelease(installation, name));
  if (found) return found;
  const others =
    all.length > 0 ? ` There is ${new Intl.ListFormat('en').format(new Set(all.map(releaseName)))}.` : '';
  const advice = name.startsWith('1.') ? ` "trtscope install ${name}" fetches it.` : '';
  throw new AppError('no-tensorrt', `No TensorRT ${name} was found.${others}${advice}`);
}

/** Linux, WSL, Jetson and Windows. Whether the driver works is for the doctor to say. */
function hasNvidiaDriver({ root, env }: Machine): boolean {
  const signs = ['dev/nvidiactl', 'usr/lib/wsl/lib/libcuda.so.1', 'etc/nv_tegra_release'];
  return (
    signs.some((sign) => existsSync(join(root, sign))) ||
    (!!env.SystemRoot && existsSync(join(env.SystemRoot, 'System32', 'nvcuda.dll')))
  );
}

/**
 * What is used when nothing is chosen. With a GPU that is the user's own TensorRT, on which they deploy.
 * Without one only TensorRT-RTX can parse, and the newest is taken.
 */
export function defaultInstallation(machine = thisMachine()): Installation | null {
  if (machine.env.TRTSCOPE_TENSORRT) return installationAt(machine.env.TRTSCOPE_TENSORRT);
  const gpu = hasNvidiaDriver(machine);
  const managed = managedInstallations()[0];
  if (managed && !gpu) return managed;
  const all = findInstallations([], machine).filter(usable);
  const standard = all.find(({ product }) => product === 'tensorrt');
  const rtx = all.filter(({ product }) => product === 'tensorrt-rtx').sort(newestFirst)[0];
  return (gpu ? standard : undefined) ?? managed ?? rtx ?? null;
}
