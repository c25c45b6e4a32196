/** Follows a NaN or an infinity back to the node that made it. */
import type { NodeId, TensorId } from '../../../model/onnx/model-index.ts';
import { hasNonFinite } from '../../../runtime/measure/statistics.ts';
import type { Pass } from '../../../runtime/stepwise/pass.ts';
import type { Step } from '../../../runtime/stepwise/plan.ts';
import { isHalf, numbersOf, type Value } from '../../../runtime/stepwise/value.ts';

export interface Source {
  readonly step: Step;
  /** The first tensor after it that the reference has too, and has finite. Until then it may be a harmless mask. */
  readonly seenAt: TensorId | null;
}

/** For each node whose result passes the end of its type, the largest size that it would have had. */
export type Overflows = Map<NodeId, number>;

export class NonFiniteTrace {
  private readonly sources = new Map<TensorId, Source>();

  constructor(
    private readonly pass: Pass,
    private readonly overflows: Overflows,
  ) {}

  sourceOf(id: TensorId): Source | undefined {
    return this.sources.get(id);
  }

  /** For a tensor that now holds the reference's value. */
  forget(id: TensorId): void {
    this.sources.delete(id);
  }

  /** `isSpoiled` is what a comparison with the reference found, or null where there is none. */
  async follow(step: Step, id: TensorId, value: Value, isSpoiled: boolean | null): Promise<void> {
    if (!(isSpoiled ?? hasNonFinite(numbersOf(value)))) return;
    const [inherited] = step.inputs
      .flatMap((input) => this.sources.get(input) ?? [])
      .sort(
        (a, b) => Number(a.seenAt === null) - Number(b.seenAt === null) || a.step.position - b.step.position,
      );
    if (!inherited && isHalf(value.dtype)) await this.measureOverflow(step, id, value);
    this.sources.set(id, {
      step: inherited?.step ?? step,
      seenAt: inherited?.seenAt ?? (isSpoiled ? id : null),
    });
  }

  private async measureOverflow(step: Step, id: TensorId, rounded: Value): Promise<void> {
    const results = await this.pass.stepper.run(step, this.pass.inputsOf(step) as Value[], false);
    if (!Array.isArray(results)) return;
    const [exact, found] = [numbersOf(results[step.outputs.indexOf(id)]!), numbersOf(rounded)];
    let peak = this.overflows.get(step.node) ?? 0;
    for (let at = 0; at < exact.length; at++) {
      const value = exact[at]!;
      if (Math.abs(value) > Math.abs(peak) && Number.isFinite(value) && !Number.isFinite(found[at]))
        peak = value;
    }
    if (peak !== 0) this.overflows.set(step.node, peak);
  }
}
