import type { FixHistory, FixStep, Offer, Offers } from '../../../app/tasks/fix/contract.ts';
import { call, on } from '../../host/client.ts';
import { onCheck } from '../../stores/check.ts';
import { documentPart, revisionPart, useDocument } from '../../stores/document.ts';
import { getJob, isRunning, useJobs } from '../../stores/jobs.ts';
import { showError } from '../../stores/toasts.ts';

export const useFixes = documentPart<{ history: FixHistory | null }>({ history: null });

interface OfferStore {
  /** For the check on screen. Null while it runs, and while the fixes are being tried on its blockers. */
  readonly offers: Offers | null;
  /** The offer that the graph is showing. It may cover fewer blockers than its entry in `offers`. */
  readonly review: Offer | null;
  /** What the last action tried and did not keep. */
  readonly rejected: readonly FixStep[];
  /** The weights files that cannot be read, as the model names them. */
  readonly lostWeights: readonly string[];
}

export const useOffers = revisionPart<OfferStore>({
  offers: null,
  review: null,
  rejected: [],
  lostWeights: [],
});

const NO_OFFERS: Offers = { offers: [], obstructions: [] };

/** The jobs that change the working copy. */
export const CHANGES = ['fix.apply', 'fix.all', 'fix.pinShapes', 'fix.relinkWeights'] as const;

/** The panel runs one job at a time. */
export const panelJob = () => getJob(...CHANGES, 'fix.save');

export const useIsBusy = () => useJobs(() => isRunning(panelJob()));

export function followFixes(): void {
  on('fix.historyChanged', (history) => useFixes.setState({ history }));

  let asking = new AbortController();
  onCheck((result, previous) => {
    const isOver = result?.progress === null;
    // A build that ends behind the user's back only adds blockers, and must not close what they are looking at.
    const isAfterBuild = isOver && previous?.progress === null;
    if (isAfterBuild && previous.blockers.length === result.blockers.length) return;
    asking.abort();
    asking = new AbortController();
    const revision = useDocument.getState().model?.revision;
    if (isOver && !result.blockers.length)
      useOffers.setState({ offers: NO_OFFERS, review: null, lostWeights: [] });
    else if (!isAfterBuild) useOffers.setState({ offers: null, review: null, lostWeights: [] });
    if (!isOver || revision === undefined || !result.blockers.length) return;
    const { signal } = asking;
    Promise.all([
      call('fix.offers', { revision }, signal),
      call('fix.lostWeights', { revision }, signal),
    ]).then(
      ([offers, lostWeights]) => useOffers.setState({ offers, lostWeights }),
      (error: unknown) => {
        if (!signal.aborted) useOffers.setState({ offers: NO_OFFERS });
        showError(error);
      },
    );
  });
}

export function appliedSteps(): readonly FixStep[] {
  return useFixes.getState().history?.steps ?? [];
}
