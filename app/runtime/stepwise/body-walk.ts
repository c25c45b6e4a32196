/** Runs the bodies of an If, a Loop or a Scan once more, a node at a time, to show the tensors inside them. */
import { elementCount } from '../../model/onnx/data-type.ts';
import type { NodeEntry, ScopeId, TensorId } from '../../model/onnx/model-index.ts';
import { Pass } from './pass.ts';
import type { Step } from './plan.ts';
import { isValue, numbersOf, type Outcome, type Value } from './value.ts';

/** For one batch, over all bodies. That is a few seconds, where a Loop may go round millions of times. */
const MOST_STEPS = 50_000;

export interface BodyVisitor {
  /** For each tensor of a body, each time that it is computed. */
  readonly onValue: (id: TensorId, value: Value) => void;
  /** The node's rounds were not all followed, or none of them. */
  readonly onCutShort?: (owner: NodeEntry) => void;
}

type Given = readonly (Outcome | undefined)[];

export class BodyWalk {
  private stepsLeft = MOST_STEPS;

  constructor(private readonly visitor: BodyVisitor) {}

  /** Call it while `pass` still holds the step's inputs. It does nothing for a node that has no body. */
  async inside(pass: Pass, step: Step): Promise<void> {
    const { nodes, scopes } = pass.stepper.plan.index;
    const owner = nodes[step.node]!;
    if (!owner.bodies.length) return;
    const given = owner.inputs.map((id) => pass.get(id));
    const run = (attribute: string, inputs: Given) =>
      this.runBody(
        pass,
        step,
        owner.bodies.find((id) => scopes[id]!.attribute === attribute)!,
        inputs,
      );
    const follow = { If: followIf, Loop: followLoop, Scan: followScan }[owner.node.op];
    if (!(await follow?.(owner, given, run))) this.visitor.onCutShort?.(owner);
  }

  /** Resolves to the body's outputs, or to null when the steps are used up. */
  private async runBody(outer: Pass, around: Step, scope: ScopeId, given: Given): Promise<Given | null> {
    const stepper = outer.stepper.forBody(scope);
    const { steps, index } = stepper.plan;
    if ((this.stepsLeft -= steps.length + 1) < 0) return null;
    const { inputs, outputs } = index.scopes[scope]!;
    const pass = new Pass(stepper, []);
    const keep = (id: TensorId, outcome: Outcome | undefined) => outcome && pass.set(id, outcome);
    const show = (id: TensorId) => isValue(pass.get(id)) && this.visitor.onValue(id, pass.get(id) as Value);
    for (const id of around.inputs) keep(id, outer.get(id));
    inputs.forEach((id, at) => keep(id, given[at]));
    inputs.forEach(show);
    for (const step of steps) {
      await pass.run(step);
      step.outputs.forEach(show);
      await this.inside(pass, step);
      pass.leave(step);
    }
    return outputs.map((id) => pass.get(id));
  }
}

/** Each of these resolves to whether it followed the node to its end. */
type Follow = (
  owner: NodeEntry,
  given: Given,
  run: (body: string, inputs: Given) => Promise<Given | null>,
) => Promise<boolean>;

const scalarOf = (outcome: Outcome | undefined) => (isValue(outcome) ? numbersOf(outcome)[0] : undefined);

const followIf: Follow = async (_, [condition], run) =>
  isValue(condition) && !!(await run(scalarOf(condition) ? 'then_branch' : 'else_branch', []));

const followLoop: Follow = async (_, [trips, condition, ...first], run) => {
  if ([trips, condition].some((each) => each && !isValue(each))) return false;
  let state: Given = [condition ?? { dtype: 'bool', dims: [], data: Uint8Array.of(1) }, ...first];
  for (let round = 0; round < (scalarOf(trips) ?? Infinity); round++) {
    if (!isValue(state[0])) return false;
    if (!scalarOf(state[0])) break;
    const counter: Value = { dtype: 'int64', dims: [], data: BigInt64Array.of(BigInt(round)) };
    const outputs = await run('body', [counter, ...state]);
    if (!outputs) return false;
    state = outputs.slice(0, state.length);
  }
  return true;
};

const followScan: Follow = async ({ node }, given, run) => {
  const numbers = (name: string) =>
    [node.attributes.find((each) => each.name === name)?.value ?? []].flat().map(Number);
  const scanned = given.slice(-numbers('num_scan_inputs')[0]!);
  // Only the Scan of opset 8, which has a batch axis of its own, may leave its first input out.
  if (!given[0] || !scanned.every(isValue)) return false;
  const axes = scanned.map(
    ({ dims }, at) => ((numbers('scan_input_axes')[at] ?? 0) + dims.length) % dims.length,
  );
  const [length, backwards] = [scanned[0]!.dims[axes[0]!]!, numbers('scan_input_directions')];
  let state = given.slice(0, -scanned.length);
  for (let round = 0; round < length; round++) {
    const slices = scanned.map((value, at) =>
      sliceOf(value, axes[at]!, backwards[at] ? length - 1 - round : round),
    );
    const outputs = await run('body', [...state, ...slices]);
    if (!outputs) return false;
    state = outputs.slice(0, state.length);
  }
  return true;
};

function sliceOf({ dtype, dims, data }: Value, axis: number, position: number): Value {
  const [rows, width] = [elementCount(dims.slice(0, axis)), elementCount(dims.slice(axis + 1))];
  const slice = data.slice(0, rows * width);
  for (let row = 0; row < rows; row++) {
    const start = (row * dims[axis]! + position) * width;
    slice.set(data.subarray(start, start + width) as never, row * width);
  }
  return { dtype, dims: dims.toSpliced(axis, 1), data: slice };
}
