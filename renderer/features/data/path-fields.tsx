import type { InputFile } from '../../../app/runtime/data/data-choice.ts';
import type { FileRequest } from '../../../app/session/api/session.ts';
import { Button } from '../../components/button.tsx';
import { Field, TextInput } from '../../components/fields.tsx';
import { Row, Stack } from '../../components/layout.tsx';
import { chooseFile } from '../../files/choose-file.tsx';
import { PathField } from '../../files/path-field.tsx';
import { useDocument } from '../../stores/document.ts';
import { showError } from '../../stores/toasts.ts';
import { folderOf } from '../../text/paths.ts';

interface PathProps {
  readonly path: string;
  readonly onChange: (path: string) => void;
}

export function DataPathField({ path, onChange }: PathProps) {
  const modelPath = useDocument(({ model }) => model?.document.visiblePath ?? '');
  const browse = (request: FileRequest) => () => {
    const near = path.trim() || modelPath;
    chooseFile({ ...request, defaultPath: request.mode === 'folder' ? folderOf(near) : near }).then(
      (picked) => picked !== null && onChange(picked),
      showError,
    );
  };
  return (
    <Field
      label="File or folder"
      hint="A .npz or .npy file whose first axis counts the samples. Or a folder of .npz files, ONNX test sets or images."
    >
      <Row>
        <TextInput value={path} onChange={onChange} />
        <Button
          onClick={browse({ mode: 'open', title: 'Choose a file of samples', extensions: ['npz', 'npy'] })}
        >
          File…
        </Button>
        <Button onClick={browse({ mode: 'folder', title: 'Choose a folder of samples', extensions: [] })}>
          Folder…
        </Button>
      </Row>
    </Field>
  );
}

interface FilesProps {
  readonly files: readonly InputFile[];
  readonly onChange: (files: readonly InputFile[]) => void;
}

export function InputFileFields({ files, onChange }: FilesProps) {
  const graph = useDocument(({ model }) => model?.graph);
  const own = graph?.scopes[0]!.inputs.map((id) => graph.tensors[id]!.name) ?? [];
  // A file for an input that the model has lost gets a field too, so that it can be taken out.
  const names = [...new Set([...own, ...files.map(({ name }) => name)])];
  return (
    <Stack>
      {names.map((name) => (
        <PathField
          key={name}
          label={name}
          placeholder="A .npy, .pb or raw file. Without one, the values are made up."
          value={files.find((file) => file.name === name)?.path ?? ''}
          request={{
            mode: 'open',
            title: `Choose a file for ${name}`,
            extensions: ['npy', 'pb', 'bin', 'raw', 'dat'],
          }}
          onChange={(path) => onChange([...files.filter((file) => file.name !== name), { name, path }])}
        />
      ))}
    </Stack>
  );
}
