/** Messages name commands and flags. A window has buttons and forms for the same things. */
import type { HostMessage } from './api/api.ts';

const PARSER_FLAGS = 'under Model > Parser flags and log';

const IN_A_WINDOW: readonly [RegExp, string][] = [
  // The usual way: a message says the thing in words, and adds its flag or command in brackets.
  [/ \(("trtscope [^"]+"|--[a-z][\w=-]*( [A-Z]+)?)\)/g, ''],

  [/Run "trtscope doctor"/g, 'Open Help > Doctor'],
  [/"trtscope doctor --log"/g, 'Help > Explain a log'],
  [/"trtscope doctor"/g, 'Help > Doctor'],
  [/"trtscope check MODEL" names/g, 'Open the model here to see'],
  [/Run "trtscope install" to fetch/g, 'Install'],
  [/"trtscope install[^"]*"/g, 'Model > Install TensorRT-RTX'],
  [/name an installation with --tensorrt DIR/g, 'choose the folder of an installation'],
  [/Run "trtscope plugin list" on it/g, 'See what it holds under Model > Plugin libraries'],
  [
    /"trtscope plugin roi" compiles it, and --dynamicPlugins loads it/g,
    'Model > Plugin libraries compiles and loads it',
  ],
  [/"trtscope plugin"/g, 'Model > Plugin libraries'],
  [/load it with "trtscope inspect --allowHostCode"/g, 'press the button that loads it'],
  [/pass --allow-folder/g, 'allow their folder'],
  [/Check and build with --stronglyTyped/g, `Turn on Strongly typed network, ${PARSER_FLAGS}`],
  [/check without --reportCapabilityDLA/g, `turn off Report DLA capability, ${PARSER_FLAGS}`],
  [/,? with --optShapes( alone)?/g, ' in the export form'],
  [/--minShapes, --optShapes and --maxShapes/g, 'the sizes'],
  [/, or give --shapes/g, ''],
  [/add --excludeLeanRuntime/g, 'turn on Exclude the lean runtime'],
  [/With --hardwareCompatibilityLevel=ampere\+/g, 'With the hardware compatibility level ampere+'],
];

export function wordedForWindow(text: string): string {
  return IN_A_WINDOW.reduce((result, [pattern, words]) => result.replace(pattern, words), text);
}

/** The fields that hold our own sentences. Names, paths, commands to copy and saved reports stay as they are. */
const SENTENCES = new Set([
  'message',
  'advice',
  'explanation',
  'reason',
  'rejection',
  'failure',
  'notes',
  'warnings',
  'cost',
]);

function reword(field: string, value: unknown): unknown {
  if (!SENTENCES.has(field)) return value;
  const worded = (each: unknown) => (typeof each === 'string' ? wordedForWindow(each) : each);
  return Array.isArray(value) ? value.map(worded) : worded(value);
}

/** Everything that reaches the page passes through here. */
export function textForWindow(message: HostMessage): string {
  const text = JSON.stringify(message);
  // A replacer would slow down a large graph, which has no sentences.
  return /--[a-z]|"trtscope /.test(text) ? JSON.stringify(message, reword) : text;
}
