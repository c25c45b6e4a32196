import { transformSync } from 'esbuild';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAst } from 'vitest/node';
import { packageRoot } from '../base/paths.ts';
import { textForWindow, wordedForWindow } from './window-wording.ts';

const FLAG_OR_COMMAND = /(?<![\w-])--[a-z]|"trtscope [a-z]/i;
/** The doctor also advises on programs that have no window. */
const OF_OTHER_PROGRAMS =
  /"(--gpus all|--runtime nvidia|nvcc [^"]+|nvidia-smi [^"]+)"|--expt-relaxed-constexpr|--tensorrt_home|--system-site-packages|--staticPlugins for trtexec|cmake --build/g;
/** These answer what the user typed as flags, are commands to copy, or are no messages. */
const ABOUT_FLAGS =
  /(shape-flags|build-flags|trtexec-line|trtexec-flags|page-style|window-wording|repro-text)\.ts$|^trtscope (run|build) |Give all three, or --optShapes/;

/** Every string in the code, with `x` for each value that is put into it. */
function stringsOf(node) {
  if (typeof node !== 'object' || node === null) return [];
  if (node.type === 'Literal') return typeof node.value === 'string' ? [node.value] : [];
  const own = node.type === 'TemplateLiteral' ? [node.quasis.map(({ value }) => value.cooked).join('x')] : [];
  return [...own, ...Object.values(node).flatMap(stringsOf)];
}

test('no rule or message sends the user of the window to a flag or a command', () => {
  const app = join(packageRoot(), 'app');
  const sentences = readdirSync(app, { recursive: true })
    .filter((file) => /(?<!\.test|\.d)\.ts$/.test(file) && !ABOUT_FLAGS.test(file))
    .map((file) => readFileSync(join(app, file), 'utf8'))
    .filter((source) => FLAG_OR_COMMAND.test(source) || source.includes('--${'))
    .flatMap((source) => stringsOf(parseAst(transformSync(source, { loader: 'ts' }).code)))
    .filter((text) => /\w \w/.test(text) && FLAG_OR_COMMAND.test(text) && !ABOUT_FLAGS.test(text));
  expect(sentences.length).toBeGreaterThan(50);
  const worded = sentences.map((text) => wordedForWindow(text).replace(OF_OTHER_PROGRAMS, ''));
  expect(worded.filter((text) => FLAG_OR_COMMAND.test(text))).toEqual([]);
});

test('sentences are reworded wherever they stand, and names and commands are not', () => {
  const text = 'Declare it (--ops).';
  const value = { name: text, command: text, causes: [{ advice: text }], notes: [text] };
  expect(JSON.parse(textForWindow({ type: 'result', id: 1, value })).value).toEqual({
    name: text,
    command: text,
    causes: [{ advice: 'Declare it.' }],
    notes: ['Declare it.'],
  });
});
