/** The one typed loader of the addon in native/. Only the worker process may import this as a value. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { AppError } from '../../../base/errors.ts';
import { addonPath } from '../installations/addon-file.ts';
import type { AbiFamily } from '../installations/installation.ts';
import type {
  NetworkPort,
  NetworkTensor,
  NodeInProgress,
  ParserError,
  ParserSubgraph,
} from '../library/parse.ts';

/** An `INetworkDefinition` with its `IParser`, whose methods keep their names. One model per parser. */
export interface NativeParser {
  parse(model: Uint8Array, modelPath: string): boolean;
  parseFromFile(path: string, verbosity: number): boolean;
  supportsModelV2(model: Uint8Array, modelPath: string): boolean;
  /** In 10.x and RTX before 1.5. */
  supportsModel(model: Uint8Array, modelPath: string): { parsed: boolean; subgraphs: ParserSubgraph[] };
  /** In 10.x and RTX before 1.5. */
  parseWithWeightDescriptors(model: Uint8Array): boolean;
  loadModelProto(model: Uint8Array, modelPath: string): boolean;
  /** The parser keeps `data` until it is disposed. */
  loadInitializer(name: string, data: Uint8Array): boolean;
  parseModelProto(): boolean;
  /** Hands the parser a configuration whose default device is the DLA, for `kREPORT_CAPABILITY_DLA`. */
  setBuilderConfig(): boolean;
  supportsOperator(op: string): boolean;
  getNbSubgraphs(): number;
  isSubgraphSupported(index: number): boolean;
  getSubgraphNodes(index: number): number[];
  getNbErrors(): number;
  getError(index: number): Omit<ParserError, 'codeName'>;
  clearErrors(): void;
  getFlags(): number;
  setFlags(mask: number): void;
  getFlag(bit: number): boolean;
  setFlag(bit: number): void;
  clearFlag(bit: number): void;
  getLayerOutputTensor(key: string, index: number): NetworkTensor | null;
  /** `getLayerOutputTensor` for every output of each key: the text of a `NetworkTensor[][]`. */
  getLayerOutputsAsJson(keys: readonly string[]): Uint8Array;
  getUsedVCPluginLibraries(): string[];

  getInputs(findShapeTensors: boolean): NetworkPort[];
  getOutputs(findShapeTensors: boolean): NetworkPort[];
  getNbLayers(): number;
  dispose(): void;
}

export interface Addon {
  /** The release whose headers this was compiled against. */
  readonly headerVersion: string;
  /** Where log lines and events go. Also makes the process exit as soon as its stdin closes. */
  connect(replyFd: number): void;
  /** Writes whole messages, never interleaved with those of TensorRT's threads. */
  send(pieces: Uint8Array[]): void;
  /** Loads the core library and calls only its plain C functions, which is safe from any family's addon. */
  readVersion(corePath: string): string;
  /** Returns `getNvOnnxParserVersion`. */
  open(paths: { core: string; parser: string }): number;
  loadStandardPlugins(path: string): void;
  /** A value of `ILogger::Severity`. */
  setVerbosity(severity: number): void;
  /** Creates the process's builder, or throws with what TensorRT logged. Does nothing when there is one. */
  createBuilder(): void;
  /** The node that the parser last began, after which it is forgotten. */
  takeLastNode(): NodeInProgress | null;
  readonly Parser: new (options: { stronglyTyped: boolean }) => NativeParser;
}

export function loadAddon(family: AbiFamily): Addon {
  const path = addonPath(family);
  if (!existsSync(path)) {
    throw new AppError(
      'no-tensorrt',
      `${path} has not been compiled. Run "node scripts/native.js ${family}".`,
    );
  }
  return createRequire(import.meta.url)(path) as Addon;
}
