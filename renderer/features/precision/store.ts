import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { CandidateView, NodeChoice, PrecisionState } from '../../../app/session/api/precision.ts';
import type { Precision } from '../../../app/tasks/quantize/result/contract.ts';
import type { PrecisionWish } from '../../../app/tasks/record/contract.ts';
import { call, on } from '../../host/client.ts';
import { documentPart, revisionPart, useDocument } from '../../stores/document.ts';
import { getJob, isRunning, useJobs } from '../../stores/jobs.ts';
import { showError } from '../../stores/toasts.ts';
import type { TypedWish } from './wish.ts';

export const usePrecision = revisionPart<PrecisionState>({ search: null, applied: null });

export type Colouring = 'precision' | 'sensitivity';

interface Choices {
  /** Null until something is typed: the fields then show what was last asked for. */
  readonly typed: TypedWish | null;
  readonly picked: Precision | null;
  readonly colouring: Colouring;
  readonly coloursGraph: boolean;
}

export const useChoices = documentPart<Choices>({
  typed: null,
  picked: null,
  colouring: 'precision',
  coloursGraph: true,
});

export interface Shown {
  readonly candidate: CandidateView;
  readonly nodes: readonly NodeChoice[];
  /** A node of a function has one for each call, and a call has those of all its nodes. */
  readonly byNode: ReadonlyMap<NodeId, readonly NodeChoice[]>;
}

/** The nodes of the candidate that is picked. */
export const useShown = revisionPart<{ shown: Shown | null }>({ shown: null });

export function pickedCandidate(): CandidateView | null {
  const { search, applied } = usePrecision.getState();
  const find = (wanted?: Precision | null) =>
    search?.candidates.find(({ precision }) => precision === wanted);
  return find(useChoices.getState().picked) ?? find(applied?.precision) ?? find(search?.chosen) ?? null;
}

export const usePicked = () => useChoices(pickedCandidate);

/** What the running search was asked, or else the last one. */
export function latestWish(): PrecisionWish | null {
  const job = getJob('precision.search');
  return job && isRunning(job) ? job.params.wish : (usePrecision.getState().search?.wish ?? null);
}

export function useLatestWish(): PrecisionWish | null {
  usePrecision();
  return useJobs(latestWish);
}

function shownOf(candidate: CandidateView, nodes: readonly NodeChoice[]): Shown {
  const byNode = new Map<NodeId, NodeChoice[]>();
  for (const choice of nodes)
    for (const id of choice.ids) (byNode.get(id) ?? byNode.set(id, []).get(id)!).push(choice);
  return { candidate, nodes, byNode };
}

export function followPrecision(): void {
  on('precision.changed', (state) => usePrecision.setState(state));
  let asked: CandidateView | null = null;
  usePrecision.subscribe(fetchNodes);
  useChoices.subscribe(fetchNodes);

  function fetchNodes(): void {
    const candidate = pickedCandidate();
    if (candidate === asked) return;
    asked = candidate;
    const revision = useDocument.getState().model?.revision;
    if (!candidate || revision === undefined) return;
    call('precision.nodes', { revision, precision: candidate.precision }).then(
      (nodes) => asked === candidate && useShown.setState({ shown: shownOf(candidate, nodes) }),
      showError,
    );
  }
}
