import { Gauge, Play, Undo2 } from 'lucide-react';
import type { AppliedConversion, SearchView } from '../../../app/session/api/precision.ts';
import { PRECISION_NAMES } from '../../../app/tasks/quantize/result/contract.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Disclosure, Row, Stack } from '../../components/layout.tsx';
import { useCheck } from '../../stores/check.ts';
import { isRunning, useJob } from '../../stores/jobs.ts';
import { showError } from '../../stores/toasts.ts';
import { DataLine } from '../data/data-line.tsx';
import { useData } from '../data/store.ts';
import { undo } from '../fix/actions.ts';
import { convert } from './actions.ts';
import { CandidateCard } from './candidate-card.tsx';
import { CandidateTable, Chart } from './chart.tsx';
import { Colouring, Exceptions } from './node-choices.tsx';
import styles from './precision.module.css';
import { useChoices, useLatestWish, usePicked, usePrecision, useShown } from './store.ts';
import { BudgetField, DataNeeded, TargetField, useLacksData } from './wish-fields.tsx';
import { readWish, typedOf, type TypedWish } from './wish.ts';

const COMPARE = [{ value: 'auto', label: 'Compare all' }] as const;

export function PrecisionPanel() {
  const { search, applied } = usePrecision();
  const shown = useShown((state) => state.shown);
  const isSearching = isRunning(useJob('precision.search'));
  if (applied?.isBuried) return <Buried applied={applied} />;
  return (
    <>
      <Request hasResult={search !== null} />
      {search && <Result search={search} applied={applied} />}
      {shown && <Colouring shown={shown} />}
      {shown && <Exceptions shown={shown} />}
      {!search && !isSearching && (
        <EmptyState icon={Gauge} title="How few bits will do?">
          Say how much error you accept. The model is converted and measured, and the nodes that need more
          bits keep them. Nothing changes until you choose a candidate.
        </EmptyState>
      )}
    </>
  );
}

function Request({ hasResult }: { readonly hasResult: boolean }) {
  const job = useJob('precision.search');
  const asked = useLatestWish();
  const typed = useChoices((choices) => choices.typed) ?? typedOf(asked ?? { target: 'auto' });
  const isBlocked = useCheck(({ result }) => result?.verdict === 'blocked');
  const lacksData = useLacksData(typed.target);
  const wish = lacksData ? null : readWish(typed);
  const fields = { wish: typed, onChange: (next: TypedWish) => useChoices.setState({ typed: next }) };
  const fix = (
    <Button size="small" onClick={() => runCommand('fix.all')}>
      Fix all…
    </Button>
  );
  return (
    <form
      className={styles.request}
      onSubmit={(event) => {
        event.preventDefault();
        if (wish) void convert(wish);
      }}
    >
      {isBlocked && !hasResult && (
        <Callout tone="warning" title="The model is blocked" actions={fix}>
          A lower precision does not change that, so fix it first.
        </Callout>
      )}
      <div className={styles.fields}>
        <TargetField label="Target" first={COMPARE} {...fields} />
        <BudgetField {...fields} />
      </div>
      {lacksData ? <DataNeeded target={typed.target} /> : <DataLine />}
      <JobView job={job} />
      {!isRunning(job) && (
        <Row>
          <Button type="submit" variant={hasResult ? 'default' : 'primary'} icon={Play} disabled={!wish}>
            Convert and measure
          </Button>
        </Row>
      )}
    </form>
  );
}

function Result({ search, applied }: { search: SearchView; applied: AppliedConversion | null }) {
  const picked = usePicked()!;
  const isStale = useData(
    ({ status }) => !!status && JSON.stringify(status.choice) !== JSON.stringify(search.data),
  );
  const { candidates, leftOut, explanation, wish, gpu } = search;
  return (
    <Stack className={styles.block}>
      {isStale && <Callout tone="warning">These were measured on other data than is chosen now.</Callout>}
      {applied && !candidates.some(({ isInUse }) => isInUse) && (
        <Callout>
          The working copy is still the earlier conversion to {PRECISION_NAMES[applied.precision]}.
        </Callout>
      )}
      <Chart search={search} picked={picked} />
      <CandidateTable search={search} picked={picked} />
      <CandidateCard key={picked.precision} search={search} candidate={picked} />
      {(wish.target === 'auto' || gpu) && <p className="caption">{explanation}</p>}
      {leftOut.length > 0 && (
        <Disclosure
          title={`Left out: ${leftOut.map(({ precision }) => PRECISION_NAMES[precision]).join(', ')}`}
        >
          {[...new Set(leftOut.map(({ reason }) => reason))].map((reason) => (
            <p key={reason} className="caption">
              {reason}
            </p>
          ))}
          <p className="caption">To try one of these alone, choose it as the target.</p>
        </Disclosure>
      )}
    </Stack>
  );
}

function Buried({ applied: { step, precision } }: { readonly applied: AppliedConversion }) {
  const goBack = (
    <Button icon={Undo2} onClick={() => undo(step + 1).catch(showError)}>
      Undo what followed
    </Button>
  );
  return (
    <EmptyState icon={Gauge} title={`The working copy is in ${PRECISION_NAMES[precision]}`} actions={goBack}>
      It was changed after its conversion. Undo those changes to see the candidates, or to choose another.
    </EmptyState>
  );
}
