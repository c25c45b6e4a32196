import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import type { Exportable } from '../../tasks/export/exportable.ts';
import type { PipelineOutcome } from '../../tasks/pipeline/run-pipeline.ts';
import type { Document } from '../document/document.ts';
import type { Revision } from '../document/revision.ts';

interface LastExport {
  readonly subject: Exportable;
  /** Null for a piece, which has other inputs and outputs than the model. */
  readonly whole: Revision | null;
  readonly toolchain: Toolchain;
  readonly outcome: PipelineOutcome;
}

export const lastExports = new WeakMap<Document, LastExport>();
