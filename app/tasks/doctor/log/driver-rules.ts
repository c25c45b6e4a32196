/** The driver and the GPU, as CUDA and TensorRT complain of them. */
import { fixedRule, type LogRule } from './log-rule.ts';

const cudaError = (codes: string) =>
  new RegExp(
    String.raw`(?:CUDA initialization failure with error|CUDA (?:failure|error(?: code)?)):? (?:${codes})\b`,
    'i',
  );

export const DRIVER_RULES: readonly LogRule[] = [
  fixedRule(
    [
      cudaError('35'),
      /CUDA driver version is insufficient for CUDA runtime version/,
      /cudaErrorInsufficientDriver/,
      /NVIDIA driver on your system is too old/,
    ],
    {
      rule: 'driver-too-old',
      title: 'The NVIDIA driver is too old, or absent',
      explanation:
        'CUDA error 35: the program was built with a newer CUDA than the driver supports. With no driver at all, the error is the same.',
      advice:
        'Upgrade the driver (525 or later for CUDA 12, 580 or later for CUDA 13), or install the TensorRT built for the CUDA version that nvidia-smi shows. A container needs "--gpus all".',
    },
  ),
  fixedRule(
    [cudaError('100'), /no CUDA-capable device is detected/, /cudaErrorNoDevice|CUDA_ERROR_NO_DEVICE/],
    {
      rule: 'no-gpu',
      title: 'CUDA sees no GPU',
      explanation: 'The driver is installed, and no GPU is visible to this process.',
      advice:
        'Check nvidia-smi and CUDA_VISIBLE_DEVICES. A container needs "--gpus all". TensorRT-RTX parses and builds with no GPU.',
    },
  ),
  fixedRule(
    [
      cudaError('803|804'),
      /Driver\/library version mismatch/,
      /unsupported display driver \/ cuda driver combination/,
      /forward compatibility was attempted on non supported HW/,
    ],
    {
      rule: 'driver-broken',
      title: "The driver's kernel module and libraries differ",
      explanation:
        "The driver was upgraded while the old one was running, or a container's compatibility copy of libcuda hides the machine's own.",
      advice: 'Restart the machine. In a container, take /usr/local/cuda/compat off the library path.',
    },
  ),
  fixedRule([/no kernel image is available for execution on the device/, /cudaErrorNoKernelImageForDevice/], {
    rule: 'gpu-unsupported',
    title: 'The kernels were not compiled for this GPU',
    explanation: "A plugin, extension or framework holds no code for this GPU's compute capability.",
    advice:
      'Compile it again with that capability ("nvidia-smi --query-gpu=compute_cap --format=csv") in CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST, or take a build that has it.',
  }),
  fixedRule([/provided PTX was compiled with an unsupported toolchain/, /cudaErrorUnsupportedPtxVersion/], {
    rule: 'driver-too-old',
    title: 'The driver cannot compile this PTX',
    explanation: 'The kernels came as PTX from a CUDA toolkit that is newer than the driver.',
    advice:
      "Upgrade the driver, or compile the kernels for this GPU's own architecture, so that no PTX is needed.",
  }),
  {
    patterns: [/target_sm '(?<major>\d+)(?<minor>\d)\w?' does not have arch kind assigned/],
    explain: ({ found: { major, minor } }) => ({
      rule: 'gpu-unsupported',
      title: `This TensorRT cannot build for compute capability ${major}.${minor}`,
      explanation: `The builder was to make an engine for compute capability ${major}.${minor}, and this release does not know such GPUs. The model is not at fault.`,
      advice:
        'With TensorRT-RTX, name GPUs that it supports, such as 86, 89 and 120 (--computeCapabilities). To run on a GPU that it does not support, such as a Jetson or a data-centre GPU, build with TensorRT 10 or 11 on that GPU.',
    }),
  },
  fixedRule([/Unsupported SM: 0x[\da-f]+/i, /Target GPU SM \d+ is not supported by this TensorRT/], {
    rule: 'gpu-unsupported',
    title: 'This TensorRT does not support this GPU',
    explanation:
      'Each release supports a range of GPUs: TensorRT 8.6 is the last for Pascal and 10.4 the last for Volta, and Blackwell needs 10.8 or later.',
    advice: 'Install a release whose range holds this GPU.',
  }),
];
