import { expect, test, vi } from 'vitest';
import { createProgram } from './program.ts';
import { translateTrtexecWords } from './trtexec-words.ts';

/** Every flag that trtexec 8.6 to 11.1 reads, and then those of tensorrt_rtx. */
const NVIDIA_FLAGS = `
  accuracyAlgorithm accuracyThreshold adjustForDLA allocationStrategy allowGPUFallback allowWeightStreaming
  asyncFileReader atol avgRuns avgTiming batch best bf16 buildDLAStandalone buildOnly
  builderOptimizationLevel calib calibProfile consistency continue cpuOnly decomposableAttentions deploy
  device directIO distributiveIndependence dryRun dumpKernelText dumpLayerInfo dumpOptimizationProfile
  dumpOutput dumpProfile dumpRawBindingsToFile dumpRefit duration dynamicPlugins enablePluginOverride
  errorOnTimingCacheMiss excludeLeanRuntime explicitBatch explicitPrecision exportLayerInfo exportOutput
  exportProfile exportTimes exposeDMA fp16 fp8 getPlanVersionOnly hardwareCompatibilityLevel helpBuildRoute
  heuristic idleTime ignoreParsedPluginLibs includeDataTransfers infStreams inputIOFormats int4 int8
  iterations l2LimitForTiling layerDeviceTypes layerOutputTypes layerPrecisions leanDLLPath loadEngine
  loadInputs loadRefOutputs markDebug markUnfusedTensorsAsDebugTensors maxAuxStreams maxBatch maxShapes
  maxShapesCalib maxTactics memPoolSize minShapes minShapesCalib minTiming model monitorMemory
  noBuilderCache noCompilationCache noCudaGraph noDataTransfers noSpinWait noTF32 nvtxMode onnx optShapes
  optShapesCalib output outputIOFormats percentile persistentCacheRatio pi pluginInstanceNorm plugins
  precisionConstraints preview profile profilingVerbosity refPair refit refitFromOnnx
  remoteAutoTuningConfig reportCapabilityDLA restricted rtol runtimePlatform safe safetyPlugins
  saveAllDebugTensors saveAllEngines saveDebugTensors saveEngine separateProfileRun setBuildRoute
  setPluginsToSerialize shapes skipInference sleepTime sparsity staticPlugins streams stripAllWeights
  stripWeights stronglyTyped tacticSources tempdir tempfileControls threads tilingOptimizationLevel
  timeDeserialize timeRefit timingCacheFile tuneBuildRouteFile tuneBuildRoutes tuningCacheFile
  tuningResultFile tuningSearch tuningTimeOut uff uffInput uffNHWC uint8AsymmetricQuantizationDLA
  useCudaGraph useDLACore useManagedMemory useProfile useRuntime useSpinWait vc verbose versionCompatible
  warmUp weightStreamingBudget weightless workspace
  computeCapabilities useGpu runtimeCacheFile specializeStrategyDS rtxCudaGraphStrategy`;

const program = createProgram();

function translated(line) {
  using stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const words = translateTrtexecWords(program, line.split(' ')).join(' ');
  return { words, notes: stderr.mock.calls.join('') };
}

test('every flag works, is accepted with a note, or is refused with advice', () => {
  const own = program.commands.find((command) => command.name() === 'build').options.map(({ long }) => long);
  const isHandled = (flag) => {
    try {
      const { words, notes } = translated(`build --${flag}=${flag === 'nvtxMode' ? 'verbose' : 7}`);
      const kept = words.split(/[ =]/)[1];
      return kept === undefined ? notes.includes(`--${flag}`) : kept === '7' || own.includes(kept);
    } catch (error) {
      return error.code === 'bad-option' && error.message.startsWith(`Cannot take --${flag}=7. `);
    }
  };
  expect(
    NVIDIA_FLAGS.trim()
      .split(/\s+/)
      .filter((flag) => !isHandled(flag)),
  ).toEqual([]);
});

test.each([
  [
    'build --onnx=m.onnx --workspace=512 --explicitBatch --pi',
    'build m.onnx --memPoolSize=workspace:512 --pluginInstanceNorm',
  ],
  ['build --onnx m.onnx --best --fp16 --int8', 'build m.onnx --precision=auto'],
  ['--tensorrt build build m.onnx --useCudaGraph --dim a=1', '--tensorrt build build --dim=a=1 m.onnx'],
  ['build --useDLACore=-1 --avgTiming=8 -- --int8', 'build -- --int8'],
  ['build m.onnx --saveEngine', 'build m.onnx --saveEngine'],
  ['check build --int8', 'check build --int8'],
])('%s', (line, words) => expect(translated(line).words).toBe(words));

test.each([
  '--useDLACore=0',
  '--avgTiming=1',
  '--memPoolSize=workspace:1G,dlaSRAM:1',
  '--inputIOFormats=fp16:chw',
  '--stripWeights',
])('%s would change the engine, and is not ignored', (flag) =>
  expect(() => translated(`build ${flag}`)).toThrow('Cannot take'),
);
