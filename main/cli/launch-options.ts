/** What the window and the server take from a command line. */
import { Command } from 'commander';
import { accessSync, constants } from 'node:fs';
import { resolve } from 'node:path';
import { describeFileError } from '../../app/base/files/file-error.ts';
import type { Workspace } from '../../app/session/document/workspace.ts';
import { addAllowFolderOption } from './allow-folder-option.ts';
import { addToolchainOptions, readToolchainOptions } from './toolchain-options.ts';

export interface Launch {
  readonly model?: string;
  /** Applies the options to the workspace of each new page. */
  readonly prepare?: (workspace: Workspace) => void;
}

export function addLaunchOptions(command: Command): Command {
  return addToolchainOptions(addAllowFolderOption(command.argument('[model]', 'an ONNX file to open')));
}

/** Only what was asked for is applied, so that the choices remembered by the app hold otherwise. */
export async function readLaunch(command: Command): Promise<Launch> {
  const [model] = command.processedArgs as [string?];
  try {
    if (model) accessSync(model, constants.R_OK);
  } catch (error) {
    throw describeFileError(error, 'read', model!);
  }
  const path = model && resolve(model);
  const given = command.options.filter(
    (option) => command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (given.every((option) => option.long === '--port')) return { model: path };

  const { installation, parserFlags, stronglyTyped, verbosity, customOps } =
    await readToolchainOptions(command);
  const { tensorrt, verbose, logLevel } = command.opts<Record<string, unknown>>();
  const { toolchainOf } = await import('../../app/session/document/toolchain-state.ts');
  const { customOpsOf } = await import('../../app/session/document/workspace-custom-ops.ts');
  return {
    model: path,
    prepare(workspace) {
      customOpsOf(workspace).launchWith(customOps);
      toolchainOf(workspace).update({
        ...(tensorrt ? { installation } : {}),
        ...(Object.keys(parserFlags).length ? { parserFlags } : {}),
        ...(stronglyTyped ? { stronglyTyped } : {}),
        ...(verbose || logLevel ? { verbosity } : {}),
      });
    },
  };
}

/** For Electron's own `argv`, which has an extra entry in development and may hold Chromium's switches. */
export async function parseLaunch(
  argv: readonly string[],
  isDevelopment: boolean | undefined,
): Promise<Launch> {
  const command = addLaunchOptions(new Command().exitOverride());
  const known = new Set(command.options.map((option) => option.long));
  const ours = argv.slice(1).filter((word) => !word.startsWith('-') || known.has(word.split('=')[0]));
  let launch: Launch | undefined;
  command.action(async () => void (launch = await readLaunch(command)));
  await command.parseAsync(isDevelopment ? ours.slice(1) : ours, { from: 'user' });
  return launch!;
}
