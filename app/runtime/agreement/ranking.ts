/** Whether the indices that an engine chose are as good as the reference's, by the reference's own scores. */
import { intAttribute } from '../../model/onnx/attributes.ts';
import { elementCount, isFloat } from '../../model/onnx/data-type.ts';
import type { Node, Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { typicalMagnitude } from '../measure/compare-tensors.ts';
import { errorOf } from '../measure/error.ts';

/**
 * For a TopK, an ArgMax or an ArgMin: the error of the scores at the chosen indices, against the scores at the
 * expected ones. A tie costs nothing. An index that is out of range or taken twice is an infinite error.
 */
export function rankingError(
  node: Node,
  scored: Tensor,
  expected: Float64Array,
  actual: Float64Array,
): number {
  const scores = readNumbers(scored);
  const given = intAttribute(node, 'axis') ?? (node.op === 'TopK' ? -1 : 0);
  const axis = given < 0 ? given + scored.dims.length : given;
  const [size, stride] = [scored.dims[axis]!, elementCount(scored.dims.slice(axis + 1))];
  const lines = scores.length / size;
  const count = expected.length / lines;
  const isOrdered = intAttribute(node, 'sorted') !== 0;
  // The best score may lie near zero, while its rounding is that of its neighbours.
  const typical = typicalMagnitude(scores);
  let [difference, reference] = [0, 0];
  for (let line = 0; line < lines; line++) {
    const [outer, inner] = [Math.floor(line / stride), line % stride];
    const [wanted, chosen] = [expected, actual].map((all) =>
      Array.from({ length: count }, (_, rank) => all[(outer * count + rank) * stride + inner]!),
    ) as [number[], number[]];
    if (new Set(chosen).size < count || chosen.some((at) => !(Number.isInteger(at) && at >= 0 && at < size)))
      return Infinity;
    const [best, got] = [wanted, chosen].map((indices) => {
      const picked = indices.map((at) => scores[(outer * size + at) * stride + inner]!);
      return isOrdered ? picked : picked.sort((a, b) => a - b);
    }) as [number[], number[]];
    best.forEach((score, rank) => {
      if (!Object.is(score, got[rank])) difference += (score - got[rank]!) ** 2;
      if (Math.abs(score) < 1e30) reference += (Math.abs(score) + typical) ** 2;
    });
  }
  return Number.isNaN(difference) || (difference && !isFloat(scored.dtype))
    ? Infinity
    : errorOf({ difference, reference });
}
