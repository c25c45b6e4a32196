/** Gathers the statistics of every tensor of a model, over any number of batches. */
import { constantOf } from '../../../model/onnx/constants.ts';
import { isFloat, type DataType } from '../../../model/onnx/data-type.ts';
import { MAIN_SCOPE, type NodeId, type TensorEntry, type TensorId } from '../../../model/onnx/model-index.ts';
import { StatisticsTally } from '../../../runtime/measure/statistics.ts';
import { weightStatistics } from '../../../runtime/measure/weight-statistics.ts';
import { BodyWalk } from '../../../runtime/stepwise/body-walk.ts';
import type { Plan } from '../../../runtime/stepwise/plan.ts';
import { holdsNumbers, isValue, numbersOf, type Gap, type Outcome } from '../../../runtime/stepwise/value.ts';
import type { Measured, Stop, TensorValues } from './contract.ts';
import type { Feed } from './feed.ts';
import { explainGap, nodeText, placeOf, tensorNames } from './places.ts';

interface Seen {
  readonly dtype: DataType;
  readonly shape: readonly number[];
  readonly tally: StatisticsTally;
}

/** The nodes that ONNX Runtime could not run, each with its first failure. */
export class Stops {
  private readonly found = new Map<NodeId, Stop>();

  constructor(private readonly plan: Plan) {}

  get all(): Stop[] {
    return [...this.found.values()];
  }

  note(gap: Gap, { label }: Feed): void {
    if (this.found.has(gap.node)) return;
    const sample = gap.stage === 'run' ? ` This first happened on ${label}.` : '';
    this.found.set(gap.node, {
      place: placeOf(this.plan, gap.node),
      explanation: explainGap(this.plan, gap) + sample,
    });
  }
}

export class ValuesMeter {
  private readonly seen = new Map<TensorId, Seen>();
  private readonly gaps = new Map<TensorId, Gap>();
  private readonly stops: Stops;
  /** The nodes whose bodies were not followed to their end. */
  private readonly cutShort = new Set<NodeId>();

  constructor(private readonly plan: Plan) {
    this.stops = new Stops(plan);
  }

  tallyOf(id: TensorId): StatisticsTally | undefined {
    return this.seen.get(id)?.tally;
  }

  /** Records the tensors inside Ifs, Loops and Scans, for one batch. */
  bodyWalk(feed: Feed): BodyWalk {
    return new BodyWalk({
      onValue: (id, value) => this.record(id, value, feed),
      onCutShort: ({ id }) => this.cutShort.add(id),
    });
  }

  record(id: TensorId, outcome: Outcome, feed: Feed): void {
    if (!isValue(outcome)) {
      this.gaps.set(id, outcome);
      return this.stops.note(outcome, feed);
    }
    const { dtype, dims } = outcome;
    const varies = this.plan.varying.has(id) || this.plan.index.tensors[id]!.scope !== MAIN_SCOPE;
    if (this.seen.has(id) && !varies) return;
    if (!this.seen.has(id))
      this.seen.set(id, {
        dtype,
        shape: dims,
        tally: new StatisticsTally({ wholeNumbers: !isFloat(dtype) }),
      });
    const numbers = numbersOf(outcome);
    // Rows past the batch's samples only fill it up.
    const counted =
      varies && dims[0] === feed.rows ? (numbers.length / feed.rows) * feed.samples.length : undefined;
    this.seen.get(id)!.tally.add(numbers.subarray(0, counted));
  }

  /** The plan's ids of the tensors that `result` lists, in its order. */
  get order(): TensorId[] {
    const { index, steps } = this.plan;
    const computed = steps.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]);
    const all = new Set([...index.scopes[MAIN_SCOPE]!.inputs, ...computed, ...index.tensors.keys()]);
    return [...all].filter((id) => index.tensors[id]!.origin !== 'missing');
  }

  /** Reads every weight. It takes a while, so it reports its progress. */
  async result(onProgress: (fraction: number) => void): Promise<Measured> {
    const { index, working, types } = this.plan;
    const names = tensorNames(this.plan);
    const tensors: TensorValues[] = [];
    for (const id of this.order) {
      const entry = index.tensors[id]!;
      const [weight, seen] = [constantOf(index, id), this.seen.get(id)];
      const isMain = entry.scope === MAIN_SCOPE;
      if (weight) onProgress(tensors.length / index.tensors.length);
      const statistics =
        weight && holdsNumbers(weight.dtype) ? await weightStatistics(weight) : (seen?.tally.result ?? null);
      tensors.push({
        name: names[id]!,
        ids: working.tensorOrigins(id),
        kind:
          weight || entry.origin === 'initializer'
            ? 'weight'
            : isMain && entry.origin === 'input'
              ? 'input'
              : 'computed',
        isOutput: isMain && entry.isOutput,
        dtype: weight?.dtype ?? seen?.dtype ?? types[id]!.dtype,
        shape: weight?.dims ?? seen?.shape ?? null,
        statistics,
        notComputed: weight && statistics ? null : this.whatIsMissing(entry),
      });
    }
    return { tensors, stops: this.stops.all };
  }

  private whatIsMissing(entry: TensorEntry): string | null {
    const [gap, isSeen] = [this.gaps.get(entry.id), this.seen.has(entry.id)];
    if (gap || !isSeen) return whyNotComputed(this.plan, entry, gap);
    const owner = ownersOf(this.plan, entry).find((id) => this.cutShort.has(id));
    return owner === undefined
      ? null
      : `${nodeText(this.plan, owner)} was not followed to its end, so the figures are those of its first rounds.`;
  }
}

/** The nodes whose bodies hold a tensor, innermost first. */
export function ownersOf({ index }: Plan, { scope }: TensorEntry): NodeId[] {
  const owners: NodeId[] = [];
  for (let at = index.scopes[scope]!; at.owner !== null; at = index.scopes[at.parent!]!)
    owners.push(at.owner);
  return owners;
}

export function whyNotComputed(plan: Plan, entry: TensorEntry, gap: Gap | undefined): string {
  const { id, producer } = entry;
  if (gap?.node === producer) return explainGap(plan, gap);
  if (gap) return `It follows ${nodeText(plan, gap.node)}, which ONNX Runtime cannot run.`;
  const { container, dtype } = plan.types[id]!;
  if (container)
    return `It is ${container.kind === 'optional' ? 'an' : 'a'} ${container.kind}, not a tensor.`;
  if (dtype && !holdsNumbers(dtype)) return `Its elements are of type ${dtype}, not real numbers.`;
  const [owner] = ownersOf(plan, entry);
  return owner === undefined
    ? 'It is stored as a sparse tensor.'
    : `It is in a part of ${nodeText(plan, owner)} that the run did not reach.`;
}
