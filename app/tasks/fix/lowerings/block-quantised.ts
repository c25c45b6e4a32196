/** ONNX Runtime's weights of 2, 4 or 8 bits, with a scale for each block, as plain floats. */
import { decline } from '../../../model/edit/decline.ts';
import { constant, type Value } from '../../../model/edit/value.ts';
import { inMicrosoftDomain } from '../../../model/onnx/operator-key.ts';
import type { Lowering } from '../definition/fix.ts';

/** Element `at` of the row that starts at byte `start`. The lowest bits of a byte come first. */
function unpack(bytes: ArrayLike<number>, start: number, at: number, bits: number): number {
  return (bytes[start + ((at * bits) >> 3)]! >> ((at * bits) & 7)) & (2 ** bits - 1);
}

function stored(value: Value, what: string): () => ArrayLike<number> {
  return value.read ?? decline(`${what} must be constant`);
}

export const BLOCK_QUANTISED = inMicrosoftDomain<Lowering>({
  MatMulNBits(site) {
    const [a, , , zeroPoints, groups, bias] = site.inputs;
    const [depth, columns, bits, block] = [
      site.int('K'),
      site.int('N'),
      site.int('bits', 4),
      site.int('block_size'),
    ];
    if (8 % bits || site.int('weight_prepacked', 0)) decline('it does not know how these weights are packed');
    const [readLevels, readScales] = [
      stored(site.input(1), 'the weights'),
      stored(site.input(2), 'the scales'),
    ];
    const readZeroPoints = zeroPoints && stored(zeroPoints, 'the zero points');
    const readGroups = groups && stored(groups, 'the group indices');
    const blocks = Math.ceil(depth / block);
    const weights = constant(site.input(0).dtype, [depth, columns], () => {
      const [levels, scales, points, groupOf] = [
        readLevels(),
        readScales(),
        readZeroPoints?.(),
        readGroups?.(),
      ];
      const zeroPoint = (column: number, group: number) => {
        if (!points) return 2 ** (bits - 1);
        if (zeroPoints?.dtype !== 'uint8') return points[column * blocks + group]!;
        return unpack(points, column * Math.ceil((blocks * bits) / 8), group, bits);
      };
      const matrix = new Float32Array(depth * columns);
      for (let column = 0; column < columns; column++) {
        for (let row = 0; row < depth; row++) {
          const group = groupOf?.[row] ?? Math.floor(row / block);
          const level = unpack(levels, (column * blocks * block * bits) / 8, row, bits);
          matrix[row * columns + column] =
            (level - zeroPoint(column, group)) * scales[column * blocks + group]!;
        }
      }
      return matrix;
    });
    return a!.matmul(weights).add(bias ?? 0);
  },
});
