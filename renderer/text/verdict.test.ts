import { expect, test } from 'vitest';
import { buildSummary, parseSummary } from './verdict.ts';

const result = (changes) => ({
  tensorrt: { product: 'tensorrt-rtx', version: '1.7.1' },
  progress: null,
  parse: { outcome: 'parses', reason: '' },
  build: { outcome: 'not-tried', reason: '' },
  counts: { unchecked: 0, unsupported: 0 },
  nodeStates: Array.from({ length: 1200 }),
  blockers: [],
  ...changes,
});
const read = (summarise, changes) => {
  const { headline, extent } = summarise(result(changes));
  return `${headline} ${extent}`.trim();
};

test('a build failure leaves the parser’s answer standing', () => {
  const changes = {
    build: { outcome: 'blocked', reason: '' },
    counts: { unsupported: 1 },
    blockers: [{ stage: 'build', node: 4, owners: [], cause: 0 }],
  };
  expect(read(parseSummary, changes)).toBe('Parses 1,200 nodes');
  expect(read(buildSummary, changes)).toBe('Build fails 1 cause, 1 of 1,200 nodes');
});

test('the two stages together count the nodes that the graph shows as refused', () => {
  const changes = {
    parse: { outcome: 'blocked', reason: '' },
    build: { outcome: 'blocked', reason: '' },
    counts: { unsupported: 5 },
    blockers: [
      { stage: 'parse', node: 1, owners: [7, 8], cause: 0 },
      { stage: 'build', node: 2, owners: [8, 9], cause: 1 },
    ],
  };
  expect(read(parseSummary, changes)).toBe('Blocked 1 cause, 3 of 1,200 nodes');
  expect(read(buildSummary, changes)).toBe('Build fails 1 cause, 2 of 1,200 nodes');
});

test('nothing is called good while the parser is still at work, but a blocker shows at once', () => {
  const progress = { stage: 'parse' };
  expect(read(parseSummary, { progress })).toBe('Checking…');
  expect(
    read(parseSummary, { progress, blockers: [{ stage: 'file', node: null, owners: [], cause: 0 }] }),
  ).toBe('Blocked 1 cause so far');
});

test('without TensorRT there is no verdict', () => {
  const changes = { tensorrt: null, parse: { outcome: 'unchecked', reason: '' } };
  expect(read(parseSummary, changes)).toBe('Unchecked no TensorRT');
  expect(read(buildSummary, changes)).toBe('Build not tried');
});
