// Lets the C++ caller compile and link where there is no CUDA toolkit. Every call fails, as it does with no
// GPU.
#pragma once

#include <cstddef>

#include "../../cuda-types/cuda_runtime_api.h"

enum cudaError_t { cudaSuccess = 0, cudaErrorNoDevice = 100 };
enum cudaMemcpyKind { cudaMemcpyDefault = 4 };

inline const char* cudaGetErrorString(cudaError_t) { return "no CUDA-capable device is detected"; }
inline cudaError_t cudaMalloc(void**, size_t) { return cudaErrorNoDevice; }
inline cudaError_t cudaMallocHost(void**, size_t) { return cudaErrorNoDevice; }
inline cudaError_t cudaFree(void*) { return cudaErrorNoDevice; }
inline cudaError_t cudaFreeHost(void*) { return cudaErrorNoDevice; }
inline cudaError_t cudaMemcpy(void*, const void*, size_t, cudaMemcpyKind) { return cudaErrorNoDevice; }
inline cudaError_t cudaMemcpyAsync(void*, const void*, size_t, cudaMemcpyKind, cudaStream_t) {
  return cudaErrorNoDevice;
}
inline cudaError_t cudaStreamCreate(cudaStream_t*) { return cudaErrorNoDevice; }
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaErrorNoDevice; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaErrorNoDevice; }
