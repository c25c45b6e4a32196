/** The messages that `values.worker.ts` answers. `open` comes first. */
import type { PackedTensors } from '../../../runtime/runner/packed-tensors.ts';
import type { Compared, Measured } from './contract.ts';
import type { Feed } from './feed.ts';

export type PackedFeed = Omit<Feed, 'inputs'> & PackedTensors;

export interface Requests {
  /** One staged model, or the reference and the other. */
  open(body: { models: readonly Uint8Array[]; paths: readonly string[]; keepsWeights: boolean }): null;
  add(body: PackedFeed): null;
  values(body: object): Measured;
  comparison(body: { maxError: number | null }): Compared;
  tensor(body: PackedFeed & { name: string }): PackedTensors;
  culprit(body: PackedFeed & { name: string }): PackedTensors & { reference: Uint8Array; other: Uint8Array };
}
