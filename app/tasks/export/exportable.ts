import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { Model } from '../../model/onnx/model.ts';

export interface Exportable {
  readonly file: ModelFile;
  /** The working copy, or a piece of it. */
  readonly model: Model;
  readonly title: string;
  /** The file's path for its own model; otherwise where the user might save this one. */
  readonly savedAs: string;
  readonly enginePath: string;
}
