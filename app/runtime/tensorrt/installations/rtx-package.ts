/** NVIDIA's own wheel of TensorRT-RTX. It needs neither CUDA nor a GPU to parse and build. */
export const RTX_PACKAGE = 'tensorrt-rtx-cu13-libs';

/** What is fetched unless another release is asked for: the newest that the tests run on. */
export const DEFAULT_RTX_VERSION = '1.7';

export const RTX_LICENCE_URL = 'https://docs.nvidia.com/deeplearning/tensorrt-rtx/latest/reference/sla.html';

export const RTX_LICENCE_NOTICE =
  "TensorRT-RTX is NVIDIA's proprietary software and no part of trtscope. NVIDIA's licence applies to it";
