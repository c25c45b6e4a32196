/** Runs single steps in ONNX Runtime. For a worker only: a run cannot be interrupted, and may crash. */
import { availableParallelism } from 'node:os';
import type * as Ort from 'onnxruntime-node';
import type { DataType } from '../../model/onnx/data-type.ts';
import type { ScopeId, TensorId } from '../../model/onnx/model-index.ts';
import type { Node } from '../../model/onnx/model.ts';
import { drawsRandomNumbers } from '../../model/onnx/random-operators.ts';
import { bodiesOf } from '../../model/onnx/walk.ts';
import { openSession, runtimeWords } from '../onnx-runtime/open-session.ts';
import { stageModel } from '../runner/stage-model.ts';
import { planScope, type Plan, type Step } from './plan.ts';
import { isPlain, stepModel, type Port } from './step-model.ts';
import { carrierOf, valueOf, type Elements, type Gap, type Value } from './value.ts';

/** Each session has threads of its own, so only operators that gain from them get any. */
const HEAVY_OPERATOR = /Conv|MatMul|Gemm|Attention|Einsum|LSTM|GRU|RNN|^(If|Loop|Scan)$/;
const MOST_THREADS = 8;
/** A Loop reads them in every round. */
const ROOM_FOR_BODY_WEIGHTS = 2 ** 26;

interface Kernel {
  readonly key: string;
  readonly session: Ort.InferenceSession;
  readonly dtypes: readonly (DataType | null)[];
}

const withSizes = ({ dtype, dims }: Value): Port => ({ dtype, shape: dims });

/** A short list may be a shape, whose length Resize must know. */
function withOpenSizes({ dtype, dims }: Value): Port {
  return { dtype, shape: dims.length === 1 && dims[0]! <= 8 ? dims : dims.map(() => null) };
}

function drawsAnywhere(node: Node): boolean {
  return drawsRandomNumbers(node) || bodiesOf(node).some(({ nodes }) => nodes.some(drawsAnywhere));
}

function spell(_key: string, value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('latin1');
  if (Object.is(value, -0)) return '-0';
  return typeof value === 'bigint' || typeof value === 'number' ? String(value) : value;
}

/** Nodes that are alike share a session, and get their weights as inputs. Most models need fewer than a hundred. */
export class Stepper {
  private readonly kernels = new Map<string, Kernel | string>();
  private readonly kinds = new Map<string, number>();
  private readonly kindOfStep: number[] = [];
  private readonly keptWeights = new Map<TensorId, Value>();
  private readonly bodies = new Map<ScopeId, Stepper>();

  /** Up to `roomForWeights` bytes of weights stay in memory. The others are read whenever they are needed. */
  constructor(
    private readonly ort: typeof Ort,
    readonly plan: Plan,
    private roomForWeights: number,
  ) {}

  forBody(scope: ScopeId): Stepper {
    if (!this.bodies.has(scope))
      this.bodies.set(scope, new Stepper(this.ort, planScope(this.plan, scope), ROOM_FOR_BODY_WEIGHTS));
    return this.bodies.get(scope)!;
  }

  weight(id: TensorId): Value {
    const kept = this.keptWeights.get(id);
    if (kept) return kept;
    const value = valueOf(this.plan.weights.get(id)!);
    if (value.data.byteLength <= this.roomForWeights) {
      this.roomForWeights -= value.data.byteLength;
      this.keptWeights.set(id, value);
    }
    return value;
  }

  /** One value for each output of the step. Without `rounds`, FP16 and BF16 results stay as FP32 has them. */
  async run(step: Step, inputs: readonly Value[], rounds = true): Promise<Value[] | Gap> {
    let kernel = await this.kernelFor(step, inputs.map(withOpenSizes), rounds);
    // A few operators do not load unless they know their inputs' sizes.
    if (typeof kernel === 'string') kernel = await this.kernelFor(step, inputs.map(withSizes), rounds);
    if (typeof kernel === 'string') return { node: step.node, stage: 'load', reason: kernel };
    const { key, session, dtypes } = kernel;
    try {
      const feeds = inputs.map(({ dtype, data, dims }, at) => [
        session.inputNames[at],
        new this.ort.Tensor(carrierOf(dtype), data, dims),
      ]);
      const results = await session.run(Object.fromEntries(feeds), { logSeverityLevel: 4 });
      return session.outputNames.map((name, at) => {
        const { type, dims, data } = results[name]!;
        if (!ArrayBuffer.isView(data) || carrierOf(type) !== type)
          throw new Error(`its result is of type ${type}`);
        const dtype = dtypes[at];
        return { dtype: dtype && carrierOf(dtype) === type ? dtype : type, dims, data: data as Elements };
      });
    } catch (error) {
      return { node: step.node, stage: 'run', reason: runtimeWords(error) };
    } finally {
      // A session goes on in its random numbers. A new one starts from the seed, as the other model's does.
      if (this.drawsRandomNumbers(step)) {
        this.kernels.delete(key);
        await session.release();
      }
    }
  }

  private drawsRandomNumbers({ node, helpers }: Step): boolean {
    return [node, ...helpers].some((id) => drawsAnywhere(this.plan.index.nodes[id]!.node));
  }

  /** Equal for steps whose models differ only in their names. */
  private kindOf(step: Step): number {
    const known = this.kindOfStep[step.position];
    if (known !== undefined) return known;
    const { node, inputs, outputs } = this.plan.index.nodes[step.node]!;
    const wiring = [
      inputs.map((id) => step.inputs.indexOf(id)),
      outputs.map((id) => [id < 0, step.outputs.includes(id), this.plan.types[id]?.dtype]),
    ];
    const text = isPlain(this.plan, step)
      ? JSON.stringify([node.domain, node.op, node.attributes, wiring], spell)
      : String(step.position);
    if (!this.kinds.has(text)) this.kinds.set(text, this.kinds.size);
    return (this.kindOfStep[step.position] = this.kinds.get(text)!);
  }

  /** A string is why ONNX Runtime does not load it. */
  private async kernelFor(step: Step, inputs: readonly Port[], rounds: boolean): Promise<Kernel | string> {
    const key = `${this.kindOf(step)} ${rounds} ${inputs.map(({ dtype, shape }) => `${dtype}/${shape.length}/${shape.join()}`).join(' ')}`;
    if (!this.kernels.has(key)) this.kernels.set(key, await this.load(key, step, inputs, rounds));
    return this.kernels.get(key)!;
  }

  private async load(
    key: string,
    step: Step,
    inputs: readonly Port[],
    rounds: boolean,
  ): Promise<Kernel | string> {
    const { model, dtypes } = stepModel(this.plan, step, inputs, rounds);
    const isHeavy = HEAVY_OPERATOR.test(this.plan.index.nodes[step.node]!.node.op);
    const threads = isHeavy ? Math.min(availableParallelism(), MOST_THREADS) : 1;
    using staged = await stageModel(model);
    try {
      return { key, session: await openSession(this.ort, staged.source, threads), dtypes };
    } catch (error) {
      return runtimeWords(error);
    }
  }
}
