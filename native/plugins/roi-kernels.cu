#include <cuda_fp16.h>

#include "roi-kernels.h"

namespace trtscope::roi {
namespace {

constexpr int64_t kThreadsPerBlock = 128;
// CUDA's limits on a grid.
constexpr int64_t kMostBlocksInX = INT32_MAX;
constexpr int64_t kMostBlocksInY = 65535;

__device__ Region readRegion(Job const& job, int64_t index) {
  auto const number = [&](int64_t position) {
    return job.halfRegions ? __half2float(static_cast<__half const*>(job.regions)[position])
                           : static_cast<float const*>(job.regions)[position];
  };
  int64_t const box = job.images ? index * 4 : index * 5 + 1;
  int64_t const image = !job.images      ? static_cast<int64_t>(number(box - 1))
                        : job.int64Images ? static_cast<int64_t const*>(job.images)[index]
                                          : static_cast<int32_t const*>(job.images)[index];
  return {image, number(box), number(box + 1), number(box + 2), number(box + 3)};
}

// A thread takes one bin of one region. Channel groups go along the grid's y, which is scheduled last: all the
// regions then read the same few planes while those are in the L2 cache, and the map leaves memory only once.
template <Method kMethod, typename Element>
__global__ void __launch_bounds__(kThreadsPerBlock) poolRegions(Job const job, int64_t groups) {
  int64_t const bins = int64_t{job.settings.outputHeight} * job.settings.outputWidth;
  int64_t const thread = blockIdx.x * kThreadsPerBlock + threadIdx.x;
  int64_t const index = thread / bins;
  if (index >= job.regionCount) return;
  Region const region = readRegion(job, index);
  auto const* features = static_cast<Element const*>(job.features);
  auto* output = static_cast<Element*>(job.output) + index * job.map.channels * bins;
  for (int64_t group = blockIdx.y; group < groups; group += gridDim.y) {
    writeGroup<kMethod>(job.settings, job.map, features, region, group, static_cast<int32_t>(thread % bins), output);
  }
}

}  // namespace

char const* launch(Job const& job, cudaStream_t stream) {
  int64_t const bins = int64_t{job.settings.outputHeight} * job.settings.outputWidth;
  int64_t const blocks = ceilDivide(job.regionCount * bins, kThreadsPerBlock);
  int64_t const groups = ceilDivide(job.map.channels, kChannelsPerCall);
  // A grid with no blocks is an error to CUDA, and an image with no detections is none.
  if (blocks == 0 || groups == 0) return nullptr;
  if (blocks > kMostBlocksInX) return "There are more regions than one launch can take.";
  dim3 const grid(static_cast<unsigned>(blocks),
                  static_cast<unsigned>(groups < kMostBlocksInY ? groups : kMostBlocksInY));
  withMethod(job.settings.method, [&](auto tag) {
    constexpr Method kMethod = decltype(tag)::value;
    auto* const kernel = job.halfFeatures ? poolRegions<kMethod, __half> : poolRegions<kMethod, float>;
    kernel<<<grid, kThreadsPerBlock, 0, stream>>>(job, groups);
  });
  cudaError_t const error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace trtscope::roi
