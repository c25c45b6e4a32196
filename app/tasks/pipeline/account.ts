/** What was done before the build, in words that are the same on the screen and on the terminal. */
import { formatBytes, formatCount } from '../../base/counts.ts';
import { formatError } from '../../runtime/measure/format-error.ts';
import type { Candidate, CandidateReport } from '../candidates/contract.ts';
import type { FixStep } from '../fix/contract.ts';
import { LABEL_NAMES } from '../fix/proof-text.ts';
import { PRECISION_NAMES } from '../quantize/result/contract.ts';
import type { Row } from '../run/record-text.ts';
import { formatMilliseconds } from '../run/run-text.ts';

/** One row for each fix that was kept, and one for each change that it makes to the inputs or outputs. */
export function describeFixes(steps: readonly FixStep[]): Row[] {
  return steps
    .filter(({ kept }) => kept)
    .flatMap(({ title, label, proof, replacedNodes, interfaceChanges }): Row[] => {
      const facts = [
        ...(replacedNodes ? [formatCount(replacedNodes, 'node')] : []),
        LABEL_NAMES[label].toLowerCase(),
        proof.outcome === 'proved'
          ? `proved on ${proof.data ? 'your data' : 'made-up inputs'}`
          : 'not proved',
        ...(proof.byRegions ? ["but only region by region: the model's outputs differ"] : []),
      ];
      return [
        ['Fix', `${title} (${facts.join(', ')})`],
        ...interfaceChanges.map((change): Row => ['Interface', change]),
      ];
    });
}

const VERDICTS: Readonly<Record<Candidate['verdict'], string>> = {
  holds: 'holds',
  exceeds: 'over budget',
  unchecked: 'not checked',
  failed: 'failed',
};

/** The first row holds the headings. */
export function candidateTable({ candidates, chosen, gpu }: CandidateReport): string[][] {
  const rows = candidates.map(({ precision, error, maxError, engine, weightBytes, verdict }) => [
    PRECISION_NAMES[precision],
    error === null ? 'unknown' : formatError(error) + (gpu && !engine ? ' (CPU)' : ''),
    formatError(maxError),
    ...(gpu ? [engine ? formatMilliseconds(engine.medianMilliseconds) : 'not run'] : []),
    formatBytes(weightBytes),
    precision === chosen && verdict === 'holds' ? 'chosen' : VERDICTS[verdict],
  ]);
  return [['', gpu ? 'Error' : 'CPU error', 'Budget', ...(gpu ? ['Latency'] : []), 'Weights', ''], ...rows];
}

/** Full sentences on the choice, and on the conversion that was chosen. */
export function describeChoice({ candidates, chosen, explanation }: CandidateReport): string[] {
  const { conversion, backOffs, engine } = candidates.find(({ precision }) => precision === chosen)!;
  const inputs = conversion?.inputs;
  const basis =
    !inputs || conversion.error === null
      ? []
      : inputs.origin === 'made-up'
        ? ['The inputs were made up. Real ones give a surer result (--data).']
        : engine
          ? []
          : [
              `The error is that of ${formatCount(inputs.judged, 'sample')}${inputs.unseen ? ' that the conversion did not see' : ''}, out of ${inputs.description}.`,
            ];
  return [
    explanation,
    ...backOffs.map((backOff) => backOff.explanation),
    ...basis,
    ...(conversion?.notes ?? []),
  ];
}
