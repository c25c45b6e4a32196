/** What the window and the server take from a command line. */
import { Command } from 'commander';
import { accessSync, constants } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AppError } from '../../app/base/errors.ts';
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

/** A file manager names a file by its URL. */
function pathOf(argument: string): string {
  try {
    return /^file:\//i.test(argument) ? fileURLToPath(argument) : argument;
  } catch {
    throw new AppError('path-unreadable', `Cannot read ${argument}: it names no file on this machine.`);
  }
}

/** Only what was asked for is applied, so that the choices remembered by the app hold otherwise. */
export async function readLaunch(command: Command, argument = command.args[0]): Promise<Launch> {
  const model = argument && pathOf(argument);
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

/**
 * For Electron's own `argv`, which has an extra entry in development and may hold Chromium's switches. The command's
 * `args` are the models, of which there may be several.
 */
export function parseDesktopArguments(argv: readonly string[], isDevelopment?: boolean): Promise<Command> {
  const command = addLaunchOptions(new Command().exitOverride().allowExcessArguments());
  const known = new Set(command.options.map((option) => option.long));
  const ours = argv.slice(1).filter((word) => !word.startsWith('-') || known.has(word.split('=')[0]));
  // Commander runs its hooks only for a command that has an action.
  return command.action(() => {}).parseAsync(isDevelopment ? ours.slice(1) : ours, { from: 'user' });
}
