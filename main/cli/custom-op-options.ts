import { Option, type Command } from 'commander';
import type { CustomOps } from '../../app/runtime/tensorrt/plugins/custom-ops.ts';
import { collect } from './repeatable.ts';

interface CustomOpOptions {
  ops?: string[];
  staticPlugins?: string[];
  plugins?: string[];
  dynamicPlugins?: string[];
}

export function addDeclarationOption(command: Command): Command {
  return command.option(
    '--ops <file>',
    'declare the outputs of operators that TensorRT lacks (repeatable)',
    collect,
  );
}

/** Spelled as trtexec spells them. Either takes either kind of library, since the kind is seen on loading. */
export function addPluginOptions(command: Command): Command {
  return command
    .option('--staticPlugins <library>', 'load a plugin library that registers itself (repeatable)', collect)
    .addOption(new Option('--plugins <library>', 'the older name of --staticPlugins').argParser(collect))
    .option(
      '--dynamicPlugins <library>',
      'load a plugin library that exports getCreators (repeatable)',
      collect,
    );
}

export function addCustomOpOptions(command: Command): Command {
  return addPluginOptions(addDeclarationOption(command));
}

/** The app's stored declarations are not read, so that a command gives the same answer on every machine. */
export async function readCustomOpOptions(command: Command): Promise<CustomOps> {
  const { ops = [], staticPlugins = [], plugins = [], dynamicPlugins = [] } = command.opts<CustomOpOptions>();
  const { DEFAULT_CUSTOM_OPS } = await import('../../app/runtime/tensorrt/plugins/custom-ops.ts');
  const { resolveLibrary } = await import('../../app/runtime/tensorrt/plugins/library-path.ts');
  const declarations = [...DEFAULT_CUSTOM_OPS.declarations];
  for (const path of ops) {
    const { readDeclarations } = await import('../../app/model/declarations/declarations-file.ts');
    declarations.push(...(await readDeclarations(path)));
  }
  const libraries = await Promise.all([...staticPlugins, ...plugins, ...dynamicPlugins].map(resolveLibrary));
  return { declarations, libraries: [...new Set(libraries)] };
}
