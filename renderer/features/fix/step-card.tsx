import { Undo2 } from 'lucide-react';
import { CONVERSION_STEP } from '../../../app/session/api/precision.ts';
import type { FixStep } from '../../../app/tasks/fix/contract.ts';
import {
  awaitsConsent,
  describeStep,
  formatCosine,
  formatDifference,
} from '../../../app/tasks/fix/proof-text.ts';
import type { Trial } from '../../../app/tasks/fix/proof/proof.ts';
import { IconButton } from '../../components/button.tsx';
import { Disclosure, Row, Spacer, Stack, Table } from '../../components/layout.tsx';
import { ToneIcon } from '../../components/status.tsx';
import { formatCount, formatShape } from '../../text/format.ts';
import styles from './fix.module.css';
import { LabelBadge } from './label-badge.tsx';
import { UnprovedButton } from './unproved-button.tsx';

/** A decoder with a cache has a hundred inputs and outputs. */
const MOST_ROWS = 6;

interface StepCardProps {
  readonly step: FixStep;
  readonly undo?: { readonly label: string; readonly disabled: boolean; run(): void };
}

export function StepCard({ step, undo }: StepCardProps) {
  const { title, label, kept, proof, replacedNodes, interfaceChanges, cost } = step;
  const isUnproved = kept ? proof.outcome !== 'proved' : awaitsConsent(step);
  const tone = isUnproved ? 'warning' : kept ? 'success' : 'error';
  return (
    <li aria-label={title} className={styles.card}>
      <Row>
        <strong>{title}</strong>
        <Spacer />
        {undo && (
          <IconButton
            icon={Undo2}
            size="small"
            label={undo.label}
            disabled={undo.disabled}
            onClick={undo.run}
          />
        )}
      </Row>
      <Row wrap>
        <LabelBadge label={label} />
        {replacedNodes > 0 && <span className={styles.small}>{formatCount(replacedNodes, 'node')}</span>}
      </Row>
      <div className={styles.outcome}>
        <ToneIcon tone={tone} />
        <p>{step.id === CONVERSION_STEP ? proof.reason : describeStep(step)}</p>
      </div>
      {[...interfaceChanges, ...(kept && cost ? [cost] : [])].map((sentence) => (
        <p key={sentence} className={styles.interface}>
          {sentence}
        </p>
      ))}
      {awaitsConsent(step) && <UnprovedButton step={step} />}
      {proof.trials.length > 0 && (
        <Disclosure title="What was compared">
          {proof.trials.map((trial, nth) => (
            <TrialTable key={nth} trial={trial} />
          ))}
        </Disclosure>
      )}
    </li>
  );
}

function TrialTable({ trial: { source, inputs, outputs } }: { readonly trial: Trial }) {
  const worstFirst = outputs.toSorted(
    (a, b) => (b.maxDifference ?? Number.MAX_VALUE) - (a.maxDifference ?? Number.MAX_VALUE),
  );
  const shapes = inputs.slice(0, MOST_ROWS).map(({ name, shape }) => `${name} ${formatShape(shape)}`);
  return (
    <Stack gap={2}>
      <p className={styles.small}>
        {source === 'seeded' ? 'Seeded' : 'Your'} inputs: {shapes.join(', ')}
        {inputs.length > MOST_ROWS && ', …'}
      </p>
      <Table className={styles.trial}>
        <thead>
          <tr>
            <th>Output</th>
            <th data-numeric>Difference</th>
            <th data-numeric>Cosine</th>
          </tr>
        </thead>
        <tbody>
          {worstFirst.slice(0, MOST_ROWS).map(({ name, maxDifference, cosine }) => (
            <tr key={name}>
              <td title={name}>{name}</td>
              <td data-numeric>{formatDifference(maxDifference)}</td>
              <td data-numeric>{formatCosine(cosine)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      {outputs.length > MOST_ROWS && (
        <p className={styles.small}>{formatCount(outputs.length - MOST_ROWS, 'other output')} differ less.</p>
      )}
    </Stack>
  );
}
