import { MAIN_SCOPE, type NodeNumbering } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { Outcome } from '../../runtime/tensorrt/library/outcome.ts';
import type { ParseResult } from '../../runtime/tensorrt/library/parse.ts';
import type { CheckContext } from './check-context.ts';
import { keyedModel, nodesNamedIn } from './node-keys.ts';
import type { Trial } from './trial.ts';

/** The model as it is, in the file's order and with its functions. */
export function wholeTrial(index: NodeNumbering): Trial {
  let model: Model | undefined;
  return {
    // A copy of every node, which those who only place the errors of an earlier parse do not need.
    get model() {
      return (model ??= keyedModel(index));
    },
    nodes: index.nodes.map(({ id }) => id),
    top: index.scopes[MAIN_SCOPE]!.nodes,
    stubs: new Map(),
    skipped: new Map(),
  };
}

/** Parses a trial, and enters the nodes that were imported and their tensors in the check's state. */
export async function parseWhole(
  context: CheckContext,
  trial: Trial,
  text: string,
  meanwhile?: () => unknown,
): Promise<Outcome<ParseResult>> {
  const { nodes } = trial;
  const outcome = await context.queries.parse(trial.model, {
    tensorsOf: nodes,
    onStage: meanwhile,
    onNode: ({ count }) =>
      context.tell({ stage: 'parse', text, fraction: Math.min(count / nodes.length, 1) }),
  });
  if (outcome.crash) return outcome;
  const { checkState } = context;
  const { errors, subgraphs } = outcome.value;
  checkState.observe(nodes, outcome.value, new Set(errors.flatMap(({ nodeName }) => nodesNamedIn(nodeName))));
  // Of a trial that has left nodes out, the list would not be the parser's word on the model.
  if (
    checkState.parserSubgraphs.length === 0 &&
    trial.top === checkState.facts.index.scopes[MAIN_SCOPE]!.nodes
  ) {
    checkState.parserSubgraphs = subgraphs;
  }
  return outcome;
}
