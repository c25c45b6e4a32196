/**
 * Narrows an engine's fault down by rebuilding it with more outputs. An output ends a fusion, and may so cure the
 * fault. So each build keeps the outputs of the last one that had the fault, and counts only if it still has it.
 */
import type { TensorId } from '../../../model/onnx/model-index.ts';
import type { Refusal } from '../../../runtime/runner/runner.ts';
import type { Step } from '../../../runtime/stepwise/plan.ts';
import { INFINITE_ERROR } from '../values/contract.ts';
import type { Reading } from '../values/stretches.ts';
import type { Probes } from './probes.ts';

/** The outputs of one engine, on the batch that shows the fault. */
export type Sighting = ReadonlyMap<TensorId, Reading>;

/** Two builds then reach one node of 300, and three reach one of 5,000. */
const AT_A_TIME = 16;
export const MOST_BUILDS = 12;
/** How many tensors away from a fusion's middle its ends are looked for. */
const FUSION_REACHES = [3, 12];

export interface Narrowed {
  readonly seen: Sighting;
  /** The exposed tensor at which the fault appears, and the steps that lead to it from other exposed ones. */
  readonly end: TensorId;
  readonly stretch: readonly Step[];
  /** Tensors of the stretch whose exposure cures the fault. */
  readonly cures: readonly TensorId[];
}

export type Narrowing = Narrowed | { readonly notReproduced: Reading | undefined } | Refusal;

export interface Search {
  readonly probes: Probes;
  /** The output that is most wrong, and what the engine under test gave. */
  readonly output: TensorId;
  readonly untouched: Sighting;
  readonly budget: number;
  /** Whether `look` takes `watched`. */
  readonly showsUnfused: boolean;
  /** Builds an engine with these further outputs, and runs it. It also sees the `watched` tensors that are unfused. */
  readonly look: (exposed: readonly TensorId[], watched?: readonly TensorId[]) => Promise<Sighting | Refusal>;
}

export function narrow(search: Search): Promise<Narrowing> {
  return new Narrower(search).run();
}

class Narrower {
  private seen: Sighting;
  private end: TensorId;
  private exposed: readonly TensorId[] = [];
  /** Those that TensorRT does not build as outputs, or for which the reference has no value. */
  private readonly barred = new Set<TensorId>();
  private builds = 0;
  private isReproduced = false;
  private hasWatched = false;

  constructor(private readonly search: Search) {
    this.seen = search.untouched;
    this.end = search.output;
  }

  private get stretch(): Step[] {
    return this.search.probes.stretchBefore(this.end, this.seen);
  }

  private get candidates(): TensorId[] {
    return this.search.probes.within(this.stretch).filter((id) => !this.barred.has(id));
  }

  async run(): Promise<Narrowing> {
    let cures: readonly TensorId[] = [];
    /** Exposed together, these cure the fault or fail the build. */
    let suspects: readonly TensorId[] = [];
    while (this.builds < MOST_BUILDS && this.candidates.length) {
      const next = suspects.length
        ? suspects.slice(0, Math.ceil(suspects.length / 2))
        : this.search.probes.spread(this.candidates, AT_A_TIME);
      const result = await this.expose(next);
      if (result === 'present') {
        const remaining = new Set(this.candidates);
        suspects = suspects.filter((id) => remaining.has(id));
        cures = cures.filter((id) => remaining.has(id));
        continue;
      }
      if (result === 'cured' && (await this.fenceByUnfused())) {
        suspects = cures = [];
        continue;
      }
      const failure = await this.reproduce();
      if (failure) return failure;
      if (result === 'cured') cures = next;
      suspects = next.length > 1 ? next : [];
      if (next.length > 1) continue;
      if (result === 'cured') return this.fenceIn(next[0]!);
      this.barred.add(next[0]!);
    }
    return (await this.reproduce()) ?? this.result(cures);
  }

  private result(cures: readonly TensorId[]): Narrowed {
    const inside = new Set(this.candidates);
    return {
      seen: this.seen,
      end: this.end,
      stretch: this.stretch,
      cures: cures.filter((id) => inside.has(id)),
    };
  }

  /** Not needed once a build with more outputs has shown the fault, which saves a build in most searches. */
  private async reproduce(): Promise<Narrowing | null> {
    if (this.isReproduced) return null;
    this.builds++;
    const plain = await this.search.look([]);
    if ('refusal' in plain) return plain;
    this.isReproduced = this.hasFault(plain);
    return this.isReproduced ? null : { notReproduced: plain.get(this.search.output) };
  }

  /**
   * Reads the tensors between the engine's fused layers, which cures nothing, and then exposes the two ends of the
   * layer that adds most. TensorRT promises neither all of these tensors nor their names, so they only say where to look.
   */
  private async fenceByUnfused(): Promise<boolean> {
    const { showsUnfused, look, probes } = this.search;
    const { candidates } = this;
    if (!showsUnfused || this.hasWatched || candidates.length <= AT_A_TIME || this.builds + 2 >= MOST_BUILDS)
      return false;
    this.hasWatched = true;
    this.builds++;
    const sighting = await look(this.exposed, candidates);
    if ('refusal' in sighting || !this.hasFault(sighting)) return false;
    this.isReproduced = true;
    const end = this.worstIn(sighting);
    const around = new Set([end, ...probes.stretchBefore(end, sighting).flatMap(({ inputs }) => inputs)]);
    const fence = candidates.filter((id) => around.has(id) && sighting.has(id));
    return fence.length > 0 && (await this.expose(fence)) === 'present';
  }

  /** Looks for the ends of the fusion that `cure` lies in. */
  private async fenceIn(cure: TensorId): Promise<Narrowed> {
    const wide = this.result([cure]);
    const { candidates } = this;
    const middle = candidates.indexOf(cure);
    for (const reach of FUSION_REACHES) {
      const beyond = (side: number) =>
        [0, 1, 2].flatMap((further) => candidates[middle + side * (reach + further)] ?? []);
      const fence = [...beyond(-1), ...beyond(1)];
      if (fence.length === 0 || this.builds >= MOST_BUILDS) break;
      if ((await this.expose(fence)) === 'present') break;
    }
    return this.candidates.includes(cure) ? this.result([cure]) : wide;
  }

  private async expose(more: readonly TensorId[]): Promise<'present' | 'cured' | 'refused'> {
    this.builds++;
    const exposed = [...this.exposed, ...more];
    const sighting = await this.search.look(exposed);
    if ('refusal' in sighting) return 'refused';
    if (!this.hasFault(sighting)) return 'cured';
    for (const id of more) if (!sighting.has(id)) this.barred.add(id);
    this.isReproduced = true;
    this.exposed = exposed;
    this.end = this.worstIn(sighting);
    this.seen = sighting;
    return 'present';
  }

  /** In the output, and where it was last seen: with one overflow cured, the next block's still spoils the output. */
  private hasFault(sighting: Sighting): boolean {
    const { output, untouched, budget } = this.search;
    const remains = (before: Reading, now: Reading | undefined) =>
      !!now && (this.counts(before) ? now.isSpoiled : now.error >= Math.min(before.error, 1) / 4);
    const [first, now] = [untouched.get(output)!, sighting.get(output)];
    return (
      remains(first, now) &&
      now!.error > Math.min(budget, first.error / 2) &&
      remains(this.seen.get(this.end)!, sighting.get(this.end))
    );
  }

  /** A NaN in the padding counts only where one has reached the output. */
  private counts({ isSpoiled, error }: Reading): boolean {
    const { untouched, output } = this.search;
    return isSpoiled && (error === INFINITE_ERROR || untouched.get(output)!.error === INFINITE_ERROR);
  }

  /** The earliest that adds about as much as any, since a later one may inherit by a way past the exposed tensors. */
  private worstIn(sighting: Sighting): TensorId {
    const ids = this.stretch.flatMap(({ outputs }) => outputs).filter((id) => sighting.has(id));
    const sizes = ids.map((id) => {
      const reading = sighting.get(id)!;
      if (this.counts(reading) || reading.error === INFINITE_ERROR) return Infinity;
      return Math.min(reading.error, reading.addedError ?? 0);
    });
    const largest = Math.max(...sizes);
    return ids[sizes.findIndex((size) => size >= largest / 2)]!;
  }
}
