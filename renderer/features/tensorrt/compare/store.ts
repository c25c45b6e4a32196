import { create } from 'zustand';
import { per } from '../../../../app/base/per-owner.ts';
import { CHANGE_LABELS, CHANGES, countChanges, sideName } from '../../../../app/tasks/compare/changes.ts';
import type { Change, Comparison } from '../../../../app/tasks/compare/contract.ts';
import { setOverlay, useGraphMarks, type Overlay } from '../../../graph/graph-api.ts';
import { forgetJob, getJob, onJobEnd, startJob } from '../../../stores/jobs.ts';
import { useTensorRT } from '../store.ts';

interface CompareStore {
  /** Ids, in the order of the upgrade. Null until the user changes the first suggestion. */
  readonly chosen: readonly string[] | null;
  readonly build: boolean;
}

export const useCompare = create<CompareStore>(() => ({ chosen: null, build: false }));

export const CHANGE_COLOURS: Readonly<Record<Change, string>> = {
  broken: 'var(--unsupported)',
  fixed: 'var(--supported)',
  tensors: 'var(--accent)',
  differs: 'var(--unchecked)',
  blocked: 'var(--text-muted)',
};

export const overlayOf = per(({ sides, differences }: Comparison): Overlay | null => {
  if (differences.length === 0) return null;
  const counts = countChanges(differences);
  const marks = differences.flatMap(({ node, change }) =>
    node === null
      ? []
      : [[node, { color: CHANGE_COLOURS[change], badge: CHANGE_LABELS[change].toLowerCase() }] as const],
  );
  return {
    title: sides
      .filter(({ failure }) => !failure)
      .map((side) => sideName(side, sides))
      .join(' → '),
    marks: new Map(marks),
    legend: CHANGES.filter((change) => counts[change] > 0).map((change) => ({
      color: CHANGE_COLOURS[change],
      label: `${CHANGE_LABELS[change]} (${counts[change]})`,
    })),
  };
});

function clearComparison(): void {
  const job = getJob('compare.run');
  if (job?.result && useGraphMarks.getState().overlay === overlayOf(job.result)) setOverlay(null);
  forgetJob(job);
}

export function compare(revision: number, installations: readonly string[]): void {
  clearComparison();
  void startJob('compare.run', { revision, installations, build: useCompare.getState().build }, 'Comparing');
}

export function followCompare(): void {
  onJobEnd('compare.run', ({ result }) => result?.differences.length && setOverlay(overlayOf(result)));
  // Choosing another installation leaves a comparison true. Other flags do not.
  useTensorRT.subscribe(({ toolchain }, { toolchain: before }) => {
    if (before && JSON.stringify(toolchain?.parserFlags) !== JSON.stringify(before.parserFlags))
      clearComparison();
  });
}
