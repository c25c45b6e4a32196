import { AppError, toFailure } from '../../base/errors.ts';
import { withoutRefused, builderFeatures } from '../../runtime/tensorrt/engine/builder-features.ts';
import { fitProfiles } from '../../runtime/tensorrt/engine/network-inputs.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import { readFields } from '../../tasks/export/profile-fields.ts';
import type { PrecisionWish } from '../../tasks/record/contract.ts';
import type { Workspace } from '../document/workspace.ts';
import { readyForm } from '../export/ready-form.ts';
import { withTargetsFor } from './fitting-targets.ts';

/** What the export form would start with, so that the candidates are timed as they would be exported. */
export async function timingSettings(
  workspace: Workspace,
  revision: number,
  { target }: PrecisionWish,
  signal: AbortSignal,
) {
  const form = await readyForm(workspace, { revision }, signal).catch((error: unknown) => {
    if (toFailure(error).code !== 'no-tensorrt') throw error;
    return null;
  });
  if (form?.status !== 'ready') {
    if (form?.stage === 'file') throw new AppError('weights-unreadable', form.messages);
    const withoutTensorRT = form ? 'TensorRT refuses the model' : 'there is no usable TensorRT';
    return { options: DEFAULT_SETTINGS, profiles: [], withoutTensorRT };
  }
  const { tensorrt, inputs, gpus, suggested, remembered } = form;
  const { profiles, ...kept } = withoutRefused(builderFeatures(tensorrt), remembered ?? DEFAULT_SETTINGS);
  const options = { ...kept, ...(!gpus[kept.device ?? 0] && { device: null, useGpu: false, refit: false }) };
  const fit = profiles.length > 0 && fitProfiles(inputs, profiles).problems.length === 0;
  return {
    options: withTargetsFor(target, tensorrt, options),
    areSizesSuggested: !fit,
    profiles: fit
      ? profiles
      : suggested.map((text) => readFields(inputs, text).profile ?? []).filter(({ length }) => length),
  };
}
