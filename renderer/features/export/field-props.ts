import type { BuildOptions } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import type { ReadyForm } from '../../../app/session/api/export.ts';
import { withWish, type Draft, type Reading } from './draft.ts';

/** What each part of the form gets. */
export interface FieldProps {
  readonly form: ReadyForm;
  readonly draft: Draft;
  readonly reading: Reading;
  readonly change: (changes: Partial<Draft>) => void;
}

export function optionSetter({ form, draft, change }: FieldProps) {
  return (changes: Partial<BuildOptions>) =>
    change(withWish(form, { ...draft.options, ...changes }, draft.wish));
}
