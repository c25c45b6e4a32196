import type { Declaration } from '../../../model/declarations/declaration.ts';
import { SHIPPED_DECLARATIONS } from '../../../model/declarations/shipped-declarations.ts';

/** What the user has told us of operators that TensorRT lacks. Checks, builds and shape inference all take this. */
export interface CustomOps {
  /** For `findDeclaration`: the shipped ones first, so that the user's own win. */
  readonly declarations: readonly Declaration[];
  /** Absolute paths of the plugin libraries that the user asked for, in order. Their kind is seen on loading. */
  readonly libraries: readonly string[];
}

export const DEFAULT_CUSTOM_OPS: CustomOps = { declarations: SHIPPED_DECLARATIONS, libraries: [] };
