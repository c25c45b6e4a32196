/** Ties each error of a parse to the node, input or tensor that it is about. Many say only "node -1". */
import { MAX_RANK } from '../../model/declarations/declaration.ts';
import { MAIN_SCOPE, NO_TENSOR, type NodeId, type TensorEntry } from '../../model/onnx/model-index.ts';
import type { Outcome } from '../../runtime/tensorrt/library/outcome.ts';
import type { ParseResult, ParserError } from '../../runtime/tensorrt/library/parse.ts';
import { nodesNamedIn } from './node-keys.ts';
import { errorText } from './noise.ts';
import type { Refusal } from './rules/evidence.ts';
import { type Facts, isTensorRTType } from './rules/facts.ts';
import type { Trial } from './trial.ts';

export interface PlacedRefusal extends Refusal {
  /** Set when `tensor` is at fault as an output of the model, and not in itself. */
  readonly asOutput?: boolean;
  /** Where the parser was when it gave an error that names nothing. */
  readonly suspect?: NodeId;
}

export function placeErrors(facts: Facts, trial: Trial, outcome: Outcome<ParseResult>): PlacedRefusal[] {
  if (outcome.crash) {
    const [suspect] = nodesNamedIn(outcome.crash.node?.name ?? '');
    const bare = trial.nodes.find((id) => facts.index.nodes[id]!.outputs.length === 0);
    return [{ stage: 'parse', message: '', node: null, crash: outcome.crash, suspect: bare ?? suspect }];
  }
  const { errors, lastNode } = outcome.value;
  const log = errorText(outcome.log);
  return errors.flatMap((error): PlacedRefusal[] => {
    const refusal = { stage: 'parse', message: error.desc, node: null, error } as const;
    const tensors = tensorsAtFault(facts, trial, error, log);
    if (tensors.length) {
      const asOutput = isAboutOutputs(error);
      return tensors.map(({ id, producer }) => ({
        ...refusal,
        tensor: id,
        node: asOutput ? null : producer,
        asOutput,
      }));
    }
    const node = namedNode(trial, error);
    return [
      node === undefined
        ? { ...refusal, suspect: nodesNamedIn(lastNode?.name ?? '')[0] }
        : { ...refusal, node },
    ];
  });
}

/** By name first: before 10.15, `node` is a position within a body. */
function namedNode(trial: Trial, error: ParserError): NodeId | undefined {
  const [named] = nodesNamedIn(error.nodeName);
  if (named !== undefined || error.node < 0) return named;
  return nodesNamedIn(error.localFunctionStack.join()).at(-1) ?? trial.top[error.node];
}

function isAboutOutputs({ node, func, desc }: ParserError): boolean {
  return (
    node < 0 &&
    func !== 'importInput' &&
    /output tensor was not registered|weights or a null tensor|convert ONNX date type|output type must/.test(
      desc,
    )
  );
}

function tensorsAtFault(facts: Facts, trial: Trial, error: ParserError, log: string): TensorEntry[] {
  const { tensors, scopes } = facts.index;
  const { desc, func } = error;
  const named = (name = '') => tensors[facts.tensorNamed(name) ?? NO_TENSOR];
  if (func === 'importInput') return [named(error.file) ?? []].flat();
  if (/import initiali?zer/.test(desc)) {
    // The message can say this twice, with the name after the last.
    const first = named(
      (/.*import initializer: (.+)$/.exec(desc) ?? /ONNX initializer (.+) cannot/.exec(log))?.[1],
    );
    const dtype = first?.initializer?.dtype;
    // The parser stops at the first, so the others of a type that it lacks are taken with it.
    const lacking = ({ initializer }: TensorEntry) =>
      !!initializer &&
      (dtype
        ? initializer.dtype === dtype && !isTensorRTType(dtype)
        : initializer.dtype === 'string' || initializer.dims.length > MAX_RANK);
    return tensors.filter((tensor) => tensor === first || lacking(tensor));
  }
  if (/sort the model topologically|duplicate tensor name|not unique/i.test(desc)) {
    const kept = new Set(trial.nodes);
    return tensors.filter(
      ({ duplicateOf, producer }) => duplicateOf !== null && (producer === null || kept.has(producer)),
    );
  }
  if (!isAboutOutputs(error)) return [];
  return trial.model.graph.outputs.flatMap(({ name, type }) => {
    const tensor = tensors[scopes[MAIN_SCOPE]!.tensorsByName.get(name)!]!;
    const dtype = type?.kind === 'tensor' ? type.dtype : null;
    if (/not registered|null tensor/.test(desc)) return tensor.origin === 'missing' ? tensor : [];
    if (desc.includes('output type must')) return dtype === facts.dtypeOf(tensor.id) ? [] : tensor;
    return dtype && isTensorRTType(dtype) ? [] : tensor;
  });
}
