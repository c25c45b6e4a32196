import { Redo2, Save, WandSparkles } from 'lucide-react';
import type { Obstruction } from '../../../app/tasks/fix/contract.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Row, Section } from '../../components/layout.tsx';
import { Spinner } from '../../components/progress.tsx';
import { useCheck } from '../../stores/check.ts';
import { useJobs } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { formatCount } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { DataLine } from '../data/data-line.tsx';
import { undo } from './actions.ts';
import styles from './fix.module.css';
import { OfferCard } from './offer-card.tsx';
import { openInputs } from './pin-dialog.tsx';
import { StepCard } from './step-card.tsx';
import { panelJob, useFixes, useIsBusy, useOffers } from './store.ts';

export function FixesPanel({ model }: { readonly model: ModelView }) {
  return (
    <>
      <JobView job={useJobs(panelJob)} className={styles.progress} />
      <Rejected />
      <Available model={model} />
      <Applied />
      <Undone />
      <Tools model={model} />
    </>
  );
}

function Rejected() {
  const rejected = useOffers((state) => state.rejected);
  if (rejected.length === 0) return null;
  return (
    <Section title="Not kept">
      <ul aria-label="Fixes not kept" className={styles.cards}>
        {rejected.map((step, nth) => (
          <StepCard key={nth} step={step} />
        ))}
      </ul>
    </Section>
  );
}

function Available({ model }: { readonly model: ModelView }) {
  const found = useOffers((state) => state.offers);
  const isBusy = useIsBusy();
  const result = useCheck((state) => state.result);
  const offered = new Set(found?.offers.flatMap(({ blockers }) => blockers));
  const left = (result?.blockers.length ?? 0) - offered.size;
  const fixAll = offered.size > 0 && (
    <Button size="small" icon={WandSparkles} disabled={isBusy} onClick={() => runCommand('fix.all')}>
      Fix all…
    </Button>
  );
  return (
    <Section title="Available" aside={fixAll}>
      {!found || !result ? (
        <Row className={styles.small}>
          <Spinner />
          {result?.progress === null ? 'Looking for fixes…' : 'Waiting for TensorRT…'}
        </Row>
      ) : (
        <>
          {found.offers.length > 0 && (
            <ul aria-label="Available fixes" className={styles.cards}>
              {found.offers.map((offer) => (
                <OfferCard key={offer.id} model={model} offer={offer} />
              ))}
            </ul>
          )}
          {left > 0 && (
            <p className={styles.small}>
              {formatCount(left, 'blocker has', 'blockers have')} no automatic fix. Problems says what to do
              about {left > 1 ? 'them' : 'it'}.
            </p>
          )}
          {distinct(found.obstructions).map((sentence) => (
            <p key={sentence} className={styles.small}>
              {sentence}
            </p>
          ))}
          {result.blockers.length === 0 && <p className={styles.small}>{NOTHING_TO_FIX[result.verdict]}</p>}
        </>
      )}
    </Section>
  );
}

const NOTHING_TO_FIX = {
  builds: 'Nothing to fix: the model builds.',
  parses: 'The parser refuses nothing. The builder has not been asked yet.',
  unchecked: 'TensorRT has refused nothing, and fixes answer only what it refuses.',
  blocked: '',
};

function distinct(obstructions: readonly Obstruction[]): string[] {
  return [
    ...new Set(obstructions.map(({ title, reason }) => `“${title}” does not apply, because ${reason}.`)),
  ];
}

function Applied() {
  const history = useFixes((state) => state.history);
  const disabled = useIsBusy();
  if (!history?.steps.length) return null;
  const { steps, savedTo } = history;
  const save = (
    <Button size="small" icon={Save} disabled={disabled} onClick={() => runCommand('fix.saveAs')}>
      Save as…
    </Button>
  );
  return (
    <Section title="Applied" aside={save}>
      <p className={styles.small}>
        {savedTo ? `Saved as ${baseName(savedTo)}.` : 'In a working copy. The file is unchanged.'}
      </p>
      <ol aria-label="Applied fixes" className={styles.cards}>
        {steps.map((step, nth) => {
          const label = nth === steps.length - 1 ? 'Undo' : 'Undo this and what follows';
          return (
            <StepCard
              key={nth}
              step={step}
              undo={{ label, disabled, run: () => void undo(nth).catch(showError) }}
            />
          );
        })}
      </ol>
    </Section>
  );
}

function Undone() {
  const undone = useFixes(({ history }) => history?.undone);
  const disabled = useIsBusy();
  if (!undone?.length) return null;
  const redo = (
    <Button size="small" icon={Redo2} disabled={disabled} onClick={() => runCommand('fix.redo')}>
      Redo
    </Button>
  );
  return (
    <Section title="Undone" aside={redo}>
      <ol aria-label="Undone fixes" className={styles.small}>
        {undone.map((title, nth) => (
          <li key={nth}>{title}</li>
        ))}
      </ol>
    </Section>
  );
}

function Tools({ model }: { readonly model: ModelView }) {
  const isBusy = useIsBusy();
  const hasLostWeights = useOffers(({ lostWeights }) => lostWeights.length > 0);
  const tool = (command: string, title: string) => (
    <Button size="small" disabled={isBusy} onClick={() => runCommand(command)}>
      {title}
    </Button>
  );
  return (
    <Section title="Tools">
      <Row wrap gap={6}>
        {hasLostWeights && tool('fix.relinkWeights', 'Relink weights…')}
        {tool('precision.convert', 'Convert to FP16 or INT8…')}
        {openInputs(model).length > 0 && tool('fix.pinShapes', 'Pin input shapes…')}
      </Row>
      <DataLine lead="Each change is proved in ONNX Runtime, on" />
    </Section>
  );
}
