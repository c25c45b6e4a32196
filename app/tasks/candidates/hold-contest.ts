/** Tries the precisions that fit, times their engines in turns, and picks one. */
import { AppError } from '../../base/errors.ts';
import { CANNOT_MEASURE } from '../quantize/job/scorer.ts';
import { TARGETS, type Precision } from '../quantize/result/contract.ts';
import { chooseFastest, explainChoice } from './choose.ts';
import type { CandidateReport } from './contract.ts';
import { computesIn, refuseUnsupported, whyNotWorthTrying, whyUnsupported, type Targets } from './fitting.ts';
import { timeInTurns } from './time-in-turns.ts';
import { tryCandidate, type Contest, type Entrant } from './try-candidate.ts';

export interface Rules {
  /** Null without TensorRT. */
  readonly targets: Targets | null;
  readonly all: boolean;
  /** A clause on why the contest has no workshop. */
  readonly whyUnmeasured: string | null;
}

export interface Standings {
  readonly report: CandidateReport;
  readonly entrants: ReadonlyMap<Precision, Entrant>;
}

const BY_EXACTNESS: readonly Precision[] = ['fp32', ...TARGETS];

const UNSUITED = new Set([
  'nothing-to-convert',
  'opset-too-old',
  'cannot-calibrate',
  CANNOT_MEASURE,
  'runtime-crashed',
]);

export async function holdContest(contest: Contest, rules: Rules): Promise<Standings> {
  const { target } = contest.wish;
  const { tried, leftOut } =
    target === 'auto' ? await tryAll(contest, rules) : await tryOne(contest, target, rules);
  const { timed, rounds } = await timeInTurns(contest, tried);
  const entrants = BY_EXACTNESS.flatMap((precision) => timed.get(precision) ?? []);
  const candidates = entrants.map(({ candidate }) => candidate);
  const chosen =
    candidates.find(({ precision }) => precision === target) ?? chooseFastest(candidates, rounds);
  const isTimed = candidates.some(({ engine }) => engine);
  const whyUnmeasured = isTimed ? null : (rules.whyUnmeasured ?? 'no engine ran');
  const explanation = explainChoice({
    candidates,
    leftOut,
    chosen,
    isAuto: target !== chosen.precision,
    whyUnmeasured,
  });
  const gpu = isTimed ? contest.workshop!.gpu.name : null;
  return {
    report: { candidates, leftOut, chosen: chosen.precision, explanation, gpu },
    entrants: new Map(entrants.map((entrant) => [entrant.candidate.precision, entrant])),
  };
}

interface Field {
  readonly tried: Map<Precision, Entrant>;
  readonly leftOut: CandidateReport['leftOut'][number][];
}

/** A precision that the user did not ask for may turn out not to suit the model. */
async function tryIfSuited(contest: Contest, field: Field, precision: Precision, timeToBeat?: number) {
  try {
    field.tried.set(precision, await tryCandidate(contest, precision, timeToBeat));
  } catch (error) {
    if (!(error instanceof AppError) || !UNSUITED.has(error.code)) throw error;
    field.leftOut.push({ precision, reason: error.message });
  }
}

async function tryOne(contest: Contest, target: Precision, { targets, all }: Rules): Promise<Field> {
  if (targets) refuseUnsupported(target, targets);
  const field: Field = { tried: new Map(), leftOut: [] };
  // A model that was exported in this type is built as it is.
  if (computesIn(contest.reference, target)) await tryIfSuited(contest, field, target);
  else field.tried.set(target, await tryCandidate(contest, target));
  const entrant = field.tried.get(target);
  const isTimedBesideFp16 = target !== 'fp32' && target !== 'fp16' && entrant?.candidate.engine;
  if (isTimedBesideFp16) await tryIfSuited(contest, field, 'fp16', 0);
  if (!entrant || (all && target !== 'fp32')) await tryIfSuited(contest, field, 'fp32');
  return field;
}

async function tryAll(contest: Contest, { targets, all }: Rules): Promise<Field> {
  const field: Field = { tried: new Map(), leftOut: [] };
  const { tried, leftOut } = field;
  for (const target of TARGETS) {
    const candidates = Array.from(tried.values(), ({ candidate }) => candidate);
    const situation = {
      model: contest.reference,
      hasData: !!contest.inputs.data,
      measuresSpeed: candidates.some(({ engine }) => engine),
      all,
      fp16: tried.get('fp16')?.candidate,
    };
    const reason = (targets && whyUnsupported(target, targets)) ?? whyNotWorthTrying(target, situation);
    const times = candidates.flatMap(
      ({ verdict, engine }) => (verdict === 'holds' && engine?.medianMilliseconds) || [],
    );
    if (reason) leftOut.push({ precision: target, reason });
    else await tryIfSuited(contest, field, target, Math.min(...times));
    // FP16 comes first, since its conversion is quicker than a build in finding a mistyped pattern.
    if (target === 'fp16') await tryIfSuited(contest, field, 'fp32');
  }
  return field;
}
