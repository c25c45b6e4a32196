import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratchFile } from '../../../../e2e/testing/scratch.ts';
import { explainLog } from './explain-log.ts';
import { readLog } from './log-text.ts';

const said = (log) =>
  explainLog(log)
    .map(({ explanation, advice }) => `${explanation} ${advice}`)
    .join('\n');
const rules = (log) => explainLog(log).map(({ rule }) => rule);

const GCC =
  'src/importers.cpp:681:12: error: ‘class nvinfer1::IDeconvolutionLayer’ has no member named ‘setDilationNd’; did you mean ‘setDilation’?';

describe('a name that the headers lack', () => {
  test.each([
    ['GCC', GCC],
    [
      'GCC 4',
      "src/importers.cpp:681: error: `class nvinfer1::IDeconvolutionLayer' has no member named `setDilationNd'",
    ],
    [
      'GCC, through a smart pointer',
      "src/importers.cpp:681:3: error: 'using element_type = class nvinfer1::IDeconvolutionLayer' {aka 'class nvinfer1::IDeconvolutionLayer'} has no member named 'setDilationNd'",
    ],
    [
      'Clang',
      "src/importers.cpp:681:12: error: no member named 'setDilationNd' in 'nvinfer1::IDeconvolutionLayer'",
    ],
    [
      'nvcc',
      'src/importers.cpp(681): error: class "nvinfer1::IDeconvolutionLayer" has no member "setDilationNd"',
    ],
    [
      'MSVC',
      "3>src/importers.cpp(681,12): error C2039: 'setDilationNd': is not a member of 'nvinfer1::IDeconvolutionLayer' [C:\\b\\x.vcxproj]",
    ],
    [
      'MSVC in Chinese',
      'src/importers.cpp(681): error C2039: “setDilationNd”: 不是“nvinfer1::IDeconvolutionLayer”的成员',
    ],
    ['a CI page', `2024-05-01T10:00:00.1234567Z #12 41.20 ${GCC}`],
    ['a wrapped log', GCC.replace('12: ', '12: \n').replace('no member', 'no\n  member')],
  ])('as %s says it', (_, log) => {
    expect(explainLog(log)).toMatchObject([
      {
        rule: 'headers-too-old',
        title: 'IDeconvolutionLayer::setDilationNd needs a newer TensorRT',
        file: 'src/importers.cpp',
        line: 681,
        advice: expect.stringContaining('TensorRT 7.1 or later'),
      },
    ]);
  });

  const lacks = (owner, name) => `error: 'class nvinfer1::${owner}' has no member named '${name}'`;

  test.each([
    [lacks('IShuffleLayer', 'setZeroIsPlaceholder'), 'headers-too-old', 'It is in TensorRT 7.1 to'],
    [lacks('IExecutionContext', 'enqueueV3'), 'headers-too-old', 'TensorRT 8.5 or later'],
    [lacks('IConvolutionLayer', 'setMetadata'), 'headers-too-old', 'TensorRT 8.6 or later'],
    [lacks('v_1_0::IPluginV3OneBuild', 'getOutputShapes'), 'headers-too-old', 'TensorRT 10.0 or later'],
    ["error: 'kINT4' is not a member of 'nvinfer1::DataType'", 'headers-too-old', 'TensorRT 10.0 or later'],
    [
      "error: 'IPluginV3' in namespace 'nvinfer1' does not name a type",
      'headers-too-old',
      'TensorRT 10.0 or',
    ],
    [
      "error: 'class nvonnxparser::IParser' has no member named 'supportsModelV2'",
      'headers-too-old',
      '10.1 or',
    ],
    [lacks('IBuilderConfig', 'setMaxWorkspaceSize'), 'api-removed', 'setMemoryPoolLimit'],
    [lacks('IBuilder', 'buildCudaEngine'), 'api-removed', 'TensorRT 8.0 no longer has it'],
    [lacks('IPoolingLayer', 'setWindowSize'), 'api-removed', 'Replace it with setWindowSizeNd'],
    [lacks('IBuilder', 'buildEngineWithConfig'), 'api-removed', 'brought back'],
    ["error: 'kFP16' is not a member of 'nvinfer1::BuilderFlag'", 'api-removed', 'strongly typed'],
    [
      `-I/opt/TensorRT-8.2.1.8/include\n${lacks('IBuilderConfig', 'setMaxWorkspaceSize')}`,
      'api-removed',
      '10.0',
    ],
    [
      `-I/opt/TensorRT-6.0.1.5/include\n${lacks('IBuilder', 'platformHasTf32')}`,
      'headers-too-old',
      '7.1 or later (up to 10.16)',
    ],
    [lacks('IBuilderConfig', 'setComputeCapability'), 'other-product', 'Build against TensorRT-RTX'],
    [
      `-I/opt/TensorRT-RTX-1.5/include\n${lacks('INetworkDefinition', 'addPluginV2')}`,
      'other-product',
      'Build against TensorRT,',
    ],
    [lacks('IFutureLayer', 'setAnything'), 'api-mismatch', 'IFutureLayer::setAnything'],
    [lacks('ILayer', '__proto__'), 'api-mismatch', 'ILayer::__proto__'],
    [
      "AttributeError: 'tensorrt.tensorrt.IBuilderConfig' object has no attribute 'max_workspace_size'",
      'api-removed',
      'Python bindings are newer',
    ],
    [
      "AttributeError: 'tensorrt_bindings.tensorrt.ICudaEngine' object has no attribute 'num_bindings'",
      'api-removed',
      'Replace it with num_io_tensors',
    ],
    [
      "AttributeError: 'tensorrt.tensorrt.ICudaEngine' object has no attribute 'num_io_tensors'",
      'headers-too-old',
      '8.5 or later',
    ],
  ])('%s', (log, rule, words) => {
    expect(rules(log)).toEqual([rule]);
    expect(said(log)).toContain(words);
  });
});

const HOST_FLOOR =
  'k.cu(86): error : calling a __host__ function("__floorf") from a __global__ function("Pool<float> ") is not allowed';

test.each([
  [
    'k.cu(9): error: no instance of function template "THCCeilDiv" matches the argument list\n   argument types are: (long long, long)',
    'mixed-integer-types',
    '(long long, long)',
  ],
  [
    'k.cu(9): error: no instance of function template "at::cuda::ATenCeilDiv" matches the argument list',
    'mixed-integer-types',
    'int64_t',
  ],
  [
    'k.cu(9): error: no instance of overloaded function "std::min" matches the argument list\n   argument types are: (<error-type>, long)',
    'mixed-integer-types',
    'std::min<int64_t>',
  ],
  [
    "k.cu:9:3: error: no matching function for call to 'max(int64_t&, int)'",
    'mixed-integer-types',
    'std::max<int64_t>',
  ],
  [
    "k.cu(9): error C2672: 'std::min': no matching overloaded function found\nk.cu(9): error C2782: 'const _Ty &std::min(const _Ty &,const _Ty &)': template parameter '_Ty' is ambiguous",
    'mixed-integer-types',
    'k.cu:9',
  ],
  [
    `${HOST_FLOOR}\nk.cu(86): error : identifier "__floorf" is undefined in device code`,
    'host-function-in-device-code',
    'floor(x) with floorf(x)',
  ],
  [
    'k.cu(4): error: identifier "__ceilf" is undefined in device code',
    'host-function-in-device-code',
    'ceilf(x)',
  ],
  [
    'k.cu(4): error: calling a constexpr __host__ function("min") from a __device__ function("f") is not allowed.',
    'host-function-in-device-code',
    '--expt-relaxed-constexpr',
  ],
  ['k.cu:5:10: fatal error: THC/THC.h: No such file or directory', 'thc-removed', 'ATen/cuda/CUDAContext.h'],
  [
    "k.cu(5): fatal error C1083: Cannot open include file: 'THC/THCAtomics.cuh': No such file or directory",
    'thc-removed',
    'ATen/cuda/Atomic.cuh',
  ],
  ['k.cu(7): error: identifier "THCudaCheck" is undefined', 'thc-removed', 'AT_CUDA_CHECK'],
  ["k.cpp:7:1: error: 'THCState' does not name a type", 'thc-removed', 'delete the variable'],
  ["k.cpp:7:1: error: 'AT_CHECK' was not declared in this scope", 'torch-api-changed', 'TORCH_CHECK'],
  [
    'k.cu(3): error: no suitable conversion function from "const at::DeprecatedTypeProperties" to "c10::ScalarType" exists',
    'torch-api-changed',
    'scalar_type()',
  ],
  ['#error C++17 or later compatible compiler is required to use PyTorch.', 'cpp-standard', '-std=c++17'],
  [
    'The detected CUDA version (12.1) mismatches the version that was used to compile\nPyTorch (11.8). Please make sure',
    'torch-cuda-mismatch',
    'CUDA 11.8 toolkit',
  ],
  [
    'ImportError: _C.so: undefined symbol: _ZN2at4_ops5zeros4callEv',
    'torch-abi-mismatch',
    'compile the extension again',
  ],
  [
    "nvcc fatal   : Unsupported gpu architecture 'compute_30'",
    'unsupported-architecture',
    'dropped in CUDA 11.0',
  ],
  [
    "nvcc fatal   : Value 'sm_35' is not defined for option 'gpu-architecture'",
    'unsupported-architecture',
    'dropped in CUDA 12.0',
  ],
  [
    "nvcc fatal   : Unsupported gpu architecture 'compute_70'",
    'unsupported-architecture',
    'dropped in CUDA 13.0',
  ],
  [
    "/usr/local/cuda-8.0/bin/nvcc\nnvcc fatal   : Unsupported gpu architecture 'compute_70'",
    'unsupported-architecture',
    'needs CUDA 9.0',
  ],
  ["nvcc fatal   : Unsupported gpu architecture 'compute_89'", 'unsupported-architecture', 'needs CUDA 11.8'],
  [
    'host_config.h:132:2: error: #error -- unsupported GNU version! gcc versions later than 12 are not supported!',
    'unsupported-host-compiler',
    '-ccbin g++-12',
  ],
  [
    'host_config.h(153): fatal error C1189: #error:  -- unsupported Microsoft Visual Studio version! Only the versions between 2017 and 2022 (inclusive) are supported!',
    'unsupported-host-compiler',
    '2017 to 2022',
  ],
  [
    'error STL1002: Unexpected compiler version, expected CUDA 12.4 or newer.',
    'unsupported-host-compiler',
    'CUDA 12.4',
  ],
  ["nvcc fatal   : Cannot find compiler 'cl.exe' in PATH", 'host-compiler-missing', 'Native Tools'],
  ['sh: 1: nvcc: not found', 'nvcc-missing', 'CUDA_HOME'],
  [
    'k.cu(2): error: no instance of overloaded function "atomicAdd" matches the argument list\n argument types are: (double *, double)',
    'atomic-add-type',
    'gpuAtomicAdd',
  ],
  ['k.cu(2): error: identifier "__shfl_down" is undefined', 'warp-intrinsic-removed', '__shfl_down_sync'],
  [
    "l.h:9:8: error: looser throw specifier for 'virtual void Logger::log(nvinfer1::ILogger::Severity, const char*)'",
    'missing-noexcept',
    'noexcept',
  ],
  [
    "m.cpp:9:8: error: no matching function for call to 'nvinfer1::IRuntime::deserializeCudaEngine(char*&, size_t&, std::nullptr_t)'",
    'signature-changed',
    'third argument',
  ],
  [
    'p.cu(7): error: object of abstract class type "nvinfer1::Mine" is not allowed:\n pure virtual function "nvinfer1::IPluginV2::enqueue" has no overrider',
    'plugin-interface-changed',
    'void* const*',
  ],
  ['m.cpp:1:10: fatal error: NvInfer.h: No such file or directory', 'header-not-found', 'libnvinfer-dev'],
  ["m.cpp:1:10: fatal error: 'cuda_runtime_api.h' file not found", 'header-not-found', 'CUDA toolkit'],
  ['m.cpp:1:10: fatal error: NvUffParser.h: No such file or directory', 'api-removed', 'ONNX'],
  ['Could NOT find TENSORRT (missing: TENSORRT_LIBRARY)', 'tensorrt-not-found', 'TENSORRT_ROOT'],
  ['/usr/bin/ld: cannot find -lnvinfer: No such file or directory', 'library-not-linked', '-L'],
  ['/usr/bin/ld: cannot find -lnvparsers', 'library-not-linked', 'Remove it'],
  [
    "LINK : fatal error LNK1181: cannot open input file 'nvinfer.lib'",
    'library-not-linked',
    'nvinfer_10.lib',
  ],
  [
    "m.cpp:(.text+0x1f): undefined reference to `createNvOnnxParser_INTERNAL'",
    'undefined-reference',
    '-lnvonnxparser',
  ],
  [
    'm.obj : error LNK2019: unresolved external symbol createInferRuntime_INTERNAL referenced in function main',
    'undefined-reference',
    '-lnvinfer',
  ],
  [
    'ImportError: libnvinfer.so.8: cannot open shared object file: No such file or directory',
    'library-not-found',
    'Install TensorRT 8.',
  ],
  [
    'Failed to load library libonnxruntime_providers_tensorrt.so with error: libcudnn.so.9: cannot open shared object file',
    'library-not-found',
    'cuDNN 9',
  ],
  [
    "Could not load dynamic library 'libnvinfer_plugin.so.7'; dlerror: libcublas.so.10: cannot open shared object file",
    'library-not-found',
    'libcublas.so.10',
  ],
  ['FileNotFoundError: Could not find: nvinfer_10.dll. Is it on your PATH?', 'library-not-found', 'to PATH'],
  ['OSError: libcuda.so.1: cannot open shared object file', 'library-not-found', '--gpus all'],
  [
    'LoadLibrary failed with error 126 "" when trying to load "C:\\e\\onnxruntime_providers_tensorrt.dll"',
    'library-not-found',
    'dumpbin',
  ],
  [
    'Unable to load library: libnvinfer_builder_resource.so.10.3.0: libnvinfer_builder_resource.so.10.3.0: cannot open shared object file',
    'builder-resource-missing',
    'exactly',
  ],
  ['libplugins.so: undefined symbol: tensorrt_version_8_6_1_6', 'undefined-symbol', 'TensorRT 8.6.1.6'],
  [
    "libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by libnvinfer.so.10)",
    'system-library-too-old',
    'libstdc++',
  ],
  [
    'getPluginCreator could not find plugin: MMCVRoiAlign version: 1\nAssertion failed: creator && "Plugin not found, are the plugin name, version, and namespace correct?"',
    'plugin-not-found',
    '--staticPlugins',
  ],
  [
    'Serialization assertion stdVersionRead == kSERIALIZATION_VERSION failed.Version tag does not match.',
    'engine-version-mismatch',
    'Build the engine again',
  ],
  [
    'The engine plan file is generated on an incompatible device, expecting compute 8.6 got compute 7.5',
    'engine-gpu-mismatch',
    'ampere+',
  ],
  ['[W] TensorRT was linked against cuDNN 8.6.0 but loaded cuDNN 8.3.2', 'dependency-version', 'cuDNN 8.6.0'],
  ['CUDA initialization failure with error: 35', 'driver-too-old', '580'],
  ['CUDA initialization failure with error: 100.', 'no-gpu', 'CUDA_VISIBLE_DEVICES'],
  ['Failed to initialize NVML: Driver/library version mismatch', 'driver-broken', 'Restart'],
  ['Error Code 1: Internal Error (Unsupported SM: 0x601)', 'gpu-unsupported', 'Pascal'],
])('%s', (log, rule, words) => {
  expect(rules(log)).toEqual([rule]);
  expect(said(log)).toContain(words);
});

test.each([
  '',
  '[100%] Built target nvonnxparser\n-- Found TensorRT headers at /usr/include\nLinking libnvinfer_plugin.so.10',
  'nvcc -gencode arch=compute_30,code=sm_30 -I THC/THC.h -lnvinfer\n layer->setDilationNd(d);',
  "a.cpp:3:5: error: 'class std::vector<int>' has no member named 'push'",
  "a.cpp:3:5: error: 'class std::unique_ptr<nvinfer1::IBuilder>' has no member named 'destroy'",
  "a.cpp(3): error C2039: 'foo': is not a member of 'cv::Mat'",
  "a.cpp(3): error C2039: 'destroy': is not a member of 'std::unique_ptr<nvinfer1::IBuilder>'",
  "a.cpp:3:5: error: no member named 'destroy' in 'std::unique_ptr<nvinfer1::IBuilder>'",
  "a.cpp:3:5: error: no matching function for call to 'min(int, long int)'",
  'k.cu(3): error: no instance of overloaded function "std::min" matches the argument list\n argument types are: (Foo, Bar)',
  'k.cu(3): warning: calling a __host__ function("f") from a __host__ __device__ function("g") is not allowed',
  "nvcc warning : The 'compute_35' and 'sm_35' architectures are deprecated",
  "a.h:9:8: error: looser throw specifier for 'virtual const char* Oops::what() const'",
  'a.cpp:1:10: fatal error: opencv2/core.hpp: No such file or directory',
  "/usr/bin/ld: cannot find -lprotobuf\nundefined reference to `curl_easy_init'",
  'libGL.so.1: cannot open shared object file: No such file or directory',
  "node: version `GLIBC_2.28' not found",
  "AttributeError: 'NoneType' object has no attribute 'create_execution_context'",
  "p.cpp:3:5: error: 'class nvinfer1::plugin::MyPlugin' has no member named 'mCount'",
  "a.h:9:8: error: 'void Button::draw()' marked 'override', but does not override",
  'CUDA error: 700 an illegal memory access was encountered',
])('says nothing of %j', (log) => {
  expect(explainLog(log)).toEqual([]);
});

test('gathers the places of a repeated error, and keeps the order of the log', () => {
  const at = (file, line) => `1>${file}(${line}): error : identifier "__ceilf" is undefined in device code`;
  const spaced = 'C:\\Program Files (x86)\\My Project\\k.cu';
  const findings = explainLog(['building', at(spaced, 86), GCC, at('b.cuh', 7), at(spaced, 86)].join('\n'));
  expect(findings.map(({ logLine }) => logLine)).toEqual([2, 3]);
  expect(findings[0].places).toEqual([
    { file: spaced, line: 86 },
    { file: 'b.cuh', line: 7 },
  ]);
});

describe('reads the same log', () => {
  const log = `make all\n${GCC}\n${HOST_FLOOR}\n`;
  const coloured = (escape) =>
    log
      .replace(/‘([^’]*)’/g, `‘${escape}[01m${escape}[K$1${escape}[m${escape}[K’`)
      .replace('error:', `${escape}[01;31m${escape}[Kerror:${escape}[m${escape}[K`);
  const essence = async (bytes) =>
    explainLog(await readLog(scratchFile('log', bytes))).map((finding) => ({ ...finding, evidence: '' }));

  test.each([
    ['with CRLF and a byte-order mark', Buffer.from(`\ufeff${log.replaceAll('\n', '\r\n')}`)],
    ['in colour', Buffer.from(coloured('\x1b'))],
    ['with its escapes spelled out', Buffer.from(coloured('^['))],
    ['with its escapes lost', Buffer.from(coloured(''))],
    ['in UTF-16', Buffer.from(`\ufeff${log}`, 'utf16le')],
    ['in big-endian UTF-16', Buffer.from(`\ufeff${log}`, 'utf16le').swap16()],
    ['in UTF-16 with no mark', Buffer.from(log.replace(/[‘’]/g, "'"), 'utf16le')],
    ['in Windows-1252', Buffer.from(log.replaceAll('‘', '\x91').replaceAll('’', '\x92'), 'latin1')],
    ['as PowerShell garbles it', Buffer.from(log.replaceAll('‘', 'ΓÇÿ').replaceAll('’', 'ΓÇÖ'))],
    ['with no-break spaces', Buffer.from(log.replaceAll(' ', '\u00a0'))],
  ])('%s', async (_, bytes) => {
    expect(await essence(bytes)).toHaveLength(2);
    expect(await essence(bytes)).toEqual(await essence(Buffer.from(log)));
  });
});

test('finds an error among any other bytes', () => {
  const property = fc.property(fc.uint8Array({ min: 1, maxLength: 300 }), (noise) => {
    const bytes = Buffer.concat([Buffer.from(`${HOST_FLOOR}\n`), noise]);
    expect(rules(bytes.toString())).toEqual(['host-function-in-device-code']);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('names the package of a lean runtime that TensorRT 10.6 misses', () => {
  const log =
    '[TRT] [E] IBuilder::buildSerializedNetwork: Error Code 6: API Usage Error (Unable to load library: libnvinfer_lean.so.10: libnvinfer_lean.so.10: cannot open shared object file: No such file or directory)';
  expect(explainLog(log)).toMatchObject([
    { rule: 'library-not-found', advice: expect.stringContaining('tensorrt-lean') },
  ]);
});

describe("Python's and TensorRT-RTX's own errors", () => {
  const traceback = (site, error) =>
    `  File "C:\\env\\Lib\\site-packages\\${site}\\__init__.py", line 67\n${error}`;

  test.each([
    ["ModuleNotFoundError: No module named 'tensorrt'", 'python-package-missing', 'pip install tensorrt"'],
    ["ModuleNotFoundError: No module named 'tensorrt_rtx'", 'python-package-missing', 'install tensorrt-rtx'],
    ["ModuleNotFoundError: No module named 'tensorrt_bindings'", 'python-package-missing', 'Uninstall'],
    [
      traceback('tensorrt', 'ImportError: DLL load failed while importing tensorrt: Das Modul fehlt.'),
      'library-not-found',
      'os.add_dll_directory',
    ],
    [
      "[E] MyelinCheckException: CHECK(false) failed. target_sm '101' does not have arch kind assigned.",
      'gpu-unsupported',
      'compute capability 10.1',
    ],
    [
      "AttributeError: 'tensorrt.tensorrt.IBuilderConfig' object has no attribute 'max_workspace_size'",
      'api-removed',
      'config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, size)',
    ],
    [
      "AttributeError: 'tensorrt.tensorrt.ICudaEngine' object has no attribute 'get_binding_shape'",
      'api-removed',
      'Replace it with get_tensor_shape.',
    ],
  ])('%s', (log, rule, words) => {
    expect(rules(log)).toEqual([rule]);
    expect(said(log)).toContain(words);
  });

  test('the same words from another package get no finding', () => {
    expect(rules("No module named 'tensorrt_llm'")).toEqual([]);
    expect(rules(traceback('PIL', 'ImportError: DLL load failed while importing _imaging'))).toEqual([]);
  });
});
