import type { ImageChoices } from './images/image-settings.ts';

/** A `.npy`, `.pb` or raw file for one of the model's inputs. */
export interface InputFile {
  readonly name: string;
  readonly path: string;
}

/** Where the user's data is. It is plain JSON, which the command line and the window both make. */
export type DataChoice =
  /** `--data` */
  | { readonly path: string; readonly image?: ImageChoices }
  /** `--loadInputs` */
  | { readonly files: readonly InputFile[] };
