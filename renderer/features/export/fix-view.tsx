/** The first step for a blocked model. Its fixes go into the working copy, where they can be seen and undone. */
import { WandSparkles } from 'lucide-react';
import type { Offer } from '../../../app/tasks/fix/contract.ts';
import { describeStep } from '../../../app/tasks/fix/proof-text.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CancelOrSubmit, Dialog } from '../../components/dialog.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Row, Spacer, Stack } from '../../components/layout.tsx';
import { Spinner } from '../../components/progress.tsx';
import { useCheck } from '../../stores/check.ts';
import { useDocument } from '../../stores/document.ts';
import { cancelJob, isRunning, useJob } from '../../stores/jobs.ts';
import { formatCount } from '../../text/format.ts';
import { fixAll } from '../fix/actions.ts';
import { ConsentFields } from '../fix/consent-fields.tsx';
import { LabelBadge } from '../fix/label-badge.tsx';
import { useFixes, useOffers } from '../fix/store.ts';
import styles from './export.module.css';
import { PathSteps } from './path-steps.tsx';
import { useExport } from './store.ts';

interface Props {
  /** Null where the parser refuses the model, so that there is no form to go on to. */
  readonly onSkip: (() => void) | null;
  readonly onProblems: () => void;
  readonly onClose: () => void;
}

export function FixView({ onSkip, onProblems, onClose }: Props) {
  const job = useJob('fix.all');
  const name = useDocument(({ model }) => model?.document.name);
  const consents = useExport((state) => state.consents);
  const offers = useOffers((state) => state.offers?.offers);
  const isFixing = isRunning(job);
  const canFix = !!offers?.some(({ label }) => label === 'exact' || consents.consent.includes(label));
  const skip = onSkip && (
    <Button variant="ghost" onClick={onSkip}>
      Go on without fixing
    </Button>
  );
  const footer = isFixing ? (
    <Button data-autofocus onClick={() => cancelJob(job)}>
      Stop fixing
    </Button>
  ) : offers?.length === 0 ? (
    <>
      {skip}
      <Spacer />
      <Button onClick={onClose}>Close</Button>
      <Button data-autofocus variant="primary" onClick={onProblems}>
        Show the problems
      </Button>
    </>
  ) : (
    <>
      <Button variant="ghost" onClick={onProblems}>
        Show the problems
      </Button>
      {skip}
      <Spacer />
      <CancelOrSubmit data-autofocus icon={WandSparkles} disabled={!canFix} onCancel={onClose}>
        Fix and continue
      </CancelOrSubmit>
    </>
  );
  return (
    <Dialog
      title="Export engine"
      description={`${name} is blocked, and must be fixed first. A fix does not change your file.`}
      width={640}
      footer={footer}
      onSubmit={() => canFix && !isFixing && void fixAll(consents)}
      onClose={onClose}
    >
      <PathSteps current="fix" without={['convert']} />
      <JobView job={job} hasCancel={false} />
      {!isFixing && <Tried />}
      {!isFixing && !offers && (
        <Row className="muted">
          <Spinner /> Looking for fixes…
        </Row>
      )}
      {!isFixing && offers && (
        <>
          <Offers offers={offers} />
          <Unfixable offers={offers} />
          {offers.length > 0 && !canFix && <p>No exact fix applies. To go on, give your consent here.</p>}
          {offers.length > 0 && (
            <ConsentFields value={consents} onChange={(next) => useExport.setState({ consents: next })} />
          )}
        </>
      )}
    </Dialog>
  );
}

function Tried() {
  const applied = useFixes(({ history }) => history?.steps) ?? [];
  const rejected = useOffers((state) => state.rejected);
  return (
    <Stack>
      {applied.length > 0 && (
        <Callout title={`It is still blocked after ${formatCount(applied.length, 'change')}`}>
          {[...new Set(applied.map(({ title }) => `${title}.`))].join(' ')}
        </Callout>
      )}
      {rejected.map((step, at) => (
        <Callout key={at} tone="warning" title={`Not kept: ${step.title}`}>
          {describeStep(step)}
        </Callout>
      ))}
    </Stack>
  );
}

function Offers({ offers }: { readonly offers: readonly Offer[] }) {
  if (offers.length === 0) return null;
  return (
    <ul aria-label="Fixes" className={styles.offers}>
      {offers.map(({ id, title, label, description, blockers, preview }) => (
        <li key={id}>
          <Row>
            <strong>{title}</strong>
            <LabelBadge label={label} />
            <Spacer />
            <span className="caption">{formatCount(blockers.length, 'blocker')}</span>
          </Row>
          <p className="caption">{[description, ...preview.interfaceChanges].join(' ')}</p>
        </li>
      ))}
    </ul>
  );
}

function Unfixable({ offers }: { readonly offers: readonly Offer[] }) {
  const result = useCheck((check) => check.result);
  const offered = new Set(offers.flatMap(({ blockers }) => blockers));
  const left = result?.blockers.filter((_, at) => !offered.has(at)) ?? [];
  if (left.length === 0) return null;
  const causes = new Set(left.map(({ cause }) => `${result!.causes[cause]!.title}.`));
  return (
    <Callout
      tone="error"
      title={`${formatCount(left.length, 'blocker has', 'blockers have')} no automatic fix`}
    >
      {[...causes].join(' ')} The Problems panel says what to do.
    </Callout>
  );
}
