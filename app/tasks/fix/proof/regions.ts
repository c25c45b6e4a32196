/** Finds the smallest parts of two models that differ, and that begin and end at tensors which they share. */
import type { Node } from '../../../model/onnx/model.ts';
import type { GraphSide } from './graph-side.ts';
import type { ModelPair } from './model-pair.ts';

export interface Region {
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** Every tensor that either model computes within it. */
  readonly written: ReadonlySet<string>;
  readonly rewritten: readonly { readonly side: GraphSide; readonly node: Node }[];
}

/** A rewrite looks through a few nodes, such as a Cast or a Reshape, to the tensor in front of them. */
const MOST_STEPS_BACK = 4;
/** Bounds the tensors that one run holds. */
const MOST_REGIONS_AT_ONCE = 64;

export function findRegions(pair: ModelPair): Region[] {
  const groups = new Groups();
  const outputs = new Map<string, Group>();
  const rewritten: (Region['rewritten'][number] & { group: Group })[] = [];
  const returned = new Set(pair.before.model.graph.outputs.map(({ name }) => name));
  for (const side of pair.sides) {
    const inner = new Map<string, Group>();
    for (const node of side.nodes) {
      const reached = side.reads(node).flatMap((name) => inner.get(name) ?? []);
      const isRewritten = pair.isRewritten(side, node);
      if (!isRewritten && reached.length === 0) continue;
      const group = groups.join(reached);
      if (isRewritten) rewritten.push({ side, node, group });
      for (const name of node.outputs.filter(Boolean)) {
        const isSeam = pair.isSeam(name);
        if (isSeam || returned.has(name)) outputs.set(name, groups.join([group, outputs.get(name) ?? group]));
        if (!isSeam) inner.set(name, group);
      }
    }
  }
  const regions = new Map<Group, { names: string[]; nodes: Region['rewritten'][number][] }>();
  for (const [name, group] of outputs) {
    const root = groups.rootOf(group);
    if (!regions.has(root)) regions.set(root, { names: [], nodes: [] });
    regions.get(root)!.names.push(name);
  }
  for (const each of rewritten) regions.get(groups.rootOf(each.group))?.nodes.push(each);
  return [...regions.values()].map(({ names, nodes }) => ({ ...extentOf(pair, names), rewritten: nodes }));
}

/**
 * Inputs are varied one by one. Where one model reads a tensor and the other only its source, or something made from
 * it, the two must stay in step. The nodes between them then join the region.
 */
function extentOf(pair: ModelPair, outputs: readonly string[]): Omit<Region, 'rewritten'> {
  const inside = new Set(outputs);
  const closures = () =>
    pair.sides.map((side) => side.closure(outputs, (name) => !inside.has(name) && pair.isSeam(name)));
  const survey = () => {
    const [old, present] = closures().map(({ inputs }) => new Set(inputs));
    const all = new Set([...old!, ...present!]);
    return { all, oneSided: new Set([...all].filter((name) => !old!.has(name) || !present!.has(name))) };
  };
  const joinsUp = (name: string, sources: ReadonlySet<string>, steps = MOST_STEPS_BACK): boolean => {
    const producer = steps > 0 ? pair.before.producer(name) : undefined;
    const reads = producer ? pair.before.reads(producer).filter((read) => pair.before.data.has(read)) : [];
    const joins = reads.filter((read) => sources.has(read) || joinsUp(read, sources, steps - 1)).length > 0;
    if (joins) inside.add(name);
    return joins;
  };
  // Joining towards a one-sided tensor comes first: it stays an input, and if it is a mask it can be mixed.
  const first = survey();
  for (const name of first.all) joinsUp(name, first.oneSided);
  const { all, oneSided } = survey();
  const sources = new Set([...all, ...outputs]);
  const joined = new Set([...oneSided].filter((name) => joinsUp(name, sources)));
  for (const name of all) joinsUp(name, joined);
  const found = closures();
  return {
    outputs,
    inputs: [...new Set(found.flatMap(({ inputs }) => inputs))],
    written: new Set(found.flatMap(({ nodes }) => [...nodes].flatMap((node) => node.outputs))),
  };
}

/** Sets of regions that can run as one model, since none computes what another is given. */
export function batchesOf(regions: readonly Region[]): Region[][] {
  const batches: { regions: Region[]; inputs: Set<string>; written: Set<string> }[] = [];
  for (const region of regions) {
    let batch = batches.find(
      ({ regions: members, inputs, written }) =>
        members.length < MOST_REGIONS_AT_ONCE &&
        !region.inputs.some((name) => written.has(name)) &&
        ![...region.written].some((name) => inputs.has(name)),
    );
    if (!batch) batches.push((batch = { regions: [], inputs: new Set(), written: new Set() }));
    batch.regions.push(region);
    for (const name of region.inputs) batch.inputs.add(name);
    for (const name of region.written) batch.written.add(name);
  }
  return batches.map((batch) => batch.regions);
}

type Group = number;

/** Disjoint sets. */
class Groups {
  private readonly parents: Group[] = [];

  /** A new group, if there is none to join. */
  join(groups: readonly Group[]): Group {
    const [root = this.parents.push(this.parents.length) - 1, ...others] = groups.map((each) =>
      this.rootOf(each),
    );
    for (const other of others) this.parents[other] = root;
    return root;
  }

  rootOf(group: Group): Group {
    while (this.parents[group] !== group) group = this.parents[group] = this.parents[this.parents[group]!]!;
    return group;
  }
}
