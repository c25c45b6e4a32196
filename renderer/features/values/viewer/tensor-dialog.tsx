/** One viewer for weights and for computed tensors: a heat map of a slice, and the numbers around a place in it. */
import { Crosshair, Download } from 'lucide-react';
import { useEffect, useState } from 'react';
import { elementCount } from '../../../../app/model/onnx/data-type.ts';
import type { OpenTensor, TensorChoice } from '../../../../app/session/api/values.ts';
import { Button } from '../../../components/button.tsx';
import { Dialog } from '../../../components/dialog.tsx';
import { FailureNote } from '../../../components/failure-note.tsx';
import { Row, Spacer } from '../../../components/layout.tsx';
import { Spinner } from '../../../components/progress.tsx';
import { chooseFile } from '../../../files/choose-file.tsx';
import { call } from '../../../host/client.ts';
import { useCall } from '../../../host/use-call.ts';
import { showDialog } from '../../../stores/dialogs.ts';
import { useDocument } from '../../../stores/document.ts';
import { showError, toast } from '../../../stores/toasts.ts';
import { useValues } from '../../../stores/values.ts';
import { formatNumber, formatShape } from '../../../text/format.ts';
import { baseName, replaceExtension } from '../../../text/paths.ts';
import { HeatMapView } from './heat-map.tsx';
import { NumberGrid } from './number-grid.tsx';
import { axesOf, clamp, indexAt, partAround, planeAt } from './slices.ts';
import styles from './viewer.module.css';

/** Leaves room for the model's name within the 255 bytes of a file's name. */
const LONGEST_NAME = 80;

export function showTensor(name: string, first: TensorChoice): void {
  showDialog((close) => <TensorDialog name={name} first={first} onClose={close} />);
}

async function save(name: string, choice: TensorChoice): Promise<void> {
  const plain = (name.match(/\w+/g) ?? ['tensor']).join('_').slice(-LONGEST_NAME);
  const path = await chooseFile({
    mode: 'save',
    title: 'Save the tensor',
    extensions: ['npy'],
    defaultPath: replaceExtension(useDocument.getState().model!.document.visiblePath, `.${plain}.npy`),
  });
  if (path === null) return;
  await call('values.save', { ...choice, path });
  toast('success', `Saved ${baseName(path)}.`);
}

/** The last answer stays until the next is there, so that moving about does not flicker. */
function useLatest<Value>(value: Value | null): Value | null {
  const [latest, setLatest] = useState(value);
  if (value !== null && value !== latest) setLatest(value);
  return value ?? latest;
}

interface DialogProps {
  readonly name: string;
  readonly first: TensorChoice;
  readonly onClose: () => void;
}

function TensorDialog({ name, first, onClose }: DialogProps) {
  const [choice, setChoice] = useState(first);
  const [place, setPlace] = useState<readonly number[]>([]);
  const values = useValues((state) => state.values);
  const revision = useDocument(({ model }) => model?.revision);
  const holds = revision === choice.revision && ('weight' in choice || values !== null);
  useEffect(() => void (holds || onClose()), [holds, onClose]);

  const { value: opened, failure } = useCall('values.open', choice);
  const tensor = useLatest(opened);
  const dims = tensor?.dims ?? [];
  const index = dims.map((size, axis) => clamp(place[axis] ?? 0, size));
  const hasElements = opened !== null && elementCount(dims) > 0;
  const findPeak = async () => setPlace(indexAt(dims, await call('values.findPeak', choice)));
  const source =
    'weight' in choice || !values
      ? 'Stored in the model'
      : `Computed by the CPU, on ${values.inputs.description}`;

  const footer = (
    <>
      <Button icon={Crosshair} disabled={!hasElements} onClick={() => findPeak().catch(showError)}>
        Go to the largest
      </Button>
      <Spacer />
      <Button icon={Download} disabled={!opened} onClick={() => save(name, choice).catch(showError)}>
        Save as .npy…
      </Button>
      <Button data-autofocus variant="primary" onClick={onClose}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog
      title={name}
      description={`${tensor ? `${tensor.dtype} ${formatShape(dims)}. ` : ''}${source}.`}
      width={960}
      footer={footer}
      onClose={onClose}
    >
      <Row wrap gap={18}>
        {'sample' in choice && values && values.inputs.samples > 1 && (
          <Position
            label="Sample"
            size={values.inputs.samples}
            value={choice.sample}
            text={opened?.sampleName?.replace(/^sample /, '')}
            onChange={(sample) => setChoice({ ...choice, sample })}
          />
        )}
        {axesOf(dims).outer.map((axis) => (
          <Position
            key={axis}
            label={`Axis ${axis}`}
            size={dims[axis]!}
            value={index[axis]!}
            onChange={(at) => setPlace(index.with(axis, at))}
          />
        ))}
        <Spacer />
        <span role="status" className={styles.place}>
          {opened
            ? hasElements && dims.length > 0 && `At [${index.join(', ')}]`
            : !failure && (
                <>
                  <Spinner /> Computing…
                </>
              )}
        </span>
      </Row>
      {failure && <FailureNote message={failure.message} />}
      {tensor && !failure && elementCount(dims) === 0 && <p className="muted">It has no elements.</p>}
      {tensor && !failure && elementCount(dims) > 0 && (
        <Slice choice={opened && choice} tensor={tensor} index={index} onMove={setPlace} />
      )}
    </Dialog>
  );
}

interface PositionProps {
  readonly label: string;
  readonly size: number;
  readonly value: number;
  readonly text?: string;
  readonly onChange: (value: number) => void;
}

function Position({ label, size, value, text, onChange }: PositionProps) {
  return (
    <Row gap={6} className={styles.position}>
      <span className="muted">{label}</span>
      <input
        type="range"
        aria-label={label}
        min={0}
        max={size - 1}
        value={value}
        onChange={(event) => onChange(event.target.valueAsNumber)}
      />
      <span>{text ?? formatNumber(value)}</span>
    </Row>
  );
}

interface SliceProps {
  /** Null while another sample is computed. */
  readonly choice: TensorChoice | null;
  readonly tensor: OpenTensor;
  readonly index: readonly number[];
  readonly onMove: (index: readonly number[]) => void;
}

function Slice({ choice, tensor: { dims }, index, onMove }: SliceProps) {
  const axes = axesOf(dims);
  const plane = planeAt(dims, index);
  const [row, column] = [index[axes.row] ?? 0, index[axes.column] ?? 0];
  const part = partAround(plane, row, column);
  const map = useCall('values.heatMap', choice && { ...choice, plane });
  const numbers = useCall('values.numbers', choice && { ...choice, plane, part });
  const [shownMap, shownNumbers] = [useLatest(map.value), useLatest(numbers.value)];
  const pick = (down: number, across: number) =>
    onMove(index.map((at, axis) => (axis === axes.row ? down : axis === axes.column ? across : at)));
  const failure = map.failure ?? numbers.failure;
  if (failure) return <FailureNote message={failure.message} />;
  return (
    <div aria-busy={!map.value || !numbers.value} className={styles.slice}>
      <HeatMapView map={shownMap} plane={plane} part={part} onPick={pick} />
      {shownNumbers && <NumberGrid numbers={shownNumbers} row={row} column={column} onPick={pick} />}
    </div>
  );
}
