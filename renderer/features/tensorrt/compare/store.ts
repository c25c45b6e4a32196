import { create } from 'zustand';
import { toFailure } from '../../../../app/base/errors.ts';
import { CHANGE_LABELS, CHANGES, countChanges, sideName } from '../../../../app/tasks/compare/changes.ts';
import type { Change, Comparison } from '../../../../app/tasks/compare/contract.ts';
import { setOverlay, useGraphMarks, type Overlay } from '../../../graph/graph-api.ts';
import { call, isSuperseded, on } from '../../../host/client.ts';
import { onModel } from '../../../stores/document.ts';
import { useTensorRT } from '../store.ts';

interface CompareStore {
  /** Ids, in the order of the upgrade. Null until the user changes the first suggestion. */
  readonly chosen: readonly string[] | null;
  readonly build: boolean;
  /** Set while a comparison runs. */
  readonly progress: string | null;
  /** Always about the model on screen. */
  readonly comparison: Comparison | null;
  readonly overlay: Overlay | null;
  readonly failure: string | null;
}

const NOTHING = { progress: null, comparison: null, overlay: null, failure: null };

export const useCompare = create<CompareStore>(() => ({ chosen: null, build: false, ...NOTHING }));

export const CHANGE_COLOURS: Readonly<Record<Change, string>> = {
  broken: 'var(--unsupported)',
  fixed: 'var(--supported)',
  tensors: 'var(--accent)',
  differs: 'var(--unchecked)',
  blocked: 'var(--text-muted)',
};

function overlayOf({ sides, differences }: Comparison): Overlay {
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
}

let running: AbortController | null = null;

export function clearComparison(): void {
  running?.abort();
  running = null;
  const { overlay } = useCompare.getState();
  if (overlay && useGraphMarks.getState().overlay === overlay) setOverlay(null);
  useCompare.setState(NOTHING);
}

export async function compare(revision: number, installations: readonly string[]): Promise<void> {
  clearComparison();
  const { signal } = (running = new AbortController());
  useCompare.setState({ progress: 'Starting TensorRT' });
  try {
    const comparison = await call(
      'compare.run',
      { revision, installations, build: useCompare.getState().build },
      signal,
    );
    const overlay = comparison.differences.length > 0 ? overlayOf(comparison) : null;
    useCompare.setState({ ...NOTHING, comparison, overlay });
    if (overlay) setOverlay(overlay);
  } catch (error) {
    if (!signal.aborted)
      useCompare.setState({ ...NOTHING, failure: isSuperseded(error) ? null : toFailure(error).message });
  }
}

export function followCompare(): void {
  onModel(clearComparison);
  // Choosing another installation leaves a comparison true. Other flags do not.
  useTensorRT.subscribe(({ toolchain }, previous) => {
    if (JSON.stringify(toolchain?.parserFlags) !== JSON.stringify(previous.toolchain?.parserFlags))
      clearComparison();
  });
  on(
    'compare.progress',
    ({ text }) => useCompare.getState().progress && useCompare.setState({ progress: text }),
  );
}
