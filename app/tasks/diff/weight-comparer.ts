/** Compares stored tensors by value, piece by piece, so that a weight of gigabytes needs little memory. */
import { formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { tensorText } from '../../model/onnx/attribute-text.ts';
import { byteSize, elementCount, isFloat } from '../../model/onnx/data-type.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import {
  convertedTensor,
  numberPieces,
  readBigInts,
  readNumbers,
  readStrings,
  readTensorBytes,
  tensorPieces,
} from '../../model/onnx/tensor-data.ts';
import { smallValueText } from '../../model/onnx/value-text.ts';
import type { ModelDiff } from './contract.ts';

/** A multiple of 8, so that a piece of a packed type starts at a whole byte. */
const PIECE_ELEMENTS = 2 ** 16;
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
    const expected = before.dtype === after.dtype ? before : convertedTensor(before, '', after.dtype);
    const others = evenPieces(after);
    let [changed, differences, squares] = [0, 0, 0];
    for (const old of evenPieces(expected)) {
      await this.breathe();
      const now = others.next().value!;
      if (Buffer.compare(readTensorBytes(old), readTensorBytes(now)) === 0) continue;
      // Doubles cannot tell large integers apart.
      const [from, to] = [old, now].map((piece) =>
        (piece.dtype.endsWith('int64') ? readBigInts : readNumbers)(piece),
      );
      for (let at = 0; at < from!.length; at++) {
        if (from![at] === to![at] || Object.is(from![at], to![at])) continue;
        changed++;
        differences += (Number(from![at]) - Number(to![at])) ** 2;
      }
    }
    // Most weights are equal, so their bytes are decoded only when the norm is needed.
    for (const values of changed ? numberPieces(before) : []) {
      await this.breathe();
      for (let at = 0; at < values.length; at++) squares += values[at]! ** 2;
    }
    return { changed, error: Math.sqrt(differences / squares) };
  }
}

/** Pieces that end at the same elements, however the tensor is stored. */
function* evenPieces(tensor: Tensor): Generator<Tensor, undefined> {
  let left = elementCount(tensor.dims);
  let waiting: Uint8Array = new Uint8Array();
  for (const bytes of tensorPieces(tensor)) {
    waiting = waiting.length ? Buffer.concat([waiting, bytes]) : bytes;
    while (left > 0) {
      const count = Math.min(left, PIECE_ELEMENTS);
      const length = byteSize(tensor.dtype, [count]);
      if (waiting.length < length) break;
      yield rawTensor('', tensor.dtype, [count], waiting.subarray(0, length));
      [waiting, left] = [waiting.subarray(length), left - count];
    }
  }
}
