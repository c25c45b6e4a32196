import { expect, test } from 'vitest';
import { makeModelView } from '../../stores/model-view.ts';
import { rankRows, rowsByRank } from './sort-rows.ts';
import { filterRows } from './tensor-rows.ts';

const float32 = (...shape) => ({ dtype: 'float32', shape });
const ROWS = [
  ['weights', null, float32(10)],
  ['layer.10/out', 'Relu', float32(2)],
  ['Layer.2/out', 'Add', { dtype: null, shape: null }],
  ['layer.1/a+b', 'Relu', float32(0)],
];
const graph = {
  scopes: [{ path: [], firstNode: 0 }],
  tensors: ROWS.map(([name]) => ({ name })),
  nodes: ROWS.flatMap(([, op], id) => (op ? [{ name: `node${id}`, op, outputs: [id] }] : [])),
};
const source = {
  model: makeModelView({}, graph),
  result: { nodeStates: [0, 1, 0], uncheckedReasons: [], types: [], tensorTypes: [] },
  table: { types: ROWS.map(([, , type]) => type), typeOf: [0, 1, 2, 3] },
};

test.each([
  ['tensor', [3, 2, 1, 0], [0, 1, 2, 3]],
  ['layer', [1, 2, 3, 0], [3, 2, 1, 0]],
  ['op', [2, 1, 3, 0], [1, 3, 2, 0]],
  ['bytes', [3, 1, 0, 2], [0, 1, 3, 2]],
])('by %s, numbers are in order, equal cells keep theirs, and empty ones go last', (column, up, down) => {
  const ranking = rankRows(source, [0, 1, 2, 3], column);
  expect([rowsByRank(ranking, false), rowsByRank(ranking, true)]).toEqual([up, down]);
});

test.each([
  ['LAYER.2', [2]],
  ['a+b', [3]],
  [' relu  [2] ', [1]],
  ['supported', [1, 3]],
  ['unsup', [2]],
  ['node3 float', [3]],
])('the filter %j leaves %j', (filter, rows) => {
  expect(filterRows(source, [0, 1, 2, 3], filter)).toEqual(rows);
});
