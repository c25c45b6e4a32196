import { setImmediate } from 'node:timers/promises';
import { isFloat } from '../../model/onnx/data-type.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { numberPieces } from '../../model/onnx/tensor-data.ts';
import { StatisticsTally, type Statistics } from './statistics.ts';

/** Reads a piece at a time, and lets other work in between: an embedding table can take gigabytes. */
export async function weightStatistics(tensor: Tensor, signal?: AbortSignal): Promise<Statistics> {
  const tally = new StatisticsTally({ wholeNumbers: !isFloat(tensor.dtype) });
  for (const piece of numberPieces(tensor)) {
    await setImmediate(undefined, { signal });
    tally.add(piece);
  }
  return tally.result;
}
