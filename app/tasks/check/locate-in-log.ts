/** Reads from the builder's log which nodes a failure lies among. */
import { NO_TENSOR, type NodeId } from '../../model/onnx/model-index.ts';
import { nodesNamedIn } from './node-keys.ts';
import { cleanMessage } from './noise.ts';
import type { Facts } from './rules/facts.ts';
import { QUANTIZED_CONSTANT } from './rules/quantization.ts';

export interface LogClue {
  /** The node that the message is about. */
  readonly node: NodeId | null;
  /** The nodes that it names as one fused layer, or as the two ends of one. */
  readonly among: readonly NodeId[];
}

export function locateInLog(facts: Facts, errors: string): LogClue {
  const lines = cleanMessage(errors).split('\n');
  const fused = lines.find((line) => /ForeignNode\[|PWN\(|x \+ tsnode/.test(line));
  if (fused) {
    const among = nodesNamedIn(fused);
    // A range with one named end may reach anywhere.
    const isRange = fused.includes('...');
    return {
      node: among.length === 1 && !isRange ? among[0]! : null,
      among: isRange && among.length < 2 ? [] : among,
    };
  }
  for (const line of lines) {
    const node = nodeOfTensor(facts, line) ?? nodesNamedIn(line)[0];
    if (node !== undefined && facts.index.nodes[node]) return { node, among: [] };
  }
  return { node: null, among: [] };
}

function nodeOfTensor(facts: Facts, line: string): NodeId | undefined {
  const { tensors, nodes, scopes } = facts.index;
  const tensorIn = (pattern: RegExp) =>
    tensors[facts.tensorNamed(pattern.exec(line)?.[1] ?? '') ?? NO_TENSOR];
  const written = tensorIn(/Tensor (.+?) has datatype \w+ but is not produced/);
  if (written) return written.producer ?? undefined;
  const read = tensorIn(/Tensor (.+?) has datatype \w+ but is not consumed/) ?? tensorIn(QUANTIZED_CONSTANT);
  if (read) return read.readers.find((id) => !nodes[id]!.node.op.endsWith('DequantizeLinear'));
  // A loop's recurrence layers have no names, but the tensor that comes back is its body's.
  const carried = tensorIn(/RecurrenceLayer .* second input (.+) has shape/);
  return carried && (scopes[carried.scope]!.owner ?? undefined);
}
