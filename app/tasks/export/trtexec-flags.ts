/**
 * What becomes of each flag of NVIDIA's tools that trtscope does not have itself. The list is that of trtexec 8.6 to
 * 11.1, from samples/common/sampleOptions.cpp, and of the manual of tensorrt_rtx, whose source is not public.
 */

export interface Flag {
  readonly flag: string;
  /** Null for a switch. */
  readonly value: string | null;
}

export function formatFlag({ flag, value }: Flag): string {
  return value === null ? `--${flag}` : `--${flag}=${value}`;
}

interface Rule {
  /** Names, with spaces between them. */
  readonly flags: string;
  /** The rule holds only for these values. The first rule that fits wins. */
  readonly values?: readonly string[];
}

export interface Renaming extends Rule {
  /** `VALUE` stands for the value that was given. */
  readonly becomes: string;
  readonly note?: string;
}

/** The flags leave the engine as it is. */
export interface Acceptance extends Rule {
  readonly note: string;
}

/** The flags would change the engine, or ask for work that the user relies on. */
export interface Refusal extends Rule {
  readonly reason: string;
  /** What to do, in words that suit the window too. */
  readonly advice: string;
  /** The flags or the command for that. */
  readonly instead?: string;
}

export const RENAMED: readonly Renaming[] = [
  { flags: 'vc', becomes: '--versionCompatible' },
  { flags: 'pi', becomes: '--pluginInstanceNorm' },
  { flags: 'buildOnly', becomes: '--skipInference' },
  { flags: 'workspace', becomes: '--memPoolSize=workspace:VALUE' },
  { flags: 'heuristic', becomes: '--builderOptimizationLevel=2' },
  { flags: 'nvtxMode profilingVerbosity', values: ['verbose'], becomes: '--profilingVerbosity=detailed' },
  {
    flags: 'nvtxMode profilingVerbosity',
    values: ['default'],
    becomes: '--profilingVerbosity=layer_names_only',
  },
  {
    flags: 'best',
    becomes: '--precision=auto',
    note: 'trtexec takes the fastest precision whatever its error. trtscope takes the fastest one within the error budget.',
  },
];

const DEFAULT = "This is TensorRT's default.";

export const ACCEPTED: readonly Acceptance[] = [
  {
    flags:
      'warmUp duration iterations avgRuns percentile sleepTime idleTime streams infStreams threads useCudaGraph noCudaGraph useSpinWait noSpinWait noDataTransfers includeDataTransfers exposeDMA useManagedMemory separateProfileRun persistentCacheRatio timeDeserialize timeRefit useProfile',
    note: 'trtscope times the engine in its own way.',
  },
  {
    flags:
      'allocationStrategy weightStreamingBudget useRuntime leanDLLPath asyncFileReader tempdir tempfileControls runtimeCacheFile specializeStrategyDS rtxCudaGraphStrategy',
    note: 'How an engine is loaded is for the program that loads it to choose.',
  },
  {
    flags:
      'dumpLayerInfo dumpOptimizationProfile dumpOutput dumpRefit dumpRawBindingsToFile exportTimes exportOutput exportProfile exportLayerInfo saveDebugTensors saveAllDebugTensors monitorMemory',
    note: "trtscope writes none of these reports or files. Its own report has the engine's times, layers and errors.",
  },
  { flags: 'noBuilderCache noCompilationCache', note: 'A build without its cache is only slower.' },
  {
    flags: 'explicitBatch explicitPrecision minTiming',
    note: 'TensorRT 10 and later have no such setting.',
  },
  { flags: 'allowGPUFallback', note: 'The whole engine is built for the GPU.' },
  { flags: 'cpuOnly', note: 'TensorRT-RTX builds with no GPU by default.' },
  { flags: 'avgTiming', values: ['8'], note: DEFAULT },
  { flags: 'useDLACore maxTactics maxAuxStreams l2LimitForTiling', values: ['-1'], note: DEFAULT },
  { flags: 'tilingOptimizationLevel', values: ['0'], note: DEFAULT },
  { flags: 'precisionConstraints', values: ['none'], note: DEFAULT },
  { flags: 'inputIOFormats outputIOFormats', values: ['chw'], note: DEFAULT },
  { flags: 'runtimePlatform', values: ['SameAsBuild'], note: DEFAULT },
];

const FOR_TRTEXEC = {
  advice: 'Leave it out, or save the fixed model and build that with trtexec.',
};

const QUANTISE = {
  reason: 'In trtscope, the Q/DQ nodes of the model decide what is quantised.',
  advice:
    'If the model has such nodes, leave the flag out. Otherwise choose that precision, and give real inputs.',
};

export const REFUSED: readonly Refusal[] = [
  { flags: 'int8', ...QUANTISE, instead: '--precision=int8 --data=PATH' },
  { flags: 'fp8', ...QUANTISE, instead: '--precision=fp8 --data=PATH' },
  { flags: 'int4', ...QUANTISE, instead: 'trtscope quantize' },
  {
    flags: 'calib calibProfile minShapesCalib optShapesCalib maxShapesCalib',
    reason: 'trtscope calibrates on real inputs, and reads no calibration cache.',
    advice: 'Choose INT8, and give those inputs.',
    instead: '--precision=int8 --data=PATH',
  },
  {
    flags: 'precisionConstraints layerPrecisions layerOutputTypes',
    reason: 'trtscope sets the precision of a node in the model, and not in the builder.',
    advice: 'Choose a precision, and name the nodes that must stay in FP32.',
    instead: '--precision=fp16 --keep-fp32=PATTERN',
  },
  {
    flags: 'inputIOFormats outputIOFormats directIO',
    reason: "The engine's inputs and outputs keep the types and the layout of the model's.",
    advice:
      'If the model has these types already, leave the flag out. Otherwise change them there, or use trtexec.',
  },
  {
    flags: 'batch maxBatch',
    reason: 'An ONNX model has its batch among its dimensions.',
    advice: 'Give that dimension a range.',
    instead: '--dim batch=MIN:OPT:MAX',
  },
  {
    flags: 'deploy model output uff uffInput uffNHWC',
    reason: 'TensorRT 10 and later read neither Caffe nor UFF models.',
    advice: 'Export the model to ONNX.',
  },
  {
    flags: 'loadEngine getPlanVersionOnly',
    reason: 'This builds a new engine.',
    advice: 'Open an existing engine by itself.',
    instead: 'trtscope inspect ENGINE',
  },
  {
    flags: 'loadRefOutputs refPair accuracyAlgorithm accuracyThreshold atol rtol',
    reason: 'trtscope compares the engine with ONNX Runtime, and reads no reference outputs.',
    advice: 'Give it real inputs for that.',
    instead: '--data=PATH',
  },
  {
    flags: 'markDebug markUnfusedTensorsAsDebugTensors',
    reason: 'trtscope marks no debug tensors.',
    advice: 'Compare the engine with its model, which finds the node where an error starts.',
    instead: 'trtscope run MODEL --against ENGINE',
  },
  {
    flags: 'setPluginsToSerialize ignoreParsedPluginLibs',
    reason:
      'A version-compatible engine holds the plugin libraries that it uses, and any other engine holds none.',
    advice: 'Choose between those two.',
    instead: '--versionCompatible --dynamicPlugins=LIBRARY',
  },
  {
    flags: 'useDLACore buildDLAStandalone layerDeviceTypes',
    reason: 'trtscope does not build for a DLA.',
    ...FOR_TRTEXEC,
  },
  {
    flags: 'stripWeights stripAllWeights weightless refitFromOnnx allowWeightStreaming',
    reason: 'An engine of trtscope holds its weights, and loads all of them.',
    ...FOR_TRTEXEC,
  },
  {
    flags: 'safe restricted consistency safetyPlugins dumpKernelText remoteAutoTuningConfig',
    reason: 'trtscope does not build for the safety runtime.',
    ...FOR_TRTEXEC,
  },
  {
    flags:
      'tuneBuildRoutes tuneBuildRouteFile tuningSearch tuningCacheFile tuningResultFile tuningTimeOut saveAllEngines dryRun continue helpBuildRoute setBuildRoute',
    reason: 'trtscope does not tune build routes.',
    ...FOR_TRTEXEC,
  },
  {
    flags: 'sparsity',
    values: ['force'],
    reason: 'That sets weights to zero, and so gives wrong results.',
    advice: 'Prune the model yourself, and enable sparsity.',
    instead: '--sparsity=enable',
  },
  {
    flags: 'profilingVerbosity nvtxMode',
    values: ['none'],
    reason: 'An engine of trtscope keeps the names of its layers.',
    ...FOR_TRTEXEC,
  },
  {
    flags:
      'avgTiming maxTactics maxAuxStreams tacticSources tilingOptimizationLevel l2LimitForTiling preview decomposableAttentions distributiveIndependence errorOnTimingCacheMiss runtimePlatform',
    reason: "trtscope leaves this setting of the builder at TensorRT's default.",
    ...FOR_TRTEXEC,
  },
];

export const OTHER_POOL: Refusal = {
  flags: 'memPoolSize',
  reason: 'trtscope limits no memory pool but the workspace.',
  ...FOR_TRTEXEC,
};
