#pragma once

#include <napi.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tensorrt.h"

namespace trtscope {

// Keeps a copy of the float debug tensors that have one of the wanted names, as an engine computes them.
class TensorWatcher final : public nvinfer1::IDebugListener {
 public:
  explicit TensorWatcher(std::set<std::string> wanted) : wanted_(std::move(wanted)) {}

  bool processDebugTensor(const void* address, nvinfer1::TensorLocation location, nvinfer1::DataType type,
                          const nvinfer1::Dims& shape, const char* name, cudaStream_t stream) override;

  // WatchedTensor in app/runtime/tensorrt/worker/engine-addon.ts.
  [[nodiscard]] Napi::Value copies(Napi::Env env) const;

 private:
  struct Copy {
    std::string name;
    nvinfer1::DataType type;
    nvinfer1::Dims shape;
    std::vector<char> bytes;
  };

  // Empty if the tensor is not wanted, or was seen before.
  std::string takeWanted(std::string name);

  std::set<std::string> wanted_;
  std::vector<Copy> copies_;
  size_t heldBytes_ = 0;
};

}  // namespace trtscope
