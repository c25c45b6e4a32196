/** Which releases declare a name of TensorRT's API, from a table that scripts/api-history.js reads off their headers. */
import type { Release } from '../../../runtime/tensorrt/installations/installation.ts';
import history from './api-history.json';

const table = <T>(record: Record<string, T>) => new Map(Object.entries(record));

/** Per class, or '' for the namespace: spans such as "6.0-9.2 rtx1.3-rtx1.7", each with the names that share them. */
const MEMBERS = table<Record<string, string>>(history.members);
const BASES = table<string>(history.bases);
const NOTED_SUCCESSORS = table<string>(history.successors);
const LABELS = history.releases.split(' ');

/** Every release whose headers were read: TensorRT's and then TensorRT-RTX's, oldest first. */
export const KNOWN_RELEASES: readonly Release[] = LABELS.map((label) => ({
  product: label.startsWith('rtx') ? 'tensorrt-rtx' : 'tensorrt',
  version: label.replace('rtx', ''),
}));

/** A class, its bases and whatever it is an alias of. */
function lineage(owner: string): string[] {
  const owners = new Set([owner]);
  for (const each of owners) for (const base of BASES.get(each)?.split(' ') ?? []) owners.add(base);
  return [...owners];
}

export function isApiType(name: string): boolean {
  return MEMBERS.has(name) || BASES.has(name);
}

/** `owner` is a class or an enumeration, or null for a name in the namespace itself. */
export function releasesWith(owner: string | null, name: string): Release[] {
  const spans = lineage(owner ?? '')
    .flatMap((each) => Object.entries(MEMBERS.get(each) ?? {}))
    .flatMap(([span, names]) => (names.split(' ').includes(name) ? span.split(' ') : []))
    .map((span) => span.split('-').map((label) => LABELS.indexOf(label)));
  return KNOWN_RELEASES.filter((_, at) => spans.some(([first, last]) => at >= first! && at <= last!));
}

/** For the removals that people meet most, where a bare name would not be advice enough. */
const SUCCESSORS: Readonly<Record<string, string>> = {
  'buildCudaEngine buildEngineWithConfig':
    'IBuilder::buildSerializedNetwork, then IRuntime::deserializeCudaEngine',
  createNetwork: 'createNetworkV2',
  'setMaxWorkspaceSize getMaxWorkspaceSize':
    'IBuilderConfig::setMemoryPoolLimit(MemoryPoolType::kWORKSPACE, bytes)',
  'setFp16Mode setHalf2Mode':
    'IBuilderConfig::setFlag(BuilderFlag::kFP16), or from TensorRT 11 on an FP16 model',
  setInt8Mode: 'IBuilderConfig::setFlag(BuilderFlag::kINT8), or from TensorRT 11 on a quantised model',
  'DimsCHW DimsNCHW': 'Dims3 or Dims4',
  'IPlugin IPluginExt IPluginFactory addPlugin addPluginExt': 'IPluginV3 with an IPluginCreatorV3One',
  kNCHW: 'TensorFormat::kLINEAR',
  destroy: 'delete, or a std::unique_ptr with its default deleter',
  'setMaxBatchSize getMaxBatchSize': 'an optimisation profile on the batch dimension',
  'enqueue enqueueV2': 'setTensorAddress for each tensor, then enqueueV3',
  execute: 'executeV2',
  getNbBindings: 'getNbIOTensors',
  'getBindingName getBindingIndex': 'getIOTensorName, and the methods that take a tensor by its name',
  getBindingDimensions: 'getTensorShape',
  getBindingDataType: 'getTensorDataType',
  bindingIsInput: 'getTensorIOMode',
  setBindingDimensions: 'setInputShape',
  'addFullyConnected IFullyConnectedLayer': 'addMatrixMultiply, with addElementWise for the bias',
  'addRNNv2 IRNNv2Layer': 'addLoop',
  setAlignCorners: 'setCoordinateTransformation(ResizeCoordinateTransformation::kALIGN_CORNERS)',
  ResizeMode: 'InterpolationMode',
  SliceMode: 'SampleMode',
  kSTRICT_TYPES: 'a strongly typed network',
  'kFP16 kBF16 setPrecision': 'the types in the ONNX file itself, since every network is now strongly typed',
  'kINT8 kFP8 kINT4 kFP4 setInt8Calibrator IInt8Calibrator IInt8EntropyCalibrator2 IInt8MinMaxCalibrator':
    'QuantizeLinear and DequantizeLinear nodes in the ONNX file',
  supportsModel: 'supportsModelV2',
  parseWithWeightDescriptors: 'loadModelProto, loadInitializer and parseModelProto',
};

/** The same for the Python bindings, where respelling the words above would not give working code. */
const PYTHON_SUCCESSORS: Readonly<Record<string, string>> = {
  'buildCudaEngine buildEngineWithConfig':
    'builder.build_serialized_network(network, config), then runtime.deserialize_cuda_engine(plan)',
  'setMaxWorkspaceSize getMaxWorkspaceSize':
    'config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, size), where config is builder.create_builder_config()',
  'setFp16Mode setHalf2Mode': 'config.set_flag(trt.BuilderFlag.FP16), or from TensorRT 11 on an FP16 model',
  setInt8Mode: 'config.set_flag(trt.BuilderFlag.INT8), or from TensorRT 11 on a quantised model',
  destroy: 'del, or let the object go out of scope',
  'enqueue enqueueV2': 'set_tensor_address for each tensor, then execute_async_v3',
  getNbBindings: 'num_io_tensors',
  'getBindingName getBindingIndex': 'get_tensor_name, and the methods that take a tensor by its name',
  getBindingDataType: 'get_tensor_dtype',
  bindingIsInput: 'get_tensor_mode(name) == trt.TensorIOMode.INPUT',
  setAlignCorners: 'coordinate_transformation = trt.ResizeCoordinateTransformation.ALIGN_CORNERS',
  'addFullyConnected IFullyConnectedLayer': 'add_matrix_multiply, with add_elementwise for the bias',
};

/** `IRuntime::getMaxThreads` as `IRuntime.get_max_threads`, and `kLINEAR` as `LINEAR`. */
function inPythonSpelling(text: string): string {
  return text
    .replaceAll('::', '.')
    .replace(/\bk(?=[A-Z])/g, '')
    .replace(/\b[a-z]+[A-Z]\w*/g, (name) =>
      name.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '_').toLowerCase(),
    );
}

/** What takes the place of a name that was removed. */
export function successorOf(owner: string | null, name: string, inPython: boolean): string | null {
  const lookUp = (successors: typeof SUCCESSORS) =>
    Object.entries(successors).find(([names]) => names.split(' ').includes(name))?.[1];
  const noted = lineage(owner ?? '').map((each) => NOTED_SUCCESSORS.get(`${each}::${name}`));
  const inCpp = lookUp(SUCCESSORS) ?? noted.find(Boolean) ?? null;
  return inPython ? (lookUp(PYTHON_SUCCESSORS) ?? (inCpp && inPythonSpelling(inCpp))) : inCpp;
}
