/** From a plan, in which functions are inlined, back to the model that the user knows. */
import { MAIN_SCOPE, nodeLabel, type NodeId, type TensorId } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Plan } from '../../../runtime/stepwise/plan.ts';
import type { Gap } from '../../../runtime/stepwise/value.ts';
import { nodeReference } from '../../check/report.ts';
import type { NodePlace } from './contract.ts';

export function placeOf({ working }: Plan, node: NodeId): NodePlace {
  const { node: id, callers } = working.originOf(node);
  return { id, node: nodeReference(working.original, id), callers };
}

/** `Add "/encoder/Add_1"`, with the calls that lead to it. */
export function nodeText({ working }: Plan, node: NodeId): string {
  const { node: id, callers } = working.originOf(node);
  const { nodes } = working.original;
  return `${nodes[id]!.node.op} "${[...callers, id].map((each) => nodeLabel(nodes[each]!)).join('/')}"`;
}

export function explainGap(plan: Plan, { node, stage, reason }: Gap): string {
  if (stage === 'load' && /not a registered function|No Op registered/.test(reason))
    return `ONNX Runtime has no operator ${operatorKey(plan.index.nodes[node]!.node)}.`;
  return `ONNX Runtime cannot run it${stage === 'run' ? ' on these inputs' : ''}: ${reason}.`;
}

const knownNames = new WeakMap<Plan, readonly string[]>();

/** By the plan's tensor ids. No two are equal, and a tensor of the top-level graph keeps its own name. */
export function tensorNames(plan: Plan): readonly string[] {
  const known = knownNames.get(plan);
  if (known) return known;
  const { original } = plan.working;
  const taken = new Set(original.scopes[MAIN_SCOPE]!.tensorsByName.keys());
  const nameOf = (id: TensorId) => {
    const { name, producer, duplicateOf } = plan.index.tensors[id]!;
    const origins = plan.working.tensorOrigins(id).map((each) => original.tensors[each]!);
    const outermost = origins.find(({ scope }) => scope === MAIN_SCOPE) ?? origins[0];
    if (outermost?.scope === MAIN_SCOPE && duplicateOf === null) return outermost.name;
    const { kind, path } = original.scopes[outermost?.scope ?? MAIN_SCOPE]!;
    const calls = producer === null ? [] : plan.working.originOf(producer).callers;
    const depth = calls.findIndex((call) => original.nodes[call]!.callee === outermost?.scope) + 1;
    const way = calls.slice(0, depth || undefined).map((call) => nodeLabel(original.nodes[call]!));
    const wanted = [...way, ...(kind === 'body' ? path : []), outermost?.name ?? name].join('/');
    let free = wanted;
    while (taken.has(free)) free = `${free}#${id}`;
    taken.add(free);
    return free;
  };
  const names = plan.index.tensors.map(({ id }) => nameOf(id));
  knownNames.set(plan, names);
  return names;
}
