import { AppError } from '../../base/errors.ts';

/** Something wrong with a model's files, found before TensorRT sees them. Reported as a `file` blocker. */
export interface FileFault {
  readonly rule:
    | 'empty-file'
    | 'git-lfs-pointer'
    | 'not-a-model'
    | 'truncated-file'
    | 'corrupt-file'
    | 'model-too-large'
    | 'weights-missing'
    | 'weights-truncated'
    | 'weights-backslash-path'
    | 'weights-outside-folder'
    | 'weights-wrong-size';
  readonly explanation: string;
  readonly advice: string;
  /** For `not-a-model`: it is a TensorRT engine, which can be inspected instead. */
  readonly isEngine?: boolean;
  /** For `weights-outside-folder`: the folder that the user would have to allow. */
  readonly folder?: string;
}

export class ModelFileError extends AppError {
  constructor(readonly fault: FileFault) {
    super(fault.rule, fault.explanation);
  }
}
