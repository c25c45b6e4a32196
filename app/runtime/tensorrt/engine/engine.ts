/** What the CUDA driver and TensorRT's runtime tell of a GPU and of a loaded engine. */
import type { DataType } from '../../../model/onnx/data-type.ts';
import type { NodeId } from '../../../model/onnx/model-index.ts';
import type { Bound } from '../../profiles/profile.ts';

export interface Gpu {
  readonly name: string;
  /** 86 is 8.6. */
  readonly computeCapability: number;
  readonly memoryBytes: number;
}

export interface GpuList {
  readonly gpus: readonly Gpu[];
  /** Why there are none, in the loader's or the driver's words. */
  readonly fault: string | null;
}

export interface EngineTensor {
  readonly name: string;
  readonly dtype: DataType;
  /** -1 is an open dimension. */
  readonly shape: readonly number[];
  readonly isInput: boolean;
  readonly isShapeTensor: boolean;
  /** For an input, one per profile: its dimensions, or a shape tensor's values. */
  readonly ranges: readonly Readonly<Record<Bound, readonly number[] | null>>[];
}

export interface EngineFacts {
  readonly tensors: readonly EngineTensor[];
  readonly profileCount: number;
  readonly refittable: boolean;
  /** A position in `HARDWARE_LEVELS`. */
  readonly hardwareLevel: number;
  /** What an execution context needs besides the weights. Null on 10.0. */
  readonly deviceMemoryBytes: number | null;
  /** From `IEngineInspector`. */
  readonly layersJson: string;
}

/** One call of `IProfiler`. */
export interface LayerTime {
  readonly name: string;
  readonly milliseconds: number;
}

/** `reformat` changes a tensor's layout or type. `unfused-qdq` is a Q or DQ node that no other layer took in. */
export type LayerOverhead = 'reformat' | 'unfused-qdq';

export interface EngineLayer {
  readonly name: string;
  /** Null, like `precision`, unless the engine was built with layer details. */
  readonly type: string | null;
  /** Of its first floating-point or INT8 tensor: `FP32`, `TF32`, `FP16`. */
  readonly precision: string | null;
  /** Several mean that they were fused. One node may also be spread over several layers. */
  readonly nodes: readonly NodeId[];
  readonly milliseconds: number | null;
  /** Set for a layer that only converts. A reformat's `nodes` are those that it converts for. */
  readonly overhead: LayerOverhead | null;
}
