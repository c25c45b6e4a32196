/** Words for a step, shared by the screen and the terminal. */
import { formatCount } from '../../base/counts.ts';
import type { FixStep } from './contract.ts';
import type { FixLabel } from './definition/fix-info.ts';
import type { Proof } from './proof/proof.ts';

export const LABEL_NAMES: Readonly<Record<FixLabel, string>> = {
  exact: 'Exact',
  approximate: 'Approximate',
  'changes-interface': 'Changes inputs or outputs',
};

export function formatDifference(difference: number | null): string {
  if (difference === null) return 'not comparable';
  return difference === 0 || difference >= 0.001
    ? String(Number(difference.toPrecision(2)))
    : difference.toExponential(1);
}

export function formatCosine(cosine: number): string {
  return cosine.toFixed(6);
}

function measurements({ maxDifference, cosine }: Proof): string {
  if (maxDifference === null || cosine === null) return '';
  if (maxDifference === 0) return 'identical results';
  return `largest difference ${formatDifference(maxDifference)}, cosine ${formatCosine(cosine)}`;
}

function parts({ regions, bodies }: Proof): string {
  const alone =
    regions > 1 ? `Each of the ${formatCount(regions, 'rewritten region')}` : 'The rewritten region';
  const entered = `${formatCount(bodies, 'branch or loop body was', 'branches or loop bodies were')} made to run.`;
  return [regions ? `${alone} also agrees when run alone.` : '', bodies ? entered : ''].join(' ').trim();
}

function describeProof(proof: Proof): string {
  const { outcome, reason, trials } = proof;
  const figures = measurements(proof);
  if (outcome === 'unprovable') return `Cannot be proved. ${reason}`;
  if (outcome === 'failed') return `Failed its proof${figures && ` (${figures})`}. ${reason}`;
  const shapes = new Set(trials.map(({ inputs }) => JSON.stringify(inputs)));
  const supplied = trials.filter(({ source }) => source === 'supplied').length;
  const seeded =
    shapes.size > 2
      ? `on made-up inputs of ${shapes.size} sizes`
      : shapes.size > 1
        ? 'on made-up inputs of two sizes'
        : trials.length > 1
          ? 'on two sets of inputs'
          : 'once';
  const extent = proof.data
    ? `on ${formatCount(supplied, 'sample')} of your data${supplied < trials.length ? ' and on made-up inputs' : ''}`
    : seeded;
  if (proof.byRegions) {
    const regions = formatCount(proof.regions, 'rewritten region agrees', 'rewritten regions agree');
    return `Proved region by region in ONNX Runtime ${extent}: ${regions}, and the outputs do not (${figures || 'their shapes differ'}). ${reason}`;
  }
  return [`Proved in ONNX Runtime ${extent}: ${figures}.`, parts(proof), reason].filter(Boolean).join(' ');
}

/** Whether the step was left out only because nothing shows that it is right. */
export function awaitsConsent({ kept, rejection, proof }: FixStep): boolean {
  return !kept && proof.outcome === 'unprovable' && rejection === proof.reason;
}

export function describeStep({ kept, rejection, proof }: FixStep): string {
  return kept || rejection === proof.reason ? describeProof(proof) : rejection;
}
