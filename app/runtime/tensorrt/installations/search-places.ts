/** The folders in which people have TensorRT. */
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, delimiter, dirname } from 'node:path';
import { cacheDir } from '../../../base/paths.ts';
import { listFolder } from './inspect-folder.ts';
import type { InstallationSource } from './installation.ts';

export interface Place {
  readonly folder: string;
  readonly source: InstallationSource;
}

/** What a search depends on, so that a test can lay out a machine in a folder. */
export interface Machine {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly home: string;
  readonly cwd: string;
  /** Where `/usr`, `/opt` and `/etc` are. */
  readonly root: string;
  readonly windows: boolean;
}

export function thisMachine(): Machine {
  const windows = process.platform === 'win32';
  return { env: process.env, home: homedir(), cwd: process.cwd(), root: '/', windows };
}

/** Holds one folder per release that `trtscope install` has fetched. */
export function managedRoot(): string {
  return join(cacheDir(), 'tensorrt-rtx');
}

function children(folder: string, pattern = /^[^.]/): string[] {
  return listFolder(folder)
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));
}

const WHEEL_FOLDER = /^tensorrt(_rtx)?(_libs)?$/;
const SDK_FOLDER = /^tensorrt/i;

/** Where a Python environment or prefix keeps TensorRT's wheels. */
function wheelFolders(prefix: string): string[] {
  const pythons = ['lib', 'lib64'].flatMap((lib) => children(join(prefix, lib), /^python\d/));
  const sites = pythons.flatMap((python) => [join(python, 'site-packages'), join(python, 'dist-packages')]);
  return [...sites, join(prefix, 'Lib', 'site-packages')].flatMap((site) => children(site, WHEEL_FOLDER));
}

/** Where an unpacked SDK, or a prefix such as `/usr`, keeps its libraries. */
function libraryFolders(root: string): string[] {
  return [
    root,
    ...['lib', 'lib64', 'bin', join('Library', 'bin')].map((name) => join(root, name)),
    ...children(join(root, 'lib'), /-linux-/),
    ...children(join(root, 'targets')).map((target) => join(target, 'lib')),
  ];
}

/** Everything that a user may mean by a folder: the libraries' own, an SDK, an environment, site-packages. */
export function foldersUnder(root: string): string[] {
  return [
    ...libraryFolders(root),
    ...wheelFolders(root),
    ...children(root, SDK_FOLDER).flatMap(libraryFolders),
  ];
}

function lines(path: string): string[] {
  try {
    return readFileSync(path, 'utf8')
      .split(/\r?\n/)
      .map((line) => line.trim())
      .filter((line) => line && !line.startsWith('#'));
  } catch {
    return [];
  }
}

function pathList(value: string | undefined): string[] {
  return (value ?? '').split(delimiter).filter(Boolean);
}

/** The folders in which the system's loader looks, in its order. */
export function loaderFolders({ env, root, windows }: Machine): Place[] {
  const first = pathList(windows ? env.PATH : env.LD_LIBRARY_PATH);
  const configured = children(join(root, 'etc/ld.so.conf.d'), /\.conf$/)
    .flatMap(lines)
    .filter((line) => line.startsWith('/'));
  const system = [
    ...configured.map((folder) => join(root, folder)),
    // Debian's packages, JetPack and NVIDIA's containers; then RPMs.
    ...children(join(root, 'usr/lib'), /-linux-/),
    ...['usr/lib64', 'usr/lib', 'usr/local/lib'].map((folder) => join(root, folder)),
  ];
  return [...places(first, 'library-path'), ...places(windows ? [] : system, 'system')];
}

function places(folders: readonly string[], source: InstallationSource): Place[] {
  return folders.map((folder) => ({ folder, source }));
}

const isSet = (value: string | undefined): value is string => !!value;

/** The active environment first. uv, Poetry and Pipenv keep ordinary virtual environments. */
function pythonPrefixes({ env, home, cwd, root }: Machine): string[] {
  const collections = [
    env.WORKON_HOME ?? join(home, '.virtualenvs'),
    join(env.PYENV_ROOT ?? join(home, '.pyenv'), 'versions'),
    env.UV_TOOL_DIR ?? join(home, '.local/share/uv/tools'),
    join(home, '.local/share/virtualenvs'),
    join(home, '.cache/pypoetry/virtualenvs'),
    env.LOCALAPPDATA && join(env.LOCALAPPDATA, 'Programs', 'Python'),
  ];
  return [
    env.VIRTUAL_ENV,
    env.UV_PROJECT_ENVIRONMENT,
    ...[cwd, home].flatMap((folder) => ['.venv', 'venv', 'env'].map((name) => join(folder, name))),
    // Whichever Python is on the path: its prefix is the folder above `bin` or `Scripts`.
    ...pathList(env.PATH).map(dirname),
    join(home, '.local'),
    ...['usr', 'usr/local', 'opt/venv'].map((folder) => join(root, folder)),
    ...collections.filter(isSet).flatMap((collection) => children(collection)),
  ].filter(isSet);
}

function condaPrefixes({ env, home, root }: Machine): string[] {
  const bases = [
    ...children(home, /^(\.conda|(ana|mini)conda\d?|(mini|mamba)forge\d?|micromamba)$/),
    join(root, 'opt/conda'),
    env.MAMBA_ROOT_PREFIX,
  ].filter(isSet);
  return [
    env.CONDA_PREFIX,
    ...lines(join(home, '.conda/environments.txt')),
    ...bases.flatMap((base) => [base, ...children(join(base, 'envs'))]),
  ].filter(isSet);
}

function sdkRoots({ env, home, cwd, root, windows }: Machine): string[] {
  const parents = windows
    ? [`${env.SystemDrive ?? 'C:'}\\`, env.ProgramFiles].filter(isSet)
    : ['opt', 'opt/nvidia', 'usr/local', 'workspace'].map((folder) => join(root, folder));
  const toolkit = env.ProgramFiles && join(env.ProgramFiles, 'NVIDIA GPU Computing Toolkit');
  const unpacked = [...parents, toolkit, home, join(home, 'Downloads'), cwd]
    .filter(isSet)
    .flatMap((parent) => children(parent, SDK_FOLDER));
  // People also copy the libraries into their CUDA toolkit.
  return [...unpacked, env.CUDA_PATH, env.CUDA_HOME, join(root, 'usr/local/cuda')].filter(isSet);
}

/** The variables that CMake projects, ONNX Runtime and NVIDIA's samples read. */
const ROOT_VARIABLES = ['TENSORRT_ROOT', 'TENSORRT_DIR', 'TENSORRT_HOME', 'TENSORRT_RTX_ROOT', 'TRT_LIBPATH'];

export function managedPlaces(): Place[] {
  const folders = children(managedRoot(), /^\d[\d.]*$/).flatMap((release) => children(release, WHEEL_FOLDER));
  return places(folders, 'managed');
}

/** What the user's environment points at comes first. */
export function searchPlaces(machine: Machine): Place[] {
  const { env } = machine;
  const named = ROOT_VARIABLES.map((variable) => env[variable]).filter(isSet);
  const onPythonPath = pathList(env.PYTHONPATH).flatMap((site) => children(site, WHEEL_FOLDER));
  const conda = condaPrefixes(machine).flatMap((prefix) => [
    ...wheelFolders(prefix),
    ...libraryFolders(prefix),
  ]);
  return [
    ...managedPlaces(),
    ...places(named.flatMap(foldersUnder), 'environment-variable'),
    ...loaderFolders(machine),
    ...places(conda, 'conda'),
    ...places([...onPythonPath, ...new Set(pythonPrefixes(machine).flatMap(wheelFolders))], 'python'),
    ...places(sdkRoots(machine).flatMap(libraryFolders), 'sdk'),
  ];
}
