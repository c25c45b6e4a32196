/** Holds the outputs of an engine to those of ONNX Runtime. It needs no GPU: it is given the outputs. */
import { flatten } from '../../model/edit/inline.ts';
import { elementCount, isFloat } from '../../model/onnx/data-type.ts';
import {
  indexModel,
  MAIN_SCOPE,
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { ERROR_BUDGETS } from '../measure/error-budget.ts';
import { ErrorMeter, wholeStretches } from '../measure/error-meter.ts';
import { squaresOf } from '../measure/error.ts';
import { formatError } from '../measure/format-error.ts';
import { Padding } from '../measure/padding.ts';
import type { OnnxRuntime } from '../onnx-runtime/onnx-runtime.ts';
import type { RunResult } from '../runner/runner.ts';
import { quantizesActivations } from './budget.ts';
import { findChoices, Past, RANKS, type Choices } from './choices.ts';
import { allowForCloseChoices, inAscendingOrder } from './close-choices.ts';
import { compareKept, onlyKept, type Kind } from './compare-kept.ts';
import type { JudgedOutput } from './judged-output.ts';
import { rankingError } from './ranking.ts';
import { shakenModel, withShakenLevels } from './shaken-model.ts';
import { isValidSuppression } from './suppression.ts';

export interface Trial {
  /** The reference. */
  readonly model: Model;
  readonly inputs: readonly Tensor[];
  /** What the engine gave for them. */
  readonly outputs: readonly Tensor[];
  readonly budget: number;
  /** What ONNX Runtime gave, if it has been run already. */
  readonly reference?: RunResult;
  /** Of `rows` rows, those from `from` on only fill the batch. */
  readonly filling?: { readonly rows: number; readonly from: number };
}

export interface Judgement {
  readonly outputs: readonly JudgedOutput[];
  /** Why ONNX Runtime gave nothing to compare with. */
  readonly notCompared: string | null;
  /** For each output that is held to the measure of error: its weight in a larger data set. */
  readonly squaredNorms: ReadonlyMap<string, number>;
}

type Finding = Pick<JudgedOutput, 'comparison' | 'note'> & Partial<Pick<JudgedOutput, 'worst'>>;

/** An exact tie falls the reference's way in all of these once in 65,000 times. */
const SHAKEN_RUNS = 16;
/** A right engine lies about as far off as one of these runs does. */
const SHAKEN_LEVELS = { runs: 4, spread: 1.5 };
const KEEPS_ELEMENTS = /^(Identity|Cast|Reshape|Flatten|Squeeze|Unsqueeze)$/;

export async function judgeOutputs(
  runtime: OnnxRuntime,
  trial: Trial,
  signal?: AbortSignal,
): Promise<Judgement> {
  const reference = trial.reference ?? (await runtime.run(trial.model, [trial.inputs], { signal }))[0]!;
  const judge = new OutputJudge(runtime, trial, signal);
  const outputs: JudgedOutput[] = [];
  for (const actual of trial.outputs) {
    const expected = 'outputs' in reference ? named(reference.outputs, actual.name) : undefined;
    const finding = expected ? await judge.judge(expected, actual) : { comparison: null, note: null };
    outputs.push({ name: actual.name, dtype: actual.dtype, shape: actual.dims, worst: null, ...finding });
  }
  return {
    outputs,
    notCompared: 'refusal' in reference ? reference.refusal : null,
    squaredNorms: judge.squaredNorms,
  };
}

function named(tensors: readonly Tensor[], name: string): Tensor | undefined {
  return tensors.find((tensor) => tensor.name === name);
}

class OutputJudge {
  readonly squaredNorms = new Map<string, number>();
  private readonly index: ModelIndex;
  private readonly choices: Choices;
  private readonly padding: Padding | null;
  private shakenRuns: Promise<(readonly Tensor[])[]> | undefined;
  private shakenLevels: Promise<(readonly Tensor[])[]> | undefined;

  constructor(
    private readonly runtime: OnnxRuntime,
    private readonly trial: Trial,
    private readonly signal?: AbortSignal,
  ) {
    this.index = flatten(indexModel(trial.model), new Set()).index;
    this.choices = findChoices(this.index);
    this.padding = Padding.of(trial.inputs, (name) => this.typeOf(name));
  }

  async judge(expected: Tensor, actual: Tensor): Promise<Finding> {
    const { budget } = this.trial;
    const id = this.idOf(actual.name);
    const past = this.choices.past[id] ?? 0;
    const kept = expected.dims.join() === actual.dims.join() ? this.keptOf(expected) : null;
    if (kept?.length && !kept.includes(1))
      return { comparison: null, note: 'ONNX Runtime gives no finite value' };
    const isQuantized = /^u?int8$/.test(expected.dtype) && !(past & Past.choice) && past & Past.inexact;
    const isQuantity =
      isFloat(expected.dtype) || isQuantized || (past & Past.rounding && !(past & Past.choice));
    const kind: Kind = isQuantity ? 'quantities' : 'exact';
    const comparison = compareKept(expected, actual, kept, kind, budget);
    if (isQuantity) {
      const values = readNumbers(onlyKept(expected, kept));
      this.squaredNorms.set(actual.name, squaresOf(values, values).reference);
    }
    const plain = { comparison, note: null, worst: this.worstSample(expected, actual, kept) };
    const isFinite = (tensor: Tensor) => readNumbers(onlyKept(tensor, kept)).every(Number.isFinite);
    if (comparison.matches || (isFinite(expected) && !isFinite(actual))) return plain;
    if (past & Past.random) return { comparison: null, note: 'it depends on random numbers' };
    const requantized = isQuantity && (await this.withinOwnNoise(expected, kept, comparison.error));
    if (requantized) return requantized;
    if (!(past & (Past.choice | Past.rounding))) return plain;

    const ranker = this.rankerOf(id);
    const error = ranker && (await this.errorOfIndices(ranker, expected, actual, kept));
    if (ranker && error !== null) {
      if (error <= budget)
        return {
          comparison: { ...comparison, matches: true, error },
          note: 'from scores that are nearly tied',
        };
      // Unless an earlier choice gave the engine other scores, its indices are wrong.
      if (!ranker.inputs.some((input) => this.choices.past[input]! & (Past.choice | Past.rounding)))
        return plain;
    }
    return (await this.behindChoices(expected, actual, kept, isQuantity ? kind : 'labels', past)) ?? plain;
  }

  private async behindChoices(
    expected: Tensor,
    actual: Tensor,
    kept: Uint8Array | null,
    kind: Kind,
    past: number,
  ): Promise<Finding | null> {
    const { budget } = this.trial;
    const anyOrder = !!(past & Past.suppression);
    const arranged = (tensor: Tensor) => (anyOrder ? inAscendingOrder(tensor) : tensor);
    const output = {
      expected: arranged(expected),
      actual: arranged(actual),
      kept: anyOrder ? null : kept,
      kind,
      budget,
    };
    const comparison = compareKept(output.expected, output.actual, output.kept, kind, budget);
    if (anyOrder && comparison.matches)
      return { comparison, note: 'in any order, since NonMaxSuppression does not define one' };
    const runs = await (this.shakenRuns ??= this.runOften(
      shakenModel(this.index.model, this.choices.nodes, budget),
      SHAKEN_RUNS,
    ));
    if (runs.length === 0) return null;
    return allowForCloseChoices({ ...output, shaken: runs.map((run) => arranged(named(run, actual.name)!)) });
  }

  /**
   * A value that rounds to the next level moves others in the next layer, until two right runs of a quantized model
   * differ as much as each does from the float model. A tighter budget than the usual one is the user's, and holds.
   */
  private async withinOwnNoise(
    expected: Tensor,
    kept: Uint8Array | null,
    error: number | null,
  ): Promise<Finding | null> {
    const { budget } = this.trial;
    const { model } = this.index;
    if (error === null || budget < ERROR_BUDGETS.eightBits || !quantizesActivations(model)) return null;
    const runs = await (this.shakenLevels ??= this.runOften(withShakenLevels(model), SHAKEN_LEVELS.runs));
    const errorOf = (run: readonly Tensor[]) =>
      compareKept(expected, named(run, expected.name)!, kept, 'quantities', budget).error ?? 0;
    const own = Math.max(0, ...runs.map(errorOf));
    if (error > SHAKEN_LEVELS.spread * own) return null;
    const note = `its error is ${formatError(error)}, but this quantized model moves by ${formatError(own)} when its own last digits change`;
    return { comparison: null, note };
  }

  private async runOften(model: Model, count: number): Promise<(readonly Tensor[])[]> {
    const feeds = Array.from({ length: count }, () => this.trial.inputs);
    const results = await this.runtime.run(model, feeds, { signal: this.signal });
    return results.flatMap((result) => ('outputs' in result ? [result.outputs] : []));
  }

  /** The node whose indices this tensor is, element for element. */
  private rankerOf(id: TensorId): NodeEntry | null {
    const entry = producerOf(this.index, id);
    if (!entry) return null;
    const { op } = entry.node;
    if (KEEPS_ELEMENTS.test(op)) return this.rankerOf(entry.inputs[0]!);
    return RANKS.test(op) && op !== 'Hardmax' && entry.outputs.at(-1) === id ? entry : null;
  }

  /** Null when the reference does not give the node's inputs. */
  private async errorOfIndices(
    { node }: NodeEntry,
    expected: Tensor,
    actual: Tensor,
    kept: Uint8Array | null,
  ): Promise<number | null> {
    const { inputs, budget } = this.trial;
    const options = { signal: this.signal, extraOutputs: node.inputs.filter(Boolean) };
    const result = (await this.runtime.run(this.index.model, [inputs], options))[0]!;
    if ('refusal' in result) return null;
    const operands = node.inputs.map((name) => named(result.outputs, name));
    const [wanted, got] = [readNumbers(expected), readNumbers(actual)];
    if (node.op === 'NonMaxSuppression')
      return got.length % 3 === 0 && isValidSuppression(node, operands, got, budget) ? 0 : Infinity;
    if (!kept) return Infinity;
    return rankingError(
      node,
      operands[0]!,
      wanted,
      got.map((value, at) => (kept[at] ? value : wanted[at]!)),
    );
  }

  /** Leaves out what an attention mask pads, and where the reference itself has no number. */
  private keptOf(expected: Tensor): Uint8Array {
    const stretches = this.padding?.stretchesOf(expected.dims, this.typeOf(expected.name));
    const kept = new Uint8Array(elementCount(expected.dims)).fill(stretches ? 0 : 1);
    for (const [, start, end] of stretches ?? []) kept.fill(1, start, end);
    const { filling } = this.trial;
    if (filling && expected.dims[0] === filling.rows)
      kept.fill(0, (kept.length / filling.rows) * filling.from);
    readNumbers(expected).forEach((value, at) => {
      if (!Number.isFinite(value)) kept[at] = 0;
    });
    return kept;
  }

  private worstSample(expected: Tensor, actual: Tensor, kept: Uint8Array | null): JudgedOutput['worst'] {
    const [first] = this.trial.inputs;
    const samples = first?.dims[0] ?? 1;
    if (
      !kept ||
      !isFloat(expected.dtype) ||
      samples < 2 ||
      expected.dims[0] !== samples ||
      first!.dims.length < 2
    )
      return null;
    const meter = new ErrorMeter();
    const [wanted, got] = [expected, actual].map((tensor) => readNumbers(onlyKept(tensor, kept)));
    meter.add(wanted!, got!, wholeStretches(expected.dims, kept.length, samples), 0);
    return Number.isFinite(meter.result.worst?.error) ? meter.result.worst : null;
  }

  private idOf(name: string): TensorId {
    return this.index.scopes[MAIN_SCOPE]!.tensorsByName.get(name) ?? -1;
  }

  private typeOf(name: string) {
    return inferShapes(this.index).types[this.idOf(name)];
  }
}
