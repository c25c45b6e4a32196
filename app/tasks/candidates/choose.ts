/** Which candidate wins, and the sentences that say why. */
import { formatError } from '../../runtime/measure/format-error.ts';
import {
  needsData,
  PRECISION_SUBJECTS,
  type Precision,
  type QuantizeReport,
} from '../quantize/result/contract.ts';
import type { Candidate, CandidateReport } from './contract.ts';

/** Two builds of one model often differ by 2 or 3%. A less exact engine must win by more. */
const CLEAR_GAIN = 1.05;

/** Each engine's median time in each of the rounds in which they took turns. */
export type Rounds = ReadonlyMap<Precision, readonly number[]>;

const nameOf = ({ precision }: Candidate) => PRECISION_SUBJECTS[precision];
const timeOf = ({ engine }: Candidate) => engine?.medianMilliseconds ?? Infinity;
const isNarrow = ({ precision }: Pick<Candidate, 'precision'>) =>
  !['fp32', 'fp16', 'bf16'].includes(precision);

/** The budget or TensorRT may have sent every node back to more bits. */
export function usesTarget({ target, nodes }: QuantizeReport): boolean {
  return nodes.some(({ precision }) => precision === target);
}

/** FP16 is the one to beat. Where nothing is known to hold the budget, the model stays as it is. */
export function chooseFastest(candidates: readonly Candidate[], rounds: Rounds): Candidate {
  const holders = candidates.filter(({ verdict }) => verdict === 'holds');
  const named = (wanted: Precision) => holders.find(({ precision }) => precision === wanted);
  const [fp32, fp16] = [named('fp32'), named('fp16')];
  const isClearlyFaster = (one: Candidate, other: Candidate) =>
    rounds
      .get(one.precision)
      ?.every((time, round) => time * CLEAR_GAIN <= (rounds.get(other.precision)?.[round] ?? 0));

  const usual = fp16 && !(fp32?.engine && timeOf(fp32) <= timeOf(fp16)) ? fp16 : fp32;
  const others = holders
    .filter((candidate) => candidate !== fp32 && candidate !== fp16 && candidate.engine)
    .sort((a, b) => (a.error ?? 0) - (b.error ?? 0));
  let best = usual;
  for (const other of others) if (!best || isClearlyFaster(other, best)) best = other;
  return best ?? candidates.find(({ precision }) => precision === 'fp32')!;
}

export interface Outcome extends Pick<CandidateReport, 'candidates' | 'leftOut'> {
  readonly chosen: Candidate;
  readonly isAuto: boolean;
  /** A clause, where no engine could be run. */
  readonly whyUnmeasured: string | null;
}

export function explainChoice(outcome: Outcome): string {
  const { candidates, chosen, isAuto, whyUnmeasured } = outcome;
  const unmeasured = whyUnmeasured ? [`Speed was not measured, because ${whyUnmeasured}.`] : [];
  if (isAuto) return [...unmeasured, ...explainAuto(outcome)].join(' ');
  if (chosen.verdict !== 'holds')
    return [`${nameOf(chosen)} ${MISSES[chosen.verdict]}.`, chosen.reason].join(' ');
  if (chosen.conversion && !usesTarget(chosen.conversion))
    return [`The budget holds, but no node was left in ${nameOf(chosen)}.`, ...unmeasured].join(' ');
  const fp16 = candidates.find((each) => each.precision === 'fp16' && each !== chosen && each.engine);
  const verdict = `${nameOf(chosen)} holds the budget of ${formatError(chosen.maxError)}`;
  if (!fp16 || !chosen.engine)
    return [`${verdict}${chosen.engine ? '' : ' on the CPU'}.`, ...unmeasured].join(' ');
  const pays = timeOf(chosen) * CLEAR_GAIN <= timeOf(fp16) || fp16.verdict !== 'holds';
  return pays
    ? `${verdict}, and ${compareTimes(chosen, fp16)}.`
    : `${verdict}, but it does not pay on this GPU: it ${compareTimes(chosen, fp16)}.`;
}

const MISSES = {
  exceeds: 'misses the budget',
  unchecked: 'could not be checked',
  failed: 'does not build or run',
} as const;

function explainAuto({ candidates, leftOut, chosen }: Outcome): string[] {
  const fp16 = candidates.find(({ precision }) => precision === 'fp16');
  const unconverted = leftOut.find(({ precision }) => precision === 'fp16')?.reason;
  const aboutFp16 =
    unconverted ?? (fp16 && fp16.verdict !== 'holds' ? `FP16 ${MISSES[fp16.verdict]}.` : null);
  const before = aboutFp16 ? [aboutFp16] : [];
  if (chosen.verdict !== 'holds' || (!chosen.engine && chosen !== fp16))
    return [...before, 'So the model keeps its own types.'];
  if (!chosen.engine)
    return [`FP16 was chosen, since it holds the budget of ${formatError(chosen.maxError)} on the CPU.`];

  const wanted = chosen === fp16 || fp16?.verdict !== 'holds' ? 'fp32' : 'fp16';
  const rival = candidates.find((each) => each.precision === wanted && each !== chosen && each.engine);
  const winner = unconverted && chosen.precision === 'fp32' ? 'The model as it is' : nameOf(chosen);
  const won = `${winner} is the best choice within the budget${rival ? `: it ${compareTimes(chosen, rival)}` : ''}.`;
  if (isNarrow(chosen)) return [...before, won];
  const losses = candidates.filter(isNarrow).map((each) => {
    const isSlower = each.engine && timeOf(each) >= timeOf(chosen);
    if (isSlower) return `${nameOf(each)} ${compareTimes(each, chosen)}`;
    if (each.verdict !== 'holds') return `${nameOf(each)} ${MISSES[each.verdict]}`;
    return `${nameOf(each)} ${each.engine ? `is not clearly faster than ${nameOf(chosen)}` : 'was not timed'}`;
  });
  const untried = leftOut.find(({ precision }) => precision !== 'fp32' && needsData(precision))?.reason;
  return [
    ...before,
    won,
    ...(losses.length
      ? [`8 bits do not pay here: ${losses.join('; ')}.`]
      : untried
        ? [firstSentence(untried)]
        : []),
  ];
}

/** The rest may quote a runtime at length. */
const firstSentence = (text: string) => text.split(/(?<=\.) /)[0]!;

function compareTimes(one: Candidate, other: Candidate): string {
  const gain = timeOf(other) / timeOf(one);
  if (gain >= CLEAR_GAIN) return `is ${gain.toFixed(2)} times as fast as ${nameOf(other)}`;
  if (1 / gain >= CLEAR_GAIN) return `takes ${(1 / gain).toFixed(2)} times as long as ${nameOf(other)}`;
  return `is within 5% of the speed of ${nameOf(other)}`;
}
