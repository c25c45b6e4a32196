import type { FixLabel } from '../../../app/tasks/fix/definition/fix-info.ts';
import { Checkbox } from '../../components/fields.tsx';
import { Stack } from '../../components/layout.tsx';

export interface Consents {
  readonly consent: readonly FixLabel[];
  readonly allowUnproved: boolean;
}

export const NO_CONSENTS: Consents = { consent: [], allowUnproved: false };

interface Props {
  readonly value: Consents;
  readonly onChange: (value: Consents) => void;
}

export function ConsentFields({ value, onChange }: Props) {
  const { consent, allowUnproved } = value;
  const choice = (label: FixLabel) => ({
    checked: consent.includes(label),
    onChange: (agreed: boolean) =>
      onChange({
        ...value,
        consent: agreed ? [...consent, label] : consent.filter((other) => other !== label),
      }),
  });
  return (
    <Stack gap={10}>
      <Checkbox
        label="Allow approximate fixes"
        hint="Used only where no exact fix works. The proof shows how far the results move."
        {...choice('approximate')}
      />
      <Checkbox
        label="Allow new inputs and outputs"
        hint="The code that calls the model must then change too."
        {...choice('changes-interface')}
      />
      <Checkbox
        label="Allow fixes that cannot be proved"
        hint="You must then check the results yourself. A fix that fails its proof is never kept."
        checked={allowUnproved}
        onChange={(agreed) => onChange({ ...value, allowUnproved: agreed })}
      />
    </Stack>
  );
}
