#pragma once

#include "tensorrt.h"

#if !TRTSCOPE_RTX
namespace trtscope {

// The process's registry, which those of builders and runtimes fall back on. It needs no GPU.
nvinfer1::IPluginRegistry& pluginRegistry();

}  // namespace trtscope
#endif
