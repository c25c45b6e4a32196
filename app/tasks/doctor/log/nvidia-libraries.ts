/** What each of NVIDIA's libraries is, and where it comes from. */

export interface NvidiaLibrary {
  /** With its major version, when the file's name tells it: "TensorRT 8". */
  readonly owner: string;
  /** An imperative sentence. */
  readonly remedy: string;
  /** True of parts that TensorRT no longer has, which no search path will find. */
  readonly retired?: boolean;
}

/** A library's stem (`nvinfer_plugin`), for use inside a pattern. */
export const NVIDIA_STEM = String.raw`(?:nvinfer|nvonnxparser|nvparsers|nvcaffe_parser|myelin|tensorrt_(?:onnxparser_)?rtx|cudnn|cublas|cudart|cufft|curand|cusparse|cusolver|nvrtc|nvdla|nvcuda|cuda(?![a-z_]))`;

/** `file` is such as `libnvinfer.so.8`, `cudnn64_9.dll` or `nvonnxparser`. */
export function describeLibrary(file: string): NvidiaLibrary {
  const stem = file.replace(/^lib/, '').toLowerCase();
  const number = /(?:\.so\.|_)(\d+)(?:[._]|$)/.exec(stem)?.[1];
  // CUDA's Windows names run the major and minor versions together: cudart64_110.dll.
  const major = number && number.length > 2 ? number.slice(0, 2) : number;
  const named = (product: string) => (major ? `${product} ${major}` : product);

  if (/^(nvparsers|nvcaffe_parser|myelin)/.test(stem)) {
    const [part, last] = stem.startsWith('myelin')
      ? ['Myelin as a library of its own', 7]
      : ['the Caffe and UFF parsers', 8];
    return {
      owner: `TensorRT ${last} and older (${part})`,
      remedy: `Remove it from the libraries that are linked, and import models through ONNX; or use TensorRT ${last}.`,
      retired: true,
    };
  }
  if (stem.startsWith('tensorrt_')) return { owner: 'TensorRT-RTX', remedy: 'Install TensorRT-RTX.' };
  if (stem.startsWith('nvinfer_lean')) {
    return {
      owner: `${named('TensorRT')} (its lean runtime, for version-compatible engines)`,
      remedy: 'Install that package of the same release: tensorrt-lean with pip, libnvinfer-lean with apt.',
    };
  }
  if (/^nv(infer|onnxparser)/.test(stem)) {
    const other = major
      ? ` Another major version cannot stand in for it, even through a link: if you have one, take a build of the program made for that.`
      : '';
    return { owner: named('TensorRT'), remedy: `Install ${named('TensorRT')}.${other}` };
  }
  if (stem.startsWith('cudnn')) {
    return {
      owner: named('cuDNN'),
      remedy: `Install ${named('cuDNN')}, built for your major version of CUDA.`,
    };
  }
  if (/^(nvdla|nvcuda|cuda(\.|$))/.test(stem)) {
    return {
      owner: "NVIDIA's driver",
      remedy:
        'Install the driver; in a container, start it with "--gpus all" (on Jetson, "--runtime nvidia").',
    };
  }
  // The other libraries of the toolkit count their versions apart from CUDA's.
  const cuda = /^(cudart|cublas|nvrtc)/.test(stem) ? named('CUDA') : 'CUDA';
  return {
    owner: `the ${cuda} toolkit`,
    remedy: `Install the ${cuda} runtime libraries, or take a build of the program made for the CUDA that you have.`,
  };
}
