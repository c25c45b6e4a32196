import type { CallParams } from '../../../app/session/api/api.ts';
import type { InputShape, Offer } from '../../../app/tasks/fix/contract.ts';
import type { FixLabel } from '../../../app/tasks/fix/definition/fix-info.ts';
import { chooseFile } from '../../files/choose-file.tsx';
import { call } from '../../host/client.ts';
import { useDocument } from '../../stores/document.ts';
import { onJobEnd, startJob } from '../../stores/jobs.ts';
import { showPanel } from '../../stores/panels.ts';
import { toast } from '../../stores/toasts.ts';
import { formatBytes } from '../../text/format.ts';
import { baseName, replaceExtension } from '../../text/paths.ts';
import type { Consents } from './consent-fields.tsx';
import { appliedSteps, CHANGES, useFixes, useOffers } from './store.ts';

export const PANEL = 'fixes';

function revision(): number {
  return useDocument.getState().model?.revision ?? -1;
}

function change<Name extends (typeof CHANGES)[number]>(
  name: Name,
  params: Omit<CallParams<Name>, 'revision'>,
  title: string,
): Promise<void> {
  useOffers.setState({ review: null, rejected: [] });
  showPanel('side', PANEL);
  return startJob(name, { revision: revision(), ...params } as CallParams<Name>, title);
}

export function announceResults(): void {
  onJobEnd([...CHANGES], ({ result }) => {
    if (!result) return;
    const steps = [result].flat();
    useOffers.setState({ rejected: steps.filter(({ kept }) => !kept) });
    if (steps.length === 0) toast('info', 'No fix applies to this model.');
  });
  onJobEnd('fix.save', ({ result: saved }) => {
    if (!saved) return;
    const weights = saved.weightsPath ? `, with its weights in ${baseName(saved.weightsPath)}` : '';
    toast('success', `Saved ${baseName(saved.path)}${weights} (${formatBytes(saved.bytes)}).`);
  });
}

/** `blockers` narrows the offer to one blocker or one cause. */
export async function reviewOffer(offer: Offer, blockers = offer.blockers): Promise<void> {
  showPanel('side', PANEL);
  const isWhole = blockers.length === offer.blockers.length;
  const review = isWhole
    ? offer
    : await call('fix.preview', { revision: revision(), fix: offer.id, blockers });
  useOffers.setState({ review });
}

export const applyOffer = ({ id, title, blockers }: Offer, consent: readonly FixLabel[] = []) =>
  change('fix.apply', { fix: id, blockers, consent }, title);

export const fixAll = (consents: Consents) => change('fix.all', consents, 'Fix all');

export const pinShapes = (shapes: readonly InputShape[]) =>
  change('fix.pinShapes', { shapes }, 'Pin the input shapes');

export async function relinkWeights(location: string): Promise<void> {
  const path = await chooseFile({ mode: 'open', title: `Find ${location}`, extensions: [] });
  if (path !== null) await change('fix.relinkWeights', { location, path }, 'Relink the weights');
}

/** Goes back to the model as it was after `keep` steps. */
export function undo(keep = appliedSteps().length - 1): Promise<void> {
  return call('fix.undo', { revision: useFixes.getState().history?.revision ?? -1, keep });
}

export function redo(): Promise<void> {
  return call('fix.redo', { revision: revision() });
}

export async function saveAs(): Promise<void> {
  const original = useDocument.getState().model?.document.visiblePath ?? 'model.onnx';
  const defaultPath = useFixes.getState().history?.savedTo ?? replaceExtension(original, '-fixed.onnx');
  const path = await chooseFile({
    mode: 'save',
    title: 'Save the model as',
    extensions: ['onnx'],
    defaultPath,
  });
  if (path === null) return;
  showPanel('side', PANEL);
  await startJob('fix.save', { revision: revision(), path }, `Saving ${baseName(path)}`);
}
