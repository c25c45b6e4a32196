import { MAIN_SCOPE, type NodeNumbering } from '../onnx/model-index.ts';
import type { Model } from '../onnx/model.ts';
import type { Outcome } from '../tensorrt/outcome.ts';
import type { ParseResult } from '../tensorrt/parse.ts';
import type { Inquiry } from './inquiry.ts';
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

/** Parses a trial, and enters the nodes that were imported and their tensors in the ledger. */
export async function parseWhole(
  inquiry: Inquiry,
  trial: Trial,
  text: string,
  meanwhile?: () => unknown,
): Promise<Outcome<ParseResult>> {
  const { nodes } = trial;
  const outcome = await inquiry.oracle.parse(trial.model, {
    tensorsOf: nodes,
    onStage: meanwhile,
    onNode: ({ count }) =>
      inquiry.tell({ stage: 'parse', text, fraction: Math.min(count / nodes.length, 1) }),
  });
  if (outcome.crash) return outcome;
  const { ledger } = inquiry;
  const { errors, subgraphs } = outcome.value;
  ledger.observe(nodes, outcome.value, new Set(errors.flatMap(({ nodeName }) => nodesNamedIn(nodeName))));
  // Of a trial that has left nodes out, the list would not be the parser's word on the model.
  if (ledger.parserSubgraphs.length === 0 && trial.top === ledger.facts.index.scopes[MAIN_SCOPE]!.nodes) {
    ledger.parserSubgraphs = subgraphs;
  }
  return outcome;
}
