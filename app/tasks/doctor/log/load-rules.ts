/** Libraries, plugins and engines that do not load. */
import { homeOf } from './link-rules.ts';
import { fixedRule, OUR_FIELD, type Diagnosis, type LogRule } from './log-rule.ts';
import { describeLibrary, NVIDIA_STEM } from './nvidia-libraries.ts';

const FILE = String.raw`(?<file>\b(?:lib${NVIDIA_STEM}[\w-]*\.so(?:\.\d+)*|${NVIDIA_STEM}[\w-]*\.dll))`;

function missingResource(file: string): Diagnosis {
  return {
    rule: 'builder-resource-missing',
    title: `${file} was not found`,
    explanation: `TensorRT's builder loads its kernels from ${file}, which is missing or not on the library path. Its version must be exactly that of the core library.`,
    advice:
      "Install the whole of that TensorRT release again, and put its library folder on LD_LIBRARY_PATH (PATH on Windows). Another architecture's or release's file cannot stand in for it.",
  };
}

const missingLibrary: LogRule = {
  patterns: [
    String.raw`${FILE}: cannot open shared object file`,
    String.raw`${FILE}(?:, needed by \S+, | => )not found`,
    String.raw`${FILE}'? (?:was not found|is missing|which is missing|could not be (?:found|loaded))`,
    String.raw`(?:Could not|Unable to|Failed to|Cannot|Error) (?:find|load|locate|open|loading)(?: dynamic)?(?: library| module)?:? '?(?:[^\s']{0,200}[\\/])?${FILE}`,
  ].map((source) => new RegExp(source, 'i')),
  explain({ found, line }) {
    const file = found.file!;
    // In "could not load A: B: cannot open …", what is missing is B.
    const culprit = /([\w.+-]+): (?:cannot open shared object|undefined symbol|version ')/.exec(
      line.slice(line.indexOf(file)),
    )?.[1];
    if (culprit && (culprit !== file || !line.includes('cannot open'))) return null;
    if (file.includes('builder_resource')) return missingResource(file);
    const { owner, remedy } = describeLibrary(file);
    const variable = /\.dll$/i.test(file) ? 'PATH' : 'LD_LIBRARY_PATH';
    return {
      rule: 'library-not-found',
      title: `${file} was not found`,
      explanation: `The program needs ${file}, which is part of ${owner}. It is not installed, or its folder is not on the library path.`,
      advice: `${remedy} If it is installed, add its folder to ${variable}; "trtscope doctor" lists what is here.`,
    };
  },
};

const undefinedSymbol: LogRule = {
  patterns: [
    /(?<!error): undefined symbol: (?<symbol>\w+)/,
    /procedure entry point (?<symbol>\w+) could not be located/,
  ],
  explain({ found, line }) {
    const symbol = found.symbol!;
    const wanted = /^tensorrt_version_([\d_]+)/.exec(symbol)?.[1]?.replaceAll('_', '.');
    const ofTensorRT = wanted || /nvinfer1|^tensorrt_build/.test(symbol) || homeOf(symbol)?.startsWith('nv');
    const library = ofTensorRT ? 'TensorRT' : homeOf(symbol);
    const inTensorRT = /lib(?:nvinfer|nvonnxparser|tensorrt_)\w*\.so[\d.]*: undefined/.test(line);
    if (!library && !inTensorRT) return null;
    return {
      rule: 'undefined-symbol',
      title: `The loaded libraries lack ${symbol}`,
      explanation: `A library was built against ${wanted ? `TensorRT ${wanted}` : `one release of ${library ?? 'its dependencies'}`}, and another release was loaded, or none at all. Two installations on one library path do this.`,
      advice:
        'Run ldd on the library that the log names to see which files it gets. Keep one installation on LD_LIBRARY_PATH, or compile the library again against the one in use.',
    };
  },
};

const systemRuntime: LogRule = {
  patterns: [/version '(?<version>(?<runtime>GLIBCXX|CXXABI|GLIBC)_[\d.]+)' not found/],
  explain({ found: { version, runtime }, anywhere }) {
    if (!anywhere(OUR_FIELD)) return null;
    return {
      rule: 'system-library-too-old',
      title: `${version} was not found`,
      explanation: `A library was built against a newer ${runtime === 'GLIBC' ? 'glibc' : 'libstdc++'} than the one that was loaded.`,
      advice:
        runtime === 'GLIBC'
          ? 'Take the build made for your distribution, or run in a container of a newer one. glibc itself cannot safely be upgraded.'
          : 'In a conda environment, whose own copy comes first, run "conda install -c conda-forge libstdcxx-ng". Otherwise install a newer libstdc++.',
    };
  },
};

const missingPlugin: LogRule = {
  patterns: [
    /getPluginCreator could not find plugin:? (?<plugin>[\w:.-]+)/,
    /Cannot find plugin: (?<plugin>[\w:.-]+), version/,
    /Cannot deserialize plugin since corresponding IPluginCreator\w* not found/,
    /Plugin not found, are the plugin name, version, and namespace correct/,
  ],
  explain({ found, anywhere }) {
    const plugin =
      found.plugin ??
      anywhere(/(?:could not find plugin:?|Cannot find plugin:|Searching for plugin:) ([\w:.-]+)/)?.[1];
    return {
      rule: 'plugin-not-found',
      title: plugin ? `No plugin is registered for ${plugin}` : 'A plugin is not registered',
      explanation:
        'The model has an operator that TensorRT lacks, or the engine holds a plugin, and no plugin of that name, version and namespace has been registered.',
      advice:
        'Call initLibNvInferPlugins for NVIDIA\'s own plugins, and load your library first (--staticPlugins for trtexec and trtscope). "trtscope check MODEL" names the nodes.',
    };
  },
};

const REBUILD =
  'Build the engine again from the ONNX file, with the TensorRT and on the kind of GPU that will run it.';

export const LOAD_RULES: readonly LogRule[] = [
  missingLibrary,
  undefinedSymbol,
  systemRuntime,
  missingPlugin,
  fixedRule([/validateCaskKLibSize/], {
    ...missingResource('the builder resource for this GPU'),
    title: 'The builder resource is the wrong one',
    explanation:
      'The builder resource library that TensorRT loaded belongs to another architecture or release.',
  }),
  fixedRule([/(?:error|WinError):? 12[67]\b[^\n]{0,200}?onnxruntime_providers_(?:tensorrt|cuda)\.dll/], {
    rule: 'library-not-found',
    title: "A library that ONNX Runtime's GPU provider needs was not found",
    explanation:
      'Windows names the provider, but what is missing or of the wrong version is one of its dependencies: TensorRT, cuDNN or CUDA.',
    advice:
      'Run "dumpbin /dependents" on the provider to see which major versions it needs, and put the folders with those DLLs on the PATH.',
  }),
  fixedRule(
    [
      /Version tag does not match/,
      /engine plan file is not compatible with this version of TensorRT/,
      /safeVersionRead == safeSerializationVersion failed/,
    ],
    {
      rule: 'engine-version-mismatch',
      title: 'The engine is from another release of TensorRT',
      explanation:
        'An engine loads only in the exact version of TensorRT that built it, unless it was built as version-compatible.',
      advice: `${REBUILD} Python and trtexec on one machine often use different installations; "trtscope doctor" lists them.`,
    },
  ),
  fixedRule([/Magic tag does not match/, /magicTag == kEXPECTED_MAGIC_TAG failed/], {
    rule: 'engine-version-mismatch',
    title: 'The file is not an engine of this TensorRT',
    explanation:
      'It does not begin as an engine of this release does. It is from another major version or product, has metadata in front of it (as Ultralytics writes), or is no engine at all.',
    advice: REBUILD,
  }),
  fixedRule([/engine plan file is generated on an incompatible device/], {
    rule: 'engine-gpu-mismatch',
    title: 'The engine was built for another GPU',
    explanation: 'An engine runs only on GPUs of the compute capability that it was built on.',
    advice: `${REBUILD} With --hardwareCompatibilityLevel=ampere+, one engine serves Ampere and everything after it.`,
  }),
  {
    patterns: [
      /TensorRT was linked against (?<library>\S+) (?<linked>[\d.]+) but loaded \S+ (?<loaded>\d+(?:\.\d+)*)/,
    ],
    explain: ({ found: { library, linked, loaded } }) => ({
      rule: 'dependency-version',
      severity: 'warning',
      title: `TensorRT expects ${library} ${linked}`,
      explanation: `${library} ${loaded} was loaded instead. Within one major version that usually works.`,
      advice: `If builds or results go wrong, install ${library} ${linked}. Importing PyTorch first loads its own copy.`,
    }),
  },
];
