import { useState } from 'react';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { showError } from '../../stores/toasts.ts';
import { fixAll } from './actions.ts';
import { ConsentFields, NO_CONSENTS } from './consent-fields.tsx';

export function FixAllDialog({ onClose }: { readonly onClose: () => void }) {
  const [consents, setConsents] = useState(NO_CONSENTS);
  const start = () => {
    onClose();
    fixAll(consents).catch(showError);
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
      <ConsentFields value={consents} onChange={setConsents} />
    </Dialog>
  );
}
