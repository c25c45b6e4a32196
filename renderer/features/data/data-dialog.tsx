import { useEffect, useState } from 'react';
import type { DataChoice } from '../../../app/runtime/data/data-choice.ts';
import type { DataLook } from '../../../app/runtime/data/data-summary.ts';
import type { ImageChoices } from '../../../app/runtime/data/images/image-settings.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CancelOrSubmit, Dialog } from '../../components/dialog.tsx';
import { Spacer, Stack } from '../../components/layout.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { useCall } from '../../host/use-call.ts';
import { useDocument } from '../../stores/document.ts';
import { showError } from '../../stores/toasts.ts';
import { ImageFields } from './image-fields.tsx';
import { DataPathField, InputFileFields } from './path-fields.tsx';
import { SampleView } from './sample-view.tsx';
import { chooseData, useData } from './store.ts';

const FORMS = [
  { id: 'path', label: 'A data set' },
  { id: 'files', label: 'A file for each input' },
] as const;

/** Long enough that a path is not looked at letter by letter. */
const TYPING_PAUSE_MS = 250;

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** The last look stays while the next is awaited, so that the settings do not vanish under the user's hands. */
function useLook(choice: DataChoice | null): { look: DataLook | null; isFresh: boolean } {
  const revision = useDocument(({ model }) => model?.revision ?? -1);
  const settled = useSettled(JSON.stringify(choice));
  const asked = JSON.parse(settled) as DataChoice | null;
  const { value, failure } = useCall('data.look', asked && { revision, choice: asked });
  const [last, setLast] = useState<DataLook | null>(null);
  if (value && value !== last) setLast(value);
  const look = failure ? { image: null, summary: null, reason: failure.message } : (value ?? last);
  return { look: choice && look, isFresh: Boolean(value ?? failure) && settled === JSON.stringify(choice) };
}

export function DataDialog({ onClose }: { readonly onClose: () => void }) {
  const [chosen] = useState(useData.getState().status?.choice ?? null);
  const [form, setForm] = useState<'path' | 'files'>(chosen && 'files' in chosen ? 'files' : 'path');
  const [path, setPath] = useState(chosen && 'path' in chosen ? chosen.path : '');
  const [image, setImage] = useState<ImageChoices>((chosen && 'path' in chosen && chosen.image) || {});
  const [files, setFiles] = useState(chosen && 'files' in chosen ? chosen.files : []);
  const [isMistyped, setMistyped] = useState(false);

  const given = files.map((file) => ({ ...file, path: file.path.trim() })).filter((file) => file.path);
  const forPath = path.trim() ? { path: path.trim(), image } : null;
  const choice = form === 'path' ? forPath : given.length ? { files: given } : null;
  const { look, isFresh } = useLook(choice);
  const imageForm = form === 'path' ? look?.image : null;
  const isUsable = isFresh && Boolean(look?.summary) && !(imageForm && isMistyped);
  const finish = (next: DataChoice | null) => void chooseData(next).then(onClose, showError);

  return (
    <Dialog
      title="Data"
      description="Real inputs for runs, proofs and builds. They are remembered for this model."
      width={720}
      onClose={onClose}
      onSubmit={() => isUsable && finish(form === 'path' && !imageForm ? { path: path.trim() } : choice)}
      footer={
        <>
          {chosen && <Button onClick={() => finish(null)}>Use made-up inputs</Button>}
          <Spacer />
          <CancelOrSubmit onCancel={onClose} busy={choice !== null && !isFresh} disabled={!isUsable}>
            Use this data
          </CancelOrSubmit>
        </>
      }
    >
      <Stack gap={14}>
        <Tabs label="Form of the data" tabs={FORMS} value={form} onChange={setForm} />
        {form === 'path' ? (
          <DataPathField path={path} onChange={setPath} />
        ) : (
          <InputFileFields files={files} onChange={setFiles} />
        )}
        {imageForm && (
          <ImageFields form={imageForm} choices={image} onChange={setImage} onMistyped={setMistyped} />
        )}
        <div role="status" aria-label="Samples" aria-busy={choice !== null && !isFresh}>
          {look?.reason && <Callout tone="error">{look.reason}</Callout>}
          {look?.summary && <SampleView summary={look.summary} isFromImages={look.image !== null} />}
        </div>
      </Stack>
    </Dialog>
  );
}
