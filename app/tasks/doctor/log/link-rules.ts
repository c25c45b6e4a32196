/** Headers and libraries that a build does not find. */
import { fixedRule, type LogRule } from './log-rule.ts';
import { describeLibrary, NVIDIA_STEM } from './nvidia-libraries.ts';
import { missingHeader } from './torch-rules.ts';

const tensorrtHeader: LogRule = {
  patterns: missingHeader(String.raw`\bNv(?:Infer\w*|Onnx\w+|Utils|CaffeParser|UffParser)\.h`),
  explain({ found: { header } }) {
    if (/Utils|Caffe|Uff|OnnxParserRuntime/.test(header!) && !header!.startsWith('NvInfer')) {
      return {
        rule: 'api-removed',
        title: `${header} has been removed from TensorRT`,
        explanation: `${header} belongs to older releases, and TensorRT 10 has no such header. The source was written for an older TensorRT.`,
        advice:
          'Delete the include, and import Caffe and UFF models by way of ONNX. Or take a newer version of the source.',
      };
    }
    return {
      rule: 'header-not-found',
      title: `${header} was not found`,
      explanation: `${header} is one of TensorRT's headers, and no folder on the include path holds it. TensorRT's pip wheels have no headers.`,
      advice: `Install NVIDIA's tarball or zip, or the ${header!.includes('Onnx') ? 'libnvonnxparsers-dev' : 'libnvinfer-dev'} package, and add its include folder with -I (or set TENSORRT_ROOT). If the other headers are found, they are older than the source needs.`,
    };
  },
};

const cudaHeader: LogRule = {
  patterns: missingHeader(
    String.raw`\b(?:cuda(?:_\w+)?|cudnn\w*|cublas\w*|cusparse|cusolverDn|crt/host_(?:config|defines))\.h`,
  ),
  explain: ({ found: { header } }) => ({
    rule: 'header-not-found',
    title: `${header} was not found`,
    explanation: `${header} belongs to ${header!.startsWith('cudnn') ? 'cuDNN' : 'the CUDA toolkit'}, and no folder on the include path holds it.`,
    advice: header!.startsWith('cudnn')
      ? "Install cuDNN's development package, and add its include folder with -I."
      : 'Install the CUDA toolkit and add its include folder: -I/usr/local/cuda/include, or link CUDA::cudart in CMake.',
  }),
};

const libraryToLink: LogRule = {
  patterns: [
    String.raw`(?:cannot find|unable to find library|library not found for) -l(?<library>${NVIDIA_STEM}\w*)`,
    String.raw`LNK(?:1104|1181)\s*[:：][^'\n]{0,60}'(?:[^'\n]*[\\/])?(?<library>${NVIDIA_STEM}\w*)\.lib'`,
  ].map((source) => new RegExp(source)),
  explain({ found: { library } }) {
    const { owner, remedy, retired } = describeLibrary(library!);
    return {
      rule: 'library-not-linked',
      title: `The linker did not find ${library}`,
      explanation: `${library} is part of ${owner}, and no folder on the linker's path holds it.`,
      advice: retired
        ? remedy
        : `Add its lib folder with -L (/LIBPATH for MSVC), or install its development package. The linker needs lib${library}.so with no version, which pip wheels lack` +
          (/^nv(infer|onnxparser)\D*$/.test(library!)
            ? `; on Windows, TensorRT 10 and later put the major version in the name, as in ${library}_10.lib.`
            : '.'),
    };
  },
};

const HOMES: readonly [symbol: RegExp, library: string][] = [
  [/^createNvOnnx|^getNvOnnx/, 'nvonnxparser'],
  [/^initLibNvInferPlugins/, 'nvinfer_plugin'],
  [/^(createInfer|getInferLib|get(Builder)?PluginRegistry)/, 'nvinfer'],
  [/^cudnn/, 'cudnn'],
  [/^cublasLt/, 'cublasLt'],
  [/^cublas/, 'cublas'],
  [/^(__)?cuda[A-Z]/, 'cudart'],
  [/^cu[A-Z]/, 'cuda'],
];

/** The library that exports a function, when it is one of NVIDIA's. */
export const homeOf = (symbol: string) => HOMES.find(([pattern]) => pattern.test(symbol))?.[1];

const undefinedReference: LogRule = {
  patterns: [
    /undefined reference to '(?<symbol>\w+)[@']/,
    /(?:ld(?:\.\w+)?|mold): error: undefined symbol: (?<symbol>\w+)/,
    /LNK20(?:01|19)\s*[:：][^\n]{0,60}?[\s'](?:__imp_)?(?<symbol>(?:create|get|initLib|cu|__cuda)\w+)/,
  ],
  explain({ found: { symbol }, line }) {
    const library = homeOf(symbol!);
    if (!library) return null;
    const needer = /(?<file>lib(?:nvinfer|nvonnxparser|myelin)\w*\.so)[\d.]*: undefined/.exec(line)?.groups
      ?.file;
    return {
      rule: 'undefined-reference',
      title: `${library} is not linked`,
      explanation: `${symbol} is defined in ${library}, which is not among the libraries being linked, or is another release than ${needer ?? 'the headers'} need${needer ? 's' : ''}.`,
      advice: `Add -l${library} after the object files (${library}.lib for MSVC), and take the library and the headers from one installation.`,
    };
  },
};

export const LINK_RULES: readonly LogRule[] = [
  tensorrtHeader,
  cudaHeader,
  libraryToLink,
  undefinedReference,
  fixedRule(
    [
      /Could NOT find (?:TensorRT|nvinfer)/i,
      /(?:TENSORRT|NVINFER|NVONNXPARSER)_(?:INCLUDE_DIRS?|LIBRAR(?:Y|IES)(?:_INFER\w*)?|LIB)-NOTFOUND/i,
      /Cannot find TensorRT library/,
      /provided by 'TensorRT' with any of/,
    ],
    {
      rule: 'tensorrt-not-found',
      title: 'CMake did not find TensorRT',
      explanation:
        "The build looked for TensorRT's headers and libraries, and found one or both missing. The pip wheels do not serve for building.",
      advice:
        "Pass the SDK's folder, with include and lib in it: -DTENSORRT_ROOT=DIR for onnx-tensorrt, --tensorrt_home DIR for ONNX Runtime. Delete CMakeCache.txt first.",
    },
  ),
];
