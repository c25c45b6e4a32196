/** Extensions written for an older PyTorch. */
import { fixedRule, type LogRule } from './log-rule.ts';

/** The ways that GCC, Clang, nvcc and MSVC say that a name is unknown. */
function undeclared(name: string): RegExp[] {
  return [
    `'(?<name>${name})' (?:was not declared in this scope|does not name a type|has not been declared)`,
    `there are no arguments to '(?<name>${name})' that depend on a template parameter`,
    `identifier '(?<name>${name})' is undefined`,
    `(?:use of undeclared identifier|unknown type name) '(?<name>${name})'`,
    `C(?:2065|3861)\\s*[:：]\\s*'(?<name>${name})'`,
  ].map((source) => new RegExp(source));
}

/** The same for a header that is not found. */
export function missingHeader(path: string): RegExp[] {
  return [
    `(?<header>${path}): No such file or directory`,
    `'(?<header>${path})' file not found`,
    `cannot open source file '(?<header>${path})'`,
    `C1083\\s*[:：][^'\\n]{0,60}'(?<header>${path})'`,
  ].map((source) => new RegExp(source));
}

const CEIL_DIV = 'at::ceil_div from <ATen/ceil_div.h>, with both arguments cast to int64_t';

const SUCCESSORS: Readonly<Record<string, string>> = {
  THCudaCheck: 'AT_CUDA_CHECK from <ATen/cuda/Exceptions.h> (or C10_CUDA_CHECK)',
  THCCeilDiv: CEIL_DIV,
  THCRoundUp: 'at::round_up from <ATen/ceil_div.h>',
  THCudaMalloc: 'c10::cuda::CUDACachingAllocator::raw_alloc(size) from <c10/cuda/CUDACachingAllocator.h>',
  THCudaFree: 'c10::cuda::CUDACachingAllocator::raw_delete(pointer) from <c10/cuda/CUDACachingAllocator.h>',
  THCState: 'nothing: delete the variable, and drop the state argument of the calls that took it',
  THCState_getCurrentStream: 'at::cuda::getCurrentCUDAStream() from <ATen/cuda/CUDAContext.h>',
  THCState_getCurrentBlasHandle: 'at::cuda::getCurrentCUDABlasHandle() from <ATen/cuda/CUDAContext.h>',
  THCudaBlas_Sgemm: 'at::addmm or at::matmul on tensors',
  THCudaBlas_SgemmBatched: 'at::bmm on tensors',
  THCudaBlas_Sgemv: 'at::addmv on tensors',
  THArgCheck: 'TORCH_CHECK',
  THAssert: 'TORCH_INTERNAL_ASSERT',
  THError: 'TORCH_CHECK(false, ...)',
  AT_CHECK: 'TORCH_CHECK',
};

/** All that is left of THC in PyTorch 2.13: two headers that only include their successors. */
const FORWARDING_HEADERS: Readonly<Record<string, string>> = {
  'THCAtomics.cuh': '<ATen/cuda/Atomic.cuh>',
  'THCDeviceUtils.cuh': '<ATen/ceil_div.h> and <ATen/cuda/DeviceUtils.cuh>',
};

const removedHeader: LogRule = {
  patterns: missingHeader(String.raw`\b(?:THC?|THCUNN)[/\\]+TH\w*\.(?:h|hpp|cuh)|\bTHC\w*\.(?:h|cuh)`),
  explain({ found: { header } }) {
    const name = header!.split(/[/\\]/).at(-1)!;
    if (FORWARDING_HEADERS[name]) {
      return {
        rule: 'thc-removed',
        title: `${header} was not found`,
        explanation: `PyTorch 1.11 removed the THC library, and kept ${header} only to forward to ATen. This PyTorch has dropped that too, or its headers are not on the include path.`,
        advice: `Include ${FORWARDING_HEADERS[name]} in its place, and check that the build uses the include folder of a PyTorch with CUDA.`,
      };
    }
    const successor = name === 'TH.h' ? '<ATen/ATen.h>' : '<ATen/cuda/CUDAContext.h> and <ATen/ceil_div.h>';
    return {
      rule: 'thc-removed',
      title: `${header} is gone from PyTorch`,
      explanation: `PyTorch 1.11 removed the TH and THC libraries, ${header} among their headers. This extension was written for an older PyTorch.`,
      advice:
        `Include ${successor} in its place. Then replace THCudaCheck with AT_CUDA_CHECK, THCCeilDiv with at::ceil_div, THCudaMalloc and THCudaFree with ` +
        'c10::cuda::CUDACachingAllocator::raw_alloc and raw_delete, and delete THCState. For RoIAlign, RoIPool and NMS, torchvision.ops needs no extension at all.',
    };
  },
};

const removedName: LogRule = {
  patterns: undeclared(
    String.raw`THC(?:uda|State|Tensor|[A-Z][a-z])\w*|TH(?:ArgCheck|Assert|Error|(?:Float|Long|Int)Tensor\w*)|AT_CHECK`,
  ),
  explain: ({ found: { name } }) => ({
    rule: name === 'AT_CHECK' ? 'torch-api-changed' : 'thc-removed',
    title: `${name} is gone from PyTorch`,
    explanation:
      name === 'AT_CHECK'
        ? 'PyTorch 1.5 removed the macro AT_CHECK. This extension was written for an older PyTorch.'
        : `${name} was part of the TH and THC libraries, the last of which PyTorch 1.11 removed. This extension was written for an older PyTorch.`,
    advice: `Replace ${name} with ${SUCCESSORS[name!] ?? "at::Tensor and ATen's operations on it"}.`,
  }),
};

export const TORCH_RULES: readonly LogRule[] = [
  removedHeader,
  removedName,
  fixedRule(
    [
      /(?:cannot|could not) convert [^\n]{0,60}?at::DeprecatedTypeProperties'? to '(?:const )?c10::ScalarType'/,
      /no suitable conversion function from '(?:const )?at::DeprecatedTypeProperties' to 'c10::ScalarType'/,
    ],
    {
      rule: 'torch-api-changed',
      title: 'AT_DISPATCH no longer takes tensor.type()',
      explanation:
        "PyTorch's AT_DISPATCH macros now take only a ScalarType, and this extension passes them tensor.type().",
      advice: 'Pass tensor.scalar_type() instead, and write tensor.is_cuda() for tensor.type().is_cuda().',
    },
  ),
  fixedRule([/No module named 'torch\.utils\.ffi'/, /torch\.utils\.ffi is deprecated/], {
    rule: 'torch-api-changed',
    title: 'torch.utils.ffi is gone from PyTorch',
    explanation:
      'This extension was written for PyTorch 0.4 or older, whose C interface PyTorch 1.0 removed.',
    advice:
      'Port it to torch.utils.cpp_extension, or use torchvision.ops, which has RoIAlign, RoIPool and NMS.',
  }),
  {
    patterns: [
      /C\+\+(?<standard>\d\d) or later compatible compiler is required to use (?:PyTorch|ATen)/,
      /You need C\+\+(?<standard>\d\d) to compile PyTorch/,
    ],
    explain: ({ found: { standard } }) => ({
      rule: 'cpp-standard',
      title: `PyTorch's headers need C++${standard}`,
      explanation: `The extension's build asks for an older C++ standard than this PyTorch's headers are written in.`,
      advice: `In its setup.py or CMakeLists.txt, set -std=c++${standard} (/std:c++${standard} for MSVC) for both the C++ compiler and nvcc.`,
    }),
  },
  {
    patterns: [
      /detected CUDA version \((?<toolkit>[\d.]+)\) mismatches the version that was used to compile PyTorch \((?<torch>[\d.]+)\)/,
    ],
    explain: ({ found: { toolkit, torch } }) => ({
      rule: 'torch-cuda-mismatch',
      title: `nvcc is CUDA ${toolkit}, and PyTorch was built with ${torch}`,
      explanation: `PyTorch compiles an extension only with a toolkit of its own major version of CUDA, ${torch}. It found ${toolkit}.`,
      advice: `Install the CUDA ${torch} toolkit and point CUDA_HOME at it, or install a PyTorch built with CUDA ${toolkit}.`,
    }),
  },
  {
    patterns: [/undefined symbol: (?<symbol>_ZNK?(?:3c10|2at|5torch|6caffe2)\w*)/],
    explain: () => ({
      rule: 'torch-abi-mismatch',
      title: 'An extension was compiled against another PyTorch',
      explanation:
        "It needs a C++ symbol of PyTorch's that the loaded PyTorch lacks. PyTorch keeps no binary compatibility between releases.",
      advice:
        'Delete the build folder and compile the extension again with this PyTorch, or install the wheel that was made for it. Import torch before the extension.',
    }),
  },
];
