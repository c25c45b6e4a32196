import { useState } from 'react';
import { dimName, isSize } from '../../../app/model/shapes/types/inferred-type.ts';
import { parseWholeNumber } from '../../../app/runtime/profiles/shape-flags.ts';
import type { TensorView } from '../../../app/session/api/view.ts';
import type { FixLabel } from '../../../app/tasks/fix/definition/fix-info.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Checkbox, Field, TextInput } from '../../components/fields.tsx';
import { JobView, useDialogJob } from '../../components/job-view.tsx';
import { Properties, Stack } from '../../components/layout.tsx';
import { isRunning } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { formatShape } from '../../text/format.ts';
import { fixAll, pinShapes } from './actions.ts';
import styles from './fix.module.css';

interface DialogProps {
  readonly model: ModelView;
  readonly onClose: () => void;
}

function inputsOf({ graph }: ModelView): TensorView[] {
  return graph.scopes[0]!.inputs.map((id) => graph.tensors[id]!);
}

const isOpen = (dim: unknown) => !isSize(dim);

export function openInputs(model: ModelView): TensorView[] {
  return inputsOf(model).filter(({ shape }) => shape?.some(isOpen));
}

function Buttons({
  action,
  onClose,
  ...submit
}: {
  action: string;
  onClose: () => void;
  busy?: boolean;
  disabled?: boolean;
}) {
  return (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" {...submit}>
        {action}
      </Button>
    </>
  );
}

export function FixAllDialog({ onClose }: DialogProps) {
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
      footer={<Buttons action="Fix all" onClose={onClose} />}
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

export function PinShapesDialog({ model, onClose }: DialogProps) {
  const inputs = openInputs(model);
  const keyOf = ({ name, shape }: TensorView, axis: number) =>
    dimName(shape![axis]!) ?? `${name}, axis ${axis}`;
  const keys = [
    ...new Set(
      inputs.flatMap((input) => input.shape!.flatMap((dim, axis) => (isOpen(dim) ? keyOf(input, axis) : []))),
    ),
  ];
  const [texts, setTexts] = useState(new Map<string, string>());
  const { job, close } = useDialogJob('fix.pinShapes', onClose);
  const sizeOf = (key: string) => parseWholeNumber(texts.get(key) ?? '');
  const shapes = inputs.map((input) => ({
    name: input.name,
    dims: input.shape!.map((dim, axis) => (isOpen(dim) ? (sizeOf(keyOf(input, axis)) ?? dim) : dim)),
  }));
  const isComplete = keys.every((key) => sizeOf(key) !== null);
  const submit = () => {
    if (!isComplete || isRunning(job)) return;
    const pinned = shapes.map(({ name, dims }) => ({ name, dims: dims.map(Number) }));
    void pinShapes(pinned);
  };
  return (
    <Dialog
      title="Pin input shapes"
      description="The model will take these sizes only, and needs no profile."
      width={480}
      footer={<Buttons action="Pin shapes" busy={isRunning(job)} disabled={!isComplete} onClose={close} />}
      onSubmit={submit}
      onClose={close}
    >
      <Stack gap={12}>
        <div className={styles.fields}>
          {keys.map((key) => (
            <Field
              key={key}
              label={key}
              error={texts.get(key)?.trim() && sizeOf(key) === null ? 'Type a whole number.' : null}
            >
              <TextInput
                mono
                inputMode="numeric"
                value={texts.get(key) ?? ''}
                onChange={(text) => setTexts(new Map(texts).set(key, text))}
              />
            </Field>
          ))}
        </div>
        <Properties
          rows={shapes.map(({ name, dims }) => [
            name,
            <span key={name} className="mono">
              {formatShape(dims)}
            </span>,
          ])}
        />
        <JobView job={job} hasCancel={false} />
      </Stack>
    </Dialog>
  );
}
