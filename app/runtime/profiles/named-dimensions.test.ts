import { expect, test } from 'vitest';
import { evaluateFormula } from './dimension-formula.ts';
import { byDimension } from './named-dimensions.ts';
import { formatDimensionFlags, formatShapeFlags, parseShapeFlags } from './shape-flags.ts';
import { validateProfile } from './validate-profile.ts';

const input = (name, shape, isShapeTensor = false) => ({ name, dtype: 'int64', shape, isShapeTensor });
const DECODER = [
  input('ids', ['batch', 'seq']),
  input('mask', ['batch', 'past + seq']),
  input('key', ['batch', 12, 'past', 64]),
];

/** `dim a=1; profile 0` */
function checked(inputs, line) {
  const flags = line.split('; ').map((text) => /(?<flag>\w+) (?<value>.*)/.exec(text).groups);
  return parseShapeFlags(flags).profiles.map((given) => validateProfile(inputs, given));
}
const profilesOf = (inputs, line) =>
  checked(inputs, line).map(({ profile, problems }) => (expect(problems).toEqual([]), profile));

test('one line gives a decoder its two profiles, and is written back as it was', () => {
  const profiles = profilesOf(DECODER, 'dim batch=1:2:8; dim seq=1:64:512,1; dim past=0,1:128:1023');
  expect(formatShapeFlags(profiles)).toEqual([
    '--profile=0',
    '--minShapes=ids:1x1,mask:1x1,key:1x12x0x64',
    '--optShapes=ids:2x64,mask:2x64,key:2x12x0x64',
    '--maxShapes=ids:8x512,mask:8x512,key:8x12x0x64',
    '--profile=1',
    '--minShapes=ids:1x1,mask:1x2,key:1x12x1x64',
    '--optShapes=ids:2x1,mask:2x129,key:2x12x128x64',
    '--maxShapes=ids:8x1,mask:8x1024,key:8x12x1023x64',
  ]);
  expect(formatDimensionFlags(byDimension(DECODER, profiles)).join(' ')).toBe(
    '--dim batch=1:2:8 --dim seq=1:64:512,1 --dim past=0,1:128:1023',
  );
  for (const line of [
    'dim batch=1:2:8, seq=1:64:512,1,past=0,1:128:1023',
    'dim batch=1:2:8; dim seq=1; profile 0; dim seq=1:64:512; dim past=0; profile 1; dim past=1:128:1023',
  ])
    expect(profilesOf(DECODER, line)).toEqual(profiles);
});

test("a derived dimension can be given, and an input's own range wins", () => {
  const [given] = profilesOf(DECODER, 'dim batch=1,seq=4,past=2; dim past + seq=5:6:7');
  expect(given[1]).toEqual({ name: 'mask', min: [1, 5], opt: [1, 6], max: [1, 7] });
  expect(formatDimensionFlags(byDimension(DECODER, [given]))).toContain('past + seq=5:6:7');
  expect(profilesOf(DECODER, 'dim batch=1,seq=4,past=2; optShapes mask:1x9')[0][1].opt).toEqual([1, 9]);
});

test('axes without a name, shape tensors and names with commas have a range too', () => {
  const inputs = [input('x', [null, 'Max(1, s0)']), input('size', [2], true)];
  expect(profilesOf(inputs, 'dim x[0]=3,size=1x2:2x2:3x4; dim Max(1, s0)=5')).toEqual([
    [
      { name: 'x', min: [3, 5], opt: [3, 5], max: [3, 5] },
      { name: 'size', min: [1, 2], opt: [2, 2], max: [3, 4] },
    ],
  ]);
  expect(profilesOf(inputs.slice(0, 1), 'dim x[0]=1,s0=0:2:3')[0][0].min).toEqual([1, 1]);
});

test.each([
  ['dim batch=1,seq=1', 'The dynamic dimension past of key has no range.'],
  ['dim batch=1,seq=1,past=1,bs=2', 'no dynamic dimension called bs. It has batch, seq, past + seq, past.'],
  ['dim batch=4:2:8,seq=1,past=1', 'For batch (dimension 0 of ids), opt (2) is below min (4).'],
])('%s has one problem', (line, message) => {
  expect(checked(DECODER, line)[0].problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test.each([
  ['dim batch', 'needs a name and its sizes'],
  ['dim =4', 'needs a name and its sizes'],
  ['dim batch=1:8', 'neither one size nor MIN:OPT:MAX'],
  ['dim batch=1.5', 'neither one size nor MIN:OPT:MAX'],
  ['dim batch=1; dim batch=2', 'names batch twice'],
  ['dim a=1,2; dim b=1,2,3', 'one for each of the 3 profiles'],
  ['profile 0; dim a=1,2', 'one range here'],
])('%s is refused', (line, message) => expect(() => checked([], line)).toThrow(message));

test.each([
  ['((a - 1)//2) + 1', 4],
  ['2*a - b*3', 8],
  ['floor(a/2) + ceiling(a/2)', 7],
  ['Max(1, -a) + Mod(a, 4)', 4],
  ['a/2', null],
  ['a + c', null],
  ['a b', null],
  ['(a', null],
  ['a', null],
  [`${'('.repeat(100_000)}a`, null],
])('formula %#', (name, size) => {
  expect(evaluateFormula(name, (operand) => ({ a: 7, b: 2 })[operand])).toBe(size);
});
