import { has, type Release, type Since } from '../installations/installation.ts';

interface ParserFlagSpec {
  /** Its value in `nvonnxparser::OnnxParserFlag`. */
  readonly bit: number;
  readonly constant: string;
  /** The state that a new parser has. */
  readonly initially: boolean;
  /** trtexec's flag, which turns it away from that state. */
  readonly option: string;
  readonly label: string;
  readonly description: string;
  readonly since: Since;
}

export const PARSER_FLAGS = {
  nativeInstanceNorm: {
    bit: 0,
    constant: 'kNATIVE_INSTANCENORM',
    initially: true,
    option: 'pluginInstanceNorm',
    label: 'Native InstanceNormalization',
    description:
      "Import InstanceNormalization as TensorRT's own layer. Off, TensorRT 10 and 11 use NVIDIA's plugin.",
    since: { tensorrt: '10.0', 'tensorrt-rtx': '1.0' },
  },
  uint8AsymmetricQuantizationDla: {
    bit: 1,
    constant: 'kENABLE_UINT8_AND_ASYMMETRIC_QUANTIZATION_DLA',
    initially: false,
    option: 'uint8AsymmetricQuantizationDLA',
    label: 'UINT8 and asymmetric quantisation',
    description: 'Accept UINT8 quantisation and zero points other than 0. Only a DLA can build them.',
    since: { tensorrt: '10.11', 'tensorrt-rtx': '1.3' },
  },
  reportCapabilityDla: {
    bit: 2,
    constant: 'kREPORT_CAPABILITY_DLA',
    initially: false,
    option: 'reportCapabilityDLA',
    label: 'Report DLA capability',
    description: 'Refuse every node that a DLA cannot run. With no DLA, that is all of them.',
    since: { tensorrt: '10.15', 'tensorrt-rtx': '1.3' },
  },
  pluginOverride: {
    bit: 3,
    constant: 'kENABLE_PLUGIN_OVERRIDE',
    initially: false,
    option: 'enablePluginOverride',
    label: 'Plugins override operators',
    description: 'Prefer a loaded plugin to the built-in operator of the same name.',
    since: { tensorrt: '10.15', 'tensorrt-rtx': '1.3' },
  },
  adjustForDla: {
    bit: 4,
    constant: 'kADJUST_FOR_DLA',
    initially: false,
    option: 'adjustForDLA',
    label: 'Adjust for DLA',
    description: 'Rewrite layers, where that is possible, into forms that a DLA takes.',
    since: { tensorrt: '10.16', 'tensorrt-rtx': '1.4' },
  },
} as const satisfies Record<string, ParserFlagSpec>;

export type ParserFlag = keyof typeof PARSER_FLAGS;

export const PARSER_FLAG_NAMES = Object.keys(PARSER_FLAGS) as ParserFlag[];

/** A flag that is left out keeps the parser's own default. */
export type ParserFlags = { readonly [Flag in ParserFlag]?: boolean };

/** The flags as trtexec and trtscope take them: `['--pluginInstanceNorm']`. */
export function parserFlagArguments(flags: ParserFlags): string[] {
  return PARSER_FLAG_NAMES.filter((flag) => flags[flag] === !PARSER_FLAGS[flag].initially).map(
    (flag) => `--${PARSER_FLAGS[flag].option}`,
  );
}

/** Without the flags that a release lacks, which its parser would be asked for in vain. */
export function flagsFor(release: Release | null, flags: ParserFlags): ParserFlags {
  const kept = PARSER_FLAG_NAMES.filter(
    (flag) => flag in flags && (!release || has(release, PARSER_FLAGS[flag].since)),
  );
  return Object.fromEntries(kept.map((flag) => [flag, flags[flag]]));
}
