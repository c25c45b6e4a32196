/** One run of `nvonnxparser::IParser`: what goes in and everything that comes out. */
import type { DataType } from '../../../model/onnx/data-type.ts';
import type { FileRange } from '../../../model/onnx/model.ts';
import type { ParserFlag, ParserFlags } from './parser-flags.ts';

/** The data of an initializer that the model's bytes declare but do not hold. */
export type SuppliedWeight = { readonly name: string } & (FileRange | { readonly zeros: number });

export interface ParseRequest {
  /** A binary `ModelProto`. Without it the parser reads `modelPath` itself, by `parseFromFile`. */
  readonly model?: Uint8Array;
  /** The model's own file. External weights are looked for beside it. */
  readonly modelPath: string;
  /**
   * The entry point for `model`. The default is `supportsModelV2`, or on 10.0, which lacks it, `supportsModel`.
   * That and `parseWithWeightDescriptors`, which reads no external weights, are gone from 11 and RTX 1.5.
   */
  readonly method?: 'supportsModelV2' | 'supportsModel' | 'parse' | 'parseWithWeightDescriptors';
  /**
   * Parses by `loadModelProto`, `loadInitializer` and `parseModelProto` in place of `method`. Needs the
   * `suppliedWeights` capability. Zeros cost no memory until they are read.
   */
  readonly weights?: readonly SuppliedWeight[];
  /** Leaves every `isShapeTensor` false. The answer takes a pass over the network, a tenth as long as the parse. */
  readonly skipShapeTensors?: boolean;
  /** Laid over the toolchain's flags. */
  readonly parserFlags?: ParserFlags;
  /** Matters on 10.x only, whose networks are weakly typed unless asked. All others are always strongly typed. */
  readonly stronglyTyped?: boolean;
}

export interface LayersRequest extends ParseRequest {
  /** Keys for `getLayerOutputTensor`: a node's name, or `node_of_` and its first output. */
  readonly layerKeys?: readonly string[];
}

/** `nvonnxparser::ErrorCode`, at the position of its value. */
export const PARSER_ERROR_CODES = [
  'SUCCESS',
  'INTERNAL_ERROR',
  'MEM_ALLOC_FAILED',
  'MODEL_DESERIALIZE_FAILED',
  'INVALID_VALUE',
  'INVALID_GRAPH',
  'INVALID_NODE',
  'UNSUPPORTED_GRAPH',
  'UNSUPPORTED_NODE',
  'UNSUPPORTED_NODE_ATTR',
  'UNSUPPORTED_NODE_INPUT',
  'UNSUPPORTED_NODE_DATATYPE',
  'UNSUPPORTED_NODE_DYNAMIC',
  'UNSUPPORTED_NODE_SHAPE',
  'REFIT_FAILED',
] as const;

/** Every field of `IParserError`, as it came. */
export interface ParserError {
  readonly code: number;
  readonly codeName: (typeof PARSER_ERROR_CODES)[number] | 'UNKNOWN';
  readonly desc: string;
  /** Of the parser's own source. For a refused graph input, `file` is that input's name. */
  readonly file: string;
  readonly line: number;
  readonly func: string;
  /** A position in the graph's node list, or -1. */
  readonly node: number;
  readonly nodeName: string;
  readonly nodeOperator: string;
  readonly localFunctionStack: readonly string[];
}

export interface ParserSubgraph {
  readonly nodes: readonly number[];
  /** False means unproven, not unsupported. */
  readonly supported: boolean;
}

/** An `ITensor` of the network, before optimisation. */
export interface NetworkTensor {
  /** TensorRT's name, which gains a suffix on a collision, and `__` before an input that is also an output. */
  readonly name: string;
  readonly dtype: DataType;
  /** -1 is a size not known before run time. Null when the layer is invalid and has no shape. */
  readonly shape: readonly number[] | null;
}

export interface NetworkPort extends NetworkTensor {
  /** Its values decide shapes, so a profile must give them. Reliable only when the whole model parsed. */
  readonly isShapeTensor: boolean;
  /** One per dimension; null where it has no name. */
  readonly dimensionNames: readonly (string | null)[];
}

/** The node that the parser last said it was working on, bodies and functions included. */
export interface NodeInProgress {
  /** The key of `getLayerOutputTensor`: the node's name, or `node_of_` and its first output. */
  readonly name: string;
  readonly op: string;
  /** Each node gets a static check, and is then imported unless an error has been found. */
  readonly pass: 'check' | 'import';
  /** How many nodes have been begun, this one included. */
  readonly count: number;
}

export interface ParseResult {
  /** What the entry point returned. Before 10.7, `supportsModel` can return false with no error. */
  readonly parsed: boolean;
  readonly errors: readonly ParserError[];
  /** Before 11 and RTX 1.5, only the two `supportsModel` methods fill this. */
  readonly subgraphs: readonly ParserSubgraph[];
  readonly inputs: readonly NetworkPort[];
  readonly outputs: readonly NetworkPort[];
  readonly layerCount: number;
  readonly vcPluginLibraries: readonly string[];
  /** As the parser reports them. */
  readonly parserFlags: readonly ParserFlag[];
  /** Names the node behind an error whose `node` is -1. */
  readonly lastNode: NodeInProgress | null;
}

export interface LayersResult extends ParseResult {
  /** One list per key of `layerKeys`. Omitted outputs and those that stay weights are skipped, not null. */
  readonly layerOutputs: readonly (readonly NetworkTensor[])[];
}
