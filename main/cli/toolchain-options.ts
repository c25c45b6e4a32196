/** The options that choose and set up TensorRT, shared by every command that runs it. */
import { Option, type Command } from 'commander';
import { VERBOSITIES, type LogLine, type Verbosity } from '../../app/runtime/tensorrt/library/log.ts';
import {
  PARSER_FLAG_NAMES,
  PARSER_FLAGS,
  type ParserFlag,
} from '../../app/runtime/tensorrt/library/parser-flags.ts';
import type { Toolchain } from '../../app/runtime/tensorrt/library/toolchain.ts';
import { addCustomOpOptions, readCustomOpOptions } from './custom-op-options.ts';
import { clearProgress, paint, printable } from './terminal.ts';

type FlagOption = (typeof PARSER_FLAGS)[ParserFlag]['option'];

type ToolchainOptions = {
  readonly tensorrt?: string;
  readonly stronglyTyped?: boolean;
  readonly verbose?: boolean;
  readonly logLevel?: Verbosity;
} & { readonly [Name in FlagOption]?: boolean };

const FLAG_HELP: Record<ParserFlag, string> = {
  nativeInstanceNorm: "import InstanceNormalization as NVIDIA's plugin",
  uint8AsymmetricQuantizationDla: 'accept UINT8 and asymmetric quantisation, for a DLA',
  reportCapabilityDla: 'refuse the nodes that a DLA cannot run',
  pluginOverride: 'prefer a plugin to the built-in operator of its name',
  adjustForDla: 'rewrite layers into forms that a DLA takes',
};

/** All but `--tensorrt`, for a command that takes installations in a way of its own. */
export function addParserOptions(command: Command): Command {
  command.optionsGroup('TensorRT:');
  // `build` has it among the builder's flags.
  if (!command.options.some(({ long }) => long === '--stronglyTyped'))
    command.option(
      '--stronglyTyped',
      'on TensorRT 10, keep the types of the model, as later releases always do',
    );
  for (const flag of PARSER_FLAG_NAMES) command.option(`--${PARSER_FLAGS[flag].option}`, FLAG_HELP[flag]);
  command.addOption(
    new Option('--logLevel <level>', "print TensorRT's log to stderr, down to this level").choices(
      VERBOSITIES,
    ),
  );
  command.option('--verbose', 'the same as --logLevel=verbose');
  addCustomOpOptions(command);
  return command.optionsGroup('Options:');
}

export function addToolchainOptions(command: Command): Command {
  command.optionsGroup('TensorRT:');
  command.option(
    '--tensorrt <dir>',
    'the installation to use, by folder or version; "trtscope doctor" lists them',
  );
  return addParserOptions(command);
}

export async function readParserOptions(command: Command): Promise<Omit<Toolchain, 'installation'>> {
  const options = command.opts<ToolchainOptions>();
  const given = PARSER_FLAG_NAMES.filter((flag) => options[PARSER_FLAGS[flag].option]);
  return {
    parserFlags: Object.fromEntries(given.map((flag) => [flag, !PARSER_FLAGS[flag].initially])),
    stronglyTyped: options.stronglyTyped ?? false,
    verbosity: requestedVerbosity(options) ?? 'warning',
    customOps: await readCustomOpOptions(command),
  };
}

/** With no TensorRT the installation is null, and a worker's first request throws `no-tensorrt`. */
export async function readToolchainOptions(command: Command): Promise<Toolchain> {
  const { tensorrt } = command.opts<ToolchainOptions>();
  const { defaultInstallation, installationNamed } =
    await import('../../app/runtime/tensorrt/installations/find-installations.ts');
  const installation = tensorrt ? installationNamed(tensorrt) : defaultInstallation();
  return { installation, ...(await readParserOptions(command)) };
}

function requestedVerbosity(options: ToolchainOptions): Verbosity | undefined {
  return options.verbose ? 'verbose' : options.logLevel;
}

/** For a worker's `onLog`. Prints nothing unless the log was asked for. */
export function logPrinter(command: Command): ((line: LogLine) => void) | undefined {
  if (!requestedVerbosity(command.opts())) return undefined;
  return ({ severity, message }) => {
    const letter = severity === 'internal-error' ? 'F' : severity[0]!.toUpperCase();
    clearProgress();
    process.stderr.write(`${paint('dim', `[${letter}]`, process.stderr)} ${printable(message.trimEnd())}\n`);
  };
}
