import { intAttribute } from '../../../model/onnx/attributes.ts';
import { NO_TENSOR, type ScopeEntry, type TensorId } from '../../../model/onnx/model-index.ts';
import { quote, type Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

const MOST_NESTING = 24;

/** The first pair of outputs in which an If's branches differ. */
function differingBranches(e: Evidence, describe: (id: TensorId) => unknown): [TensorId, TensorId] | null {
  const outputsOf = (attribute: string) =>
    e.entry?.bodies.map((id) => e.facts.index.scopes[id]!).find((scope) => scope.attribute === attribute)
      ?.outputs ?? [];
  const [first, second] = [outputsOf('then_branch'), outputsOf('else_branch')];
  const at = first.findIndex((id, position) => describe(id) !== describe(second[position] ?? NO_TENSOR));
  return at < 0 ? null : [first[at]!, second[at] ?? NO_TENSOR];
}

/** In rank, or in a dimension that is fixed in both. */
function alwaysDiffer({ facts }: Evidence, first: TensorId, second: TensorId): boolean {
  const [a, b] = [first, second].map((id) => facts.typeOf(id)?.shape);
  if (!a || !b) return false;
  return a.length !== b.length || a.some((dim, axis) => dim >= 0 && b[axis]! >= 0 && dim !== b[axis]);
}

export const controlFlowRules: Rule[] = [
  {
    id: 'if-branch-shapes',
    title: 'Branches of an If differ',
    summary:
      'The two branches of an If give tensors of different ranks, shapes or types. ONNX allows a difference in shape; TensorRT does not.',
    advice:
      'Make both branches give one shape. PyTorch writes such an If for x.squeeze(dim) on an open dimension: index with x[:, 0] or reshape instead, or fix that dimension.',
    explain(e) {
      const said =
        /equal ranks|IIfConditionalOutputLayer|IConditionalOutputLayer|same number of outputs|different number of output/;
      // The parser widens uint8 constants, and so makes branches differ that do not.
      if (!e.says(said) || (e.says(/UINT8/i) && e.facts.inferred(e.output()).dtype === 'uint8')) return null;
      const types = differingBranches(e, (id) => e.facts.inferred(id).dtype);
      if (types?.every((id) => e.facts.dtypeOf(id))) {
        return {
          explanation: `The then-branch gives ${e.dtype(types[0])} and the else-branch ${e.dtype(types[1])}; they must give one type.`,
          advice: 'Add a Cast to one branch.',
          modelIsWrong: true,
        };
      }
      const pair = differingBranches(e, (id) => e.rank(id)) ?? differingBranches(e, (id) => e.shape(id));
      if (!pair || e.says(/number of output/))
        return { explanation: `The branches of this If do not match: ${e.sentence}` };
      return {
        explanation: `The then-branch gives ${e.shape(pair[0])} and the else-branch ${e.shape(pair[1])}. TensorRT needs them to agree, unless the condition is a constant.`,
        tensors: pair,
        atAnySize: alwaysDiffer(e, ...pair),
      };
    },
  },
  {
    id: 'loop-state-shape',
    title: 'Loop state changes its shape',
    summary:
      'A tensor that a Loop carries from one turn to the next changes its shape. TensorRT needs it to stay the same.',
    advice:
      'Return each piece as a scan output, or write into a buffer of the final size with ScatterND. Otherwise run the loop in your own code.',
    explain(e) {
      if (!e.says(/RecurrenceLayer|\[Recurrence\]/) || !e.says(/shape|dimension/i)) return null;
      const found = e.says(/First input (.+) has shape (\[.*?\]) and second input (.+) has shape (\[.*?\])/);
      const [body] = e.entry?.bodies ?? [];
      const results = body === undefined ? [] : e.facts.index.scopes[body]!.outputs.slice(1);
      const grown = found ? [e.facts.tensorNamed(found[3]!) ?? NO_TENSOR] : results;
      const inBody = (id: TensorId) => e.facts.index.tensors[id]!.scope === body;
      const node = e.producer(
        e.traceUp(grown, (id) => e.facts.index.nodes[e.producer(id) ?? -1]?.node.op === 'Concat', inBody) ??
          NO_TENSOR,
      );
      // TensorRT has no name for a state that starts as a constant.
      const start =
        e.op === 'Loop' && results.includes(grown[0]!) ? e.input(2 + results.indexOf(grown[0]!)) : NO_TENSOR;
      const change = found
        ? `${start === NO_TENSOR ? quote(found[1]!) : e.name(start)} enters the loop as ${found[2]} and comes back as ${found[4]}`
        : 'A tensor changes its shape from one turn to the next';
      return {
        explanation: `${change}. TensorRT needs a loop's state to keep its shape.`,
        upstream: node === null ? null : { node, text: `It grows at ${e.nodeName(node)}.` },
        // A Loop's state follows its count and its condition.
        atAnySize: e.op === 'Loop' && results.some((id, at) => alwaysDiffer(e, e.input(2 + at), id)),
      };
    },
  },
  {
    id: 'scan-without-state',
    stage: 'parse',
    title: 'Scan with no state',
    summary:
      'The parser refuses a Scan that carries no state variable, and says only "Invalid Node". The model is valid.',
    advice:
      'Add a state variable that the body passes through unchanged, or apply the body to the whole tensor at once.',
    explain(e) {
      if (e.op !== 'Scan' || e.inputs.length !== intAttribute(e.node, 'num_scan_inputs')) return null;
      return {
        explanation: `All the inputs of this Scan are scanned, so it carries no state, and ${e.library} refuses such a Scan.`,
      };
    },
  },
  {
    id: 'loop-unsupported',
    stage: 'build',
    title: 'Loop that the builder cannot order',
    summary:
      'The builder fails with an internal assertion on a valid Loop, typically one whose sizes change with the iteration number.',
    advice: 'Unroll the loop when exporting, or run it in your own code around an engine for its body.',
    explain: (e) =>
      e.says(/newNodeOrder\.size\(\)/) && {
        explanation: `The builder fails an internal assertion while it orders the layers of ${e.entry ? `this ${e.op}` : 'a loop'}. The model is valid.`,
      },
  },
  {
    id: 'loop-without-condition',
    stage: 'parse',
    title: 'Loop without a condition',
    summary:
      'A counted Loop may leave its condition out. The parser then does not give the body its condition input, and refuses any node that reads it. The model is valid.',
    advice: 'Give the Loop a constant true as its second input.',
    explain(e) {
      if (!e.says(/not registered/)) return null;
      const { scopes, nodes, tensors } = e.facts.index;
      const loopOf = (id: TensorId) => {
        const { owner, inputs } = scopes[tensors[id]!.scope]!;
        const loop = nodes[owner ?? -1];
        return loop?.node.op === 'Loop' && !loop.node.inputs[1] && inputs[1] === id ? loop : undefined;
      };
      const returned = (e.entry?.bodies ?? []).flatMap((body) => scopes[body]!.outputs);
      const condition = [...e.inputs, ...returned].find(loopOf);
      if (condition === undefined) return null;
      const node = loopOf(condition)!.id;
      return {
        explanation: `${e.subject} reads the condition ${e.name(condition)} of a Loop that is given none. ${e.library} then leaves it undefined.`,
        upstream:
          node === e.entry?.id ? null : { node, text: `The condition is left out at ${e.nodeName(node)}.` },
        tensors: [condition],
      };
    },
  },
  {
    id: 'nesting-too-deep',
    stage: 'parse',
    title: 'Branches or loops nested too deeply',
    summary: `The parser takes Ifs, Loops and Scans within one another only to a depth of ${MOST_NESTING}.`,
    advice:
      'Nest less deeply. Compute both branches of an outer If and choose with Where, or join the conditions of nested Ifs with And.',
    explain(e) {
      if (!e.says(/nested structures that exceed/)) return null;
      const { scopes } = e.facts.index;
      const depthOf = ({ parent }: ScopeEntry): number =>
        parent === null ? 0 : 1 + depthOf(scopes[parent]!);
      const depth = scopes.reduce((most, scope) => Math.max(most, depthOf(scope)), 0);
      // Otherwise it is the functions between the bodies that pass the limit.
      if (depth <= MOST_NESTING) return null;
      return { explanation: `Bodies are nested ${depth} deep here, and the parser takes ${MOST_NESTING}.` };
    },
  },
  {
    id: 'function-call',
    stage: 'parse',
    title: 'Function call that the parser cannot follow',
    summary: `A local function calls itself, is nested more than ${MOST_NESTING} deep, or is called with the wrong number of inputs.`,
    advice: 'Inline the functions (onnx.inliner.inline_local_functions), or export without them.',
    explain(e) {
      const callee = e.facts.working.original.model.functions.find(({ name }) => name === e.op);
      const { callers = [] } = e.entry ? e.facts.working.originOf(e.entry.id) : {};
      if (callee && callers.some((id) => e.facts.working.original.nodes[id]!.node.op === e.op)) {
        return {
          explanation: `The function ${quote(e.op)} calls itself, which ONNX forbids.`,
          advice: 'Write the repetition as a Loop.',
          modelIsWrong: true,
        };
      }
      if (callee && e.says(/unexpected number of inputs|function\.input\(\)\.size/)) {
        return {
          explanation: `The function ${quote(e.op)} has ${callee.inputs.length} inputs and this call gives ${e.node.inputs.length}; the parser needs them all.`,
        };
      }
      return (
        e.says(/nested structures that exceed/) && {
          explanation: `Bodies and functions are nested more than ${MOST_NESTING} deep here, which is the limit of the parser.`,
        }
      );
    },
  },
];
