import { intAttribute } from '../../../model/onnx/attributes.ts';
import { dataTypeFromCode, isFloat, type DataType } from '../../../model/onnx/data-type.ts';
import { NO_TENSOR, type TensorId } from '../../../model/onnx/model-index.ts';
import { listOf, type Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';

const MIXED =
  /(same|identical) (input )?types?\b|types?.* must be identical|must be either all|(different|incompatible|mismatched) (data )?types|types? (do(es)? not|must) match|must be of (the )?same type|has type \w+ but .*(input|kernel|weights).* has type/i;
const TYPE_LIMIT =
  /requires inputs with type|has type \w+ but must have type|unsupported input type|[Uu]nsupported data type|Invalid data type|only supports .*(inputs? (types )?for|input indices)|Only .*(FLOAT|float).* supported|given input data type|(with|given inputs with) (boolean|type BOOL)|must be either FLOAT|(cannot|must) have type|type must be/;

/** What to use in place of a type that TensorRT lacks. */
export function nearestType(dtype: DataType | null): string {
  if (dtype === 'string')
    return 'Keep text outside the engine: let the model take and return indices, and look them up in your own code.';
  if (dtype?.startsWith('complex'))
    return 'Carry the real and imaginary parts as float32, in a last axis of size 2.';
  if (dtype && isFloat(dtype))
    return 'Use float16. TensorRT has float8e4m3fn too, but only QuantizeLinear may write it and only DequantizeLinear may read it. A Cast may not.';
  return `Use ${dtype === 'uint32' || dtype === 'uint64' ? 'int64' : 'int32'}, which TensorRT has.`;
}

/** The operands whose types must agree: not a Where's condition, nor indices or axes. */
function operands(e: Evidence): TensorId[] {
  const inputs = e.op === 'Where' ? e.inputs.slice(1) : e.inputs;
  const floats = inputs.filter((id) => isFloat(e.facts.dtypeOf(id) ?? 'undefined'));
  return new Set(floats.map((id) => e.dtype(id))).size > 1 ? floats : inputs;
}

export const typeRules: Rule[] = [
  {
    id: 'needs-strong-typing',
    title: 'Needs a strongly typed network',
    summary:
      'TensorRT 10 has this operator only in a strongly typed network, and its networks are weakly typed unless asked.',
    advice: 'Check and build with --stronglyTyped. The engine then keeps exactly the types of the model.',
    explain(e) {
      if (!e.says(/only (be used|supported) (with|in) (a )?strongly[ -]typed/i)) return null;
      return {
        explanation: `${e.subject} needs a strongly typed network in ${e.library}, and this one is weakly typed.`,
      };
    },
  },
  {
    id: 'uint8-tensor',
    title: 'uint8 between nodes',
    summary:
      'TensorRT takes uint8 only as an input or an output of the model, with a Cast beside it. It cannot compute in it or pass it between nodes.',
    advice: 'Cast to float32 or int32 first, and to uint8 only as the last step.',
    explain(e) {
      const read = e.inputs.find((id) => e.dtype(id) === 'uint8');
      const tensor = read ?? e.entry?.outputs.find((id) => e.dtype(id) === 'uint8');
      // The complaint about dimensions follows from a layer that was refused for its type.
      if (
        tensor === undefined ||
        !e.says(
          /UINT8|_M_construct null|number of dimensions should remain the same|only activation (data)?types/i,
        )
      )
        return null;
      return {
        explanation:
          read === undefined
            ? `${e.subject} writes ${e.name(tensor)} as uint8, which TensorRT allows only for an output of the model.`
            : `${e.subject} works on the uint8 tensor ${e.name(tensor)}. TensorRT can only cast uint8 to another type.`,
        upstream: e.originOfType(tensor),
        tensors: [tensor],
      };
    },
  },
  {
    id: 'cast-type',
    stage: 'parse',
    title: 'Cast to a type that TensorRT lacks',
    summary: 'The target type of a Cast does not exist in TensorRT.',
    advice: 'Cast to a type that TensorRT has.',
    explain(e) {
      if (!e.says(/Unsupported data type for the Cast|Unsupported cast/)) return null;
      const code = intAttribute(e.node, 'to');
      const to = code === undefined ? e.facts.dtypeOf(e.input(1)) : dataTypeFromCode(code);
      return {
        explanation: `${e.subject} converts to ${to ?? 'a type'}, which ${e.library} does not have.`,
        advice: nearestType(to),
      };
    },
  },
  {
    id: 'mixed-types',
    title: 'Operands of different types',
    summary:
      'The inputs of one node have different element types. ONNX forbids that, and a strongly typed network converts nothing by itself.',
    advice: 'Give both operands one type, with a Cast or by converting the constant.',
    modelIsWrong: true,
    explain(e) {
      const tensors = operands(e);
      const differ = new Set(tensors.map((id) => e.dtype(id))).size > 1;
      const conflicts = () =>
        e.facts.shapes.conflicts.some(({ node, kind }) => node === e.entry?.id && kind === 'type');
      if (!e.says(MIXED) && !(differ && e.says(/type/i) && conflicts())) return null;
      if (!differ)
        return { explanation: `${e.subject} is given different types: ${e.sentence}`, modelIsWrong: false };
      const declared = new Set(tensors.map((id) => e.facts.inferred(id).dtype));
      if (declared.size === 1 && !declared.has(null)) {
        const [dtype] = declared;
        return {
          explanation: `The operands of this ${e.op} are all ${dtype}, but the parser stores some in another type, and then finds that they differ.`,
          advice: nearestType(dtype!),
          modelIsWrong: false,
        };
      }
      const constant = tensors.find((id) => e.facts.natureOf(id) === 'constant');
      const half = tensors.some((id) => /^b?float16$/.test(e.dtype(id)));
      const hint =
        half && constant !== undefined
          ? ' A conversion to half precision has probably missed a constant or a Cast.'
          : '';
      return {
        explanation: `${e.op} needs operands of one type, but ${listOf(tensors.map((id) => `${e.name(id)} is ${e.dtype(id)}`))}.${hint}`,
        // ONNX lets these take a second type.
        modelIsWrong: !/^(Pow|\w+Normalization)$/.test(e.op),
        upstream: tensors.map((id) => e.originOfType(id)).find(Boolean),
        tensors,
      };
    },
  },
  {
    id: 'operand-type',
    title: 'Element type that the operator does not take',
    summary: 'TensorRT has the operator and the type, but not the one in the other.',
    advice:
      'Cast the inputs to float32 (or integers to int32) before this node, and the result back after it.',
    explain(e) {
      const tensor = e.input(e.op === 'Where' ? 1 : 0);
      const dtype = e.dtype(tensor);
      if (e.says(/fmod attribute is set to 0/)) {
        return {
          explanation: `Mod with fmod = 0 takes only int32 and int64 in TensorRT, and ${e.name(tensor)} is ${dtype}.`,
          advice: dtype.includes('float')
            ? "Write it as x - Floor(x / y) * y, or set fmod = 1 if the result may take the dividend's sign."
            : 'Cast both operands to int32.',
        };
      }
      if (e.op === 'Celu' && e.says(/rank of operands/)) {
        return {
          explanation: `TensorRT computes Celu only in float32, and ${e.name(tensor)} is ${dtype}. Its message about ranks is a side effect.`,
        };
      }
      if (e.op.startsWith('Random') && e.says(TYPE_LIMIT)) {
        const code = intAttribute(e.node, 'dtype');
        return {
          explanation: `${e.subject} draws ${code === undefined ? dtype : dataTypeFromCode(code)} values; TensorRT draws only float32 and float16.`,
          advice: 'Set dtype to float32, and cast the result.',
        };
      }
      if (!e.says(TYPE_LIMIT) || e.says(/is a shape tensor/)) return null;
      if (tensor === NO_TENSOR)
        return { explanation: `${e.subject} is refused for an element type: ${e.sentence}` };
      const types = listOf([...new Set(e.inputs.map((id) => e.dtype(id)))]);
      return {
        explanation: `${e.subject} is given ${types}, which ${e.library} does not take there: ${e.sentence}`,
        upstream: e.originOfType(tensor),
      };
    },
  },
];
