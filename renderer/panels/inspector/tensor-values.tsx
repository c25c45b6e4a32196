import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import type { Histogram, Statistics } from '../../../app/runtime/measure/statistics.ts';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { Properties, Section } from '../../components/layout.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import { useCall } from '../../host/use-call.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { formatBytes, formatCount, formatNumber } from '../../text/format.ts';
import { nestValues } from '../../text/nest-values.ts';
import styles from './inspector.module.css';

/** Whole numbers are shown whole. */
const formatValue = (value: number) => String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));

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
      {statistics && count > 1 && <StatisticsSection statistics={statistics} />}
      <Section title="Values" aside={`${formatCount(count, 'element')} · ${formatBytes(bytes)}`}>
        <CodeBlock label="the values">{nestValues(values, dims)}</CodeBlock>
        {values.length < count && <p className="muted">The first {formatNumber(values.length)} are shown.</p>}
        {location !== null && <Properties rows={[['Stored in', <code key="file">{location}</code>]]} />}
      </Section>
    </>
  );
}

function StatisticsSection({ statistics }: { statistics: Statistics }) {
  const { count, finite, zeros, nans, infinities } = statistics;
  const share = (part: number) => `${formatNumber(part)} (${Number(((100 * part) / count).toPrecision(3))}%)`;
  return (
    <Section title="Statistics">
      {finite && finite.max > finite.min && <HistogramChart histogram={finite.histogram} />}
      <Properties
        rows={[
          ['Minimum', !!finite && formatValue(finite.min)],
          ['Maximum', !!finite && formatValue(finite.max)],
          ['Mean', !!finite && formatValue(finite.mean)],
          ['Deviation', !!finite && formatValue(finite.deviation)],
          ['Zeros', share(zeros)],
          ['NaN', nans > 0 && share(nans)],
          ['Infinite', infinities > 0 && share(infinities)],
        ]}
      />
    </Section>
  );
}

const CHART_HEIGHT = 100;
/** An outlier is what one looks for here, so a bin that holds anything stays visible. */
const LOWEST_BAR = 2;

function HistogramChart({ histogram: { start, width, counts } }: { histogram: Histogram }) {
  const tallest = Math.max(...counts);
  const edge = (bin: number) => formatValue(start + width * bin);
  return (
    <div>
      <svg
        role="img"
        aria-label={`Histogram of the values, from ${edge(0)} to ${edge(counts.length)}`}
        viewBox={`0 0 ${counts.length} ${CHART_HEIGHT}`}
        preserveAspectRatio="none"
        className={styles.histogram}
      >
        {counts.map((count, bin) => {
          const height = count && Math.max((CHART_HEIGHT * count) / tallest, LOWEST_BAR);
          return (
            <rect key={bin} x={bin + 0.1} y={CHART_HEIGHT - height} width={0.8} height={height}>
              <title>{`${edge(bin)} to ${edge(bin + 1)}: ${formatNumber(count)}`}</title>
            </rect>
          );
        })}
      </svg>
      <div aria-hidden className={styles.axis}>
        <span>{edge(0)}</span>
        <span>{edge(counts.length)}</span>
      </div>
    </div>
  );
}
