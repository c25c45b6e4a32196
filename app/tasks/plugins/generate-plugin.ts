import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeNewFolder } from '../../base/files/new-folder.ts';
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
  const values: Record<string, string> = {
    LIBRARY: pluginProjectName(declaration.op),
    HEADERS: headers ? `"${headers.replaceAll('\\', '/').replace(/["$;]/g, '\\$&')}"` : '',
  };
  return writeNewFolder(path, async (project) => {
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
  });
}
