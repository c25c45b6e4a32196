/** Decides what a refusal means, whether to believe it, and writes it into the check's state. */
import { blameSentence, declarationBehind } from '../../model/declarations/blame-declaration.ts';
import { findDeclaration } from '../../model/declarations/declaration.ts';
import { NO_TENSOR, type NodeId, type TensorId } from '../../model/onnx/model-index.ts';
import type { Node } from '../../model/onnx/model.ts';
import { sourceFrames } from '../../model/onnx/source-frames.ts';
import type { ParserError } from '../../runtime/tensorrt/library/parse.ts';
import { shippedPluginAdvice } from '../../runtime/tensorrt/plugins/explain-lookup.ts';
import type { CheckContext } from './check-context.ts';
import { replaceKeys } from './node-keys.ts';
import { cleanMessage } from './noise.ts';
import type { Blocker, UncheckedReason } from './result/contract.ts';
import { diagnose } from './rules/catalogue.ts';
import { Evidence, type Refusal } from './rules/evidence.ts';
import type { Facts } from './rules/facts.ts';
import type { Finding, Diagnosis, Rule } from './rules/rule.ts';
import { STUB_RESULT, unfaithfulStubBefore, type Trial } from './trial.ts';

export interface Judgement {
  readonly evidence: Evidence;
  readonly rule: Omit<Rule, 'explain'>;
  readonly diagnosis: Diagnosis;
}

/** `refusal.message` is given as it came from TensorRT. */
export function gatherEvidence(
  context: CheckContext,
  refusal: Refusal,
  facts = context.checkState.facts,
): Evidence {
  const message = withOwnNames(facts, cleanMessage(refusal.message));
  const { library, modelPath, toolchain, explainPluginLookup } = context;
  const isDeclared = (node: Node) => !!findDeclaration(toolchain.customOps.declarations, node);
  return new Evidence(
    { ...refusal, message },
    { facts, release: library, modelPath, explainPluginLookup, isDeclared },
  );
}

export function judge(context: CheckContext, refusal: Refusal, facts?: Facts): Judgement {
  const evidence = gatherEvidence(context, refusal, facts);
  const { rule, diagnosis } = diagnose(evidence);
  return {
    evidence,
    rule,
    diagnosis: { ...diagnosis, ...blameOnDeclaration(context, evidence, rule, diagnosis) },
  };
}

/** The faults that a wrong type or shape in a declaration can bring about. */
const OF_TYPES = new Set(['shape-mismatch', 'mixed-types', 'output-type', 'if-branch-shapes']);

function blameOnDeclaration(
  { toolchain }: CheckContext,
  evidence: Evidence,
  rule: Judgement['rule'],
  { explanation, tensors }: Diagnosis,
): Diagnosis | null {
  if (!OF_TYPES.has(rule.id)) return null;
  const { index } = evidence.facts;
  const { tensor } = evidence.refusal;
  const suspects = tensors ?? (tensor === undefined ? [] : [tensor]);
  const node = declarationBehind(
    index,
    toolchain.customOps.declarations,
    evidence.entry?.id ?? null,
    suspects,
  );
  if (node === null) return null;
  const { op } = index.nodes[node]!.node;
  return {
    explanation: `${explanation} ${blameSentence(index, node)}`,
    advice: `Compare the declaration of ${op} with what its plugin returns. If the declaration is right, correct the model.`,
    modelIsWrong: false,
    upstream: {
      node,
      text: `The outputs of ${evidence.nodeName(node)} are known only from its declaration.`,
    },
  };
}

/** Why a refusal that a trial drew says nothing of the model. Null when it stands. */
export function doubtAbout({ evidence, rule, diagnosis }: Judgement, trial: Trial): UncheckedReason | null {
  const { facts, entry } = evidence;
  const isOurs = evidence.refusal.error?.nodeName.startsWith(STUB_RESULT);
  if (!entry || !(rule.stubSensitive || isOurs) || trial.stubs.size === 0) return null;
  const named = rule.id === 'float-shape-input' ? diagnosis.tensors?.[0] : undefined;
  // A float input of the model itself decides a shape, whatever stubs lie between.
  if (named !== undefined && !trial.stubs.has(named)) return null;
  // A stub cuts a loop's state off from its next turn, which the builder can trip over.
  const isInside = (id: TensorId) => facts.ownersOf(evidence.producer(id) ?? entry.id).includes(entry.id);
  const within = entry.bodies.length ? [...trial.stubs.keys()].find(isInside) : undefined;
  if (within !== undefined)
    return {
      kind: 'unknown-type',
      text: 'It cannot be judged without the nodes of its body that were left out.',
      node: null,
    };
  const stub = named ?? unfaithfulStubBefore(facts, trial, entry.id);
  if (stub === null) return null;
  const producer = evidence.producer(stub);
  return {
    kind: 'unknown-type',
    text: `It needs the values or the exact shape of ${evidence.name(stub)}, which are not known until ${producer === null ? 'its data can be read' : `${evidence.nodeName(producer)} is imported`}.`,
    node: producer === null ? null : facts.working.originOf(producer).node,
  };
}

export function record(
  { checkState }: CheckContext,
  judgement: Judgement,
  foundBy: Blocker['foundBy'],
  related: readonly NodeId[] = [],
): void {
  const { entry, facts } = judgement.evidence;
  if (entry && facts === checkState.facts) checkState.answers.refused.add(entry.id);
  const finding = toFinding(judgement, foundBy, related);
  if (finding.rule.id === 'mixed-types') facts.forgetAmbiguousTypes();
  const sameFault = (other: Finding) =>
    other.node === finding.node &&
    other.rule.id === finding.rule.id &&
    (other.node !== null || other.explanation === finding.explanation);
  // A function's node is refused once for each call, and is one blocker.
  const at = checkState.findings.findLastIndex(sameFault);
  const known = checkState.findings[at];
  if (known)
    checkState.findings[at] = { ...known, owners: [...new Set([...known.owners, ...finding.owners])] };
  else checkState.findings.push(finding);
}

function toFinding(
  { evidence, rule, diagnosis }: Judgement,
  foundBy: Blocker['foundBy'],
  related: readonly NodeId[],
): Finding {
  const { facts, entry, refusal } = evidence;
  const { working } = facts;
  const own = (id: NodeId) => working.originOf(id).node;
  const owners = entry ? [...working.originOf(entry.id).callers, ...facts.ownersOf(entry.id).map(own)] : [];
  const tensors = diagnosis.tensors ?? (refusal.tensor === undefined ? [] : [refusal.tensor]);
  const frames = sourceFrames(evidence.node);
  // The innermost frames are often a library's, which the user cannot edit.
  const frame =
    frames.find(({ file }) => !/(^|[\\/])(torch|site-packages|dist-packages)[\\/]/.test(file)) ?? frames[0];
  const node = entry && own(entry.id);
  const shipped =
    /-(operator|plugin)$/.test(rule.id) && shippedPluginAdvice(evidence.node, evidence.surroundings.release);
  const top = [...owners, node].find((id) => id !== null && working.original.nodes[id]!.scope === 0);
  return {
    stage: refusal.stage,
    rule,
    node,
    message: refusal.message,
    explanation: diagnosis.explanation,
    advice: [diagnosis.advice ?? rule.advice, shipped].filter(Boolean).join(' '),
    modelIsWrong: diagnosis.modelIsWrong ?? rule.modelIsWrong ?? false,
    parserError: refusal.error ? ownError(facts, refusal.error, top ?? -1) : null,
    foundBy,
    relatedNodes: [...new Set(related.map(own))].filter((id) => id !== node),
    owners,
    tensors: [...new Set(tensors)].flatMap((id) =>
      id === NO_TENSOR ? [] : working.tensorOrigins(id).slice(0, 1),
    ),
    upstream: diagnosis.upstream ? { ...diagnosis.upstream, node: own(diagnosis.upstream.node) } : null,
    source: frame ? { file: frame.file, line: frame.line, code: frame.code } : null,
  };
}

function withOwnNames(facts: Facts, text: string): string {
  return replaceKeys(text, (id) => facts.nodeName(id));
}

/** Positions in a trial mean nothing to the user, so `node` is given as the parser gives it for the whole model. */
function ownError(facts: Facts, error: ParserError, top: NodeId): ParserError {
  return {
    ...error,
    desc: withOwnNames(facts, error.desc),
    node: error.node < 0 ? error.node : top,
    nodeName: replaceKeys(error.nodeName, (id) => facts.index.nodes[id]?.node.name ?? ''),
    localFunctionStack: error.localFunctionStack.map((entry) => withOwnNames(facts, entry)),
  };
}
