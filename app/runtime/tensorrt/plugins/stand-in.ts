/**
 * Turns a declared node into one of the stand-in plugin (native/src/stand-in.cpp), which works out its outputs with
 * TensorRT's own `IExprBuilder`. The declaration travels in the node, so one creator serves every operator.
 */
import {
  bindOutput,
  DeclarationMismatch,
  parseOutputs,
} from '../../../model/declarations/bind-declaration.ts';
import {
  TENSORRT_TYPES,
  typeSource,
  type Declaration,
  type TensorRTType,
} from '../../../model/declarations/declaration.ts';
import { OPERATIONS, partsOf, type ShapeTerm } from '../../../model/declarations/expression.ts';
import { makeAttribute } from '../../../model/onnx/make.ts';
import type { Node } from '../../../model/onnx/model.ts';

export const STAND_IN_OP = 'TrtscopeStandIn';

/**
 * Null when the declaration does not fit the node, or leaves one of its outputs out. Only for TensorRT 10 and 11,
 * in a worker that has registered the stand-in.
 */
export function standInNode(node: Node, declaration: Declaration): Node | null {
  const declared = parseOutputs(declaration);
  const used = node.outputs.flatMap((name, position) => (name ? position : []));
  if (used.length === 0 || used.at(-1)! >= declared.length) return null;
  // The parser wants a name for each output of a plugin and no more. So those that the node leaves out are dropped,
  // but for the ones that hold a size, which come last under new names.
  const parts = used.flatMap((position) => declared[position]!.terms.flatMap(partsOf));
  const kept = [...new Set([...used, ...parts.flatMap((part) => (part.kind === 'size' ? part.output : []))])];
  // Only the inputs that the declaration reads are passed on: the others may be of types that no plugin can take.
  const inputs: string[] = [];
  const slot = (input: number) => {
    const name = node.inputs[input]!;
    return inputs.includes(name) ? inputs.indexOf(name) : inputs.push(name) - 1;
  };
  let program: string[];
  try {
    program = kept.flatMap((position) => {
      const { dtype, terms } = bindOutput(declared[position]!, node, declaration.defaults);
      const source = typeSource(dtype);
      return [
        source === null ? `type ${TENSORRT_TYPES.indexOf(dtype as TensorRTType)}` : `like ${slot(source)}`,
        ...terms.flatMap(partsOf).map((part) => instruction(part, slot, kept)),
      ];
    });
  } catch (error) {
    if (error instanceof DeclarationMismatch) return null;
    throw error;
  }
  return {
    name: node.name,
    op: STAND_IN_OP,
    domain: '',
    inputs: inputs.length > 0 ? inputs : node.inputs.filter(Boolean).slice(0, 1),
    outputs: kept.map(
      (position) => node.outputs[position] || `${node.outputs[used[0]!]}/stand-in size ${position}`,
    ),
    attributes: [makeAttribute('program', program.join(' '))],
  };
}

/** Further than any tensor has axes. */
const TO_THE_END = 64;

/** For a stack machine: what is on the stack when the next output begins is this output's shape. */
function instruction(part: ShapeTerm, slot: (input: number) => number, outputs: readonly number[]): string {
  switch (part.kind) {
    case 'constant':
      return `constant ${part.value}`;
    case 'axis':
      return `axis ${slot(part.input)} ${part.axis}`;
    case 'axes':
      return `axes ${slot(part.input)} ${part.from} ${part.to ?? TO_THE_END}`;
    case 'operation':
      return `operation ${OPERATIONS.indexOf(part.operation)}`;
    case 'size':
      return `size ${outputs.indexOf(part.output)}`;
    case 'attribute':
      throw new Error('Attributes are bound before they are compiled.');
  }
}
