import { useState } from 'react';
import type { FixLabel } from '../../../app/tasks/fix/definition/fix-info.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Checkbox } from '../../components/fields.tsx';
import { Stack } from '../../components/layout.tsx';
import { showError } from '../../stores/toasts.ts';
import { fixAll } from './actions.ts';

export function FixAllDialog({ onClose }: { readonly onClose: () => void }) {
  const [consent, setConsent] = useState<readonly FixLabel[]>([]);
  const [allowUnproved, setAllowUnproved] = useState(false);
  const choice = (label: FixLabel) => ({
    checked: consent.includes(label),
    onChange: (agreed: boolean) =>
      setConsent(agreed ? [...consent, label] : consent.filter((other) => other !== label)),
  });
  const start = () => {
    onClose();
    fixAll(consent, allowUnproved).catch(showError);
  };
  return (
    <Dialog
      title="Fix all"
      description="Applies every exact fix that it can prove, and asks the parser and the builder again, until nothing more applies. The file is not changed."
      width={480}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary">
            Fix all
          </Button>
        </>
      }
      onSubmit={start}
      onClose={onClose}
    >
      <Stack gap={12}>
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
          onChange={setAllowUnproved}
        />
      </Stack>
    </Dialog>
  );
}
