/** Faults of the graph around the nodes: its inputs, outputs, initializers and wiring. */
import { formatCount } from '../../../base/counts.ts';
import { MAX_RANK } from '../../../model/declarations/declaration.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { NO_TENSOR, type NodeId, type TensorId } from '../../../model/onnx/model-index.ts';
import { listOf, quote, type Evidence } from './evidence.ts';
import { isTensorRTType } from './facts.ts';
import type { Diagnosis, Rule, RuleText } from './rule.ts';
import { nearestType } from './types.ts';

const MAX_NAME_BYTES = 4096;

/** Found before the parser is asked, since its own message names no node. */
export const cycleRule: RuleText = {
  id: 'cycle',
  title: 'Cycle in the graph',
  summary: 'Nodes depend on their own results, so there is no order to run them in.',
  advice:
    'An edit has wired an input to a later tensor, or reused a name. Undo it, or express the repetition as a Loop.',
  modelIsWrong: true,
};

export function explainCycle(e: Evidence, cycle: readonly NodeId[]): Diagnosis {
  const names = listOf(cycle.map((id) => e.nodeName(id)));
  return {
    explanation:
      cycle.length === 1
        ? `${names} reads its own output, which is a cycle.`
        : `${names} form a cycle: each waits for the output of another.`,
  };
}

function explainPortType(e: Evidence, tensor: TensorId, port: string): Diagnosis {
  const type = e.facts.index.tensors[tensor]!.declaredType;
  const subject = `The ${port} ${e.name(tensor)}`;
  if (!type || type.kind === 'unknown' || ('dtype' in type && type.dtype === 'undefined')) {
    return {
      explanation: `${subject} has no element type.`,
      advice: 'Give it one; onnx.shape_inference can fill in those of outputs.',
      modelIsWrong: true,
    };
  }
  if (type.kind !== 'tensor') {
    return {
      explanation: `${subject} is ${type.kind === 'optional' ? 'an optional value' : type.kind === 'sparseTensor' ? 'sparse' : `a ${type.kind}`}; TensorRT takes only plain tensors.`,
      advice: `Export with plain tensors in its place, one ${port} for each.`,
    };
  }
  if (isTensorRTType(type.dtype) && type.shape && type.shape.length > MAX_RANK) {
    return {
      explanation: `${subject} has ${type.shape.length} dimensions; TensorRT takes up to ${MAX_RANK}.`,
      advice: 'Merge neighbouring axes, so that it has at most 8.',
    };
  }
  if (isTensorRTType(type.dtype) && port === 'input') {
    const bytes = Buffer.byteLength(e.facts.tensorName(tensor));
    if (bytes >= MAX_NAME_BYTES) {
      return {
        explanation: `${subject} has a name of ${bytes} bytes; TensorRT takes fewer than ${MAX_NAME_BYTES}.`,
        advice: 'Give it a shorter name.',
      };
    }
    return {
      explanation: `${subject}, ${type.dtype} ${e.shape(tensor)}, could not be added to the network: ${e.sentence}`,
      advice: 'Check its name and its dimensions.',
    };
  }
  return {
    explanation: `${subject} is ${type.dtype}, a type that ${e.library} does not take there.`,
    advice: nearestType(type.dtype),
  };
}

function tensorOf(e: Evidence) {
  return e.facts.index.tensors[e.refusal.tensor ?? NO_TENSOR];
}

export const graphRules: Rule[] = [
  {
    id: 'duplicate-tensor',
    stage: 'parse',
    title: 'Tensor written twice',
    summary: 'Two places give a value to one tensor name. ONNX allows one.',
    advice:
      'Give the second its own name, and point the readers that mean it there. This comes from editing or merging graphs by hand.',
    modelIsWrong: true,
    explain(e) {
      const tensor = tensorOf(e);
      if (!tensor || tensor.duplicateOf === null) return null;
      const writer = (id: TensorId) => {
        const { producer, origin } = e.facts.index.tensors[id]!;
        return producer === null ? `as an ${origin}` : `by ${e.nodeName(producer)}`;
      };
      const first = e.producer(tensor.duplicateOf);
      return {
        explanation: `The tensor ${e.name(tensor.id)} is written twice, ${writer(tensor.duplicateOf)} and ${writer(tensor.id)}. A duplicate name leaves its readers with two values.`,
        upstream: first === null ? null : { node: first, text: `${e.nodeName(first)} writes it first.` },
      };
    },
  },
  {
    id: 'undefined-tensor',
    stage: 'parse',
    title: 'Tensor that nothing defines',
    summary:
      'A node reads, or the model returns, a name that is no input, no initializer and no output of a node.',
    advice:
      'Restore the node or the initializer that gave it, or correct the name. This comes from cutting or renaming by hand.',
    modelIsWrong: true,
    explain(e) {
      const { tensors, scopes } = e.facts.index;
      const returned = e.entry?.bodies.flatMap((body) => scopes[body]!.outputs) ?? [];
      const missing = [...e.inputs, ...returned, e.refusal.tensor ?? NO_TENSOR].find(
        (id) => tensors[id]?.origin === 'missing',
      );
      if (missing === undefined) return null;
      const user = e.inputs.includes(missing)
        ? `${e.subject} reads`
        : `${e.entry ? 'Its body' : 'The model'} returns`;
      return {
        explanation: `${user} ${e.name(missing)}, which is undefined: no input, initializer or node gives it.`,
        tensors: [missing],
      };
    },
  },
  {
    id: 'input-type',
    stage: 'parse',
    title: 'Input that TensorRT cannot take',
    summary:
      'An input of the model has an element type that TensorRT lacks, more than 8 dimensions, or is not a plain tensor.',
    advice:
      'Export with a type that TensorRT has: float32, float16, bfloat16, int32, int64, int8, uint8 or bool.',
    explain: (e) =>
      e.refusal.error?.func === 'importInput' && tensorOf(e)
        ? explainPortType(e, tensorOf(e)!.id, 'input')
        : null,
  },
  {
    id: 'initializer-type',
    stage: 'parse',
    title: 'Constant that TensorRT cannot load',
    summary:
      'An initializer or a Constant holds strings or another type that TensorRT lacks, or is stored as a sparse tensor.',
    advice: 'Store it as a dense tensor of a type that TensorRT has.',
    explain(e) {
      const sparse =
        e.says(/not registered/) && e.inputs.find((id) => e.facts.index.tensors[id]!.sparseInitializer);
      if (typeof sparse === 'number' || e.node.attributes.some(({ type }) => type === 'sparseTensor')) {
        const tensor = typeof sparse === 'number' ? sparse : e.output();
        return {
          explanation: `${e.name(tensor)} is stored as a sparse tensor, which the parser does not read.`,
          advice: 'Store it as a dense tensor.',
          tensors: [tensor],
        };
      }
      const tensor =
        e.op === 'Constant'
          ? e.output()
          : e.says(/initiali?zer/i) && tensorOf(e)?.initializer
            ? tensorOf(e)!.id
            : NO_TENSOR;
      const dtype = e.facts.dtypeOf(tensor);
      if (!dtype) return null;
      const subject = `The ${e.op === 'Constant' ? 'constant' : 'initializer'} ${e.name(tensor)}`;
      if ((e.rank(tensor) ?? 0) > MAX_RANK) {
        return {
          explanation: `${subject} has ${e.rank(tensor)} dimensions; TensorRT takes up to ${MAX_RANK}.`,
          advice: 'Merge neighbouring axes, so that it has at most 8.',
        };
      }
      if (isTensorRTType(dtype))
        return {
          explanation: `${subject} could not be loaded: ${e.sentence}`,
          advice: 'Its data may be damaged. Export the model again.',
        };
      return {
        explanation: `${subject} holds ${dtype} values, a type that TensorRT does not have.`,
        advice: nearestType(dtype),
      };
    },
  },
  {
    id: 'output-type',
    stage: 'parse',
    title: 'Output that TensorRT cannot give',
    summary:
      'An output of the model is declared with no element type, with one that TensorRT lacks, or with one that it does not have.',
    advice: 'Declare the output with the type that its node computes.',
    explain(e) {
      const differs = e.says(
        /For output tensor (.+), the parsed type is (\w+) which does not match .* type (\w+)/,
      );
      if (differs) {
        return {
          explanation: `The output ${quote(differs[1]!)} is computed as ${differs[2]} and declared as ${differs[3]}.`,
          modelIsWrong: true,
        };
      }
      const tensor = tensorOf(e);
      if (!tensor?.isOutput || e.entry) return null;
      if (!e.says(/output type must/)) return explainPortType(e, tensor.id, 'output');
      const declared = tensor.declaredType?.kind === 'tensor' ? tensor.declaredType.dtype : null;
      if (declared && declared === e.facts.inferred(tensor.id).dtype) {
        return {
          explanation: `The output ${e.name(tensor.id)} is rightly declared as ${declared}, but ${e.library} computes it in another type.`,
          advice: `Return it as ${isFloat(declared) ? 'float32' : 'int32'}, and convert it in your own code.`,
        };
      }
      return {
        explanation: `The output ${e.name(tensor.id)} is computed as ${e.dtype(tensor.id)} and declared as another type.`,
        modelIsWrong: true,
      };
    },
  },
  {
    id: 'no-outputs',
    title: 'Nothing is returned',
    summary: 'A node, or the whole model, has no outputs.',
    advice: 'Remove the node, or give it its output. A model needs at least one output.',
    modelIsWrong: true,
    explain(e) {
      if (e.says(/must have at least one output/)) {
        return {
          explanation: 'The model has no outputs, so there is nothing to build.',
          advice: 'List the tensors that it should return among the outputs of its graph.',
        };
      }
      if (!e.entry || e.node.outputs.length) return null;
      return {
        explanation: `${e.subject} has no outputs${e.refusal.crash ? `, which makes the parser crash (${e.refusal.crash.cause})` : ''}.`,
      };
    },
  },
];

export const arityRule: Rule = {
  id: 'input-count',
  stage: 'parse',
  title: 'Wrong number of inputs',
  summary: 'The node has more or fewer inputs than the parser expects of its operator at this opset.',
  advice:
    "Compare the node with the operator's definition at the model's opset. Changing the opset number without converting the model causes this.",
  explain: (e) =>
    e.says(
      /(requires?|[Ee]xpects|must have) (exactly |at least |between )?(\d|two).{0,8}inputs?\b|Input is required|Inputs vector is empty|_M_range_check|invalid vector subscript/,
    ) && {
      explanation: `${e.subject} has ${formatCount(e.inputs.length, 'input')}, which is not what the parser expects at opset ${e.opset}.${e.says(/vector/) ? '' : ` ${e.sentence}`}`,
    },
};
