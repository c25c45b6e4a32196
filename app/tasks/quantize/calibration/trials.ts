/** Measures what one quantised place does to the outputs. Only the nodes after it are run again. */
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { errorOf } from '../../../runtime/measure/error.ts';
import { unpackTensors } from '../../../runtime/runner/packed-tensors.ts';
import { Pass } from '../../../runtime/stepwise/pass.ts';
import { stepsBehind, type Step } from '../../../runtime/stepwise/plan.ts';
import type { Stepper } from '../../../runtime/stepwise/stepper.ts';
import { isValue, valueOf, type Value } from '../../../runtime/stepwise/value.ts';
import { BatchErrors } from '../../run/values/batch-errors.ts';
import { inputValues, type Feed } from '../../run/values/feed.ts';
import { FP8, INT8 } from '../layers/formats.ts';
import type { Trial, Watched } from './requests.ts';

interface Held {
  /** It waits before `steps[position]`. */
  readonly pass: Pass;
  position: number;
  readonly finished: Pass;
  readonly errors: BatchErrors;
}

/** How many neighbours in a tensor belong to one channel. */
export function runOf(dims: readonly number[], axis: Watched['axis']): number {
  return axis === -1 ? 1 : elementCount(dims.slice(2));
}

function byChannel(
  value: Value,
  axis: Watched['axis'],
  numbers: Float32Array,
  change: (element: number, number: number) => number,
): Value {
  const [from, run] = [value.data as Float32Array, runOf(value.dims, axis)];
  const data = new Float32Array(from.length);
  for (let at = 0, channel = 0; at < data.length; channel = channel + 1 === numbers.length ? 0 : channel + 1)
    for (const end = at + run; at < end; at++) data[at] = change(from[at]!, numbers[channel]!);
  return { ...value, data };
}

export class Trials {
  private readonly held: Held[] = [];
  /** What comes after the compared tensors, such as a detector's choice of boxes, is not run. */
  private readonly steps: readonly Step[];
  private readonly names: readonly string[];

  constructor(
    private readonly stepper: Stepper,
    private readonly compared: ReadonlySet<TensorId>,
  ) {
    this.steps = stepsBehind(stepper.plan, [...compared]);
    this.names = this.steps.map(({ node }) => stepper.plan.index.nodes[node]!.node.name);
  }

  async hold(feed: Feed): Promise<void> {
    const { plan } = this.stepper;
    const pass = new Pass(this.stepper, inputValues(plan, feed));
    const finished = pass.fork();
    await this.run(finished, this.steps);
    this.held.push({ pass, position: 0, finished, errors: new BatchErrors(plan, feed) });
  }

  async errorOf(trial: Trial): Promise<number> {
    const { steps, names } = this;
    const readers = new Set(trial.rounded.flatMap((each) => each.readers));
    const changed = new Set(steps.filter((_, at) => readers.has(names[at]!)));
    const first = steps.findIndex((step) => changed.has(step));
    if (first < 0) return 0;
    const totals = Array.from(this.compared, (id) => ({ id, difference: 0, reference: 0 }));
    for (const held of this.held) {
      await this.run(held.pass, steps.slice(held.position, first));
      held.position = Math.max(held.position, first);
      const pass = held.pass.fork();
      for (const step of steps.slice(held.position)) {
        await (changed.has(step) ? this.runChanged(pass, step, trial) : pass.run(step));
        pass.leave(step, this.compared);
      }
      for (const total of totals) {
        const [expected, actual] = [held.finished.get(total.id), pass.get(total.id)];
        if (!isValue(expected) || !isValue(actual)) continue;
        for (const { difference, reference } of held.errors.between(total.id, expected, actual).squares) {
          total.difference += difference;
          total.reference += reference;
        }
      }
    }
    return Math.max(0, ...totals.map(errorOf));
  }

  private async run(pass: Pass, steps: readonly Step[]): Promise<void> {
    for (const step of steps) {
      await pass.run(step);
      pass.leave(step, this.compared);
    }
  }

  private async runChanged(pass: Pass, step: Step, trial: Trial): Promise<void> {
    const { index } = this.stepper.plan;
    const { node, inputs } = index.nodes[step.node]!;
    const given = unpackTensors(trial);
    const numbers = (position: number) => valueOf(given[position]!).data as Float32Array;
    const { nearest } = trial.format === 'int8' ? INT8 : FP8;
    const changed = pass.fork();
    for (const { tensor, axis, readers, steps } of trial.rounded) {
      const id = index.scopes[MAIN_SCOPE]!.tensorsByName.get(tensor)!;
      const value = pass.get(id);
      if (readers.includes(node.name) && isValue(value))
        changed.set(
          id,
          byChannel(value, axis, numbers(steps), (element, size) => nearest(element / size) * size),
        );
    }
    const layer = trial.layers.find((each) => each.node === node.name);
    if (layer) changed.set(inputs[1]!, valueOf(given[layer.weights]!));
    (await changed.run(step)).forEach((outcome, at) => {
      const shifted =
        layer && isValue(outcome) && byChannel(outcome, layer.axis, numbers(layer.offsets), (a, b) => a + b);
      pass.set(step.outputs[at]!, shifted || outcome);
    });
  }
}
