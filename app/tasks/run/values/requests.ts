/** The messages that `values.worker.ts` answers. `open` comes first. */
import type { PackedTensors } from '../../../runtime/runner/packed-tensors.ts';
import type { Compared, Measured } from './contract.ts';
import type { Feed } from './feed.ts';
import type { Readings } from './stretches.ts';

export type PackedFeed = Omit<Feed, 'inputs'> & PackedTensors;

export interface Requests {
  /** One staged model, or the reference and the other. */
  open(body: { models: readonly Uint8Array[]; paths: readonly string[]; keepsWeights: boolean }): null;
  add(body: PackedFeed): null;
  values(body: object): Measured;
  comparison(body: { maxError: number | null }): Compared;
  tensor(body: PackedFeed & { name: string }): PackedTensors;
  /** The last `exposed` of the feed's tensors are an engine's, under the reference's names. */
  stretches(body: PackedFeed & { exposed: number }): Readings;
  culprit(
    body: PackedFeed & { name: string; inside?: readonly string[] },
  ): PackedTensors & { reference: Uint8Array; other: Uint8Array };
}
