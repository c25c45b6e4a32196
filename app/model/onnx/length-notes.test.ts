import { expect, test } from 'vitest';
import { lengthNotesOf, withLengthNotes } from './length-notes.ts';
import { makeModel, tensorInfo } from './make.ts';

const ports = (...names) => names.map((name) => tensorInfo(name, 'int64', [1]));
const model = makeModel({ inputs: ports('slots'), outputs: ports('boxes', 'count', 'length') });
const padded = { output: 'boxes', axis: 0, count: 'count' };
const length = { input: 'slots', output: 'length' };

test('notes add up, and one whose tensor is gone is dropped', () => {
  const noted = withLengthNotes(withLengthNotes(model, { paddedOutputs: [padded] }), {
    lengthInputs: [length],
  });
  expect(lengthNotesOf(noted)).toEqual({ paddedOutputs: [padded], lengthInputs: [length] });
  const cut = { ...noted, graph: { ...noted.graph, outputs: ports('boxes', 'length') } };
  expect(lengthNotesOf(cut)).toEqual({ paddedOutputs: [], lengthInputs: [length] });
});

test.each(['{', '7', '[null, 3, {"output": "boxes", "axis": "0", "count": "count"}]'])(
  '%s is no note',
  (value) => {
    const metadata = [{ key: 'trtscope.padded_outputs.v1', value }];
    expect(lengthNotesOf({ ...model, metadata }).paddedOutputs).toEqual([]);
  },
);
