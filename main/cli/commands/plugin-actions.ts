import type { Command } from 'commander';
import { copyFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { AppError } from '../../../app/base/errors.ts';
import { replaceWhole } from '../../../app/base/files/write-whole.ts';
import { findDeclaration, type Declaration } from '../../../app/model/declarations/declaration.ts';
import { formatDeclarations } from '../../../app/model/declarations/declarations-file.ts';
import { SHIPPED_DECLARATIONS } from '../../../app/model/declarations/shipped-declarations.ts';
import { indexModel } from '../../../app/model/onnx/model-index.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import { releaseName, type Release } from '../../../app/runtime/tensorrt/installations/installation.ts';
import { requireInstallation } from '../../../app/runtime/tensorrt/library/toolchain.ts';
import { loadPlugins } from '../../../app/runtime/tensorrt/load-plugins.ts';
import { resolveLibrary } from '../../../app/runtime/tensorrt/plugins/library-path.ts';
import type { PluginCreator, Plugins } from '../../../app/runtime/tensorrt/plugins/plugins.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { compileRoiPlugins } from '../../../app/tasks/plugins/compile-roi.ts';
import { generatePlugin } from '../../../app/tasks/plugins/generate-plugin.ts';
import { pluginProjectName } from '../../../app/tasks/plugins/plugin-project-name.ts';
import { ExitCode } from '../exit-code.ts';
import {
  clearProgress,
  interruption,
  paint,
  printable,
  showProgress,
  shownPath,
  warn,
  wrap,
} from '../terminal.ts';
import { readToolchainOptions } from '../toolchain-options.ts';

const print = (text: string) => process.stdout.write(`${text}\n`);

export async function listPlugins(paths: readonly string[], command: Command): Promise<void> {
  const toolchain = await readToolchainOptions(command);
  const named = await Promise.all(paths.map(resolveLibrary));
  const libraries = [...new Set([...named, ...toolchain.customOps.libraries])];
  using worker = new TensorRTWorker({ ...toolchain, customOps: { ...toolchain.customOps, libraries } });
  const signal = interruption();
  const { product, version } = await worker.info(signal);
  const plugins = await loadPlugins(worker, signal);
  if (command.opts().json)
    print(JSON.stringify({ schemaVersion: 1, tensorrt: { product, version }, ...plugins }));
  else printPlugins(plugins, { product, version });
  if (!plugins.accepted) process.exitCode = ExitCode.noAnswer;
  else if (plugins.libraries.some((library) => library.fault)) process.exitCode = ExitCode.blocked;
}

function printPlugins({ accepted, standard, libraries }: Plugins, release: Release): void {
  if (!accepted) {
    print(
      `${releaseName(release)} takes no plugins. Name an installation of TensorRT 10 or 11 with --tensorrt.`,
    );
  } else if (libraries.length === 0) {
    print(paint('bold', `The plugins of ${releaseName(release)}`));
    standard.forEach(printCreator);
    if (standard.length === 0) print('  None. "trtscope doctor" says whether its plugin library is missing.');
  }
  for (const { path, kind, creators, fault } of accepted ? libraries : []) {
    const state = kind
      ? paint('dim', kind === 'get-creators' ? 'exports getCreators' : kind)
      : paint('red', 'not usable');
    print(`${paint('bold', printable(path))}  ${state}`);
    if (fault) print(wrap(printable(`${fault.explanation} ${fault.advice}`), 2));
    creators.forEach(printCreator);
  }
}

function printCreator(creator: PluginCreator): void {
  const namespace = creator.namespace ? `namespace ${creator.namespace}` : 'no namespace';
  const facts = printable(`version ${creator.version}, ${namespace}, ${creator.interface}`);
  print(`  ${printable(creator.name)}  ${paint('dim', facts)}`);
  const fields = creator.fields.map(({ name, type }) => `${name}:${type}`);
  if (fields.length > 0) print(wrap(printable(fields.join(', ')), 4));
}

export async function generate(operator: string | undefined, command: Command): Promise<void> {
  const options = command.opts<{ output?: string; model?: string }>();
  const { customOps, installation } = await readToolchainOptions(command);
  const declaration = pickDeclaration(customOps.declarations, operator);
  const index = options.model ? indexModel((await readModel(options.model)).model) : null;
  if (index && !index.nodes.some(({ node }) => findDeclaration([declaration], node))) {
    warn(
      `${options.model} has no ${declaration.op} node, so the plugin has only the fields that its shapes read.`,
    );
  }
  const output = options.output ?? pluginProjectName(declaration.op);
  const folder = await generatePlugin({ declaration, index, installation }, output);
  print(
    printable(
      `Wrote ${shownPath(folder)}. The kernel goes in kernel.cu, and README.md says how to compile it.`,
    ),
  );
}

function pickDeclaration(declarations: readonly Declaration[], operator: string | undefined): Declaration {
  const own = declarations.filter((declaration) => !SHIPPED_DECLARATIONS.includes(declaration));
  const picked = operator ? declarations.findLast(({ op }) => op === operator) : own.length === 1 && own[0];
  if (picked) return picked;
  const choices =
    own.length > 0
      ? `--ops declares ${own.map(({ op }) => op).join(', ')}.`
      : 'Declare it in a file for --ops, or take one that "trtscope plugin declarations" prints.';
  throw new AppError(
    'not-declared',
    `${operator ? `${operator} is not declared.` : 'Name the operator.'} ${choices}`,
  );
}

export async function compileRoi(command: Command): Promise<void> {
  const { output } = command.opts<{ output?: string }>();
  const installation = requireInstallation(await readToolchainOptions(command));
  showProgress('Compiling the RoI plugins');
  const library = await compileRoiPlugins(installation, interruption());
  clearProgress();
  if (output) await replaceWhole(output, (draft) => copyFile(library, draft));
  print(output ? resolve(output) : library);
}

export function printDeclarations(): void {
  process.stdout.write(formatDeclarations(SHIPPED_DECLARATIONS));
}
