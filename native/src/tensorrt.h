// TensorRT's headers, and what tells their ABI families apart.
#pragma once

#include <NvInfer.h>
#include <NvOnnxParser.h>

#ifdef TRT_MAJOR_RTX
#define TRTSCOPE_RTX 1
#else
#define TRTSCOPE_RTX 0
#endif

// A release as getInferLibVersion() gives it.
#define TRTSCOPE_RELEASE(major, minor) ((major)*10000 + (minor)*100)

// Whether the headers are at least this release of TensorRT, or this one of TensorRT-RTX.
// The loaded library may be older than the headers, so an appended method also needs Library::since.
#define TRTSCOPE_HEADERS_SINCE(major, minor, rtxMajor, rtxMinor) \
  (TRTSCOPE_RELEASE(NV_TENSORRT_MAJOR, NV_TENSORRT_MINOR) >=     \
   (TRTSCOPE_RTX ? TRTSCOPE_RELEASE(rtxMajor, rtxMinor) : TRTSCOPE_RELEASE(major, minor)))

// 11.0 and RTX 1.5 removed what was deprecated before them, which moved the remaining virtual methods.
#define TRTSCOPE_AFTER_CLEANUP TRTSCOPE_HEADERS_SINCE(11, 0, 1, 5)
