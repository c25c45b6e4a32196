#include "tensor-watcher.h"

#include <exception>

#include "cuda-driver.h"
#include "logger.h"
#include "values.h"

namespace trtscope {
namespace {

// The copies travel in one message, and the search does without those that do not fit.
constexpr size_t kMostBytes = size_t{1} << 30;

size_t floatBytes(nvinfer1::DataType type, const nvinfer1::Dims& shape) {
  using Type = nvinfer1::DataType;
  if (type != Type::kFLOAT && type != Type::kHALF && type != Type::kBF16) return 0;
  size_t bytes = type == Type::kFLOAT ? 4 : 2;
  for (int32_t axis = 0; axis < shape.nbDims; ++axis) bytes *= static_cast<size_t>(shape.d[axis]);
  return bytes;
}

}  // namespace

bool TensorWatcher::processDebugTensor(const void* address, nvinfer1::TensorLocation location,
                                       nvinfer1::DataType type, const nvinfer1::Dims& shape, const char* name,
                                       cudaStream_t stream) {
  const auto own = takeWanted(name);
  if (own.empty() || location != nvinfer1::TensorLocation::kDEVICE || !isValid(shape)) return true;
  const size_t size = floatBytes(type, shape);
  if (size == 0 || size > kMostBytes - heldBytes_) return true;
  try {
    std::vector<char> bytes(size);
    downloadAfter(stream, address, bytes.data(), size);
    copies_.push_back({own, type, shape, std::move(bytes)});
    heldBytes_ += size;
    return true;
  } catch (const std::exception& error) {
    logger().log(Logger::Severity::kERROR, error.what());
    return false;
  }
}

// Inside an engine the model's "relu_out" is called something like "relu_out.1_2" or "relu_out'.1".
std::string TensorWatcher::takeWanted(std::string name) {
  while (wanted_.erase(name) == 0) {
    const size_t suffix = name.find_last_of(".'");
    if (suffix == std::string::npos) return "";
    name.resize(suffix);
  }
  return name;
}

Napi::Value TensorWatcher::copies(Napi::Env env) const {
  return makeArray(env, static_cast<int64_t>(copies_.size()), [&](int64_t index) {
    const auto& [name, type, shape, bytes] = copies_[static_cast<size_t>(index)];
    auto tensor = Napi::Object::New(env);
    tensor.Set("name", name);
    tensor.Set("dtype", dataTypeName(type));
    tensor.Set("dims", fromDims(env, shape));
    tensor.Set("bytes", Napi::Buffer<char>::Copy(env, bytes.data(), bytes.size()));
    return tensor;
  });
}

}  // namespace trtscope
