import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { describeFileError } from '../../base/files/file-error.ts';
import { packageRoot } from '../../base/paths.ts';
import { findDeclaration, type Declaration } from '../../model/declarations/declaration.ts';
import { formatDeclarations } from '../../model/declarations/declarations-file.ts';
import type { ModelIndex } from '../../model/onnx/model-index.ts';
import { fetchedHeaders, headersFor } from '../../runtime/tensorrt/installations/headers.ts';
import type { Installation } from '../../runtime/tensorrt/installations/installation.ts';
import { operatorHeader } from './operator-header.ts';
import { pluginProjectName } from './plugin-project-name.ts';

export interface PluginProject {
  readonly declaration: Declaration;
  /** Its nodes give the operator the attributes that the shapes do not mention. */
  readonly index: ModelIndex | null;
  /** Its headers are what CMake falls back on. */
  readonly installation: Installation | null;
}

/** Writes the project whole or not at all, into a folder that is new or empty. Returns the folder. */
export async function generatePlugin(
  { declaration, index, installation }: PluginProject,
  path: string,
): Promise<string> {
  const nodes = (index?.nodes ?? [])
    .map(({ node }) => node)
    .filter((node) => findDeclaration([declaration], node));
  const headers =
    installation?.product === 'tensorrt'
      ? headersFor(installation)
      : (fetchedHeaders('trt-10') ?? fetchedHeaders('trt-11'));
  const folder = resolve(path);
  const values: Record<string, string> = {
    LIBRARY: pluginProjectName(declaration.op),
    HEADERS: headers ? `"${headers.replaceAll('\\', '/').replace(/["$;]/g, '\\$&')}"` : '',
  };
  let draft: string | undefined;
  try {
    if (await hasFiles(folder)) {
      throw new AppError(
        'folder-not-empty',
        `${path} already has files in it. Choose a new or empty folder.`,
      );
    }
    await mkdir(dirname(folder), { recursive: true });
    draft = await mkdtemp(join(dirname(folder), `.${basename(folder).slice(0, 60)}.part`));
    // One level down, since mkdtemp makes a folder that only its owner can read.
    const project = join(draft, 'project');
    await cp(join(packageRoot(), 'native', 'plugins', 'template'), project, { recursive: true });
    for (const name of ['CMakeLists.txt', 'README.md']) {
      const template = await readFile(join(project, name), 'utf8');
      await writeFile(
        join(project, name),
        template.replace(/@(LIBRARY|HEADERS)@/g, (_, key: string) => values[key]!),
      );
    }
    await writeFile(join(project, 'operator.h'), operatorHeader(declaration, nodes));
    await writeFile(join(project, 'declaration.json'), formatDeclarations([declaration]));
    await moveInto(project, folder);
    return folder;
  } catch (error) {
    throw describeFileError(error, 'write', path);
  } finally {
    if (draft) await rm(draft, { recursive: true, force: true });
  }
}

async function hasFiles(folder: string): Promise<boolean> {
  try {
    return (await readdir(folder)).length > 0;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
}

/** A folder that exists is filled, not replaced: it may be a shell's working directory. */
async function moveInto(project: string, folder: string): Promise<void> {
  if ((await readdir(folder).catch(() => null)) === null) return rename(project, folder);
  for (const name of await readdir(project)) await rename(join(project, name), join(folder, name));
}
