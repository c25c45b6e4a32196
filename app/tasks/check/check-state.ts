/** What a check has found so far. Node states are in the working model's ids, blockers in the original's. */
import { memoize } from '../../base/per-owner.ts';
import { isConstantNode } from '../../model/onnx/constants.ts';
import {
  MAIN_SCOPE,
  NO_TENSOR,
  type NodeId,
  type ScopeEntry,
  type TensorId,
} from '../../model/onnx/model-index.ts';
import type { LayersResult, NetworkPort, NetworkTensor } from '../../runtime/tensorrt/library/parse.ts';
import type { BuildVerdict, CheckResult, UncheckedReason, Warning } from './result/contract.ts';
import type { Facts } from './rules/facts.ts';
import type { Finding } from './rules/rule.ts';

export const DEAD_BRANCH: UncheckedReason = {
  kind: 'dead-branch',
  text: 'The condition of the If is a constant that never takes this branch, so TensorRT leaves it out.',
  node: null,
};

export const UNUSED_FUNCTION: UncheckedReason = {
  kind: 'unused-function',
  text: 'The parser never enters this function. Either nothing calls it, or TensorRT has an operator of the same name.',
  node: null,
};

const PENDING: UncheckedReason = {
  kind: 'pending',
  text: 'TensorRT has not answered yet.',
  node: null,
};

/** The answers that hold for one working model. */
export class NodeAnswers {
  readonly imported: Uint8Array;
  readonly refused = new Set<NodeId>();
  /** Left out of every later trial, with no verdict. */
  readonly setAside = new Map<NodeId, UncheckedReason>();
  /** Where the parser did not look, although it was given the nodes. */
  readonly passedOver = new Map<NodeId, UncheckedReason>();
  readonly badTensors = new Set<TensorId>();
  readonly badOutputs = new Set<TensorId>();
  /** By the latest trial, each with the tensor that nothing could stand in for. */
  skipped: ReadonlyMap<NodeId, TensorId> = new Map();

  constructor(nodeCount: number) {
    this.imported = new Uint8Array(nodeCount);
  }

  readonly isLeftOut = (node: NodeId): boolean => this.refused.has(node) || this.setAside.has(node);
}

export class CheckState {
  answers: NodeAnswers;
  readonly findings: Finding[] = [];
  readonly warnings: Warning[] = [];
  /** Why the nodes that have no answer have none. */
  rest: UncheckedReason = PENDING;
  /** From the first parse, which is of the model as it is. */
  parserSubgraphs: CheckResult['parserSubgraphs'] = [];
  vcPluginLibraries: readonly string[] = [];
  /** Of the latest parse that succeeded. */
  networkInputs: readonly NetworkPort[] = [];
  build: Omit<BuildVerdict, 'builds' | 'milliseconds'> = { outcome: 'not-tried', reason: '', profile: [] };

  constructor(public facts: Facts) {
    this.answers = new NodeAnswers(facts.index.nodes.length);
  }

  /** Inlining functions renumbers the nodes, so their answers are then asked for again. */
  continueOn(facts: Facts): void {
    if (facts.working.sameIds) this.facts.observed.forEach((type, id) => (facts.observed[id] = type));
    else this.answers = new NodeAnswers(facts.index.nodes.length);
    this.facts = facts;
  }

  /** Takes in the tensors of a parse. `asked` are the nodes that they were asked for. */
  observe(asked: readonly NodeId[], result: LayersResult, failed: ReadonlySet<NodeId>): void {
    const { facts, answers } = this;
    const { nodes, scopes, tensors } = facts.index;
    const entered = new Set([MAIN_SCOPE]);
    asked.forEach((id, at) => {
      const found = result.layerOutputs[at] ?? [];
      if (found.length === 0 || failed.has(id) || found.some(({ shape }) => !shape)) return;
      answers.imported[id] = 1;
      entered.add(nodes[id]!.scope);
      let outputs = nodes[id]!.outputs.filter((output) => output !== NO_TENSOR);
      if (found.length < outputs.length) outputs = this.withoutWeights(outputs, found);
      outputs.forEach((output, position) => this.note(output, found[position]));
    });
    for (const port of result.inputs) {
      const names = scopes[MAIN_SCOPE]!.tensorsByName;
      const id = names.get(port.name) ?? names.get(port.name.replace(/^__/, '')) ?? NO_TENSOR;
      if (tensors[id]?.origin === 'input') this.note(id, port);
    }
    if (result.errors.length) return;
    this.networkInputs = result.inputs;
    this.vcPluginLibraries = result.vcPluginLibraries;
    const reasonIn = memoize((scope: number) =>
      entered.has(scope) ? null : this.whyNotEntered(scopes[scope]!, entered),
    );
    for (const id of asked) {
      const reason = reasonIn(nodes[id]!.scope);
      if (reason) answers.passedOver.set(id, reason);
      else answers.imported[id] = 1;
    }
  }

  private note(tensor: TensorId, found: NetworkTensor | undefined): void {
    if (found?.shape && tensor !== NO_TENSOR)
      this.facts.observed[tensor] ??= { dtype: found.dtype, shape: found.shape };
  }

  /** Outputs that stay weights are missing from the parser's list, without a gap. Names tell which are there. */
  private withoutWeights(outputs: readonly TensorId[], found: readonly NetworkTensor[]): TensorId[] {
    const { tensors } = this.facts.index;
    const named = found.map(({ name }) => outputs.find((id) => tensors[id]!.name === name));
    if (named.every((id) => id !== undefined)) return named;
    const computed = outputs.filter((id) => this.facts.natureOf(id) !== 'constant');
    return computed.length === found.length ? computed : named.map((id) => id ?? NO_TENSOR);
  }

  /** A scope that gave no tensor was either passed over, or holds only constants. */
  private whyNotEntered(scope: ScopeEntry, entered: ReadonlySet<number>): UncheckedReason | null {
    const { nodes, scopes } = this.facts.index;
    if (scope.parent !== null) {
      if (this.facts.isDead(scope.id)) return DEAD_BRANCH;
      return entered.has(scope.parent) ? null : this.whyNotEntered(scopes[scope.parent]!, entered);
    }
    const isCalled = () => nodes.some(({ node }) => node.op === scope.source.name);
    const computes = scope.nodes.some((id) => !nodes[id]!.callee && !isConstantNode(nodes[id]!.node));
    return computes || !isCalled() ? UNUSED_FUNCTION : null;
  }
}
