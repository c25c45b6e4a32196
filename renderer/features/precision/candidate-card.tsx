import { Check, Package, Undo2 } from 'lucide-react';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import type { CandidateView, SearchView } from '../../../app/session/api/precision.ts';
import { PRECISION_NAMES, PRECISION_SUBJECTS } from '../../../app/tasks/quantize/result/contract.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Disclosure, Row, Stack } from '../../components/layout.tsx';
import { isRunning, useJob } from '../../stores/jobs.ts';
import { showError } from '../../stores/toasts.ts';
import { formatCount, formatNumber } from '../../text/format.ts';
import { chooseCandidate } from './actions.ts';
import { VERDICTS } from './chart.tsx';

interface CardProps {
  readonly search: SearchView;
  readonly candidate: CandidateView;
}

function titleOf({ precision, verdict, maxError }: CandidateView): string {
  const [name, budget] = [PRECISION_SUBJECTS[precision], formatError(maxError)];
  return {
    holds: `${name} holds the budget of ${budget}`,
    exceeds: `${name} cannot hold the budget of ${budget}`,
    failed: `${name} gives no working engine`,
    unchecked: `The error of ${name} is not known`,
  }[verdict];
}

function describeError({ error, milliseconds, conversion }: CandidateView): string {
  const worst = !milliseconds && conversion && conversion.inputs.judged > 1 && conversion.worst;
  const atWorst = worst && worst.error > 0 ? `, and ${formatError(worst.error)} on ${worst.name}` : '';
  return error === null ? '' : `Its error is ${formatError(error)}${atWorst}.`;
}

function describeSpeed({ milliseconds, precision }: CandidateView, { candidates }: SearchView): string {
  // FP16 is the one to beat for fewer bits, since it is nearly always to be had.
  const others = candidates.filter((other) => other.milliseconds && other.precision !== precision);
  const base =
    others.find((other) => other.precision === 'fp16') ?? others.find((other) => other.precision === 'fp32');
  if (!milliseconds || !base) return '';
  const ratio = base.milliseconds! / milliseconds;
  return `It runs at ${ratio.toFixed(2)} times the speed of ${PRECISION_NAMES[base.precision]}.`;
}

function describeSource({ error, conversion, milliseconds }: CandidateView, gpu: string | null): string {
  if (!conversion || error === null) return '';
  const { origin, description, samples, judged, unseen } = conversion.inputs;
  if (milliseconds)
    return `Measured by an engine on ${gpu}, on ${origin === 'made-up' ? 'made-up inputs' : description}.`;
  return unseen && judged < samples
    ? `Measured by the CPU, on ${formatNumber(judged)} of the ${description}. The search did not see them.`
    : `Measured by the CPU, on ${description}.`;
}

export function CandidateCard({ search, candidate }: CardProps) {
  const { precision, verdict, reason, conversion, backOffs } = candidate;
  const isOriginal = precision === 'fp32' && verdict === 'holds';
  const isHollow = verdict === 'holds' && candidate.nodeCount === 0;
  const notes = [...backOffs.map(({ explanation }) => explanation), ...(conversion?.notes ?? [])];
  return (
    <Stack role="status" aria-label="Candidate">
      {isOriginal ? (
        <Callout title="FP32 is the model as it was">The others are measured against it.</Callout>
      ) : (
        <Callout
          tone={isHollow ? 'warning' : VERDICTS[verdict].tone}
          title={isHollow ? `No node is left in ${PRECISION_NAMES[precision]}` : titleOf(candidate)}
        >
          {reason || describeError(candidate)} {describeSpeed(candidate, search)}
        </Callout>
      )}
      <Actions candidate={candidate} />
      <p className="caption">{describeSource(candidate, search.gpu)}</p>
      {notes.length > 0 && (
        <Disclosure
          title={formatCount(notes.length, 'note')}
          defaultOpen={conversion?.inputs.origin !== 'user'}
        >
          {notes.map((note) => (
            <p key={note} className="caption">
              {note}
            </p>
          ))}
        </Disclosure>
      )}
    </Stack>
  );
}

function Actions({ candidate }: Pick<CardProps, 'candidate'>) {
  const { precision, verdict, nodeCount, isInUse } = candidate;
  const disabled = isRunning(useJob('precision.search'));
  if (precision === 'fp32' && isInUse) return null;
  if (precision !== 'fp32' && !isInUse && (verdict === 'exceeds' || verdict === 'failed' || nodeCount === 0))
    return null;
  const choose = () => chooseCandidate(candidate).catch(showError);
  return (
    <Row wrap gap={6}>
      {isInUse ? (
        <>
          <Button variant="primary" icon={Package} onClick={() => runCommand('export.engine')}>
            Export it…
          </Button>
          <Button icon={Undo2} onClick={() => runCommand('fix.undo')}>
            Undo
          </Button>
        </>
      ) : (
        <Button variant="primary" icon={Check} disabled={disabled} onClick={choose}>
          {precision === 'fp32' ? 'Go back to FP32' : `Use ${PRECISION_NAMES[precision]}`}
        </Button>
      )}
    </Row>
  );
}
