/**
 * ONNX Runtime's weights of 2, 4 or 8 bits, with a scale for each block. TensorRT takes such blocks in a
 * DequantizeLinear, but only signed and with no zero point. So a weight, (level - zero point) × scale, is split into
 * (level - middle) × scale and an offset for its whole block, (middle - zero point) × scale.
 */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import { constant, op, type Value } from '../../../model/edit/value.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { inMicrosoftDomain, operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Lowering } from '../definition/fix.ts';

/** Element `at` of the row that starts at byte `start`. The lowest bits of a byte come first. */
function unpack(bytes: ArrayLike<number>, start: number, at: number, bits: number): number {
  return (bytes[start + ((at * bits) >> 3)]! >> ((at * bits) & 7)) & ((1 << bits) - 1);
}

function stored(value: Value, what: string): () => ArrayLike<number> {
  return value.read ?? decline(`${what} must be constant`);
}

/** Gives the element of a matrix at a row and a column. Making it reads the weights. */
type Reader = () => (row: number, column: number) => number;

function matrix(
  dtype: Value['dtype'],
  [rows, columns]: [number, number],
  reader: Reader,
  transposed: boolean,
) {
  return constant(dtype, transposed ? [columns, rows] : [rows, columns], () => {
    const [at, elements] = [
      reader(),
      new (dtype.startsWith('int') ? Int8Array : Float32Array)(rows * columns),
    ];
    const [down, across] = transposed ? [1, rows] : [columns, 1];
    for (let row = 0; row < rows; row++)
      for (let column = 0; column < columns; column++)
        elements[row * down + column * across] = at(row, column);
    return elements;
  });
}

/** A matrix whose rows are cut into blocks. The last block of a row is filled up with zeros. */
class BlockMatrix {
  readonly block: number;
  readonly blocks: number;
  private readonly bits: number;

  constructor(
    site: NodeSite,
    private readonly parts: { levels: Value; scales: Value; zeroPoints?: Value },
    private readonly rows: number,
    private readonly columns: number,
  ) {
    this.bits = parts.levels.dtype.endsWith('4') ? 4 : site.int('bits', 4);
    if (8 % this.bits || !/^(uint8|u?int4)$/.test(parts.levels.dtype) || site.int('weight_prepacked', 0))
      decline('it does not know how these weights are packed');
    this.block = site.int('block_size', 128);
    this.blocks = Math.ceil(columns / this.block);
    stored(parts.levels, 'the weights');
    stored(parts.scales, 'the scales');
    if (parts.zeroPoints) stored(parts.zeroPoints, 'the zero points');
    if (parts.levels.fixedDims!.includes(0)) decline('its weights are empty');
  }

  private get middle(): number {
    return this.parts.levels.dtype === 'int4' ? 0 : 2 ** (this.bits - 1);
  }

  private elements(value: Value): ReturnType<Reader> {
    const [numbers, width, { bits }] = [value.read!(), elementCount(value.fixedDims!) / this.rows, this];
    return value.dtype === 'uint8'
      ? (row, column) => unpack(numbers, row * width, column, bits)
      : (row, column) => numbers[row * width + column]!;
  }

  private readonly levelAt: Reader = () => {
    const [level, { middle, columns }] = [this.elements(this.parts.levels), this];
    return (row, column) => (column < columns ? level(row, column) - middle : 0);
  };

  private readonly offsetAt: Reader = () => {
    const { levels, scales, zeroPoints } = this.parts;
    const usual = levels.dtype === 'uint8' ? this.middle : 0;
    const [scale, zeroPoint] = [this.elements(scales), zeroPoints ? this.elements(zeroPoints) : () => usual];
    return (row, block) => (this.middle - zeroPoint(row, block)) * scale(row, block);
  };

  /** Without the offsets. */
  dequantised(transposed: boolean): Value {
    const { rows, blocks, block, parts } = this;
    const inputs = [
      matrix(this.bits > 4 ? 'int8' : 'int4', [rows, blocks * block], this.levelAt, transposed),
      matrix(parts.scales.dtype, [rows, blocks], () => this.elements(parts.scales), transposed),
    ];
    return op(
      'DequantizeLinear',
      inputs,
      { axis: transposed ? 0 : 1, block_size: block },
      parts.scales.dtype,
    );
  }

  /** Null where all are zero. */
  offsets(transposed: boolean): Value | null {
    const { levels, scales, zeroPoints } = this.parts;
    if (!zeroPoints && levels.dtype !== 'uint4') return null;
    const offsets = matrix(scales.dtype, [this.rows, this.blocks], this.offsetAt, transposed);
    return (offsets.read!() as Float32Array).some(Boolean) ? offsets : null;
  }

  /** `groups` names the block of each column, where they do not lie in order. */
  floats(transposed: boolean, groups?: Value): Value {
    const readGroups = groups && stored(groups, 'the group indices');
    const reader: Reader = () => {
      const [level, scale, offset] = [this.levelAt(), this.elements(this.parts.scales), this.offsetAt()];
      const groupOf = readGroups?.();
      return (row, column) => {
        const block = groupOf?.[column] ?? Math.floor(column / this.block);
        return level(row, column) * scale(row, block) + offset(row, block);
      };
    };
    return matrix(this.parts.scales.dtype, [this.rows, this.columns], reader, transposed);
  }
}

function weightsOf(site: NodeSite): BlockMatrix {
  const parts = { levels: site.input(1), scales: site.input(2), zeroPoints: site.inputs[3] };
  return new BlockMatrix(site, parts, site.int('N'), site.int('K'));
}

/** A table that is tied to the last layer's weights is a Reshape of them. */
function tableOf(site: NodeSite, edit: GraphEditor): { table: BlockMatrix; width: number } {
  const [data, source] = [site.input(0), edit.producer(site.entry.inputs[0])];
  if (data.rank !== 2 || site.int('gather_axis', 0) % 2 !== 0 || site.int('quantize_axis', 1) % 2 === 0)
    decline('it handles only a table with blocks along its rows');
  const levels = source && operatorKey(source.node) === 'Reshape' ? edit.site(source).input(0) : data;
  const perElement = data.dtype === 'uint8' ? 8 / site.int('bits', 4) : 1;
  const [rows, width] = [data.fixedSize(0, 'the table'), data.fixedSize(1, 'the table') * perElement];
  const parts = { levels, scales: site.input(2), zeroPoints: site.inputs[3] };
  return { table: new BlockMatrix(site, parts, rows, width), width };
}

/** The first in which DequantizeLinear takes INT4 and blocks. */
const BLOCKS_OPSET = 21;

export const BLOCKS_KEPT = inMicrosoftDomain<Lowering>({
  MatMulNBits(site, edit) {
    if (site.inputs[4]) decline('its blocks do not lie in order (g_idx)');
    const weights = weightsOf(site);
    const { blocks, block } = weights;
    const [x, offsets, spare] = [site.input(0), weights.offsets(true), blocks * block - site.int('K')];
    const whole = spare ? x.pad([...Array<number>(2 * x.rank - 1).fill(0), spare]) : x;
    const sums = () =>
      whole.reshape([...Array<number>(x.rank - 1).fill(0), blocks, block]).reduce('Sum', [-1]);
    edit.requireOpset(BLOCKS_OPSET);
    return whole
      .matmul(weights.dequantised(true))
      .add(offsets ? sums().matmul(offsets) : 0)
      .add(site.inputs[5] ?? 0);
  },
  GatherBlockQuantized(site, edit) {
    const [{ table, width }, indices] = [tableOf(site, edit), site.input(1)];
    const whole = table.dequantised(false).gather(0, indices);
    const rows = width % table.block ? whole.slice(-1, 0, width) : whole;
    const blockOf = constant(
      'int64',
      [width],
      sequence(width).map((at) => Math.floor(at / table.block)),
    );
    edit.requireOpset(BLOCKS_OPSET);
    return rows.add(table.offsets(false)?.gather(0, indices).gather(-1, blockOf) ?? 0);
  },
});

export const BLOCKS_AS_FLOATS = inMicrosoftDomain<Lowering>({
  MatMulNBits: (site) =>
    site
      .input(0)
      .matmul(weightsOf(site).floats(true, site.inputs[4]))
      .add(site.inputs[5] ?? 0),
  GatherBlockQuantized: (site, edit) => tableOf(site, edit).table.floats(false).gather(0, site.input(1)),
});
