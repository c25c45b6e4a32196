#pragma once

#include <cuda_runtime_api.h>

#include "roi-math.h"

namespace trtscope::roi {

// Every pointer is to device memory.
struct Job {
  Settings settings;
  MapSize map;
  int64_t regionCount;
  // The output has the features' type.
  void const* features;
  bool halfFeatures;
  // Rows of (left, top, right, bottom). Without `images`, each row starts with its image's index.
  void const* regions;
  bool halfRegions;
  void const* images;
  bool int64Images;
  void* output;
  // Of `workspaceBytes`.
  void* workspace;
};

size_t workspaceBytes(MapSize const& map, bool halfFeatures);

// Null when the work was queued, and otherwise the reason why not.
char const* launch(Job const& job, cudaStream_t stream);

}  // namespace trtscope::roi
