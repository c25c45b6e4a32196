import { opsetVersion } from '../onnx/attributes.ts';
import { constantOf } from '../onnx/constants.ts';
import { tensorInfo } from '../onnx/make.ts';
import {
  indexModel,
  MAIN_SCOPE,
  NO_TENSOR,
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type NodeId,
  type ScopeId,
  type TensorId,
} from '../onnx/model-index.ts';
import type { Dim, Model, Node, ValueInfo } from '../onnx/model.ts';
import { readNumbers } from '../onnx/tensor-data.ts';
import { constantValues, UNKNOWN, type InferredType } from '../shapes/types/inferred-type.ts';
import type { Change, ProofHints, Preview } from './change.ts';
import { decline, Declined } from './decline.ts';
import { Emitter } from './emitter.ts';
import { FreshNames } from './fresh-names.ts';
import { NodeSite } from './node-site.ts';
import { overridableInputs, typesForAnyInputs, withFreeInitializers } from './overridable.ts';
import { BASE_OPSET, obstacleToRaising, raiseOpset, raiseToBaseOpset } from './raise-opset.ts';
import { isInFunction, rebuildGraphs } from './rebuild.ts';
import { countUses, removeDead } from './remove-dead.ts';
import { Value } from './value.ts';

/** One value per output of the replaced node. An output that nothing reads may be left out. */
export type Results = Value | readonly (Value | undefined)[];

/**
 * Collects changes to a model, in its top-level graph and in bodies at any depth, and makes the new model in
 * `finish`. Until then `index` and the types describe the model as it was.
 */
export class GraphEditor {
  readonly index: ModelIndex;
  readonly opset: number;
  readonly hints: ProofHints = {};
  private readonly replacements = new Map<NodeId, readonly (Value | undefined)[]>();
  /** Every replacement so far, with the one that it overwrote. */
  private readonly journal: [NodeId, readonly (Value | undefined)[] | undefined][] = [];
  private readonly overridable: ReadonlySet<string>;
  private readonly obstacle: string | null;
  private readonly newInputs: ValueInfo[] = [];
  private readonly newOutputs: { info: ValueInfo; value: Value }[] = [];
  private readonly finalSteps: ((model: Model) => Model)[] = [];
  private readonly interfaceChanges: string[] = [];
  private foretold: Preview['becomes'] = [];
  private leastOpset = 0;
  private uses: number[] | undefined;
  private freshNames: FreshNames | undefined;

  constructor(
    readonly model: Model,
    /** By TensorId, from `typesForAnyInputs` with what the user has declared. */
    private types?: readonly InferredType[],
  ) {
    this.index = indexModel(model);
    this.opset = Math.max(opsetVersion(model) ?? 0, BASE_OPSET);
    this.overridable = overridableInputs(model);
    this.obstacle = obstacleToRaising(this.index);
  }

  /** Grows with every change. */
  get changeCount(): number {
    return this.replacements.size + this.finalSteps.length;
  }

  get names(): FreshNames {
    return (this.freshNames ??= new FreshNames(this.index));
  }

  typeOf(id: TensorId): InferredType {
    return (this.types ??= typesForAnyInputs(this.model))[id] ?? UNKNOWN;
  }

  value(id: TensorId): Value {
    const { name, scope } = this.index.tensors[id] ?? decline('an input is missing');
    const stored = scope === MAIN_SCOPE && this.overridable.has(name) ? null : constantOf(this.index, id);
    if (stored)
      return new Value({ kind: 'tensor', name }, stored.dtype, stored.dims, () => readNumbers(stored));
    const type = this.typeOf(id);
    const dims = type.shape?.map((dim) => (typeof dim === 'number' ? dim : null));
    const known = constantValues(type);
    return new Value({ kind: 'tensor', name }, type.dtype ?? 'undefined', dims, known && (() => known));
  }

  site(entry: NodeEntry): NodeSite {
    const values = (ids: readonly TensorId[]) =>
      ids.map((id) => (id === NO_TENSOR ? undefined : this.value(id)));
    return new NodeSite(entry, this.opset, values(entry.inputs), values(entry.outputs));
  }

  producer(id: TensorId | undefined): NodeEntry | undefined {
    return producerOf(this.index, id);
  }

  readers(id: TensorId | undefined): NodeEntry[] {
    return this.index.tensors[id ?? NO_TENSOR]?.readers.map((reader) => this.index.nodes[reader]!) ?? [];
  }

  isUsed(id: TensorId | undefined): boolean {
    return !!(this.uses ??= countUses(this.index))[id ?? NO_TENSOR];
  }

  /** Whether any graph has the tensor as an output. A body may return one from outside it. */
  isReturned(id: TensorId): boolean {
    return (this.uses ??= countUses(this.index))[id]! > this.index.tensors[id]!.readers.length;
  }

  isReplaced(entry: NodeEntry): boolean {
    return this.replacements.has(entry.id);
  }

  /** What a tensor will be computed as, if its node has been replaced. */
  replacementOf(id: TensorId): Value | undefined {
    const entry = this.producer(id);
    return entry && this.replacements.get(entry.id)?.[entry.outputs.indexOf(id)];
  }

  /** The node's outputs keep their names, so nothing that reads them changes. */
  replace(entry: NodeEntry, results: Results): void {
    if (isInFunction(this.index, entry.scope))
      decline('the node is inside a function, which must be inlined first');
    if (this.obstacle) decline(this.obstacle);
    const values = results instanceof Value ? [results] : results;
    const unmet = entry.outputs.findIndex((id, position) => this.isUsed(id) && !values[position]);
    if (unmet >= 0) decline(`output ${unmet} of the node is in use`);
    this.journal.push([entry.id, this.replacements.get(entry.id)]);
    this.replacements.set(entry.id, values);
  }

  /** Runs `change` whole or not at all. Returns the reason if it declines. */
  attempt(change: () => void): string | null {
    const undo = this.savepoint();
    try {
      change();
      return null;
    } catch (error) {
      return undo(error);
    }
  }

  /** Returns the function that takes back the replacements made since, given the error that stopped them. */
  savepoint(): (error: unknown) => string {
    const count = this.journal.length;
    return (error) => {
      if (!(error instanceof Declined)) throw error;
      for (const [id, earlier] of this.journal.splice(count).reverse()) {
        if (earlier) this.replacements.set(id, earlier);
        else this.replacements.delete(id);
      }
      return error.message;
    };
  }

  /** New nodes need a later opset than the model may have. Write them as for `opset`; all are raised in the end. */
  requireOpset(version: number): void {
    const obstacle = version > this.leastOpset && obstacleToRaising(this.index, version);
    if (obstacle) decline(obstacle);
    this.leastOpset = Math.max(this.leastOpset, version);
  }

  /** This and the three below cannot be taken back: call them once nothing can decline any more. */
  addInput(name: string, dtype: Value['dtype'], shape: readonly Dim[]): void {
    this.newInputs.push(tensorInfo(name, dtype, shape));
  }

  addOutput(name: string, value: Value, shape: readonly Dim[]): void {
    this.newOutputs.push({ info: tensorInfo(name, value.dtype, shape), value });
  }

  /** Tells the user, in a sentence, how an input or output is new or different. */
  announce(sentence: string): void {
    this.interfaceChanges.push(sentence);
  }

  /** A change to the model as a whole, made after the replacements. `becomes` is what the preview shows of it. */
  afterwards(change: (model: Model) => Model, becomes: Preview['becomes'] = []): void {
    if (this.finalSteps.includes(change)) return;
    this.finalSteps.push(change);
    this.foretold = [...this.foretold, ...becomes];
  }

  finish(): Change {
    const made = new Map<NodeId | null, Node[]>();
    let model = this.withReplacements(made);
    const pruned = removeDead(model, this.index);
    model = pruned.model;
    if (
      [...made.values()].some((nodes) => nodes.length > 0) &&
      (opsetVersion(model) ?? BASE_OPSET) < BASE_OPSET
    )
      model = raiseToBaseOpset(model);
    model = raiseOpset(model, this.leastOpset);
    for (const step of this.finalSteps) model = step(model);
    const opsFor = (id: NodeId | null) =>
      (made.get(id) ?? []).filter((node) => !pruned.removed.has(node)).map(({ op }) => op);
    const replaced = [...this.replacements.keys()].sort((a, b) => a - b);
    const preview = {
      replaced,
      becomes: [...replaced.map((node) => ({ node, ops: opsFor(node) })), ...this.foretold],
      removed: this.index.nodes.filter(({ node }) => pruned.removed.has(node)).map(({ id }) => id),
      addedCount: [...made.keys()].flatMap(opsFor).length,
      interfaceChanges: this.interfaceChanges,
    };
    return { model, preview, hints: { ...this.hints, types: this.types } };
  }

  /** `made` gets the new nodes, by the node that they replace; under null, those for new outputs. */
  private withReplacements(made: Map<NodeId | null, Node[]>): Model {
    const emitters = new Map<ScopeId | null, Emitter>();
    const model = rebuildGraphs(this.index, (graph, scope, nodeOf) => {
      const emitter = new Emitter(this.opset, this.names, emitters.get(scope.parent) ?? null);
      emitters.set(scope.id, emitter);
      const isMain = scope.id === MAIN_SCOPE;
      const entries = scope.nodes.map((id) => this.index.nodes[id]!);
      // Every name is claimed before any node is made, since one replacement may read another's values.
      const claimed = entries.map((entry) => this.claimOutputs(entry, emitter));
      const extra = (isMain ? this.newOutputs : []).map(({ info, value }) => ({
        stem: info.name,
        values: [emitter.claim(info.name, value, null, true)],
      }));
      const emitted = [...claimed, ...extra].map((claim, position) => {
        if (!claim) return null;
        const nodes: Node[] = [];
        for (const value of claim.values) emitter.emit(value, claim.stem, nodes);
        const replaced = entries[position]?.id ?? null;
        made.set(replaced, [...(made.get(replaced) ?? []), ...nodes]);
        return nodes;
      });
      return {
        ...graph,
        nodes: emitted.flatMap((nodes, position) => nodes ?? nodeOf(entries[position]!)),
        initializers: [...graph.initializers, ...emitter.initializers],
        inputs: isMain ? [...graph.inputs, ...this.newInputs] : graph.inputs,
        outputs: isMain ? [...graph.outputs, ...this.newOutputs.map(({ info }) => info)] : graph.outputs,
      };
    });
    return withFreeInitializers(model);
  }

  private claimOutputs(entry: NodeEntry, emitter: Emitter): { stem: string; values: Value[] } | null {
    const results = this.replacements.get(entry.id);
    if (!results) return null;
    const { node } = entry;
    const used = entry.outputs.flatMap((id, position) => (this.isUsed(id) ? [{ id, position }] : []));
    const values = used.map(({ id, position }, nth) =>
      emitter.claim(
        node.outputs[position]!,
        results[position]!,
        nth === 0 ? node : null,
        this.index.tensors[id]!.isOutput,
      ),
    );
    return { stem: node.name || node.outputs.find(Boolean) || node.op, values };
  }
}
