import type { Histogram, Statistics } from '../../../app/runtime/measure/statistics.ts';
import { formatValue } from '../../../app/tasks/run/values/figures.ts';
import { Properties } from '../../components/layout.tsx';
import { formatNumber } from '../../text/format.ts';
import styles from './inspector.module.css';

export function StatisticsView({ statistics }: { readonly statistics: Statistics }) {
  const { count, finite, zeros, nans, infinities } = statistics;
  const share = (part: number) => `${formatNumber(part)} (${Number(((100 * part) / count).toPrecision(3))}%)`;
  return (
    <>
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
    </>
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
