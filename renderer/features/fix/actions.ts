import type { FixStep, InputShape, Offer } from '../../../app/tasks/fix/contract.ts';
import type { FixLabel } from '../../../app/tasks/fix/definition/fix-info.ts';
import { chooseFile } from '../../files/choose-file.tsx';
import { call } from '../../host/client.ts';
import { useCheck } from '../../stores/check.ts';
import { useDocument } from '../../stores/document.ts';
import { showPanel } from '../../stores/panels.ts';
import { showError, toast } from '../../stores/toasts.ts';
import { formatBytes } from '../../text/format.ts';
import { baseName, replaceExtension } from '../../text/paths.ts';
import { appliedSteps, useFixes } from './store.ts';

export const PANEL = 'fixes';

function revision(): number {
  return useDocument.getState().model?.revision ?? -1;
}

/** Shows the work in the panel, with Cancel. Only one thing runs at a time. */
async function running<T>(title: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const lifetime = new AbortController();
  useFixes.setState({ running: { title, text: '', cancel: () => lifetime.abort() }, review: null });
  showPanel('side', PANEL);
  try {
    return await work(lifetime.signal);
  } finally {
    useFixes.setState({ running: null });
  }
}

async function change(
  title: string,
  work: (signal: AbortSignal) => Promise<FixStep | FixStep[]>,
): Promise<FixStep[]> {
  const before = revision();
  useFixes.setState({ rejected: [] });
  const steps = [await running(title, work)].flat();
  useFixes.setState({ rejected: steps.filter(({ kept }) => !kept) });
  if (steps.some(({ kept }) => kept)) buildOnceParsed(before);
  return steps;
}

/** A fix has not worked until the builder agrees, so it is asked as soon as the parser has. */
function buildOnceParsed(after: number): void {
  const look = () => {
    const { model } = useDocument.getState();
    const { result } = useCheck.getState();
    if (model?.revision === after || (model && result?.progress !== null)) return;
    stop();
    if (model?.document.cause === 'edit' && result?.verdict === 'parses') {
      call('check.tryBuild', { revision: model.revision }).catch(showError);
    }
  };
  const stop = useCheck.subscribe(look);
  look();
}

/** `blockers` narrows the offer to one blocker or one cause. */
export async function reviewOffer(offer: Offer, blockers = offer.blockers): Promise<void> {
  showPanel('side', PANEL);
  const isWhole = blockers.length === offer.blockers.length;
  const review = isWhole
    ? offer
    : await call('fix.preview', { revision: revision(), fix: offer.id, blockers });
  useFixes.setState({ review });
}

export async function applyOffer(
  { id, title, blockers }: Offer,
  consent: readonly FixLabel[] = [],
): Promise<void> {
  const { inputs } = useFixes.getState();
  await change(title, (signal) =>
    call('fix.apply', { revision: revision(), fix: id, blockers, consent, inputs }, signal),
  );
}

export async function fixAll(consent: readonly FixLabel[]): Promise<void> {
  const { inputs } = useFixes.getState();
  const steps = await change('Fix all', (signal) =>
    call('fix.all', { revision: revision(), consent, inputs }, signal),
  );
  if (steps.length === 0) toast('info', 'No fix applies to this model.');
}

export async function convertToFp16(): Promise<void> {
  const { inputs } = useFixes.getState();
  await change('Convert to FP16', (signal) =>
    call('fix.convertToFp16', { revision: revision(), inputs }, signal),
  );
}

export async function pinShapes(shapes: readonly InputShape[]): Promise<void> {
  await change('Pin the input shapes', (signal) =>
    call('fix.pinShapes', { revision: revision(), shapes }, signal),
  );
}

export async function relinkWeights(location: string): Promise<void> {
  const path = await chooseFile({ mode: 'open', title: `Find ${location}`, extensions: [] });
  if (path === null) return;
  await change('Relink the weights', (signal) =>
    call('fix.relinkWeights', { revision: revision(), location, path }, signal),
  );
}

/** Goes back to the model as it was after `keep` steps. */
export async function undo(keep = appliedSteps().length - 1): Promise<void> {
  useFixes.setState({ rejected: [] });
  await call('fix.undo', { revision: revision(), keep });
}

export async function saveAs(): Promise<void> {
  const original = useDocument.getState().model?.document.path ?? 'model.onnx';
  const defaultPath = useFixes.getState().history?.savedTo ?? replaceExtension(original, '-fixed.onnx');
  const path = await chooseFile({
    mode: 'save',
    title: 'Save the model as',
    extensions: ['onnx'],
    defaultPath,
  });
  if (path === null) return;
  const saved = await running('Saving the model', (signal) =>
    call('fix.save', { revision: revision(), path }, signal),
  );
  const weights = saved.weightsPath ? `, with its weights in ${baseName(saved.weightsPath)}` : '';
  toast('success', `Saved ${baseName(saved.path)}${weights} (${formatBytes(saved.bytes)}).`);
}
