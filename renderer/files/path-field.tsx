import type { FileRequest } from '../../app/session/api/session.ts';
import { Button } from '../components/button.tsx';
import { Field, TextInput } from '../components/fields.tsx';
import { Row } from '../components/layout.tsx';
import { showError } from '../stores/toasts.ts';
import { chooseFile } from './choose-file.tsx';

interface Props {
  readonly label: string;
  readonly value: string;
  readonly placeholder?: string;
  readonly error?: string;
  readonly request: FileRequest;
  readonly onChange: (path: string, wasPicked: boolean) => void;
}

export function PathField({ label, value, placeholder, error, request, onChange }: Props) {
  const browse = async () => {
    const path = await chooseFile({ ...request, defaultPath: value.trim() || undefined });
    if (path !== null) onChange(path, true);
  };
  return (
    <Field label={label} error={error}>
      <Row>
        <TextInput value={value} placeholder={placeholder} onChange={(path) => onChange(path, false)} />
        <Button aria-label={`Browse: ${request.title}`} onClick={() => browse().catch(showError)}>
          Browse…
        </Button>
      </Row>
    </Field>
  );
}
