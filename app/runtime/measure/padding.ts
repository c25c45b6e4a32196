/** Positions that an attention mask pads hold whatever the arithmetic leaves there, so no error counts them. */
import { elementCount } from '../../model/onnx/data-type.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import type { InferredType } from '../../model/shapes/types/inferred-type.ts';

/** Under these names 0 means padding. Under others, such as `key_padding_mask`, it may mean the opposite. */
const MASK_NAME = /(attention|attn|input)_?mask/i;

/** Elements that lie side by side and belong to one sample. */
export type Stretch = readonly [sample: number, start: number, end: number];

export class Padding {
  private constructor(
    private readonly samples: number,
    private readonly length: number,
    private readonly mask: Float64Array,
    private readonly hasFixedLength: boolean,
  ) {}

  /** Null unless `feed` has one attention mask, and that pads something. */
  static of(feed: readonly Tensor[], typeOf: (input: string) => InferredType | undefined): Padding | null {
    const [found, another] = feed.filter(({ name, dims }) => MASK_NAME.test(name) && dims.length === 2);
    if (!found || another) return null;
    const [samples, length] = found.dims as [number, number];
    const mask = readNumbers(found);
    if (!mask.includes(0) || mask.some((value) => value !== 0 && value !== 1)) return null;
    for (let start = 0; start < mask.length; start += length) {
      // To leave out a whole sample would report it as right without a look.
      if (!mask.subarray(start, start + length).includes(1)) mask.fill(1, start, start + length);
    }
    return new Padding(samples, length, mask, typeof typeOf(found.name)?.shape?.[1] === 'number');
  }

  /** What counts of a tensor; null when it has no axis of tokens. Its type tells 64 tokens from 64 channels. */
  stretchesOf(dims: readonly number[], type: InferredType | undefined): Stretch[] | null {
    const { samples, length } = this;
    const isOpen = (axis: number) => !!type?.shape && typeof type.shape[axis] !== 'number';
    if (dims.length > 1 && dims[0] === samples * length && isOpen(0) && !(dims[1] === length && isOpen(1)))
      return this.walk([samples, length, ...dims.slice(1)], [1]);
    const axes = [...dims.keys()].filter(
      (axis) => axis > 0 && dims[axis] === length && (isOpen(axis) || (this.hasFixedLength && axis === 1)),
    );
    return axes.length && dims[0]! % samples === 0 ? this.walk(dims, axes) : null;
  }

  /** The first axis may hold several rows for each sample, such as its attention heads. */
  private walk(dims: readonly number[], tokenAxes: readonly number[]): Stretch[] {
    const stretches: [number, number, number][] = [];
    const last = tokenAxes.at(-1)!;
    const strides = dims.map((_, axis) => elementCount(dims.slice(axis + 1)));
    const visit = (sample: number, axis: number, start: number): void => {
      if (axis > last) {
        const previous = stretches.at(-1);
        if (previous?.[0] === sample && previous[2] === start) previous[2] += strides[last]!;
        else stretches.push([sample, start, start + strides[last]!]);
        return;
      }
      const isTokens = tokenAxes.includes(axis);
      for (let at = 0; at < dims[axis]!; at++) {
        if (!isTokens || this.mask[sample * this.length + at])
          visit(sample, axis + 1, start + at * strides[axis]!);
      }
    };
    for (let row = 0; row < dims[0]!; row++)
      visit(Math.floor((row * this.samples) / dims[0]!), 1, row * strides[0]!);
    return stretches;
  }
}
