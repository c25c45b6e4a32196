import type { Model } from './model.ts';
import type { Opening } from './opening.ts';

/** A model with the facts of the file that it was read from. */
export interface ModelFile {
  /** Absolute, with links left as they are: external weights lie beside the link. */
  readonly path: string;
  readonly name: string;
  readonly bytes: number;
  /** See `file-stamp.ts`. */
  readonly stamp: string;
  readonly opening: Opening;
  /** TensorRT reads only `binary`; the others are converted on the way to it. */
  readonly format: 'binary' | 'text' | 'json';
  readonly model: Model;
}
