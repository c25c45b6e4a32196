/** trtexec's builder flags. */
import { Option, type Command } from 'commander';
import { BUILD_FLAGS, type BuildOptions } from '../../app/runtime/tensorrt/engine/build-flags.ts';
import { DEFAULT_SETTINGS } from '../../app/runtime/tensorrt/engine/settings.ts';

export function addBuildOptions(command: Command): Command {
  for (const { flag, placeholder, help } of BUILD_FLAGS) {
    command.option(placeholder ? `--${flag} <${placeholder}>` : `--${flag}`, help);
  }
  return command.addOption(new Option('--vc').hideHelp().implies({ versionCompatible: true }));
}

export function readBuildOptions(command: Command): BuildOptions {
  const given = command.opts<Record<string, string | true | undefined>>();
  const changes = BUILD_FLAGS.filter(({ flag }) => given[flag] !== undefined).map(
    ({ flag, setting, read }) => [setting, read(String(given[flag]))],
  );
  return { ...DEFAULT_SETTINGS, ...Object.fromEntries(changes) };
}
