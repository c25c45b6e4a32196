/** What a run found, in a few sentences. */
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import type { ComparisonView, OutputView } from '../../../app/session/api/values.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button, LinkButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Stack } from '../../components/layout.tsx';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { selectNode, selectTensor } from '../../stores/selection.ts';
import type { Values } from '../../stores/values.ts';
import { formatCount, formatNumber } from '../../text/format.ts';
import { runModel } from './actions.ts';
import styles from './values.module.css';

const MOST_STOPS = 3;
const MOST_OUTPUTS = 4;

interface SummaryProps {
  readonly model: ModelView;
  readonly values: Values;
}

function FirstOf({ model, tensors }: { readonly model: ModelView; readonly tensors: readonly TensorId[] }) {
  const first = tensors[0]!;
  return (
    <>
      {tensors.length > 1 ? 'The first is ' : 'It is '}
      <LinkButton className={styles.wrapping} onClick={() => selectTensor(first)}>
        {model.graph.tensors[first]!.name}
      </LinkButton>
    </>
  );
}

export function RangeSummary({ model, values }: SummaryProps) {
  const { order, overflows, columns, inputs, stops } = values;
  const nonFinite = order.filter((tensor) => columns.nans[tensor] || columns.infinities[tensor]);
  const tryFp16 = (
    <>
      <Button size="small" onClick={() => void runModel({ kind: 'fp16' })}>
        Compare with its FP16 form
      </Button>
      <Button size="small" onClick={() => runCommand('precision.convert')}>
        Convert it safely…
      </Button>
    </>
  );
  return (
    <>
      {nonFinite.length > 0 && (
        <Callout tone="error" title={`NaN or infinity in ${formatCount(nonFinite.length, 'tensor')}`}>
          <FirstOf model={model} tensors={nonFinite} />
        </Callout>
      )}
      {overflows.length > 0 && (
        <Callout
          tone="warning"
          title={`${formatCount(overflows.length, 'tensor')} would overflow FP16`}
          actions={tryFp16}
        >
          <FirstOf model={model} tensors={overflows} />
        </Callout>
      )}
      {nonFinite.length + overflows.length === 0 && (
        <Callout title={`Every ${stops.length ? 'computed ' : ''}value is finite, and within FP16’s range`}>
          {inputs.origin !== 'user' && 'Made-up inputs often miss an overflow that real inputs cause.'}
        </Callout>
      )}
    </>
  );
}

export function Stops({ model, values: { stops, order, columns } }: SummaryProps) {
  if (stops.length === 0) return null;
  const computed = order.filter((tensor) => columns.nans[tensor] !== null).length;
  return (
    <Callout
      tone="warning"
      title={`${formatNumber(computed)} of ${formatCount(order.length, 'tensor')} could be computed`}
    >
      <Stack gap={6}>
        {stops.slice(0, MOST_STOPS).map(({ node, explanation }, at) => (
          <p key={at}>
            <LinkButton className={styles.wrapping} onClick={() => selectNode(node)}>
              {nodeName(model.graph, node)}
            </LinkButton>
            : {explanation}
          </p>
        ))}
        {stops.length > MOST_STOPS && <p>And {formatCount(stops.length - MOST_STOPS, 'other node')}.</p>}
      </Stack>
    </Callout>
  );
}

function describeOutput({ error, worst, note }: OutputView, samples: number): string {
  const atWorst =
    worst && error && samples > 1 ? ` (worst: ${formatError(worst.error)} on ${worst.sampleName})` : '';
  return `${error === null ? 'not compared' : formatError(error)}${atWorst}${note ? `. ${note}` : ''}`;
}

interface VerdictProps {
  readonly model: ModelView;
  readonly comparison: ComparisonView;
  readonly samples: number;
}

export function Verdict({ model, comparison, samples }: VerdictProps) {
  const { verdict, maxError, outputs, notes, culprits } = comparison;
  const start = verdict === 'mismatch' ? culprits[0]?.path.at(-1) : undefined;
  const limit = formatError(maxError);
  const [tone, title] = (
    {
      matches: ['success', `Every output is within ${limit}`],
      mismatch: ['error', `The results differ by more than ${limit}`],
      unchecked: ['warning', 'Not every output could be compared'],
    } as const
  )[verdict];
  const worstFirst = outputs.toSorted((a, b) => (b.error ?? maxError) - (a.error ?? maxError));
  return (
    <Callout tone={tone} title={title}>
      <Stack gap={4}>
        {worstFirst.slice(0, MOST_OUTPUTS).map((output) => (
          <p key={output.name}>
            <code>{output.name}</code>: {describeOutput(output, samples)}
          </p>
        ))}
        {outputs.length > MOST_OUTPUTS && (
          <p>And {formatCount(outputs.length - MOST_OUTPUTS, 'other output')}.</p>
        )}
        {start !== undefined && (
          <p>
            The first culprit is{' '}
            <LinkButton className={styles.wrapping} onClick={() => selectNode(start)}>
              {nodeName(model.graph, start)}
            </LinkButton>
          </p>
        )}
        {notes.slice(0, MOST_STOPS).map((note) => (
          <p key={note}>{note}</p>
        ))}
      </Stack>
    </Callout>
  );
}
