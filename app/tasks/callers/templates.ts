/** The callers' code lies in native/callers, as files that can be read and edited as they are. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../../base/paths.ts';
import type { CallerFile } from './contract.ts';
import type { EngineInterface } from './engine-interface.ts';

const PLUGIN_LINES = /^ *(?:#|\/\/) @PLUGINS@\r?\n(.*?)^ *(?:#|\/\/) @END@\r?\n/gms;
const PLACEHOLDER = /(?:^(?:#|\/\/) )?@([A-Z]+)@/gm;

/** Leaves out the lines for plugins on TensorRT-RTX, which takes none. What is put in is not searched again. */
export async function fillTemplate(
  folder: string,
  name: string,
  { isRtx }: EngineInterface,
  values: Readonly<Record<string, string>>,
): Promise<CallerFile> {
  const template = await readFile(join(packageRoot(), 'native', 'callers', folder, name), 'utf8');
  const text = template
    .replace(PLUGIN_LINES, isRtx ? '' : '$1')
    .replace(PLACEHOLDER, (_, key: string) => values[key]!);
  return { name, text };
}

/** The comment above each fact, which both languages share. */
export const MEANINGS = {
  holdsCode: 'Whether loading the engine runs code that is inside it. Load only engines that you trust.',
  plugins: 'The plugin libraries to load first.',
  files: 'Each input and output, with its file.',
  profiles: 'For each optimization profile: the min, opt and max shape of each input.',
  shapeTensors: 'For these inputs, the profile bounds the values and not the shape.',
  padded: 'Each padded output, with its padded axis and the output that counts its true entries.',
  lengths: 'Inputs of which only the length matters, each with the output that gives the right length.',
};

/** A list with one item on each line, in Python's or C++'s brackets. */
export function block(brackets: '[]' | '{}', items: readonly string[]): string {
  if (items.length === 0) return brackets;
  const lines = items.map((item) => `${item},`.replace(/^/gm, '    '));
  return [brackets[0], ...lines, brackets[1]].join('\n');
}
