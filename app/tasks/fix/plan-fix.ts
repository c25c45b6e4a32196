/** Works out what a fix would do, without proving or keeping anything. */
import { memoize } from '../../base/per-owner.ts';
import type { Change } from '../../model/edit/change.ts';
import { GraphEditor } from '../../model/edit/graph-editor.ts';
import { inlineAll } from '../../model/edit/inline.ts';
import { overridableInputs, typesForAnyInputs, withConstantWeights } from '../../model/edit/overridable.ts';
import { isInFunction } from '../../model/edit/rebuild.ts';
import { indexModel, MAIN_SCOPE, type ModelIndex, type NodeEntry } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { CustomOutputs } from '../../model/shapes/infer.ts';
import type { InferredType } from '../../model/shapes/types/inferred-type.ts';
import type { Blocker } from '../check/result/contract.ts';
import { FIXES } from './catalogue.ts';
import type { Obstruction, Offer, Offers } from './contract.ts';
import type { FixInfo } from './definition/fix-info.ts';
import type { Fix, Target } from './definition/fix.ts';
import { freezeWeights } from './fixes/freeze-weights.ts';
import { inlineFunctions } from './fixes/inline-functions.ts';
import { foldTensor } from './fold-tensor.ts';
import type { Prover } from './proof/prover.ts';

/** A blocker, with its place in the check's list. */
export interface NumberedTarget extends Target {
  readonly blocker: number;
}

export interface Plan {
  /** Null when the fix changes nothing. */
  readonly change: Change | null;
  readonly blockers: readonly number[];
  readonly obstructions: readonly Obstruction[];
}

export type Refusal = Pick<Blocker, 'stage' | 'rule' | 'message' | 'node' | 'relatedNodes'>;

export function targetsOf(index: ModelIndex, blockers: readonly Refusal[]): NumberedTarget[] {
  const targets = blockers.flatMap(({ stage, rule, message, node, relatedNodes }, blocker) => {
    // Weights of a refused type are mended through the nodes that read them.
    const nodes = node === null && relatedNodes.length ? relatedNodes : [node ?? -1];
    return nodes.map((id) => ({ stage, rule, message, blocker, entry: index.nodes[id] ?? null }));
  });
  // Producers first, so that a rewrite can build on the one before it.
  return targets
    .filter(({ stage }) => stage !== 'file')
    .sort((a, b) => (a.entry?.id ?? -1) - (b.entry?.id ?? -1));
}

export function describe({ id, title, description, label, cost }: FixInfo): FixInfo {
  return { id, title, description, label, ...(cost && { cost }) };
}

export class Planner {
  private readonly types = new WeakMap<Model, readonly InferredType[]>();

  constructor(
    private readonly prover: Prover,
    /** The user's declarations, which give types to what lies behind a custom operator. */
    private readonly customOutputs?: CustomOutputs,
    /** A model whose types the caller has inferred already, with the same declarations. */
    known?: { readonly model: Model; readonly types: readonly InferredType[] },
  ) {
    if (known && overridableInputs(known.model).size === 0) this.types.set(known.model, known.types);
  }

  async plan(fix: Fix, model: Model, targets: readonly NumberedTarget[]): Promise<Plan> {
    const edit = new GraphEditor(model, this.typesOf(model));
    const tools = { fold: (id: number) => foldTensor(edit, id, (piece) => this.prover.runOnce(piece)) };
    const helped = new Set<NumberedTarget>();
    const reasons = new Map<NumberedTarget, string>();
    const isHidden = ({ entry }: Target) => !!entry && isInFunction(edit.index, entry.scope);
    let own = targets.filter((target) => !isHidden(target));
    if (fix === inlineFunctions) own = await this.mendableOnceInlined(edit.index, targets.filter(isHidden));
    if (fix === freezeWeights) own = await this.mendableOnceFrozen(model, own);
    for (const target of own) {
      const [changes, undo] = [edit.changeCount, edit.savepoint()];
      try {
        await fix.rewrite(edit, target, tools);
        if (edit.changeCount > changes || fix.prepares) helped.add(target);
      } catch (error) {
        reasons.set(target, undo(error));
      }
    }
    const change = edit.changeCount ? edit.finish() : null;
    const touched = new Set(change ? [...change.preview.replaced, ...change.preview.removed] : []);
    const remaining = memoize(
      (changed: Change) => new Set(indexModel(changed.model).nodes.map(({ node }) => node.op)),
    );
    // An If or a Loop is replaced as a whole, so the preview names none of the nodes inside it.
    const isGone = ({ id, scope, node }: NodeEntry) =>
      touched.has(id) || (!!change && scope !== MAIN_SCOPE && !remaining(change).has(node.op));
    const mended = new Set(
      targets.filter((target) => helped.has(target) || (target.entry && isGone(target.entry))),
    );
    const obstructions = [...reasons].flatMap(([target, reason]) =>
      mended.has(target) ? [] : [{ fix: fix.id, title: fix.title, blocker: target.blocker, reason }],
    );
    return { change, blockers: [...new Set([...mended].map(({ blocker }) => blocker))], obstructions };
  }

  async offers(model: Model, targets: readonly NumberedTarget[], fixes = FIXES): Promise<Offers> {
    const offers: Offer[] = [];
    const obstructions: Obstruction[] = [];
    for (const fix of targets.length ? fixes : []) {
      const plan = await this.plan(fix, model, targets);
      if (plan.change)
        offers.push({ ...describe(fix), blockers: plan.blockers, preview: plan.change.preview });
      obstructions.push(...plan.obstructions);
    }
    const offered = new Set(offers.flatMap(({ blockers }) => blockers));
    return { offers, obstructions: obstructions.filter(({ blocker }) => !offered.has(blocker)) };
  }

  /** Inlining mends nothing by itself, so it is offered only where another fix would follow. */
  private async mendableOnceInlined(
    index: ModelIndex,
    targets: readonly NumberedTarget[],
  ): Promise<NumberedTarget[]> {
    if (targets.length === 0) return [];
    const flat = inlineAll(index);
    const copies = new Map(flat.index.nodes.map((entry) => [flat.originOf(entry.id).node, entry]));
    const moved = targets.map((target) => ({ ...target, entry: copies.get(target.entry!.id) ?? null }));
    const mendable = new Set(
      (await this.offers(flat.index.model, moved)).offers.flatMap(({ blockers }) => blockers),
    );
    return targets.filter(({ blocker }) => mendable.has(blocker));
  }

  /** Likewise, and only where that fix cannot be had with the inputs as they are. */
  private async mendableOnceFrozen(
    model: Model,
    targets: readonly NumberedTarget[],
  ): Promise<NumberedTarget[]> {
    if (overridableInputs(model).size === 0) return [];
    const others = FIXES.filter(({ prepares }) => !prepares);
    const mendable = async (version: Model) => {
      const { nodes } = indexModel(version);
      const moved = targets.map((target) => ({ ...target, entry: target.entry && nodes[target.entry.id]! }));
      return new Set((await this.offers(version, moved, others)).offers.flatMap(({ blockers }) => blockers));
    };
    const [now, frozen] = [await mendable(model), await mendable(withConstantWeights(model))];
    return targets.filter(({ blocker }) => frozen.has(blocker) && !now.has(blocker));
  }

  private typesOf(model: Model): readonly InferredType[] {
    if (!this.types.has(model)) this.types.set(model, typesForAnyInputs(model, this.customOutputs));
    return this.types.get(model)!;
  }
}
