/** Goes through every node behind a selection, and has it work on padded tensors and their counts. */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { Value } from '../../../model/edit/value.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import {
  MAIN_SCOPE,
  NO_TENSOR,
  tensorsRead,
  type NodeEntry,
  type ScopeEntry,
  type ScopeId,
  isGraph,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import { forOperator, operatorKey } from '../../../model/onnx/operator-key.ts';
import { isStandardDomain, opsetVersion } from '../../../model/onnx/attributes.ts';
import { sizeSymbol } from '../../../model/shapes/expr/expr.ts';
import { isNonNegative } from '../../../model/shapes/expr/order.ts';
import { withCallerAttributes } from '../../../model/shapes/infer.ts';
import { findRule } from '../../../model/shapes/rules/index.ts';
import { constantValues, type InferredType } from '../../../model/shapes/types/inferred-type.ts';
import { GIVE_UP, OperatorCall, type Inference } from '../../../model/shapes/types/operator-call.ts';
import { KnownTensors } from './known-tensors.ts';
import { rowsRead } from './rows-read.ts';
import { ARITHMETIC_RULES, rowByRow } from './rules/arithmetic.ts';
import { PaddedCall, type Followed, type PaddingRules } from './rules/call.ts';
import { padIf, padLoop, type Bodies } from './rules/control-flow.ts';
import { INDEXING_RULES } from './rules/indexing.ts';
import { LAYOUT_RULES } from './rules/layout.ts';
import { SELECTION_RULES, SELECTORS } from './rules/selections.ts';
import type { Padded } from './tensors/padded.ts';

/** The inputs that set the size of a result. */
const SIZE_INPUTS: Readonly<Record<string, readonly number[]>> = {
  ConstantOfShape: [0],
  Expand: [1],
  Pad: [1],
  Range: [0, 1, 2],
  Reshape: [1],
  Resize: [2, 3],
  Slice: [1, 2, 4],
  Split: [1],
  Tile: [1],
  TopK: [1],
};
/** TensorRT's limit on one tensor. */
const MOST_ELEMENTS = 2 ** 31 - 1;

export function isSelector({ node }: NodeEntry): boolean {
  return !!forOperator(SELECTORS, node);
}

/** Replaces the nodes, and gives what has become of the main graph's tensors behind the selections. */
export function followPadding(edit: GraphEditor): ReadonlyMap<TensorId, Followed> {
  return new PaddingFollower(edit).followMainGraph();
}

class PaddingFollower implements Bodies {
  private readonly known: KnownTensors;
  private readonly tensors = new Map<TensorId, Followed>();
  private readonly rules: PaddingRules = {
    ...ARITHMETIC_RULES,
    ...INDEXING_RULES,
    ...LAYOUT_RULES,
    ...SELECTION_RULES,
    If: (call) => padIf(call, this),
    Loop: (call) => padLoop(call, this),
  };
  private readonly calls = new Set<ScopeId>();
  private unknownSizes = 0;
  private readonly inference: Inference = {
    newSize: ({ id }, upper, cause) =>
      sizeSymbol({ name: `?${this.unknownSizes++}`, node: id, upper, cause }),
    report() {},
    inferBody: () => [],
    noteDimensions() {},
    isNonNegative,
  };

  constructor(readonly edit: GraphEditor) {
    this.known = new KnownTensors(edit);
  }

  followMainGraph(): Map<TensorId, Followed> {
    const behind = new Map<TensorId, Followed>();
    for (const entry of this.nodesOf(MAIN_SCOPE)) {
      const read = tensorsRead(entry).flatMap((id) => behind.get(id) ?? []);
      const selects = this.holdsSelector(entry);
      if (!selects && read.length === 0) continue;
      const reason = this.edit.attempt(() => this.store(entry, this.keep(entry, this.follow(entry))));
      // A node that reads no padding is right as it stands, even where its shapes cannot be followed.
      const isSizedByData = forOperator(SIZE_INPUTS, entry.node)?.some(
        (at) => behind.get(entry.inputs[at]!)?.isData,
      );
      if (reason && !selects && !isSizedByData && read.every(({ tensor }) => tensor.isSteady)) continue;
      if (reason) decline(reason);
      for (const id of entry.outputs) if (id !== NO_TENSOR) behind.set(id, this.tensors.get(id)!);
    }
    return behind;
  }

  enter(body: ScopeEntry, inputs: readonly (Padded | undefined)[], skipped?: ReadonlySet<NodeEntry>) {
    inputs.forEach((tensor, at) => {
      const values = tensor?.value.read ? tensor.value.numbers('a constant') : undefined;
      if (tensor) this.tensors.set(body.inputs[at]!, this.known.described(tensor, values, true));
    });
    for (const entry of this.nodesOf(body.id))
      if (!skipped?.has(entry)) this.store(entry, this.follow(entry));
    return (id: TensorId) => this.find(id);
  }

  private nodesOf(scope: ScopeId): NodeEntry[] {
    return sortNodes(this.edit.index, scope).order.map((id) => this.edit.index.nodes[id]!);
  }

  private holdsSelector(entry: NodeEntry): boolean {
    const { scopes, nodes } = this.edit.index;
    return (
      isSelector(entry) ||
      entry.bodies.some((body) => scopes[body]!.nodes.some((id) => this.holdsSelector(nodes[id]!)))
    );
  }

  private find(id: TensorId): Followed {
    if (!this.tensors.has(id)) this.tensors.set(id, this.known.given(id));
    return this.tensors.get(id)!;
  }

  private store({ outputs }: NodeEntry, results: readonly Followed[]): void {
    outputs.forEach((id, at) => id !== NO_TENSOR && this.tensors.set(id, results[at]!));
  }

  private follow(entry: NodeEntry): Followed[] {
    const { edit, known } = this;
    const { node } = entry;
    const inputs = entry.inputs.map((id) => (id === NO_TENSOR ? undefined : this.find(id)));
    const read = [...inputs.filter((input) => !!input), ...entry.captures.map((id) => this.find(id))];
    const types = this.infer(entry, inputs);
    const lists = types.map((type) => known.list(type));
    const readsSizes = read.some(({ type }) => !constantValues(type));
    if (readsSizes && lists.length === 1 && lists[0] && !isSelector(entry)) return [lists[0]];

    const wanted = (axis: number) => Math.max(...entry.outputs.map((id) => rowsRead(edit, id, axis)));
    const call = new PaddedCall(known.lengths, edit.site(entry), inputs, types, wanted);
    const isData = read.some((input) => input.isData);
    const countsInBody =
      entry.bodies.length > 0 &&
      (entry.scope !== MAIN_SCOPE || read.some(({ type, isData: varies }) => varies && type.values));
    const isSteady =
      read.every(({ tensor }) => tensor.isSteady) &&
      call.isSteadyList(...(forOperator(SIZE_INPUTS, node) ?? [])) &&
      !this.holdsSelector(entry) &&
      !countsInBody &&
      // Both branches of an If now run, and the one that the model did not take may index out of range.
      !(entry.scope !== MAIN_SCOPE && operatorKey(node) === 'Gather' && isData);
    if (isSteady)
      return call
        .apply()
        .map((value, at) =>
          known.steady(value, types[at]?.shape ? types[at] : edit.typeOf(entry.outputs[at]!), isData),
        );
    if (entry.callee !== null) return this.followCall(entry, entry.callee, inputs);
    const results = [(forOperator(this.rules, node) ?? rowByRow)(call)].flat();
    return results.map((tensor) => {
      const shape = tensor.shape.map((dim) => known.lengths.plain(dim));
      const repeats = operatorKey(node) === 'Expand' ? call.input(0) : undefined;
      return { ...known.described(tensor.as(shape), undefined, true), repeats };
    });
  }

  /** The function's nodes take the place of the call. */
  private followCall(
    { node }: NodeEntry,
    callee: ScopeId,
    inputs: readonly (Followed | undefined)[],
  ): Followed[] {
    const scope = this.edit.index.scopes[callee]!;
    const defaults = isGraph(scope.source) ? [] : scope.source.attributeDefaults;
    if (this.calls.has(callee)) decline('a function calls itself');
    this.calls.add(callee);
    scope.inputs.forEach((id, at) =>
      this.tensors.set(id, inputs[at] ?? decline('a function is called without one of its inputs')),
    );
    for (const entry of this.nodesOf(callee)) {
      if (entry.bodies.length) decline('the selected rows go into a function that holds a branch or a loop');
      this.store(
        entry,
        this.follow({ ...entry, node: withCallerAttributes(entry.node, [...node.attributes, ...defaults]) }),
      );
    }
    this.calls.delete(callee);
    return scope.outputs.slice(0, node.outputs.length).map((id) => this.find(id));
  }

  private infer(entry: NodeEntry, inputs: readonly (Followed | undefined)[]): readonly InferredType[] {
    const { node } = entry;
    const rule = entry.bodies.length || entry.callee !== null ? undefined : findRule(node);
    const opset = opsetVersion(this.edit.model, isStandardDomain(node.domain) ? undefined : node.domain) ?? 1;
    try {
      const given = inputs.map((input) => input?.type ?? null);
      return rule ? [rule(new OperatorCall(this.inference, entry, node, opset, given))].flat() : [];
    } catch (error) {
      if (error !== GIVE_UP) throw error;
      return [];
    }
  }

  /** Puts the results in the node's place, under their old names. One without storage goes, with its readers. */
  private keep(entry: NodeEntry, results: readonly Followed[]): Followed[] {
    const { edit } = this;
    const values = results.map(({ tensor }, at) => {
      const isOutput = edit.index.tensors[entry.outputs[at] ?? NO_TENSOR]?.isOutput;
      if (!tensor.isBounded && !isOutput) return null;
      if (elementCount(tensor.value.dims!.map((dim) => dim ?? 1)) > MOST_ELEMENTS)
        decline(`${entry.node.outputs[at]} would be too large with room for every row`);
      return isOutput ? tensor.filled(0) : tensor.value;
    });
    if (!values.every((value) => value !== null)) return [...results];
    if (!values.every((value) => this.isUnchanged(entry, value))) edit.replace(entry, values);
    return results.map((result, at) => {
      const { dtype, dims, read } = values[at]!;
      const named = new Value({ kind: 'tensor', name: entry.node.outputs[at]! }, dtype, dims, read);
      return { ...result, tensor: result.tensor.with(result.tensor.shape, named) };
    });
  }

  private isUnchanged({ node }: NodeEntry, { source }: Value): boolean {
    if (source.kind !== 'result' || source.call.original !== node) return false;
    return source.call.inputs.every(
      (input, at) => !input || (input.source.kind === 'tensor' && input.source.name === node.inputs[at]),
    );
  }
}
