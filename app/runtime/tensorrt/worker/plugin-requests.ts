/** What custom operators do inside the worker process. */
import { faultInFile, faultOfLoader, noCreatorsFault, rtxFault } from '../plugins/library-faults.ts';
import type { LibraryFault, PluginCreator, PluginLibrary, Plugins } from '../plugins/plugins.ts';
import type { Addon } from './addon.ts';
import type { WorkerContext } from './context.ts';

/** native/src/plugin-registry.cpp and stand-in.cpp. The addons for TensorRT-RTX have none of these. */
type PluginAddon = Addon & {
  loadPluginLibrary(path: string): NonNullable<PluginLibrary['kind']>;
  listCreators(): (Omit<PluginCreator, 'fields'> & { fields: { name: string; type: number }[] })[];
  registerStandIn(): void;
};

/** `nvinfer1::PluginFieldType`, at the position of its value. */
const FIELD_TYPES =
  'float16 float32 float64 int8 int16 int32 char dims unknown bfloat16 int64 float8 int4 float4'.split(' ');

/** A crash's stage is this and then the library's path. */
export const LOADING_STAGE = 'plugin ';

let loaded: Plugins | undefined;

/** Loads the toolchain's libraries, once in the life of a process. Runs before every parse and every engine. */
export function prepareCustomOps(context: WorkerContext): Plugins {
  return (loaded ??= load(context));
}

function load(context: WorkerContext): Plugins {
  const { library: release, toolchain } = context;
  const refused = (path: string, fault: LibraryFault): PluginLibrary => ({
    path,
    kind: null,
    creators: [],
    fault,
  });
  const paths = toolchain.customOps.libraries;
  if (!release.capabilities.userPlugins) {
    return { accepted: false, standard: [], libraries: paths.map((path) => refused(path, rtxFault(path))) };
  }
  const addon = context.addon as PluginAddon;
  const seen = new Set<string>();
  const takeNewCreators = (): PluginCreator[] =>
    addon
      .listCreators()
      .map((creator) => ({ creator, key: [creator.name, creator.version, creator.namespace].join('\0') }))
      .filter(({ key }) => !seen.has(key) && seen.add(key))
      .sort((a, b) => a.key.localeCompare(b.key, 'en'))
      .map(({ creator }) => ({
        ...creator,
        fields: creator.fields.map(({ name, type }) => ({ name, type: FIELD_TYPES[type] ?? 'unknown' })),
      }));
  const standard = takeNewCreators();
  const libraries = paths.map((path): PluginLibrary => {
    const fault = faultInFile(path, release);
    if (fault) return refused(path, fault);
    context.stage(LOADING_STAGE + path);
    try {
      const kind = addon.loadPluginLibrary(path);
      const creators = takeNewCreators();
      return creators.length > 0
        ? { path, kind, creators, fault: null }
        : refused(path, noCreatorsFault(path));
    } catch (error) {
      return refused(path, faultOfLoader(path, (error as Error).message, release));
    }
  });
  context.stage('plugins');
  addon.registerStandIn();
  return { accepted: true, standard, libraries };
}
