/** Recognises TensorRT's files in a folder, by their Linux and Windows names. Nothing is loaded. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { realPath } from '../../../base/files/real-path.ts';
import { versionInSymbols } from './elf.ts';
import {
  compareVersions,
  familyOf,
  type Installation,
  type InstallationSource,
  type Product,
  type Release,
} from './installation.ts';

const STEMS = {
  tensorrt: { core: 'nvinfer', parser: 'nvonnxparser', plugins: 'nvinfer_plugin' },
  'tensorrt-rtx': { core: 'tensorrt_rtx', parser: 'tensorrt_onnxparser_rtx', plugins: null },
} as const satisfies Record<Product, unknown>;

export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** `libnvinfer.so.10.6.0` gives "10.6.0", `nvinfer_10.dll` "10" and `libnvinfer.so` "". Null for another file. */
function versionInName(name: string, stem: string): string | null {
  const found = new RegExp(`^(?:lib${stem}\\.so((?:\\.\\d+)*)|${stem}((?:_\\d+)*)\\.dll)$`, 'i').exec(name);
  return found ? (found[1] ?? found[2]!).slice(1).replaceAll('_', '.') : null;
}

interface LibraryFile {
  readonly path: string;
  readonly real: string;
  /** From the name of the file itself, past any links. */
  readonly version: string;
}

/** One entry per real file, newest first. */
function librariesNamed(folder: string, names: readonly string[], stem: string): LibraryFile[] {
  const files = new Map<string, LibraryFile>();
  for (const name of names.filter((candidate) => candidate.toLowerCase().includes(stem))) {
    const linkVersion = versionInName(name, stem);
    const real = linkVersion === null ? null : realPath(join(folder, name));
    if (real === null) continue;
    const version = versionInName(basename(real), stem) || linkVersion!;
    files.set(real, { path: join(folder, name), real, version });
  }
  return [...files.values()].sort((a, b) => compareVersions(b.version, a.version));
}

/** The release that a folder of headers belongs to. */
export function readHeaderRelease(includeDir: string): Release | null {
  try {
    return releaseOfHeader(readFileSync(join(includeDir, 'NvInferVersion.h'), 'latin1'));
  } catch {
    return null;
  }
}

/** Takes the text of `NvInferVersion.h`. */
export function releaseOfHeader(text: string): Release | null {
  const parts = ['MAJOR', 'MINOR', 'PATCH', 'BUILD'].map(
    (part) => new RegExp(`#define\\s+(?:NV_TENSORRT_${part}|TRT_${part}_\\w+)\\s+(\\d+)`).exec(text)?.[1],
  );
  if (!parts[0]) return null;
  const product = text.includes('TRT_MAJOR_RTX') ? 'tensorrt-rtx' : 'tensorrt';
  return { product, version: parts.filter(Boolean).join('.') };
}

/** Beside the libraries (a tarball, conda), or the system's own for `/usr/lib/x86_64-linux-gnu`. */
function findHeaders(folder: string, product: Product): string | null {
  const candidates = [join(dirname(folder), 'include'), join(folder, 'include')];
  if (basename(folder).includes('-linux-')) {
    const include = join(dirname(dirname(folder)), 'include');
    candidates.push(join(include, basename(folder)), include);
  }
  return (
    candidates.find(
      (candidate) =>
        existsSync(join(candidate, 'NvInfer.h')) && readHeaderRelease(candidate)?.product === product,
    ) ?? null
  );
}

/** Of several parsers or plugin libraries, the one whose name agrees best with the core's version. */
function companion(files: readonly LibraryFile[], version: string): string | null {
  const agreeing = files.filter((file) => `${version}.`.startsWith(`${file.version}.`));
  const sameMajor = files.filter((file) => [version.split('.')[0], ''].includes(file.version.split('.')[0]));
  return (agreeing[0] ?? sameMajor[0])?.path ?? null;
}

/** The installations whose core library lies in this very folder. */
export function inspectFolder(folder: string, source: InstallationSource): Installation[] {
  const names = listFolder(folder).filter((name) => /nvinfer|nvonnx|tensorrt/i.test(name));
  return (Object.keys(STEMS) as Product[]).flatMap((product) => {
    const stems = STEMS[product];
    const found = librariesNamed(folder, names, stems.core).map((core): Installation => {
      const includeDir = findHeaders(folder, product);
      const version = versionInSymbols(core.real) ?? refine(core.version, includeDir);
      const beside = (stem: string | null) => stem && companion(librariesNamed(folder, names, stem), version);
      return {
        id: join(realPath(folder) ?? folder, basename(core.path)),
        product,
        version,
        folder,
        source,
        family: familyOf({ product, version }),
        libraries: { core: core.path, parser: beside(stems.parser), plugins: beside(stems.plugins) },
        includeDir,
      };
    });
    // An archive that lost its links holds one library under three names.
    return found.filter(({ version }, at) => found.findIndex((other) => other.version === version) === at);
  });
}

/** A Windows library's name gives little more than its major version, and the headers beside it the rest. */
function refine(version: string, includeDir: string | null): string {
  const headers = includeDir && readHeaderRelease(includeDir)?.version;
  if (headers && (!version || headers.startsWith(`${version}.`))) return headers;
  return version || '0';
}
