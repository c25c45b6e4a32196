/** The numbers that a quantised tensor can hold, and the nearest that TensorRT has: INT8 with a zero point of 0. */
import { decline } from '../../../model/edit/decline.ts';
import { convert, integerRange } from '../../../model/edit/narrow-integers.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { constant, op, type Attributes, type Value } from '../../../model/edit/value.ts';
import { elementCount, type DataType } from '../../../model/onnx/data-type.ts';

const [LOWEST, HIGHEST] = [-128, 127];

export class Grid {
  /** Equal for equal grids. */
  readonly key: string;
  private readonly scale: Value;
  private readonly scales: readonly number[];
  private readonly zeroPoints: readonly number[];
  private readonly attributes: Attributes;

  /** The node has the scale at `position`, and then the zero point. Several of them lie along `axis`. */
  constructor(
    site: NodeSite,
    position: number,
    private readonly dtype: DataType,
    private readonly axis: number | null,
  ) {
    if (dtype !== 'int8' && dtype !== 'uint8') decline('it handles only 8-bit levels');
    this.scale = site.input(position);
    this.scales = this.scale.numbers('the scale');
    const points = site.inputs[position + 1]?.numbers('the zero point') ?? [0];
    this.zeroPoints = this.scales.map((_, at) => points[at % points.length]!);
    if (!this.isSingle && axis === null) decline('it handles only one scale for this tensor');
    if (points.length > this.scales.length || !this.scales.every((scale) => scale > 0))
      decline('each zero point must have a positive scale');
    this.attributes = this.isSingle
      ? {}
      : { axis: axis!, block_size: site.int('block_size', 0) || undefined };
    this.key = JSON.stringify([dtype, this.scales, this.zeroPoints, this.attributes]);
  }

  get isSingle(): boolean {
    return this.scales.length === 1;
  }

  /** UINT8 around 128 has the same 256 steps as INT8 around 0. */
  get isCentred(): boolean {
    return this.zeroPoints.every((point) => point === integerRange(this.dtype)[0] - LOWEST);
  }

  /** Whether it holds no negative number. ONNX Runtime drops a Relu in front of such a grid. */
  get startsAtZero(): boolean {
    return this.zeroPoints.every((point) => point === integerRange(this.dtype)[0]);
  }

  private get bounds(): [low: number, high: number] {
    if (!this.isSingle) decline('it moves the zero point of an activation only where it has one scale');
    const [low, high] = integerRange(this.dtype).map(
      (level) => (level - this.zeroPoints[0]!) * this.scales[0]!,
    );
    return [low!, high!];
  }

  /** The symmetric grid reaches further on one side, where this one cuts values off. */
  clamped(real: Value): Value {
    if (this.isCentred) return real;
    return this.startsAtZero ? real.map('Relu') : real.clamp(...this.bounds);
  }

  /** Through a Q/DQ pair whose steps are wide enough for both bounds. */
  rounded(real: Value): Value {
    const widest = ([low, high]: [number, number]) => [Math.max(low / LOWEST, high / HIGHEST)];
    const parameters = this.parameters(this.isCentred ? this.scales : widest(this.bounds));
    const levels = op('QuantizeLinear', [real, ...parameters], this.attributes, 'int8');
    return op('DequantizeLinear', [levels, ...parameters], this.attributes, this.scale.dtype).withDims(
      real.dims,
    );
  }

  /** Stored levels are shifted. A channel that then does not fit into INT8 is rounded to wider steps. */
  weights(stored: Value, mayRound: boolean): Value {
    const dims = stored.fixedDims!;
    const dequantised = (levels: Value, scales: readonly number[]) =>
      op(
        'DequantizeLinear',
        [levels, ...this.parameters(scales)],
        this.attributes,
        this.scale.dtype,
      ).withDims(dims);
    if (this.dtype === 'int8' && this.isCentred) return dequantised(stored, this.scales);
    const isBlocked = !!this.attributes.block_size;
    const run = this.isSingle || isBlocked ? Infinity : elementCount(dims.slice(this.axis!).slice(1));
    if (isBlocked && new Set(this.zeroPoints).size > 1) decline('its blocks have different zero points');
    const channelOf = (at: number) => Math.floor(at / run) % this.scales.length;
    const shifted = Int16Array.from(stored.read!()).map(
      (level, at) => level - this.zeroPoints[channelOf(at)]!,
    );
    const stretches = this.scales.map(() => 1);
    shifted.forEach((level, at) => {
      const channel = channelOf(at);
      stretches[channel] = Math.max(stretches[channel]!, level / LOWEST, level / HIGHEST);
    });
    if ((!mayRound || isBlocked) && stretches.some((stretch) => stretch > 1))
      decline('the weights do not fit into INT8 around 0');
    const levels = Int8Array.from(shifted, (level, at) => Math.round(level / stretches[channelOf(at)]!));
    return dequantised(
      constant('int8', dims, levels),
      this.scales.map((scale, at) => scale * stretches[at]!),
    );
  }

  /** This and the next are for levels that enter or leave the model, in float arithmetic. */
  toReal(levels: Value): Value {
    const [scale, zeroPoint] = this.broadcast(levels);
    return convert(levels, scale.dtype).sub(zeroPoint).mul(scale).withDims(levels.dims);
  }

  toLevels(real: Value): Value {
    const [scale, zeroPoint] = this.broadcast(real);
    return real
      .div(scale)
      .map('Round')
      .add(zeroPoint)
      .clamp(...integerRange(this.dtype))
      .cast(this.dtype);
  }

  private broadcast(like: Value): [scale: Value, zeroPoint: Value] {
    if (this.attributes.block_size) decline('it handles blocks only in weights');
    const shaped = (numbers: readonly number[]) => {
      const list = constant(this.scale.dtype, this.isSingle ? [] : [numbers.length], numbers);
      return this.isSingle ? list : list.along(this.axis!, like.rank);
    };
    return [shaped(this.scales), shaped(this.zeroPoints)];
  }

  private parameters(scales: readonly number[]): Value[] {
    const dims = this.isSingle ? [] : this.scale.fixedDims!;
    return [constant(this.scale.dtype, dims, scales), constant('int8', dims, new Int8Array(scales.length))];
  }
}
