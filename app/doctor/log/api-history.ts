/**
 * When names came to TensorRT and when they left it, for releases older than any headers that can be fetched.
 * A name may be qualified by its class. Unqualified, it holds for every class.
 */

const ADDED: Readonly<Record<string, string>> = {
  '7.1':
    'IDeconvolutionLayer::setDilationNd IDeconvolutionLayer::getDilationNd setZeroIsPlaceholder getZeroIsPlaceholder',
  '8.0': 'buildSerializedNetwork addQuantize addDequantize createTimingCache setTimingCache',
  '8.2': 'addEinsum addScatter addAssertion addIfConditional addGatherV2 createEngineInspector',
  '8.4': 'setMemoryPoolLimit getMemoryPoolLimit MemoryPoolType',
  '8.5':
    'enqueueV3 getNbIOTensors getIOTensorName getTensorIOMode TensorIOMode getTensorShape getTensorDataType setTensorAddress setInputShape ' +
    'addGridSample addNMS addNonZero addOneHot DataType::kUINT8 InterpolationMode SampleMode setPreviewFeature PreviewFeature',
  '8.6':
    'addCast addNormalization addReverseSequence DataType::kFP8 setBuilderOptimizationLevel setHardwareCompatibilityLevel ' +
    'HardwareCompatibilityLevel BuilderFlag::kVERSION_COMPATIBLE getUsedVCPluginLibraries OnnxParserFlag',
  '9.0': 'DataType::kINT64 DataType::kBF16 BuilderFlag::kBF16 kSTRONGLY_TYPED',
  '10.0':
    'IPluginV3 IPluginCreatorV3One IPluginV3OneCore IPluginV3OneBuild IPluginV3OneRuntime addPluginV3 declareSizeTensor DataType::kINT4',
  '10.1': 'supportsModelV2 getNbSubgraphs isSubgraphSupported getSubgraphNodes',
  '10.8': 'DataType::kFP4 addDynamicQuantize',
  '10.11': 'setShapeValuesV2',
  '10.13': 'IParser::loadModelProto IParser::loadInitializer parseModelProto',
  '10.15': 'IParser::setBuilderConfig',
};

const WORKSPACE = 'IBuilderConfig::setMemoryPoolLimit(MemoryPoolType::kWORKSPACE, bytes)';
const STRONG_TYPING = 'the types in the ONNX file itself, since every network is strongly typed';

/** With what takes their place. */
const REMOVED: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  '8.0': {
    buildCudaEngine: 'IBuilder::buildSerializedNetwork, then IRuntime::deserializeCudaEngine',
    createNetwork: 'createNetworkV2',
    'IBuilder::setMaxWorkspaceSize': WORKSPACE,
    'setFp16Mode setHalf2Mode': 'IBuilderConfig::setFlag(BuilderFlag::kFP16)',
    'setInt8Mode IBuilder::setInt8Calibrator':
      'IBuilderConfig::setFlag(BuilderFlag::kINT8) and its setInt8Calibrator',
    'DimsCHW DimsNCHW': 'Dims3 or Dims4',
    'IPlugin IPluginExt IPluginFactory addPlugin addPluginExt': 'IPluginV3 with an IPluginCreatorV3One',
    kNCHW: 'TensorFormat::kLINEAR',
  },
  '10.0': {
    destroy: 'delete, or a std::unique_ptr with its default deleter',
    'setMaxWorkspaceSize getMaxWorkspaceSize': WORKSPACE,
    'setMaxBatchSize getMaxBatchSize': 'an optimisation profile on the batch dimension',
    'IExecutionContext::enqueue enqueueV2 executeAsync executeAsyncV2':
      'setTensorAddress for each tensor, then enqueueV3',
    'IExecutionContext::execute': 'executeV2',
    getNbBindings: 'getNbIOTensors',
    'getBindingName getBindingIndex': 'getIOTensorName, and the methods that take a tensor by its name',
    'getBindingDimensions getBindingShape': 'getTensorShape',
    'getBindingDataType getBindingDtype': 'getTensorDataType',
    bindingIsInput: 'getTensorIOMode',
    'setBindingDimensions setBindingShape': 'setInputShape',
    getProfileDimensions: 'getProfileShape',
    setOptimizationProfile: 'setOptimizationProfileAsync',
    'addFullyConnected IFullyConnectedLayer': 'addMatrixMultiply, with addElementWise for the bias',
    'addConvolution addDeconvolution addPooling addPadding': 'the method of the same name that ends in Nd',
    'IConvolutionLayer::setStride IConvolutionLayer::setPadding IConvolutionLayer::setDilation IDeconvolutionLayer::setStride IDeconvolutionLayer::setPadding IPoolingLayer::setStride IPoolingLayer::setPadding':
      'the method of the same name that ends in Nd, which takes a Dims',
    'addRNNv2 IRNNv2Layer': 'addLoop',
    setAlignCorners: 'setCoordinateTransformation(ResizeCoordinateTransformation::kALIGN_CORNERS)',
    ResizeMode: 'InterpolationMode',
    SliceMode: 'SampleMode',
    kSTRICT_TYPES: 'a strongly typed network',
    setMinTimingIterations: 'setAvgTimingIterations',
  },
  '11.0': {
    'BuilderFlag::kFP16 BuilderFlag::kBF16 setPrecision': STRONG_TYPING,
    'BuilderFlag::kINT8 BuilderFlag::kFP8 BuilderFlag::kINT4 BuilderFlag::kFP4 setInt8Calibrator IInt8Calibrator IInt8EntropyCalibrator2 IInt8MinMaxCalibrator':
      'QuantizeLinear and DequantizeLinear nodes in the ONNX file',
    supportsModel: 'supportsModelV2',
    parseWithWeightDescriptors: 'loadModelProto, loadInitializer and parseModelProto',
    setShapeValues: 'setShapeValuesV2',
  },
};

const spellings = (owner: string | null, name: string) => [`${owner}::${name}`, name];

export function addedIn(owner: string | null, name: string): string | null {
  const lists = Object.entries(ADDED);
  const found = lists.find(([, names]) =>
    spellings(owner, name).some((key) => names.split(' ').includes(key)),
  );
  return found?.[0] ?? null;
}

export function removedIn(owner: string | null, name: string): { release: string; successor: string } | null {
  for (const key of spellings(owner, name)) {
    for (const [release, groups] of Object.entries(REMOVED)) {
      const group = Object.entries(groups).find(([names]) => names.split(' ').includes(key));
      if (group) return { release, successor: group[1] };
    }
  }
  return null;
}
