/** trtexec's builder flags. */
import { Option, type Command } from 'commander';
import {
  BUILD_FLAGS,
  readCapabilities,
  type BuildOptions,
} from '../../app/runtime/tensorrt/engine/build-flags.ts';
import { DEFAULT_SETTINGS } from '../../app/runtime/tensorrt/engine/settings.ts';

export function addBuildOptions(command: Command): Command {
  for (const { flag, placeholder, help } of BUILD_FLAGS) {
    command.option(placeholder ? `--${flag} <${placeholder}>` : `--${flag}`, help);
  }
  return command.addOption(new Option('--vc').hideHelp().implies({ versionCompatible: true }));
}

/** For a command that only tries builds. Of the builder's flags, this one decides what can be built. */
export function addTargetOption(command: Command): Command {
  const { flag, placeholder, help } = BUILD_FLAGS.find(({ setting }) => setting === 'computeCapabilities')!;
  return command.option(`--${flag} <${placeholder}>`, help);
}

export function readTargetOption(command: Command): BuildOptions['computeCapabilities'] {
  const { computeCapabilities: given } = command.opts<{ computeCapabilities?: string }>();
  return given === undefined ? [] : readCapabilities(given);
}

export function readBuildOptions(command: Command, base: BuildOptions = DEFAULT_SETTINGS): BuildOptions {
  const given = command.opts<Record<string, string | true | undefined>>();
  const changes = BUILD_FLAGS.filter(({ flag }) => given[flag] !== undefined).map(
    ({ flag, setting, read }) => [setting, read(String(given[flag]))],
  );
  // The two ways to name a target exclude each other, so a typed one replaces both.
  const namesTarget = given.useGpu !== undefined || given.computeCapabilities !== undefined;
  return {
    ...base,
    ...(namesTarget && { useGpu: false, computeCapabilities: [] }),
    ...Object.fromEntries(changes),
  };
}
