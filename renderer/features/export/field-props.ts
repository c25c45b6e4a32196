import type { BuildOptions } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import type { ExportForm } from '../../../app/tasks/export/contract.ts';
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
