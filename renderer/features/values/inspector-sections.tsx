import { Grid3x3, Play } from 'lucide-react';
import { useState } from 'react';
import type { NodeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import { INFINITE_ERROR } from '../../../app/tasks/run/values/contract.ts';
import { formatValue } from '../../../app/tasks/run/values/figures.ts';
import { Button, LinkButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Select } from '../../components/fields.tsx';
import { Properties, Row, Section, Stack } from '../../components/layout.tsx';
import { useCall } from '../../host/use-call.ts';
import { StatisticsView } from '../../panels/inspector/statistics-view.tsx';
import { isRunning, useJob } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { selectTensor } from '../../stores/selection.ts';
import { describeComputer, useValues, type Values } from '../../stores/values.ts';
import { runModel } from './actions.ts';
import styles from './values.module.css';
import { showTensor } from './viewer/tensor-dialog.tsx';

/** A Split may have dozens. */
const MOST_OUTPUTS = 3;

interface TensorProps {
  readonly model: ModelView;
  readonly tensor: TensorId;
}

export function OpenWeight({ model: { graph, revision }, tensor }: TensorProps) {
  const { constant, dtype, name } = graph.tensors[tensor]!;
  if (!constant || dtype === 'string') return null;
  return (
    <Button size="small" icon={Grid3x3} onClick={() => showTensor(name, { revision, weight: tensor })}>
      Open the values
    </Button>
  );
}

export function TensorSection({ model, tensor }: TensorProps) {
  const values = useValues((state) => state.values);
  const job = useJob('values.run');
  if (model.graph.tensors[tensor]!.constant) return null;
  return (
    <Section title="Values">
      {values ? (
        <Findings key={tensor} values={values} tensor={tensor} />
      ) : (
        <Row>
          <Button size="small" icon={Play} busy={isRunning(job)} onClick={() => void runModel()}>
            Run the model
          </Button>
        </Row>
      )}
    </Section>
  );
}

export function NodeSection({
  model: { graph },
  node,
}: {
  readonly model: ModelView;
  readonly node: NodeId;
}) {
  const values = useValues((state) => state.values);
  const outputs = graph.nodes[node]!.outputs.filter((id) => id >= 0 && !graph.tensors[id]!.constant);
  if (!values || outputs.length === 0) return null;
  const culprits = values.comparison?.culprits ?? [];
  const rank = culprits.findIndex(({ path }) => path.at(-1) === node);
  return (
    <Section title="Values">
      {rank >= 0 && values.comparison?.verdict !== 'matches' && (
        <Callout tone={rank === 0 ? 'error' : 'neutral'} title={`Culprit ${rank + 1}`}>
          {culprits[rank]!.explanation}
        </Callout>
      )}
      {outputs.slice(0, MOST_OUTPUTS).map((tensor) => (
        <Stack key={tensor}>
          {outputs.length > 1 && (
            <LinkButton className={styles.wrapping} onClick={() => selectTensor(tensor)}>
              {graph.tensors[tensor]!.name}
            </LinkButton>
          )}
          <Findings values={values} tensor={tensor} />
        </Stack>
      ))}
    </Section>
  );
}

function Findings({ values, tensor }: { readonly values: Values; readonly tensor: TensorId }) {
  const { revision, inputs, columns } = values;
  const { value: calls } = useCall('values.findings', { revision, tensor }, useJob('values.run')?.id);
  const [call, setCall] = useState(0);
  if (calls?.length === 0) return <p className="muted">The run does not reach it.</p>;
  if (!calls?.[call]) return null;
  const { name, statistics, notComputed, compared } = calls[call];
  const [min, max] = [columns.min[tensor]!, columns.max[tensor]!];
  const open = () => showTensor(name, { revision, name, sample: compared?.worst.sample ?? 0 });
  return (
    <>
      {values.isOverflow.has(tensor) && compared?.addedError !== INFINITE_ERROR && (
        <Callout tone="warning">
          It reaches {formatValue(max >= -min ? max : min)}, which overflows FP16.
        </Callout>
      )}
      {calls.length > 1 && (
        <Select
          aria-label="The call of its function"
          value={call}
          options={calls.map((each, value) => ({ value, label: each.name }))}
          onChange={setCall}
        />
      )}
      {notComputed && (
        <Callout title={statistics ? 'Some values are missing' : 'Not computed'}>{notComputed}</Callout>
      )}
      {statistics && <StatisticsView statistics={statistics} />}
      {compared && (
        <Properties
          rows={[
            ['Error', formatError(compared.error)],
            ['Added here', compared.addedError !== null && formatError(compared.addedError)],
            [
              'Worst',
              inputs.samples > 1 &&
                compared.error > 0 &&
                `${formatError(compared.worst.error)} on ${compared.worstName}`,
            ],
          ]}
        />
      )}
      {statistics && (
        <>
          <Row>
            <Button size="small" icon={Grid3x3} onClick={open}>
              Open the values
            </Button>
          </Row>
          <p className={styles.source}>
            Computed by the CPU, on {values.inputs.description}.
            {compared && values.comparison?.gpu && ` The error is that of ${describeComputer(values)}.`}
          </p>
        </>
      )}
    </>
  );
}
