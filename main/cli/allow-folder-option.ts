import type { Command } from 'commander';
import { collect } from './repeatable.ts';

/** For every command that reads a model. It acts by itself, before the command's action. */
export function addAllowFolderOption(command: Command): Command {
  return command
    .option(
      '--allow-folder <dir>',
      "let a model's weights lie in this folder, outside its own (repeatable)",
      collect,
    )
    .hook('preAction', async () => {
      const { allowFolder = [] } = command.opts<{ allowFolder?: string[] }>();
      if (allowFolder.length === 0) return;
      const { allowWeightsFolder } = await import('../../app/model/onnx/external-data.ts');
      allowFolder.forEach(allowWeightsFolder);
    });
}
