/** Which tensors of a model can be exposed, and which of them to expose next. */
import { isFloat } from '../../../model/onnx/data-type.ts';
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { tensorInfo } from '../../../model/onnx/make.ts';
import { stepsBehind, type Plan, type Step } from '../../../runtime/stepwise/plan.ts';
import type { Counterparts } from '../values/counterparts.ts';
import { tensorNames } from '../values/places.ts';

/** In the ids of the engine's source, with its functions inlined. */
export class Probes {
  readonly plan: Plan;
  /** The steps that read the inputs' values. The others work on sizes and weights, and TensorRT folds them. */
  readonly computing = new Set<Step>();
  private readonly readers = new Map<TensorId, Step[]>();

  constructor(readonly counterparts: Counterparts) {
    const plan = (this.plan = counterparts.other);
    const holdsData = new Set(plan.index.scopes[MAIN_SCOPE]!.inputs);
    for (const step of plan.steps) {
      if (/^(Shape|Size)$/.test(this.opOf(step)) || !step.inputs.some((id) => holdsData.has(id))) continue;
      this.computing.add(step);
      for (const id of step.outputs) holdsData.add(id);
      for (const id of step.inputs) this.readers.set(id, [...this.readersOf(id), step]);
    }
  }

  opOf({ node }: Step): string {
    return this.plan.index.nodes[node]!.node.op;
  }

  nameOf(id: TensorId): string {
    return tensorNames(this.plan)[id]!;
  }

  referenceNameOf(id: TensorId): string | undefined {
    const { reference, inReference } = this.counterparts;
    return tensorNames(reference)[inReference.get(id) ?? -1];
  }

  readersOf(id: TensorId): readonly Step[] {
    return this.readers.get(id) ?? [];
  }

  /** What computes `end` from exposed tensors and the inputs. The way to a tensor's mere sizes is left out. */
  stretchBefore(end: TensorId, exposed: { has(id: TensorId): boolean }): Step[] {
    const stopsAt = (id: TensorId) => exposed.has(id) || !this.computing.has(this.plan.stepOf.get(id)!);
    return stepsBehind(this.plan, [end], stopsAt);
  }

  /** Floats of the top-level graph that the reference has too. The last step's are not within the stretch. */
  within(stretch: readonly Step[]): TensorId[] {
    const { tensorsByName } = this.plan.working.original.scopes[MAIN_SCOPE]!;
    const isReadWithin = new Set(stretch.flatMap(({ inputs }) => inputs));
    return stretch
      .flatMap(({ outputs }) => outputs)
      .filter((id) => isReadWithin.has(id) && isFloat(this.plan.types[id]!.dtype ?? 'undefined'))
      .filter((id) => this.counterparts.inReference.has(id) && tensorsByName.has(this.nameOf(id)));
  }

  /** Evenly spread. A tensor with several readers usually ends a fusion anyway, so exposing it changes least. */
  spread(candidates: readonly TensorId[], count: number): TensorId[] {
    if (candidates.length <= count) return [...candidates];
    const reach = candidates.length / (count + 1) / 2;
    const chosen = Array.from({ length: count }, (_, at) => {
      const middle = (2 * at + 2) * reach;
      const rank = (position: number) =>
        this.readersOf(candidates[position]!).length * candidates.length - Math.abs(position + 0.5 - middle);
      let best = Math.floor(middle);
      for (let next = Math.ceil(middle - reach); next < middle + reach - 1; next++)
        if (rank(next) > rank(best)) best = next;
      return candidates[best]!;
    });
    return [...new Set(chosen)];
  }

  /** TensorRT's parser wants a type for every output. */
  exposing(ids: Iterable<TensorId>): Model {
    const { model } = this.plan.working.original;
    const returned = new Set(model.graph.outputs.map(({ name }) => name));
    const added = Array.from(ids, (id) => tensorInfo(this.nameOf(id), this.plan.types[id]!.dtype!));
    const outputs = [...model.graph.outputs, ...added.filter(({ name }) => !returned.has(name))];
    return { ...model, graph: { ...model.graph, outputs } };
  }
}
