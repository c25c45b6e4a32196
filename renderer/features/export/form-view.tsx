import { ClipboardPaste, Package } from 'lucide-react';
import { useMemo, useRef, useState } from 'react';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { ReadyForm } from '../../../app/session/api/export.ts';
import type { SizeRefusal, Subject } from '../../../app/tasks/export/contract.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CancelOrSubmit, confirm, Dialog } from '../../components/dialog.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Disclosure, Spacer } from '../../components/layout.tsx';
import { PathField } from '../../files/path-field.tsx';
import { call } from '../../host/client.ts';
import { showDialog } from '../../stores/dialogs.ts';
import type { Job } from '../../stores/jobs.ts';
import { showError } from '../../stores/toasts.ts';
import { baseName } from '../../text/paths.ts';
import { DataLine } from '../data/data-line.tsx';
import { useData } from '../data/store.ts';
import { useLacksData } from '../precision/wish-fields.tsx';
import { CommandLines } from './command-lines.tsx';
import { carryDraft, enginePathOf, firstDraft, pasteLine, readDraft, type Draft } from './draft.ts';
import { BuilderFields, MoreFields, PrecisionFields } from './option-fields.tsx';
import { PasteDialog } from './paste-dialog.tsx';
import { PathSteps } from './path-steps.tsx';
import { SizeFields } from './size-fields.tsx';
import { SizeRefusalCallout } from './size-refusal.tsx';
import { startExport, useExport } from './store.ts';
import { TargetFields } from './target-fields.tsx';

interface Props {
  readonly subject: Subject;
  readonly form: ReadyForm;
  /** The last export, if it was refused or cancelled. */
  readonly refused: Job | null;
  /** Set when the builder refuses the model, and a fix is on offer. */
  readonly onFix: (() => void) | null;
  readonly onClose: () => void;
}

function startingDraft(form: ReadyForm): Draft {
  const { typed } = useExport.getState();
  return typed?.modelPath === form.command.modelPath ? carryDraft(form, typed.draft) : firstDraft(form);
}

export function FormView({ subject, form, refused, onFix, onClose }: Props) {
  const [draft, setDraft] = useState(() => startingDraft(form));
  const [submits, setSubmits] = useState(0);
  const [pastes, setPastes] = useState(0);
  const [checked, setChecked] = useState<{ profiles: Draft['profiles']; refusal: SizeRefusal | null }>();
  const refusal = checked?.profiles === draft.profiles ? checked.refusal : null;
  /** The file picker has asked about replacing this one already. */
  const picked = useRef<string | null>(null);
  const reading = useMemo(() => readDraft(form, draft), [form, draft]);
  const { settings, precision } = reading;
  const data = useData(({ status }) => (subject.cut ? null : (status?.choice ?? null)));
  const lacksData = useLacksData(draft.wish.target);
  const enginePath = enginePathOf(draft);

  const change = (changes: Partial<Draft>) => {
    const next = { ...draft, ...changes };
    setDraft(next);
    useExport.setState({ typed: { modelPath: form.command.modelPath, draft: next }, showsOutcome: false });
  };

  const submit = async () => {
    setSubmits(submits + 1);
    if (!settings || lacksData) return;
    const found = await call('build.checkSizes', {
      ...subject,
      inputs: form.inputs,
      profiles: settings.profiles,
    });
    setChecked({ profiles: draft.profiles, refusal: found });
    if (found) return;
    if (enginePath !== picked.current && (await call('files.exists', { path: enginePath }))) {
      const message = 'It is replaced only once the new engine is complete.';
      if (!(await confirm({ title: `Replace ${baseName(enginePath)}?`, message, action: 'Replace' }))) return;
    }
    change({ notes: [] });
    await startExport({ ...subject, form, enginePath, settings, precision });
  };

  const fill = (line: string) => {
    change(pasteLine(form, draft, line));
    setPastes(pastes + 1);
  };
  const paste = () => showDialog((close) => <PasteDialog onLine={fill} onClose={close} />);

  const footer = (
    <>
      <Button variant="ghost" icon={ClipboardPaste} onClick={paste}>
        Paste a trtexec line…
      </Button>
      <Spacer />
      <CancelOrSubmit onCancel={onClose} disabled={lacksData} icon={Package}>
        Export
      </CancelOrSubmit>
    </>
  );
  const fields = { form, draft, reading, change };
  return (
    <Dialog
      title="Export engine"
      description={`${form.title}, with ${releaseName(form.tensorrt)}`}
      width={640}
      footer={footer}
      onSubmit={() => void submit().catch(showError)}
      onClose={onClose}
    >
      {form.isFixed && <PathSteps current="settings" without={[!precision && 'convert']} />}
      {onFix && (
        <Callout
          tone="warning"
          title="The trial build failed"
          actions={
            <Button size="small" onClick={onFix}>
              Fix it first…
            </Button>
          }
        >
          This export is likely to fail in the same way.
        </Callout>
      )}
      <JobView job={refused} failureTitle="The export was refused" />
      {refused?.status === 'cancelled' && (
        <div role="status">
          <Callout title="The export was cancelled">
            No file was written, and the remembered settings are unchanged.
          </Callout>
        </div>
      )}
      {draft.notes.length > 0 && (
        <Callout tone="warning">
          {draft.notes.map((note, index) => (
            <p key={index}>{note}</p>
          ))}
        </Callout>
      )}
      <SizeFields {...fields} submits={submits} />
      {refusal && <SizeRefusalCallout {...fields} subject={subject} refusal={refusal} onClose={onClose} />}
      <PrecisionFields {...fields} />
      <TargetFields {...fields} />
      <BuilderFields {...fields} />
      <PathField
        label="Save to"
        value={draft.enginePath}
        error={reading.options.enginePath}
        request={{ mode: 'save', title: 'Save the engine', extensions: ['engine', 'plan', 'trt'] }}
        onChange={(path, wasPicked) => {
          picked.current = wasPicked ? path : null;
          change({ enginePath: path });
        }}
      />
      {!subject.cut && !lacksData && (
        <DataLine
          lead={precision ? 'The error is measured on' : 'Where a GPU can run the engine, it is checked on'}
        />
      )}
      {/* Drawn afresh after a paste, so that it unfolds if the line set one of its options. */}
      <MoreFields key={pastes} {...fields} />
      <Disclosure title="Command line">
        {settings ? (
          <CommandLines {...{ form, settings, precision, data, enginePath }} />
        ) : (
          <p className="muted">It appears once the form is complete.</p>
        )}
      </Disclosure>
    </Dialog>
  );
}
