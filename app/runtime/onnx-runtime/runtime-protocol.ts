/** The messages between `OnnxRuntime` and its child process. They travel by structured clone. */
import type { DataType } from '../../model/onnx/data-type.ts';

export interface RawTensor {
  readonly name: string;
  readonly dtype: DataType;
  readonly dims: readonly number[];
  /** Little-endian elements. */
  readonly bytes: Uint8Array;
}

export interface RuntimeRequest {
  readonly model: Uint8Array;
  /** What the locations of external weights are relative to. */
  readonly folder: string;
  /** The model is loaded once, and run once for each of these. */
  readonly feeds: readonly (readonly RawTensor[])[];
}

export interface Refusal {
  /** `missing`: ONNX Runtime is not installed. `load`: it refused the model. `run`: it refused these inputs. */
  readonly stage: 'missing' | 'load' | 'run';
  /** A full sentence. */
  readonly refusal: string;
}

export type RuntimeReply = ({ readonly outputs: readonly RawTensor[] } | Refusal)[];
