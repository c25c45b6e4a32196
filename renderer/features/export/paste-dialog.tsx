import { useState } from 'react';
import { toFailure } from '../../../app/base/errors.ts';
import { CancelOrSubmit, Dialog } from '../../components/dialog.tsx';
import { Field, TextArea } from '../../components/fields.tsx';

interface Props {
  /** Throws when the line cannot be read. */
  readonly onLine: (line: string) => void;
  readonly onClose: () => void;
}

export function PasteDialog({ onLine, onClose }: Props) {
  const [line, setLine] = useState('');
  const [error, setError] = useState<string | null>(null);
  const submit = () => {
    try {
      onLine(line);
      onClose();
    } catch (thrown) {
      setError(toFailure(thrown).message);
    }
  };
  const footer = <CancelOrSubmit onCancel={onClose}>Fill the form</CancelOrSubmit>;
  return (
    <Dialog title="Paste a trtexec line" width={560} footer={footer} onSubmit={submit} onClose={onClose}>
      <Field label="Command" hint="Its flags fill the form. Nothing in it is run." error={error}>
        <TextArea
          mono
          rows={6}
          placeholder="trtexec --onnx=model.onnx --fp16 --optShapes=image:1x3x224x224"
          value={line}
          onChange={(text) => {
            setLine(text);
            setError(null);
          }}
        />
      </Field>
    </Dialog>
  );
}
