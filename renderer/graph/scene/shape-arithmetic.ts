/** Finds the nodes that only compute sizes. In a transformer exported with open dimensions they are a third. */
import type { ModelGraph, ScopeView } from '../../../app/session/api/view.ts';
import { isStandard } from './families.ts';

const ON_SIZES = new Set(
  `Gather Slice Concat Split Unsqueeze Squeeze Reshape Transpose Cast Identity Add Sub Mul Div Mod Neg Abs Floor
  Ceil Sqrt Reciprocal Min Max Clip ReduceProd ReduceMin ReduceMax Equal Less Greater Not And Or Where`.split(
    /\s+/,
  ),
);

/** `RANK` depends on no dimension, only on how many there are, so a tensor made from it is short too. */
const [DATA, RANK, SIZE] = [0, 1, 2];

/** 1 for each such node, by its position in the scope. */
export function findShapeArithmetic({ nodes, tensors }: ModelGraph, scope: ScopeView): Uint8Array {
  const found = new Uint8Array(scope.nodeCount);
  const kinds = new Uint8Array(tensors.length);
  for (let index = 0; index < scope.nodeCount; index++) {
    const node = nodes[scope.firstNode + index]!;
    if (!isStandard(node)) continue;
    let kind = DATA;
    let readsData = false;
    for (const input of node.inputs) {
      const tensor = tensors[input];
      if (!tensor) continue;
      if (tensor.value === undefined && kinds[input] === DATA) readsData = true;
      kind = Math.max(kind, tensor.value !== undefined && tensor.dtype === 'int64' ? RANK : kinds[input]!);
    }
    if (node.op === 'Shape' || node.op === 'Size') kind = readsData ? SIZE : RANK;
    else if (readsData || !(ON_SIZES.has(node.op) || (node.op === 'ConstantOfShape' && kind === RANK)))
      continue;
    if (kind === DATA) continue;
    found[index] = 1;
    for (const output of node.outputs) if (output >= 0) kinds[output] = kind;
  }
  return found;
}
