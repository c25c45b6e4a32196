import type { CSSProperties } from 'react';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import type { CandidateView, SearchView } from '../../../app/session/api/precision.ts';
import { PRECISION_NAMES } from '../../../app/tasks/quantize/result/contract.ts';
import { formatMilliseconds } from '../../../app/tasks/run/run-text.ts';
import { Table } from '../../components/layout.tsx';
import { moveFocus } from '../../components/move-focus.ts';
import { Badge, ToneIcon } from '../../components/status.tsx';
import { formatBytes } from '../../text/format.ts';
import { costOf, layOutChart } from './chart-layout.ts';
import styles from './chart.module.css';
import { precisionColor } from './colors.ts';
import { useChoices } from './store.ts';

interface ChartProps {
  readonly search: SearchView;
  readonly picked: CandidateView;
}

export const VERDICTS = {
  holds: { tone: 'success', words: 'within the budget' },
  exceeds: { tone: 'error', words: 'over the budget' },
  failed: { tone: 'error', words: 'does not build or run' },
  unchecked: { tone: 'warning', words: 'not measured' },
} as const;

const percent = (share: number) => `${(100 * share).toFixed(2)}%`;
const markOf = ({ precision }: CandidateView) =>
  ({
    '--colour': precisionColor(precision),
    '--rounding': precision.endsWith('weights') ? '2px' : '50%',
  }) as CSSProperties;
const pick = ({ precision }: CandidateView) => useChoices.setState({ picked: precision });
const formatCost = (cost: number, bySpeed: boolean) => (bySpeed ? formatMilliseconds : formatBytes)(cost);

/** Error against latency, or against the size of the weights where no GPU has timed the candidates. */
export function Chart({ search: { candidates, gpu }, picked }: ChartProps) {
  const bySpeed = gpu !== null;
  const budget = candidates.at(-1)!.maxError;
  const { points, errorTicks, costTicks, budgetAt } = layOutChart(candidates, budget, bySpeed);
  const tabStop = points.find(({ candidate }) => candidate === picked) ?? points[0];
  return (
    <figure className={styles.chart}>
      <div aria-hidden className={styles.errors}>
        {errorTicks.map(({ value, at }) => (
          <span key={value} style={{ top: percent(1 - at) }}>
            {value === 0 ? '0' : formatError(value)}
          </span>
        ))}
        <span className={styles.budget} style={{ top: percent(1 - budgetAt) }}>
          {formatError(budget)}
        </span>
      </div>
      <div
        role="radiogroup"
        aria-label={`Error against ${bySpeed ? 'latency' : 'size'}, with a budget of ${formatError(budget)}`}
        className={styles.plot}
        onKeyDown={(event) =>
          (
            moveFocus(event, '[role=radio]', 'horizontal') ?? moveFocus(event, '[role=radio]', 'vertical')
          )?.click()
        }
      >
        <div className={styles.over} style={{ bottom: percent(budgetAt) }} />
        {errorTicks.map(({ value, at }) => (
          <div key={value} className={styles.rule} style={{ bottom: percent(at) }} />
        ))}
        {points.map((point) => {
          const { candidate, label, x, y, labelY, labelsLeft } = point;
          const { precision, verdict, error } = candidate;
          const cost = formatCost(costOf(candidate, bySpeed)!, bySpeed);
          const figures = `${PRECISION_NAMES[precision]}: error ${formatError(error!)}, ${cost}, ${VERDICTS[verdict].words}`;
          return (
            <button
              key={precision}
              type="button"
              role="radio"
              aria-checked={candidate === picked}
              aria-label={figures}
              title={figures}
              tabIndex={point === tabStop ? 0 : -1}
              data-fails={verdict !== 'holds' || undefined}
              className={styles.point}
              style={{ left: percent(x), bottom: percent(y), ...markOf(candidate) }}
              onClick={() => pick(candidate)}
            >
              <span data-left={labelsLeft || undefined} style={{ '--lift': labelY - y } as CSSProperties}>
                {label}
              </span>
            </button>
          );
        })}
      </div>
      <div aria-hidden className={styles.costs}>
        {costTicks.map(({ value, at }) => (
          <span key={value} style={{ left: percent(at) }}>
            {value === 0 ? '0' : formatCost(value, bySpeed)}
          </span>
        ))}
      </div>
      <figcaption className="caption">
        Error against {bySpeed ? `latency on ${gpu}` : 'the size of the weights'}. The dashed line is the
        budget.
        {!bySpeed && ' Speed was not measured.'}
      </figcaption>
    </figure>
  );
}

export function CandidateTable({ search: { candidates, gpu }, picked }: ChartProps) {
  const bySpeed = gpu !== null;
  return (
    <Table aria-label="Candidates" className={styles.candidates}>
      <thead>
        <tr>
          <th>Candidate</th>
          <th data-numeric>{bySpeed ? 'Latency' : 'Weights'}</th>
          <th data-numeric>Error</th>
        </tr>
      </thead>
      <tbody>
        {candidates.map((candidate) => {
          const { precision, verdict, error, isInUse } = candidate;
          const cost = costOf(candidate, bySpeed);
          return (
            <tr
              key={precision}
              data-picked={candidate === picked || undefined}
              onClick={() => pick(candidate)}
            >
              <th scope="row">
                <button type="button" aria-pressed={candidate === picked} style={markOf(candidate)}>
                  {PRECISION_NAMES[precision]}
                  {isInUse && <Badge tone="info">In use</Badge>}
                </button>
              </th>
              <td data-numeric>{cost === null ? '–' : formatCost(cost, bySpeed)}</td>
              <td data-numeric>
                <span className={styles.error}>
                  {error === null ? '–' : formatError(error)}
                  <span role="img" aria-label={VERDICTS[verdict].words} title={VERDICTS[verdict].words}>
                    <ToneIcon tone={VERDICTS[verdict].tone} size={13} />
                  </span>
                </span>
              </td>
            </tr>
          );
        })}
      </tbody>
    </Table>
  );
}
