/** What a TensorRT's plugin registry holds, and what became of each library that the user asked for. */

export interface PluginField {
  readonly name: string;
  /** `nvinfer1::PluginFieldType`, as `float32`, `int32`, `char` and so on. */
  readonly type: string;
}

export interface PluginCreator {
  readonly name: string;
  readonly version: string;
  readonly namespace: string;
  readonly interface: 'IPluginV2' | 'IPluginV3';
  readonly fields: readonly PluginField[];
}

export interface LibraryFault {
  readonly rule:
    | 'no-plugins-in-rtx'
    | 'not-a-library'
    | 'other-processor'
    | 'other-tensorrt'
    | 'missing-dependency'
    | 'missing-symbol'
    | 'no-creators'
    | 'load-failed';
  /** Whole sentences, which begin with the library's file name. */
  readonly explanation: string;
  readonly advice: string;
}

export interface PluginLibrary {
  readonly path: string;
  /** Null when it was not loaded. */
  readonly kind: 'self-registering' | 'get-creators' | null;
  readonly creators: readonly PluginCreator[];
  readonly fault: LibraryFault | null;
}

export interface Plugins {
  /** False on TensorRT-RTX. */
  readonly accepted: boolean;
  /** NVIDIA's own. */
  readonly standard: readonly PluginCreator[];
  readonly libraries: readonly PluginLibrary[];
}

export function allCreators({ standard, libraries }: Plugins): PluginCreator[] {
  return [...libraries.flatMap((library) => library.creators), ...standard];
}
