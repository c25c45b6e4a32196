#include <cuda_fp16.h>

#include "roi-kernels.h"

namespace trtscope::roi {
namespace {

constexpr int64_t kThreadsPerBlock = 128;
// CUDA's limits on a grid.
constexpr int64_t kMostBlocksInX = INT32_MAX;
constexpr int64_t kMostBlocksInYOrZ = 65535;

constexpr int kCellsPerTile = 64;

__device__ Region readRegion(Job const& job, int64_t index) {
  auto const number = [&](int64_t position) {
    return job.halfRegions ? __half2float(static_cast<__half const*>(job.regions)[position])
                           : static_cast<float const*>(job.regions)[position];
  };
  int64_t const box = job.images ? index * 4 : index * 5 + 1;
  int64_t const image = !job.images       ? static_cast<int64_t>(number(box - 1))
                        : job.int64Images ? static_cast<int64_t const*>(job.images)[index]
                                          : static_cast<int32_t const*>(job.images)[index];
  return {image, number(box), number(box + 1), number(box + 2), number(box + 3)};
}

// Copies the map into slabs. A block turns one tile in shared memory, so that it both reads and writes whole
// runs.
template <typename Element>
__global__ void __launch_bounds__(kThreadsPerBlock) copyIntoSlabs(Job const job) {
  // The odd row length spreads a column over all the banks.
  __shared__ float tile[kChannelsPerSlab][kCellsPerTile + 1];
  constexpr int kSteps = kChannelsPerSlab * kCellsPerTile / kThreadsPerBlock;
  int64_t const cells = int64_t{job.map.height} * job.map.width;
  int64_t const firstCell = int64_t{blockIdx.x} * kCellsPerTile;
  int64_t const firstChannel = int64_t{blockIdx.y} * kChannelsPerSlab;
  int64_t const image = blockIdx.z;
  auto const* from =
      static_cast<Element const*>(job.features) + (image * job.map.channels + firstChannel) * cells;
  auto* to = static_cast<Element*>(job.workspace) + slabOffset(job.map, image, firstChannel);
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    int const position = step * kThreadsPerBlock + threadIdx.x;
    int const channel = position / kCellsPerTile, cell = position % kCellsPerTile;
    bool const exists = firstChannel + channel < job.map.channels && firstCell + cell < cells;
    tile[channel][cell] = exists ? static_cast<float>(from[channel * cells + firstCell + cell]) : 0;
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    int const position = step * kThreadsPerBlock + threadIdx.x;
    int const channel = position % kChannelsPerSlab, cell = position / kChannelsPerSlab;
    if (firstCell + cell < cells) to[firstCell * kChannelsPerSlab + position] = Element(tile[channel][cell]);
  }
}

// A thread takes one pack of one bin. Slabs go along the grid's y, which is scheduled after x: all the
// regions then read the same slab while it is in the L2 cache.
template <Method kMethod, typename Element>
__global__ void __launch_bounds__(kThreadsPerBlock) poolRegions(Job const job) {
  uint32_t const bins = job.settings.outputHeight * job.settings.outputWidth;
  uint32_t const binOfAll =
      blockIdx.x * uint32_t{kThreadsPerBlock / kPacksPerCell} + threadIdx.x / kPacksPerCell;
  int64_t const index = binOfAll / bins;
  int64_t const channel =
      int64_t{blockIdx.y} * kChannelsPerSlab + threadIdx.x % kPacksPerCell * kChannelsPerPack;
  if (index >= job.regionCount || channel >= job.map.channels) return;
  auto* output = static_cast<Element*>(job.output) + index * job.map.channels * bins;
  writeBin<kMethod>(job.settings, job.map, static_cast<Element const*>(job.workspace), readRegion(job, index),
                    channel, static_cast<int32_t>(binOfAll % bins), output);
}

dim3 gridOf(int64_t x, int64_t y, int64_t z) {
  return {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
}

}  // namespace

size_t workspaceBytes(MapSize const& map, bool halfFeatures) {
  return static_cast<size_t>(slabOffset(map, map.images, 0)) *
         (halfFeatures ? sizeof(__half) : sizeof(float));
}

char const* launch(Job const& job, cudaStream_t stream) {
  int64_t const bins = job.regionCount * job.settings.outputHeight * job.settings.outputWidth;
  int64_t const slabs = slabsPerImage(job.map);
  int64_t const tiles = ceilDivide(int64_t{job.map.height} * job.map.width, kCellsPerTile);
  if (bins > kMostBlocksInX || slabs > kMostBlocksInYOrZ || job.map.images > kMostBlocksInYOrZ) {
    return "There are more regions, channels or images than one launch can take.";
  }
  // A grid with no blocks is an error to CUDA, and an image with no detections is none.
  if (bins == 0 || slabs == 0) return nullptr;
  if (tiles > 0 && job.map.images > 0) {
    auto* const copy = job.halfFeatures ? copyIntoSlabs<__half> : copyIntoSlabs<float>;
    copy<<<gridOf(tiles, slabs, job.map.images), kThreadsPerBlock, 0, stream>>>(job);
  }
  dim3 const grid = gridOf(ceilDivide(bins * kPacksPerCell, kThreadsPerBlock), slabs, 1);
  withMethod(job.settings.method, [&](auto tag) {
    constexpr Method kMethod = decltype(tag)::value;
    auto* const pool = job.halfFeatures ? poolRegions<kMethod, __half> : poolRegions<kMethod, float>;
    pool<<<grid, kThreadsPerBlock, 0, stream>>>(job);
  });
  cudaError_t const error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace trtscope::roi
