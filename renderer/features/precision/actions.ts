import type { CandidateView } from '../../../app/session/api/precision.ts';
import {
  PRECISION_NAMES,
  type Override,
  type Precision,
} from '../../../app/tasks/quantize/result/contract.ts';
import type { PrecisionWish } from '../../../app/tasks/record/contract.ts';
import { confirm } from '../../components/dialog.tsx';
import { call } from '../../host/client.ts';
import { useDocument } from '../../stores/document.ts';
import { startJob } from '../../stores/jobs.ts';
import { showPanel } from '../../stores/panels.ts';
import { latestWish, pickedCandidate, useChoices, usePrecision } from './store.ts';

export const PANEL = 'precision';

const revision = () => useDocument.getState().model?.revision ?? -1;

function search(wish: PrecisionWish, thenUse?: Precision): Promise<void> {
  const title =
    wish.target === 'auto' ? 'Comparing precisions' : `Converting to ${PRECISION_NAMES[wish.target]}`;
  showPanel('side', PANEL);
  return startJob('precision.search', { revision: revision(), wish, thenUse }, title);
}

/** FP32 is a choice under every target, so only those overrides go on to another. */
export function convert(wish: PrecisionWish): Promise<void> {
  const last = latestWish();
  const overrides = last?.overrides?.filter(
    ({ precision }) => last.target === wish.target || precision === 'fp32',
  );
  useChoices.setState({ picked: null, coloursGraph: true });
  // For all precisions together it would take several times as long, so there it waits to be asked for.
  return search({ ...wish, overrides, measureSensitivity: wish.target !== 'auto' });
}

/** A working copy that has the picked precision follows the change. */
function searchWith(change: (overrides: readonly Override[]) => Partial<PrecisionWish>): Promise<void> {
  const wish = latestWish()!;
  const { precision } = pickedCandidate()!;
  const isApplied = usePrecision.getState().applied?.precision === precision;
  useChoices.setState({ picked: precision });
  return search({ ...wish, ...change(wish.overrides ?? []) }, isApplied ? precision : undefined);
}

/** Null gives the choice back to the search. */
export function override(names: readonly string[], precision: Precision | null): Promise<void> {
  return searchWith((overrides) => ({
    overrides: [
      ...overrides.filter(({ node }) => !names.includes(node)),
      ...(precision ? names.map((node) => ({ node, precision })) : []),
    ],
  }));
}

export const clearOverrides = () => searchWith(() => ({ overrides: [] }));

export const measureSensitivity = () => searchWith(() => ({ measureSensitivity: true }));

export async function chooseCandidate({ precision, verdict, reason }: CandidateView): Promise<void> {
  const question = {
    title: `Use ${PRECISION_NAMES[precision]} without a measurement?`,
    message: `${reason} Compare its results with the original’s yourself before you rely on it.`,
    action: 'Use it unmeasured',
    danger: true,
  };
  if (verdict === 'unchecked' && precision !== 'fp32' && !(await confirm(question))) return;
  await call('precision.use', { revision: revision(), precision });
}
