/** Compares stored tensors by value, piece by piece, so that a weight of gigabytes needs little memory. */
import { formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { tensorText } from '../../model/onnx/attribute-text.ts';
import { bitsPerElement, byteSize, elementCount, isFloat } from '../../model/onnx/data-type.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { encodeNumbers } from '../../model/onnx/number-formats.ts';
import {
  isVarintField,
  payloadRange,
  readNumbers,
  readRange,
  readStrings,
  readTensorBytes,
} from '../../model/onnx/tensor-data.ts';
import { smallValueText } from '../../model/onnx/value-text.ts';
import type { ModelDiff } from './contract.ts';

/** A multiple of 8, so that a piece of a packed type starts at a whole byte. */
const PIECE_ELEMENTS = 2 ** 18;
const MOST_SHOWN_ELEMENTS = 8;

export class WeightComparer {
  notCompared: ModelDiff['notCompared'] = null;
  private readonly known = new Map<Tensor['storage'], Map<Tensor['storage'], string | null>>();

  /** `breathe` is called between pieces. It throws when the work is cancelled. */
  constructor(private readonly breathe: () => Promise<void>) {}

  /** What happened to the tensor, as the end of a sentence. Null when nothing did, or when that cannot be told. */
  async compare(before: Tensor, after: Tensor): Promise<string | null> {
    const sameType = before.dtype === after.dtype && before.dims.join() === after.dims.join();
    if (sameType && before.storage === after.storage) return null;
    const known = this.known.get(before.storage) ?? new Map<Tensor['storage'], string | null>();
    this.known.set(before.storage, known);
    if (!known.has(after.storage)) known.set(after.storage, await this.describe(before, after, sameType));
    return known.get(after.storage)!;
  }

  private async describe(before: Tensor, after: Tensor, sameType: boolean): Promise<string | null> {
    const retyped = () => `changed from ${tensorText(before)} to ${tensorText(after)}`;
    const converted =
      isFloat(before.dtype) && isFloat(after.dtype) && before.dims.join() === after.dims.join();
    if (!sameType && !converted) return retyped();
    if (before.dtype === 'string')
      return JSON.stringify(readStrings(before)) === JSON.stringify(readStrings(after))
        ? null
        : 'holds other text';
    try {
      const { changed, error } = await this.measure(before, after);
      if (!changed) return sameType ? null : `is converted from ${before.dtype} to ${after.dtype}`;
      const [from, to] = [before, after].map((tensor) => smallValueText(tensor, MOST_SHOWN_ELEMENTS));
      if (from && to) return sameType ? `changed from ${from} to ${to}` : retyped();
      const share = `${formatNumber(changed)} of ${formatNumber(elementCount(before.dims))} elements`;
      const size = Number.isFinite(error) ? `, by ${Number((error * 100).toPrecision(2))}% of its norm` : '';
      return `${sameType ? '' : `is ${after.dtype} in place of ${before.dtype}, and `}differs in ${share}${size}`;
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      this.notCompared = {
        count: (this.notCompared?.count ?? 0) + 1,
        reason: this.notCompared?.reason ?? error.message,
      };
      return sameType ? null : retyped();
    }
  }

  /** An element that is the old one rounded to a new type has not changed. */
  private async measure(before: Tensor, after: Tensor) {
    const others = piecesOf(after);
    let [changed, differences, squares] = [0, 0, 0];
    const equal: Piece[] = [];
    for (const piece of piecesOf(before)) {
      await this.breathe();
      const [old, now] = [piece(), others.shift()!()];
      const expected =
        old.dtype === now.dtype ? readTensorBytes(old) : encodeNumbers(now.dtype, readNumbers(old));
      const bytes = readTensorBytes(now);
      if (Buffer.compare(expected, bytes) === 0) {
        equal.push(piece);
        continue;
      }
      const [from, to] = [readNumbers(rawTensor('', now.dtype, now.dims, expected)), readNumbers(now)];
      const wide = now.dtype.endsWith('int64');
      for (let at = 0; at < from.length; at++) {
        squares += from[at]! ** 2;
        // Doubles cannot tell large integers apart.
        const same = wide
          ? Buffer.compare(expected.subarray(at * 8, at * 8 + 8), bytes.subarray(at * 8, at * 8 + 8)) === 0
          : from[at] === to[at] || Object.is(from[at], to[at]);
        if (same) continue;
        changed++;
        differences += (from[at]! - to[at]!) ** 2;
      }
    }
    // Most weights are equal, so the equal pieces are decoded only when the norm is needed.
    for (const piece of changed ? equal : []) {
      await this.breathe();
      for (const value of readNumbers(piece())) squares += value ** 2;
    }
    return { changed, error: Math.sqrt(differences / squares) };
  }
}

type Piece = () => Tensor;

function piecesOf(tensor: Tensor): Piece[] {
  const { dtype, storage } = tensor;
  const count = elementCount(tensor.dims);
  const range = storage.kind === 'file' && isVarintField(storage.field) ? null : payloadRange(tensor);
  const onDisk = range && bitsPerElement(dtype) > 0 && range.length === byteSize(dtype, tensor.dims);
  const whole = onDisk ? null : readTensorBytes(tensor);
  return Array.from({ length: Math.ceil(count / PIECE_ELEMENTS) }, (_, nth) => () => {
    const dims = [Math.min(PIECE_ELEMENTS, count - nth * PIECE_ELEMENTS)];
    const [start, length] = [byteSize(dtype, [nth * PIECE_ELEMENTS]), byteSize(dtype, dims)];
    const bytes =
      whole?.subarray(start, start + length) ??
      readRange({ path: range!.path, offset: range!.offset + start, length });
    return rawTensor('', dtype, dims, bytes);
  });
}
