import { create } from 'zustand';
import type { FixHistory, FixStep, InputFiles, Offer, Offers } from '../../../app/tasks/fix/contract.ts';
import { call, on } from '../../host/client.ts';
import { onCheck } from '../../stores/check.ts';
import { onModel, useDocument } from '../../stores/document.ts';
import { showError } from '../../stores/toasts.ts';

export interface Running {
  readonly title: string;
  readonly text: string;
  cancel(): void;
}

interface FixStore {
  /** For the check on screen. Null while it runs, and while the fixes are being tried on its blockers. */
  readonly offers: Offers | null;
  /** The offer that the graph is showing. It may cover fewer blockers than its entry in `offers`. */
  readonly review: Offer | null;
  readonly running: Running | null;
  readonly history: FixHistory | null;
  /** What the last action tried and did not keep. */
  readonly rejected: readonly FixStep[];
  /** The weights files that cannot be read, as the model names them. */
  readonly lostWeights: readonly string[];
  readonly inputs: InputFiles;
}

const NO_OFFERS: Offers = { offers: [], obstructions: [] };
const PER_FILE = { history: null, rejected: [], inputs: [] };

export const useFixes = create<FixStore>(() => ({
  offers: null,
  review: null,
  running: null,
  lostWeights: [],
  ...PER_FILE,
}));

export function followFixes(): void {
  on('fix.historyChanged', (history) => useFixes.setState({ history }));
  on('fix.progress', ({ text }) =>
    useFixes.setState(({ running }) => ({ running: running && { ...running, text } })),
  );
  onModel((model) => {
    // Its node ids are those of the model before.
    useFixes.setState({ review: null });
    if (model?.document.cause !== 'edit') useFixes.setState(PER_FILE);
  });

  let asking = new AbortController();
  onCheck((result) => {
    asking.abort();
    asking = new AbortController();
    const revision = useDocument.getState().model?.revision;
    const isOver = result?.progress === null;
    useFixes.setState({
      offers: isOver && !result.blockers.length ? NO_OFFERS : null,
      review: null,
      lostWeights: [],
    });
    if (!isOver || revision === undefined || !result.blockers.length) return;
    const { signal } = asking;
    Promise.all([
      call('fix.offers', { revision }, signal),
      call('fix.lostWeights', { revision }, signal),
    ]).then(
      ([offers, lostWeights]) => useFixes.setState({ offers, lostWeights }),
      (error: unknown) => {
        if (!signal.aborted) useFixes.setState({ offers: NO_OFFERS });
        showError(error);
      },
    );
  });
}

export function appliedSteps(): readonly FixStep[] {
  return useFixes.getState().history?.steps ?? [];
}
