/**
 * The parser checks each node's operator and attributes before it imports it, and goes on checking after a first
 * error of that kind. So nodes of any scope, laid side by side behind one that must fail, are all checked in one
 * parse, without any types.
 */
import { makeGraph, makeNode } from '../../model/onnx/make.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Graph } from '../../model/onnx/model.ts';
import type { CheckContext } from './check-context.ts';
import { judge, record } from './judge.ts';
import { keyedNode, nodesNamedIn } from './node-keys.ts';

export async function sweepStatically(context: CheckContext): Promise<void> {
  const { facts, answers } = context.checkState;
  const { index } = facts;
  const functions = new Set(facts.working.original.model.functions.map(({ name }) => name));
  const isOpen = (id: NodeId) => {
    const { node, scope } = index.nodes[id]!;
    if (answers.imported[id] || answers.isLeftOut(id) || node.outputs.length === 0 || functions.has(node.op))
      return false;
    return !node.attributes.some(({ type }) => type === 'tensor') && !facts.isDead(scope);
  };
  const nodes = facts
    .importOrder()
    .filter(isOpen)
    .map((id) => {
      const node = keyedNode(index.nodes[id]!, (body) =>
        makeGraph({ outputs: (index.scopes[body]!.source as Graph).outputs }),
      );
      return {
        ...node,
        inputs: node.inputs.map((name) => name && 'in'),
        outputs: node.outputs.map((name, at) => name && `${id}.${at}`),
      };
    });
  if (nodes.length === 0) return;
  const graph = makeGraph({
    nodes: [makeNode('TrtscopeNoSuchOperator', [], ['none'], {}, { name: 'first' }), ...nodes],
  });
  const { value } = await context.queries.parse({ ...index.model, graph }, { isQuiet: true });
  for (const error of value?.errors ?? []) {
    const [node] = nodesNamedIn(error.nodeName);
    if (node !== undefined)
      record(context, judge(context, { stage: 'parse', message: error.desc, node, error }), 'parser');
  }
}
