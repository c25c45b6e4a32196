import { useCheck } from '../../stores/check.ts';
import { onModel } from '../../stores/document.ts';
import { select, useSelection, type Selection } from '../../stores/selection.ts';
import { placeOf } from './blocker-place.ts';

/** In the order of the file, tensors first. A group stands just before its first node. */
function position(selection: Selection | null): number | null {
  if (!selection) return null;
  if (selection.kind === 'group') return selection.nodes.reduce((a, b) => Math.min(a, b), Infinity) - 0.5;
  return selection.kind === 'node' ? selection.id : selection.id - Number.MAX_SAFE_INTEGER;
}

const allBlockers = () => useCheck.getState().result?.blockers ?? [];

export function canStep(blockers = allBlockers()): boolean {
  return blockers.some((blocker) => placeOf(blocker) !== null);
}

/** Selects the next blocker after the selection, or the one before it, going round at the ends. */
export function stepToBlocker(step: 1 | -1, blockers = allBlockers()): void {
  const places = blockers
    .flatMap((blocker) => placeOf(blocker) ?? [])
    .sort((a, b) => step * (position(a)! - position(b)!));
  const current = position(useSelection.getState().selection);
  const next =
    places.find((place) => current !== null && step * (position(place)! - current) > 0) ?? places[0];
  if (next) select(next);
}

/** A blocked model opens on its first blocker, unless the user has already begun to look around. */
export function openOnFirstBlocker(): void {
  onModel((model, signal) => {
    if (model?.document.cause !== 'open') return;
    const waiting = new AbortController();
    const stop = () => waiting.abort();
    signal.addEventListener('abort', stop);
    for (const type of ['pointerdown', 'wheel', 'keydown']) {
      addEventListener(type, stop, { signal: waiting.signal, capture: true, passive: true });
    }
    const attempt = () => {
      // Problems says all that there is to say of a fault in the files.
      const blockers = allBlockers().filter(({ stage }) => stage !== 'file');
      if (!canStep(blockers)) return;
      stop();
      if (!useSelection.getState().selection) stepToBlocker(1, blockers);
    };
    waiting.signal.addEventListener('abort', useCheck.subscribe(attempt));
    attempt();
  });
}

/** A trial build that fails shows where, unless the user has selected something meanwhile. */
export function showBuildFailure(): void {
  useCheck.subscribe(({ result, progress }, previous) => {
    const hasJustEnded = previous.progress && !progress && result;
    if (!hasJustEnded || useSelection.getState().selection) return;
    stepToBlocker(
      1,
      result.blockers.filter(({ stage }) => stage === 'build'),
    );
  });
}
