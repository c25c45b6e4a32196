import { expect, test } from 'vitest';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { formatDeclarations, readDeclarations } from './declarations-file.ts';
import { SHIPPED_DECLARATIONS } from './shipped-declarations.ts';

const FIND = {
  op: 'Find',
  outputs: [
    { dtype: 'int32', shape: ['2', 'size(1, floor_div(in0[0] * in0[1], 2), in0[0] * in0[1])'] },
    { dtype: 'int64', shape: [] },
  ],
};
const fileOf = (...ops) => JSON.stringify({ schemaVersion: 1, ops });
const withOutputs = (...outputs) => fileOf({ op: 'Op', outputs });
const floats = (...shape) => ({ dtype: 'float32', shape });
const HOLDER = { dtype: 'int32', shape: [] };

const read = (text) => readDeclarations(scratchFile('ops.json', text));

test.each(['utf8', 'utf16le'])('reads %s with a byte-order mark and CRLF', async (encoding) => {
  const text = `\ufeff${formatDeclarations([FIND]).replaceAll('\n', '\r\n')}`;
  expect(await read(Buffer.from(text, encoding))).toEqual([FIND]);
});

test('takes comments and trailing commas', async () => {
  const text = `// Ours\n{ "schemaVersion": 1, /* so far */ "ops": [${JSON.stringify(FIND)},], }`;
  expect(await read(text)).toEqual([FIND]);
});

test('takes bare numbers, stray spaces and fields of later releases', async () => {
  const text = fileOf({ op: ' Op ', later: true, outputs: [{ dtype: ' in1 ', shape: [7, ' in0 '] }] });
  expect(await read(text)).toMatchObject([{ op: 'Op', outputs: [{ dtype: 'in1', shape: ['7', ' in0 '] }] }]);
});

test('the shipped declarations are valid, and survive being written', async () => {
  expect(await read(formatDeclarations(SHIPPED_DECLARATIONS))).toEqual(SHIPPED_DECLARATIONS);
});

test.each([
  ['', 'ops.json is empty'],
  ['{\r\n  "schemaVersion": 1,\r\n  "ops": [] oops\r\n}', 'at line 3, column 13'],
  ['{\n  "schemaVersion": 1,\n  "ops": [\n    {}\n    {}\n  ]\n}', 'comma expected at line 5, column 5'],
  ['{ "schemaVersion": 1, "ops": [', 'ops.json is not JSON'],
  ['['.repeat(50_000), 'nested too deeply'],
  [Buffer.from(fileOf({ ...FIND, op: 'Größe' }), 'latin1'), 'is not UTF-8'],
  ['[]', 'the top level: Expected an object'],
  ['{ "ops": [] }', 'Expected "schemaVersion": 1'],
  ['{ "schemaVersion": 2, "ops": [] }', 'needs a newer trtscope'],
  [fileOf({ op: 'Op' }), 'ops[0].outputs: This is missing'],
  [fileOf(null), 'ops[0]: Expected an object'],
  [withOutputs({ dtype: 'bool', shape: 'in0' }), 'shape: Expected a list'],
  [fileOf({ ...FIND, defaults: { k: 0.5 } }), 'defaults.k: Expected an integer'],
  [withOutputs(), 'at least one output'],
  [fileOf(FIND, FIND), 'ops[1]: Find is already declared, in ops[0]'],
  [withOutputs({ dtype: 'float', shape: [] }), 'ops[0].outputs[0].dtype: "float" is not a type'],
  [withOutputs(floats('1', 'in0[1] / 2')), 'ops[0].outputs[0].shape[1]: At character 8 of "in0[1] / 2"'],
  [withOutputs(floats(null)), 'an expression in quotes'],
  [withOutputs(floats(-1)), 'cannot be negative'],
  [withOutputs(floats('floor_div(in0[0], 0)')), 'divides by zero'],
  [withOutputs(floats(...Array(9).fill(1))), 'shape[8]: TensorRT allows at most 8 axes'],
  [withOutputs(floats('size(1, 1, 2)')), 'Output 1 holds this size and does not exist'],
  [withOutputs(floats('size(1, 1, 2)'), floats()), 'must be an int32 or int64'],
  [withOutputs(floats('size(1, 1, 2)', 'size(1, 1, 3)'), HOLDER), 'already holds size(1, 1, 2)'],
])('refuses faulty file %#', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test('a file that is not there is a usage error', async () => {
  await expect(readDeclarations(`${scratchFolder()}/absent.json`)).rejects.toMatchObject({
    code: 'path-unreadable',
  });
});
