import { expect, it } from 'vitest';
import { BuildProgress } from './build-progress.ts';

it('folds nested phases into a fraction that never goes back', () => {
  const progress = new BuildProgress();
  const seen = [
    { kind: 'start', phase: 'outer', parent: null, steps: 2 },
    { kind: 'start', phase: 'inner', parent: 'outer', steps: 4 },
    { kind: 'step', phase: 'inner', step: 1 },
    { kind: 'finish', phase: 'inner' },
    { kind: 'step', phase: 'outer', step: 0 },
    { kind: 'start', phase: 'empty', parent: 'outer', steps: 0 },
  ].map((event) => progress.add(event));
  expect(seen.map(({ text, fraction }) => [text, fraction])).toEqual([
    ['outer', 0],
    ['inner', 0],
    ['inner', 0.25],
    ['outer', 0.25],
    ['outer', 0.5],
    ['empty', 0.5],
  ]);
});
