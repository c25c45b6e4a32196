import type { BuildOptions } from '../../../app/build/build-flags.ts';
import type { ExportForm } from '../../../app/build/contract.ts';
import type { Draft, Reading } from './draft.ts';

/** What each part of the form gets. */
export interface FieldProps {
  readonly form: ExportForm;
  readonly draft: Draft;
  readonly reading: Reading;
  readonly change: (changes: Partial<Draft>) => void;
}

export function optionSetter({ draft, change }: FieldProps) {
  return (changes: Partial<BuildOptions>) => change({ options: { ...draft.options, ...changes } });
}
