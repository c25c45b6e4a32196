import { createReadStream } from 'node:fs';
import { basename, join } from 'node:path';
import { isAbort, toFailure } from '../../base/errors.ts';
import { realPath } from '../../base/files/real-path.ts';
import { listFolder, readHeaderRelease } from '../../runtime/tensorrt/installations/inspect-folder.ts';
import type { Installation } from '../../runtime/tensorrt/installations/installation.ts';
import type { LibraryInfo } from '../../runtime/tensorrt/library/library.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { EntryPoint, InstallationReport } from './contract.ts';
import { tryEntryPoints } from './entry-points.ts';

const NVCC_BANNER = 'Cuda compilation tools, release ';

/** The API does not tell which CUDA a library was built with, but nvcc signs the PTX inside it. */
async function builtWithCuda(library: string, signal?: AbortSignal): Promise<string | null> {
  try {
    for await (const chunk of createReadStream(library, {
      highWaterMark: 1 << 23,
      signal,
    }) as AsyncIterable<Buffer>) {
      // A banner cut by the end of a chunk is missed, and the next kernel has another.
      const at = chunk.indexOf(NVCC_BANNER) + NVCC_BANNER.length;
      const version = at >= NVCC_BANNER.length && /^\d+\.\d+(?=,)/.exec(chunk.toString('latin1', at, at + 8));
      if (version) return version[0];
    }
  } catch (error) {
    if (isAbort(error)) throw error;
  }
  return null;
}

/** Past any links: `libnvonnxparser.so.10.3.0` gives "10.3.0", and `nvonnxparser_10.dll` "10". */
function versionOfFile(path: string | null): string | null {
  const found = path && /\.so\.([\d.]+)$|_(\d[\d_]*)\.dll$/i.exec(basename(realPath(path) ?? path));
  return found ? (found[1] ?? found[2]!).replaceAll('_', '.') : null;
}

function builderResources(folder: string): string[] {
  const isResource = (name: string) => /nvinfer_builder_resource(?!_win)/.test(name);
  const named = listFolder(folder)
    .filter(isResource)
    .flatMap((name) => {
      const target = realPath(join(folder, name));
      if (!target) return [];
      return isResource(basename(target)) ? basename(target) : name;
    });
  return [...new Set(named)].sort();
}

/** Reads its files, and then loads it in a worker and has it parse a trivial model. */
export async function examineInstallation(
  installation: Installation,
  isDefault: boolean,
  signal?: AbortSignal,
): Promise<InstallationReport> {
  const { libraries, includeDir, folder } = installation;
  const cudaVersion = await builtWithCuda(libraries.core, signal);
  using worker = new TensorRTWorker(makeToolchain(installation));
  let library: LibraryInfo | undefined;
  let entryPoints: EntryPoint[] = [];
  let failure: string | null = null;
  try {
    library = await worker.info(signal);
    entryPoints = await tryEntryPoints(worker, signal);
  } catch (error) {
    if (isAbort(error)) throw error;
    failure = toFailure(error).message.replace(/ Run "trtscope doctor"\./, '');
  }
  return {
    ...installation,
    version: library?.version ?? installation.version,
    isDefault,
    parserVersion: versionOfFile(libraries.parser),
    pluginsVersion: versionOfFile(libraries.plugins),
    parserApiVersion: library?.parserVersion ?? null,
    headersVersion: (includeDir && readHeaderRelease(includeDir)?.version) ?? null,
    cudaVersion,
    builderResources: builderResources(folder),
    parses: failure === null,
    entryPoints,
    failure,
    pluginsFailure: typeof library?.standardPlugins === 'object' ? library.standardPlugins.error : null,
  };
}
