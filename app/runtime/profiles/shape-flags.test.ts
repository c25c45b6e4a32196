import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatShapeList, parseShapeFlags, parseShapeList } from './shape-flags.ts';

describe('parseShapeList', () => {
  it.each([
    ['a:1x3,b:2', { a: [1, 3], b: [2] }],
    ['a:1X3×4', { a: [1, 3, 4] }],
    ['\ufeff a : 1 x 3 ,\r\n b:2,\r\n', { a: [1, 3], b: [2] }],
    ["'in:0':1x3", { 'in:0': [1, 3] }],
    ['"a,b":1,‘c:1’:2', { 'a,b': [1], 'c:1': [2] }],
    ['in:0:1x3,onnx::Gather_1:4', { 'in:0': [1, 3], 'onnx::Gather_1': [4] }],
    ['n:scalar,target:-1x4', { n: [], target: [-1, 4] }],
  ])('reads %j', (text, expected) => {
    expect(Object.fromEntries(parseShapeList(text).map(({ name, dims }) => [name, dims]))).toEqual(expected);
  });

  it.each([
    ['', /is empty/],
    ['1x3x224', /no input name in "1x3x224"/],
    [':1x3', /no input name/],
    ['a:1x3,224', /no input name in "224"/],
    ['a:', /not whole numbers/],
    ['a:1xx3', /not whole numbers/],
    ['a:1.5', /not whole numbers/],
    ['a:1e3', /not whole numbers/],
    ['a:batchx3', /not whole numbers/],
    ['a:99999999999999999999', /not whole numbers/],
    ['a:1,a:2', /names a twice/],
  ])('refuses %j', (text, message) => {
    expect(() => parseShapeList(text)).toThrow(message);
  });

  it('reads back whatever it writes', () => {
    const name = fc.string({ unit: fc.constantFrom(..."ab0x:, ./'é*"), minLength: 1, maxLength: 8 });
    const shape = fc.record(
      { name, dims: fc.array(fc.nat(5000), { maxLength: 4 }) },
      { noNullPrototype: true },
    );
    const shapes = fc.uniqueArray(shape, { selector: (each) => each.name, minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(shapes, (list) => void expect(parseShapeList(formatShapeList(list))).toEqual(list)),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('parseShapeFlags', () => {
  const parse = (line) =>
    parseShapeFlags(line.split(' ').map((word) => ({ flag: word.split('=')[0], value: word.split('=')[1] })));
  const fixed = (size) => ({ name: 'a', min: [size], opt: [size], max: [size] });

  it('takes --optShapes or --shapes alone as one size', () => {
    expect(parse('optShapes=a:2').profiles).toEqual([[fixed(2)]]);
    expect(parse('shapes=a:2').profiles).toEqual([[fixed(2)]]);
  });

  it('keeps --shapes out of a profile that is given', () => {
    expect(parse('optShapes=a:2 shapes=a:3')).toEqual({
      profiles: [[fixed(2)]],
      runShapes: [{ name: 'a', dims: [3] }],
    });
  });

  it('does not make up a missing bound', () => {
    expect(parse('minShapes=a:1 maxShapes=a:4').profiles).toEqual([[{ name: 'a', min: [1], max: [4] }]]);
  });

  it('groups flags under --profile, which may leave no gap', () => {
    expect(parse('profile=1 optShapes=a:8 profile=0 optShapes=a:1').profiles).toEqual([
      [fixed(1)],
      [fixed(8)],
    ]);
    expect(() => parse('profile=0 optShapes=a:1 profile=2 optShapes=a:8')).toThrow('--profile=1 is missing');
  });
});
