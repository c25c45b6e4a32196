/** Times the engines that hold the budget in turns, with one on the GPU at a time. */
import { AppError } from '../../base/errors.ts';
import type { Batch } from '../../runtime/data/data-set.ts';
import { engineBatches } from '../../runtime/data/run-inputs.ts';
import type { BuiltEngine } from '../export/contract.ts';
import type { Precision } from '../quantize/result/contract.ts';
import type { CompletedRun } from '../run/contract.ts';
import { latencyOf } from '../run/run-engine.ts';
import type { Rounds } from './choose.ts';
import type { Contest, Entrant } from './try-candidate.ts';

type Latency = CompletedRun['latency'];

/** A GPU's clock drifts with its heat and with its other users, so one timing of each engine is not enough. */
const ROUNDS = 3;

/** An engine that fails in its turn drops out, and the others go on. */
export async function timeInTurns(
  contest: Contest,
  tried: ReadonlyMap<Precision, Entrant>,
): Promise<{ timed: ReadonlyMap<Precision, Entrant>; rounds: Rounds }> {
  const timed = new Map(tried);
  const rivals = new Map<Precision, Latency[]>();
  for (const [precision, { candidate }] of tried)
    if (candidate.engine && candidate.verdict === 'holds') rivals.set(precision, []);

  for (let round = 0; rivals.size > 1 && round < ROUNDS; round++) {
    for (const [precision, latencies] of rivals) {
      const entrant = tried.get(precision)!;
      const { signal, onProgress } = contest.watcher(precision, 'verify');
      onProgress?.({ text: 'Timing the engines in turns', fraction: round / ROUNDS, phases: [] });
      try {
        latencies.push(await timeOnce(contest, entrant.built!.engine, signal));
      } catch (error) {
        if (!(error instanceof AppError)) throw error;
        rivals.delete(precision);
        timed.set(precision, withFailure(entrant, error.message));
        await contest.workshop!.recover(signal);
      }
    }
  }

  const rounds = new Map<Precision, number[]>();
  for (const [precision, latencies] of rivals) {
    if (!latencies.length) continue;
    const times = latencies.map(({ medianMilliseconds }) => medianMilliseconds);
    rounds.set(precision, times);
    timed.set(precision, withLatency(tried.get(precision)!, latencies));
  }
  return { timed, rounds };
}

async function timeOnce(
  { reference, inputs, workshop }: Contest,
  engine: BuiltEngine,
  signal?: AbortSignal,
): Promise<Latency> {
  using runner = workshop!.load(engine);
  const batches = engineBatches(reference, await runner.describe(signal), inputs, signal);
  const first = (await batches.next()).value as Batch;
  await batches.return(undefined);
  return latencyOf((await runner.time(first.inputs, signal)).milliseconds);
}

/** Its run has failed too, so that the engine is never saved in place of a good one. */
function withFailure({ candidate, model, built }: Entrant, cause: string): Entrant {
  const reason = `Its engine ran at first, and failed when it was timed again. ${cause}`;
  // Without an engine, a candidate's error is the CPU's.
  const error = candidate.conversion ? candidate.conversion.error : 0;
  return {
    candidate: { ...candidate, verdict: 'failed', reason, error, engine: null },
    model,
    built: { engine: built!.engine, run: { status: 'failed', reason: cause } },
  };
}

/** The middle round stands for the engine, in the table and in its own report. */
function withLatency(entrant: Entrant, rounds: readonly Latency[]): Entrant {
  const { candidate, built } = entrant;
  if (built?.run.status !== 'ran') return entrant;
  const latency = rounds.toSorted((a, b) => a.medianMilliseconds - b.medianMilliseconds)[
    Math.floor(rounds.length / 2)
  ]!;
  const engine = { ...candidate.engine!, medianMilliseconds: latency.medianMilliseconds };
  return {
    ...entrant,
    candidate: { ...candidate, engine },
    built: { ...built, run: { ...built.run, latency } },
  };
}
