import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { Properties, Section } from '../../components/layout.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import { useCall } from '../../host/use-call.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { formatBytes, formatCount, formatNumber } from '../../text/format.ts';
import { nestValues } from '../../text/nest-values.ts';
import { StatisticsView } from './statistics-view.tsx';

export function TensorValues({ model, tensor }: { readonly model: ModelView; readonly tensor: TensorId }) {
  const { value: weights, failure } = useCall('view.weights', { revision: model.revision, tensor });
  if (!weights) {
    return (
      <Section title="Values">
        {failure ? (
          <Callout tone="error">{failure.message}</Callout>
        ) : (
          <ProgressBar label="Reading the values" value={null} />
        )}
      </Section>
    );
  }
  const { count, bytes, location, values, dims, statistics } = weights;
  return (
    <>
      {statistics && count > 1 && (
        <Section title="Statistics">
          <StatisticsView statistics={statistics} />
        </Section>
      )}
      <Section title="Values" aside={`${formatCount(count, 'element')} · ${formatBytes(bytes)}`}>
        <CodeBlock label="the values">{nestValues(values, dims)}</CodeBlock>
        {values.length < count && <p className="muted">The first {formatNumber(values.length)} are shown.</p>}
        {location !== null && <Properties rows={[['Stored in', <code key="file">{location}</code>]]} />}
      </Section>
    </>
  );
}
