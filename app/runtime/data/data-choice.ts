import type { InputFile } from './input-file.ts';

/** Where the user's data is. It is plain JSON, which the command line and the window both make. */
export type DataChoice =
  /** `--data` */
  | { readonly path: string }
  /** `--loadInputs` */
  | { readonly files: readonly InputFile[] };
