import { Pin } from 'lucide-react';
import { useMemo } from 'react';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import type { OpenDimension, ShapeTable } from '../../../app/model/shapes/types/contract.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { Field, TextInput } from '../../components/fields.tsx';
import { Row, Section } from '../../components/layout.tsx';
import { NameLink } from '../../panels/node-list.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { selectTensor } from '../../stores/selection.ts';
import { inferredType, typeText, useShapes } from '../../stores/shapes.ts';
import { formatCount } from '../../text/format.ts';
import { byteText, mostBytes } from './byte-text.ts';
import { ConflictList } from './conflict-list.tsx';
import { Shape } from './shape.tsx';
import styles from './shapes.module.css';
import { SizeList } from './size-list.tsx';
import { clearSizes, readSize, typeSize, useTypedSizes } from './typed-sizes.ts';

/** A decoder with a cache has a hundred inputs and outputs; the Tensors panel lists them all. */
const MOST_LISTED = 12;
const MOST_FIELDS = 48;
const LARGEST_LISTED = 5;

interface Props {
  readonly model: ModelView;
  readonly table: ShapeTable;
}

export function SizesPanel({ model }: { readonly model: ModelView }) {
  const table = useShapes((state) => state.table);
  if (!table) return <EmptyState title="Inferring shapes" />;
  const { inputs, outputs } = model.graph.scopes[0]!;
  return (
    <>
      <OpenDimensions model={model} table={table} />
      <SizedTensors model={model} table={table} title="Inputs" tensors={inputs} />
      <SizedTensors model={model} table={table} title="Outputs" tensors={outputs} />
      <LargestTensors model={model} table={table} />
      {table.sizes.length > 0 && (
        <Section title="Known only at run time" aside={table.sizes.length}>
          <SizeList model={model} sizes={table.sizes} />
        </Section>
      )}
    </>
  );
}

function OpenDimensions({ model, table }: Props) {
  const { dimensions, pinnedConflicts } = table;
  const anyTyped = useTypedSizes(({ typed }) => dimensions.some(({ name }) => typed.get(name)?.text));
  const conflicts = table.conflicts.filter(({ kind, conditional }) => kind !== 'declared' && !conditional);
  const clear = anyTyped && (
    <Button size="small" variant="ghost" onClick={clearSizes}>
      Clear
    </Button>
  );
  return (
    <Section title="Open dimensions" aside={clear}>
      <p className="muted">
        {dimensions.length > 0
          ? 'Type a size, and every shape on the screen follows.'
          : 'The inputs have no open dimension.'}
      </p>
      <div className={styles.fields}>
        {dimensions.slice(0, MOST_FIELDS).map((dimension) => (
          <DimensionField key={dimension.name} dimension={dimension} />
        ))}
      </div>
      <Unlisted count={dimensions.length - MOST_FIELDS} />
      {dimensions.some(({ kind }) => kind === 'dimension') && (
        <Row>
          <Button size="small" icon={Pin} onClick={() => runCommand('fix.pinShapes')}>
            Pin these sizes in the model…
          </Button>
        </Row>
      )}
      <div role="status" className={styles.conflicts}>
        <ConflictList model={model} title="The model cannot run at these sizes" conflicts={pinnedConflicts} />
        <ConflictList model={model} title="These shapes do not fit at any size" conflicts={conflicts} />
      </div>
    </Section>
  );
}

function DimensionField({ dimension }: { readonly dimension: OpenDimension }) {
  const text = useTypedSizes(({ typed }) => typed.get(dimension.name)?.text ?? '');
  return (
    <Field label={dimension.name} error={readSize(text, dimension.kind).error}>
      <TextInput
        mono
        inputMode="numeric"
        placeholder="any"
        value={text}
        onChange={(next) => typeSize(dimension, next)}
      />
    </Field>
  );
}

function LargestTensors({ model, table }: Props) {
  const largest = useMemo(() => {
    const bytesOfType = table.types.map(mostBytes);
    // One tensor stands for each type, or the list would be five layers' copies of the same one.
    const firstOfType = new Map<number, TensorId>();
    table.typeOf.forEach((type, tensor) => {
      const isComputed = model.producers[tensor]! >= 0 && !model.graph.tensors[tensor]!.constant;
      if (
        isComputed &&
        !firstOfType.has(type) &&
        model.graph.nodes[model.producers[tensor]!]!.op !== 'Identity'
      ) {
        firstOfType.set(type, tensor);
      }
    });
    const sized = [...firstOfType].filter(([type]) => bytesOfType[type]);
    return sized
      .sort(([a], [b]) => bytesOfType[b]! - bytesOfType[a]!)
      .slice(0, LARGEST_LISTED)
      .map(([, tensor]) => tensor);
  }, [model, table]);
  // While an input is open, the largest of the rest would mislead.
  const inputsSized = model.graph.scopes[0]!.inputs.every(
    (input) => mostBytes(inferredType(table, input)!) !== null,
  );
  return (
    inputsSized && <SizedTensors model={model} table={table} title="Largest tensors" tensors={largest} />
  );
}

function SizedTensors({
  model,
  table,
  title,
  tensors,
}: Props & { title: string; tensors: readonly TensorId[] }) {
  if (tensors.length === 0) return null;
  return (
    <Section title={title}>
      <ul className={styles.list}>
        {tensors.slice(0, MOST_LISTED).map((tensor, at) => {
          const type = inferredType(table, tensor)!;
          const { name } = model.graph.tensors[tensor]!;
          return (
            <li key={at}>
              <div className={styles.line}>
                <NameLink name={name} onClick={() => selectTensor(tensor)} />
                <span className={styles.aside}>{byteText(type)}</span>
              </div>
              <div className={`mono ${styles.type}`}>
                <span className="muted">{typeText(model.graph, table, tensor).dtype || '?'}</span>{' '}
                {type.shape && <Shape model={model} shape={type.shape} />}
              </div>
            </li>
          );
        })}
      </ul>
      <Unlisted count={tensors.length - MOST_LISTED} />
    </Section>
  );
}

function Unlisted({ count }: { readonly count: number }) {
  return count > 0 && <p className="muted">And {formatCount(count, 'other')}.</p>;
}
