import { useState } from 'react';
import { toFailure } from '../../app/base/errors.ts';
import { CancelOrSubmit, Dialog } from '../components/dialog.tsx';
import { Field, TextInput } from '../components/fields.tsx';

interface Props {
  /** Rejects when the folder cannot be made. */
  readonly onName: (name: string) => Promise<void>;
  readonly onClose: () => void;
}

export function NewFolderDialog({ onName, onClose }: Props) {
  const [name, setName] = useState('');
  const [error, setError] = useState<string | null>(null);
  const submit = () => void onName(name.trim()).then(onClose, (cause) => setError(toFailure(cause).message));
  const footer = (
    <CancelOrSubmit onCancel={onClose} disabled={!name.trim()}>
      Make the folder
    </CancelOrSubmit>
  );
  return (
    <Dialog title="New folder" width={420} footer={footer} onSubmit={submit} onClose={onClose}>
      <Field label="Name" error={error}>
        <TextInput value={name} onChange={setName} />
      </Field>
    </Dialog>
  );
}
