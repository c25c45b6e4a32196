import { expect, test } from 'vitest';
import { FIRST_UNCHECKED, SUPPORTED, UNSUPPORTED } from '../../../app/tasks/check/result/result.ts';
import { compareBlockers } from './blocker-changes.ts';

/** `nodes` gives each name `ok`, `unchecked`, or the stage that refused it. */
function checked(nodes, build = 'not-tried') {
  const states = Object.values(nodes);
  const stateOf = { ok: SUPPORTED, unchecked: FIRST_UNCHECKED, parse: UNSUPPORTED, build: UNSUPPORTED };
  return {
    graph: {
      scopes: [{ path: [], firstNode: 0 }],
      nodes: Object.keys(nodes).map((name) => ({ name, outputs: [] })),
      tensors: [],
    },
    result: {
      build: { outcome: build },
      causes: [],
      nodeStates: states.map((state) => stateOf[state]),
      blockers: states.flatMap((stage, node) =>
        stateOf[stage] === UNSUPPORTED ? [{ stage, rule: 'rule', node, tensors: [], relatedNodes: [] }] : [],
      ),
    },
  };
}

function compare(before, after) {
  const changes = Object.entries(compareBlockers(before, after));
  return Object.fromEntries(
    changes.map(([kind, blockers]) => [kind, blockers.map(({ subject }) => subject)]),
  );
}

test('blockers are matched by name, and one whose node is now unchecked has not gone', () => {
  const before = checked({ kept: 'parse', mended: 'parse', removed: 'parse', behind: 'parse' });
  const after = checked({ added: 'parse', behind: 'unchecked', mended: 'ok', kept: 'parse' });
  expect(compare(before, after)).toEqual({
    went: ['mended', 'removed'],
    came: ['added'],
    hidden: ['behind'],
  });
});

test('a build failure has gone only once the new version was built too', () => {
  const before = checked({ topk: 'build' }, 'blocked');
  expect(compare(before, checked({ topk: 'ok' })).went).toEqual([]);
  expect(compare(before, checked({ topk: 'ok' }, 'builds')).went).toEqual(['topk']);
});
