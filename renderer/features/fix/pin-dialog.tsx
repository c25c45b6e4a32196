import { useState } from 'react';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { isSize } from '../../../app/model/shapes/types/inferred-type.ts';
import { parseWholeNumber } from '../../../app/runtime/profiles/shape-flags.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Field, TextInput } from '../../components/fields.tsx';
import { JobView, useDialogJob } from '../../components/job-view.tsx';
import { Properties, Stack } from '../../components/layout.tsx';
import { isRunning } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { useShapes } from '../../stores/shapes.ts';
import { formatShape } from '../../text/format.ts';
import { typeSize, useTypedSizes } from '../shapes/typed-sizes.ts';
import { pinShapes } from './actions.ts';
import styles from './fix.module.css';

/** The tensor inputs that have an open dimension, or no shape at all. */
export function openInputs({ graph }: ModelView): TensorId[] {
  return graph.scopes[0]!.inputs.filter((id) => {
    const { shape, dtype } = graph.tensors[id]!;
    return shape ? !shape.every(isSize) : dtype !== undefined;
  });
}

/** A model with a dimension of 0 computes nothing. */
const readSize = (text: string) => parseWholeNumber(text) || null;

function readShape(text: string): number[] | null {
  const sizes = text
    .replace(/^\s*\[|\]\s*$/g, '')
    .split(/[x×,]/)
    .map(readSize);
  return sizes.every((size) => size !== null) ? sizes : null;
}

/** Its fields are those of the Sizes panel, so what was tried there is what is pinned. */
export function PinShapesDialog({
  model,
  onClose,
}: {
  readonly model: ModelView;
  readonly onClose: () => void;
}) {
  const dimensions = (useShapes(({ table }) => table?.dimensions) ?? []).filter(
    ({ kind }) => kind === 'dimension',
  );
  const typed = useTypedSizes((state) => state.typed);
  const [wholeShapes, setWholeShapes] = useState(new Map<TensorId, string>());
  const { job, close } = useDialogJob('fix.pinShapes', onClose);
  const textOf = (name: string) => typed.get(name)?.text ?? '';

  const inputs = openInputs(model).map((id) => {
    const { name, shape } = model.graph.tensors[id]!;
    const sizeAt = (axis: number) => {
      const open = dimensions.find(({ places }) =>
        places.some(({ tensor, position }) => tensor === id && position === axis),
      );
      return open && readSize(textOf(open.name));
    };
    const text = wholeShapes.get(id) ?? '';
    const dims = shape ? shape.map((dim, axis) => sizeAt(axis) ?? dim) : readShape(text);
    return { id, name, dims, text, hasRank: shape !== undefined };
  });
  const shapes = inputs.flatMap(({ name, dims }) => (dims?.every(isSize) ? { name, dims } : []));
  const isComplete = shapes.length === inputs.length;
  const footer = (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button type="submit" variant="primary" busy={isRunning(job)} disabled={!isComplete}>
        Pin shapes
      </Button>
    </>
  );
  return (
    <Dialog
      title="Pin input shapes"
      description="The model will take these sizes only, and needs no profile."
      width={480}
      footer={footer}
      onSubmit={() => isComplete && !isRunning(job) && void pinShapes(shapes)}
      onClose={close}
    >
      <Stack gap={12}>
        <div className={styles.fields}>
          {dimensions.map((dimension) => {
            const text = textOf(dimension.name);
            const error = text.trim() && !readSize(text) ? 'Type a whole number, 1 or more.' : null;
            return (
              <Field key={dimension.name} label={dimension.name} error={error}>
                <TextInput
                  mono
                  inputMode="numeric"
                  value={text}
                  onChange={(next) => typeSize(dimension, next)}
                />
              </Field>
            );
          })}
        </div>
        {inputs.map(
          ({ id, name, dims, text, hasRank }) =>
            !hasRank && (
              <Field
                key={id}
                label={`Shape of ${name}`}
                hint="The model does not say how many axes this input has."
                error={text.trim() && !dims ? 'Type sizes of 1 or more, such as 1x3x224x224.' : null}
              >
                <TextInput
                  mono
                  placeholder="1x3x224x224"
                  value={text}
                  onChange={(next) => setWholeShapes(new Map(wholeShapes).set(id, next))}
                />
              </Field>
            ),
        )}
        <Properties
          rows={inputs.map(({ name, dims }) => [
            name,
            <span key={name} className="mono">
              {dims ? formatShape(dims) : '?'}
            </span>,
          ])}
        />
        <JobView job={job} hasCancel={false} />
      </Stack>
    </Dialog>
  );
}
