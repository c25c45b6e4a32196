import {
  compareVersions,
  has,
  releaseName,
  type AbiFamily,
  type Release,
} from '../installations/installation.ts';
import { PARSER_FLAG_NAMES, PARSER_FLAGS, type ParserFlag } from './parser-flags.ts';

export interface ParserCapabilities {
  readonly supportsModelV2: boolean;
  readonly supportsModel: boolean;
  readonly parseWithWeightDescriptors: boolean;
  /** `loadModelProto`, `loadInitializer` and `parseModelProto`. */
  readonly suppliedWeights: boolean;
  /** TensorRT-RTX takes none, and 1.7.1 aborts when it is given one. */
  readonly userPlugins: boolean;
  readonly parserFlags: readonly ParserFlag[];
}

/** What a loaded library says of itself. */
export interface LibraryInfo extends Release {
  readonly family: AbiFamily;
  /** `getNvOnnxParserVersion`. Many releases share one value. */
  readonly parserVersion: number;
  /** The release whose headers the addon was compiled against. */
  readonly addonHeaders: string;
  readonly standardPlugins: 'loaded' | 'absent' | { readonly error: string };
  readonly capabilities: ParserCapabilities;
}

/** What both the library and the headers that the addon was compiled against have. */
export function capabilitiesOf(library: Release, addonHeaders = library.version): ParserCapabilities {
  const version = compareVersions(addonHeaders, library.version) < 0 ? addonHeaders : library.version;
  const release = { product: library.product, version };
  const beforeCleanup = !has(release, { tensorrt: '11.0', 'tensorrt-rtx': '1.5' });
  return {
    supportsModelV2: has(release, { tensorrt: '10.1', 'tensorrt-rtx': '1.0' }),
    supportsModel: beforeCleanup,
    parseWithWeightDescriptors: beforeCleanup,
    suppliedWeights: has(release, { tensorrt: '10.13', 'tensorrt-rtx': '1.3' }),
    userPlugins: library.product === 'tensorrt',
    parserFlags: PARSER_FLAG_NAMES.filter((flag) => has(library, PARSER_FLAGS[flag].since)),
  };
}

/** Ends the error of an installation that fails the worker's self-test. The doctor knows the fault by it. */
export const MIXED_RELEASES = 'so its ONNX parser is probably from another release';

/** Part of the error of an installation that found no GPU. The doctor knows the fault by it. */
export const NEEDS_GPU = 'needs an NVIDIA GPU and a recent driver even to parse';

/** Whether TensorRT's last words, as it failed to create a builder, blame the GPU or the driver. */
export function blamesGpu(said: string): boolean {
  return /CUDA (initialization|driver|runtime)|no CUDA/i.test(said);
}

/** With no GPU, some releases return no builder and others abort. To the user both are this. */
export function noGpuMessage(release: Release, said: string): string {
  return `${releaseName(release)} ${NEEDS_GPU}. TensorRT-RTX needs neither ("trtscope install"). TensorRT said: ${said}`;
}
