/** What TensorRT accepts, and may still get wrong. */
import { blameSentence, declarationBehind } from '../../model/declarations/blame-declaration.ts';
import type { Declaration } from '../../model/declarations/declaration.ts';
import { isStandardDomain, opsetVersion } from '../../model/onnx/attributes.ts';
import { NO_TENSOR, type NodeEntry } from '../../model/onnx/model-index.ts';
import { findContradictions } from '../../model/shapes/contradictions.ts';
import type { Plugins } from '../../runtime/tensorrt/plugins/plugins.ts';
import type { CheckState } from './check-state.ts';
import { nodesNamedIn, replaceKeys } from './node-keys.ts';
import { cleanMessage } from './noise.ts';
import type { Warning } from './result/contract.ts';
import { NAME_THE_AXES, SQUEEZE_WITHOUT_AXES } from './rules/constants.ts';
import type { Facts } from './rules/facts.ts';
import type { RuleText } from './rules/rule.ts';

const contradiction: RuleText = {
  id: 'shape-contradiction',
  title: 'TensorRT computes another shape than ONNX',
  summary:
    "TensorRT gives a tensor a shape or a type that contradicts ONNX's rules. The engine builds, and its results will differ.",
  advice:
    'Known causes are layout = 1 on an RNN, GRU or LSTM (use 0, with Transposes) and ceil_mode on a pool (pad explicitly). Compare the engine with ONNX Runtime before using it.',
};

const invalid: RuleText = {
  id: 'invalid-but-accepted',
  title: 'Invalid node that TensorRT accepts',
  summary: "A node breaks ONNX's rules for shapes or types, and the parser does not object.",
  advice: 'Correct the model: another runtime, or another TensorRT, may refuse it or compute something else.',
};

const unfitDeclaration: RuleText = {
  id: 'declaration-mismatch',
  title: 'A declaration does not fit the model',
  summary:
    'The declared outputs of a custom operator do not fit a later node, and the parser does not object.',
  advice:
    'Compare the declaration with what the plugin returns. If the declaration is right, correct the model.',
};

const narrowed: RuleText = {
  id: 'float64-narrowed',
  title: 'float64 is computed as float32',
  summary:
    'TensorRT has no float64. It computes these tensors in float32, and clamps constants that are out of its range.',
  advice: 'Check that the results hold in float32. The engine takes and returns float32 for them.',
};

const shadowed: RuleText = {
  id: 'operator-shadowed',
  title: 'Custom operator taken for a standard one',
  summary:
    "The parser goes by an operator's name and ignores its domain, so a custom operator or a function is imported as the built-in operator of the same name.",
  advice: 'If the two do not compute the same, rename the custom one.',
};

const oldOpset: RuleText = {
  id: 'old-opset',
  title: 'Opset older than 7',
  summary: 'TensorRT is written for opset 7 and later. It reads older operators by the newer rules.',
  advice: 'Convert the model with onnx.version_converter.',
};

const libraryNotLoaded: RuleText = {
  id: 'plugin-library',
  title: 'Plugin library not loaded',
  summary: 'A plugin library that was asked for could not be loaded, so its operators stay unknown.',
  advice: 'Run "trtscope plugin list" on it.',
};

const unfitBound: RuleText = {
  id: 'profile-bound',
  title: 'The engine cannot run at a bound of its profile',
  summary:
    'A node fails at the min or the max of the optimization profile. The builder checks only the opt, so the engine builds and then refuses such an input.',
  advice:
    'Narrow the range to sizes that work, or export again so that the node takes its size from its input.',
};

export function profileWarning(facts: Facts, message: string): Warning {
  const { id: rule, title, advice } = unfitBound;
  const said = replaceKeys(cleanMessage(message), (id) => facts.nodeName(id)).replace(
    / Instruction: .*/s,
    '.',
  );
  const nodes = nodesNamedIn(message).map((id) => facts.working.originOf(id).node);
  if (SQUEEZE_WITHOUT_AXES.test(message)) {
    const explanation =
      'It builds, but a Squeeze names no axes. It would also drop a dynamic dimension whose size is 1, so the engine refuses such an input.';
    return { rule, title, explanation, advice: NAME_THE_AXES, nodes, tensors: [] };
  }
  return { rule, title, explanation: `It builds, but TensorRT warns: ${said}`, advice, nodes, tensors: [] };
}

export const warningRules = [
  unfitBound,
  contradiction,
  invalid,
  unfitDeclaration,
  narrowed,
  shadowed,
  oldOpset,
  libraryNotLoaded,
];

export function libraryWarnings({ libraries }: Plugins): Warning[] {
  const { id: rule, title } = libraryNotLoaded;
  return libraries.flatMap(({ fault }) =>
    fault
      ? { rule, title, explanation: fault.explanation, advice: fault.advice, nodes: [], tensors: [] }
      : [],
  );
}

/** Domains whose operators the parser has importers for on purpose. */
const KNOWN_DOMAIN = /^(com\.microsoft|trt|tensorrt|TRT)$/;

/** `builtIn` tells which of some operators the parser imports itself. */
export async function findWarnings(
  { facts, answers }: CheckState,
  declarations: readonly Declaration[],
  builtIn: (ops: string[]) => Promise<Set<string>>,
): Promise<Warning[]> {
  const { index, shapes, working } = facts;
  const warnings: Warning[] = [];
  const warn = (
    rule: RuleText,
    explanation: string,
    nodes: readonly number[],
    tensors: readonly number[] = [],
  ) => {
    warnings.push({
      rule: rule.id,
      title: rule.title,
      explanation,
      advice: rule.advice,
      nodes: [...new Set(nodes.map((id) => working.originOf(id).node))],
      tensors: tensors.flatMap((id) => working.tensorOrigins(id).slice(0, 1)),
    });
  };
  const isAccepted = (id: number) => answers.imported[id] && !answers.refused.has(id);

  for (const { node, tensor, message } of findContradictions(index, shapes, (id) => facts.observed[id])) {
    if (isAccepted(node)) warn(contradiction, message, [node], [tensor]);
  }
  for (const { node, kind, conditional, message } of shapes.conflicts) {
    if (kind === 'declared' || conditional || !isAccepted(node)) continue;
    const declared = declarationBehind(index, declarations, node);
    if (declared === null) warn(invalid, message, [node]);
    else warn(unfitDeclaration, `${message} ${blameSentence(index, declared)}`, [node, declared]);
  }

  const doubles = index.tensors.filter(
    ({ id }) => shapes.types[id]?.dtype === 'float64' && facts.observed[id]?.dtype === 'float32',
  );
  if (doubles.length) {
    const which =
      doubles.length === 1 ? `"${facts.tensorName(doubles[0]!.id)}" is` : `${doubles.length} tensors are`;
    const producers = doubles.flatMap(({ producer }) => producer ?? []);
    warn(
      narrowed,
      `${which} float64 in the model and float32 in TensorRT.`,
      producers,
      doubles.map(({ id }) => id),
    );
  }

  const isForeign = ({ id, node, outputs }: NodeEntry) =>
    !isStandardDomain(node.domain) &&
    !KNOWN_DOMAIN.test(node.domain) &&
    !node.op.startsWith('TRT_') &&
    isAccepted(id) &&
    outputs[0] !== NO_TENSOR;
  const foreign = index.nodes.filter(isForeign);
  for (const op of await builtIn([...new Set(foreign.map(({ node }) => node.op))])) {
    const nodes = foreign.filter(({ node }) => node.op === op);
    warn(
      shadowed,
      `${op} of the domain "${nodes[0]!.node.domain}" is imported as TensorRT's own ${op}.`,
      nodes.map(({ id }) => id),
    );
  }

  const opset = opsetVersion(index.model);
  if (opset !== undefined && opset < 7)
    warn(oldOpset, `The model is at opset ${opset}; TensorRT is written for 7 and later.`, []);
  return warnings;
}
