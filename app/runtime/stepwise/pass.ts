import type { TensorId } from '../../model/onnx/model-index.ts';
import type { Step } from './plan.ts';
import type { Stepper } from './stepper.ts';
import { isValue, type Gap, type Outcome, type Value } from './value.ts';

/** One batch on its way through a model. It holds only the tensors that a later step still reads. */
export class Pass {
  private readonly live: Map<TensorId, Outcome>;

  constructor(
    readonly stepper: Stepper,
    inputs: Iterable<readonly [TensorId, Outcome]>,
  ) {
    this.live = new Map(inputs);
  }

  /** A pass that goes on from here by itself. */
  fork(): Pass {
    return new Pass(this.stepper, this.live);
  }

  get(id: TensorId): Outcome | undefined {
    return this.live.get(id) ?? (this.stepper.plan.weights.has(id) ? this.stepper.weight(id) : undefined);
  }

  /** Later steps read this in place of what was computed. */
  set(id: TensorId, outcome: Outcome): void {
    this.live.set(id, outcome);
  }

  inputsOf(step: Step): Value[] | Gap {
    const { index, weights } = this.stepper.plan;
    for (const id of step.inputs) {
      const outcome = this.live.get(id);
      if (isValue(outcome) || weights.has(id)) continue;
      const reason = `It reads "${index.tensors[id]!.name}", which nothing before it writes.`;
      return outcome ?? { node: step.node, stage: 'load', reason };
    }
    return step.inputs.map((id) => this.get(id) as Value);
  }

  /** One outcome for each output of the step. */
  async run(step: Step): Promise<Outcome[]> {
    const inputs = this.inputsOf(step);
    const result = Array.isArray(inputs) ? await this.stepper.run(step, inputs) : inputs;
    const outcomes = Array.isArray(result) ? result : step.outputs.map(() => result);
    step.outputs.forEach((id, at) => this.live.set(id, outcomes[at]!));
    return outcomes;
  }

  /** Drops what is not needed after this step, unless it is in `kept`. */
  leave(step: Step, kept?: ReadonlySet<TensorId | null>): void {
    for (const id of step.lastUses) if (!kept?.has(id)) this.live.delete(id);
  }
}
