// Runs one TensorRT engine. Written by trtscope, and yours to change.
#pragma once

#include <NvInferRuntime.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <iostream>
#include <memory>

#include "model.h"
// @PLUGINS@
#include "plugins.h"
// @END@

inline void ensure(bool done, const std::string& what) {
  if (!done) throw std::runtime_error("TensorRT could not " + what + ".");
}

inline void call(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
}

class Logger final : public nvinfer1::ILogger {
  void log(Severity severity, const char* message) noexcept override {
    if (severity <= Severity::kWARNING) std::cerr << "TensorRT: " << message << '\n';
  }
};

// One tensor's memory. TensorRT calls the last two methods for an output whose size depends on the data.
class Buffer final : public nvinfer1::IOutputAllocator {
 public:
  Shape shape;
  bool dependsOnData = false;

  explicit Buffer(bool onHost) : onHost_(onHost) {}

  void* reserve(size_t size) {
    size = std::max<size_t>(size, 1);  // Even an empty tensor needs an address.
    if (size <= size_) return memory_.get();
    size_ = 0;
    memory_.reset();
    void* address = nullptr;
    call(onHost_ ? cudaMallocHost(&address, size) : cudaMalloc(&address, size));
    memory_.reset(address, onHost_ ? cudaFreeHost : cudaFree);
    size_ = size;
    return address;
  }

  void* write(const Tensor& tensor, cudaStream_t stream) {
    void* address = reserve(tensor.bytes.size());
    if (tensor.bytes.empty()) return address;
    // TensorRT reads a shape tensor at once, so that copy cannot wait in the stream.
    if (onHost_) return std::memcpy(address, tensor.bytes.data(), tensor.bytes.size());
    call(cudaMemcpyAsync(address, tensor.bytes.data(), tensor.bytes.size(), cudaMemcpyDefault, stream));
    return address;
  }

  Tensor read(const std::string& type) const {
    auto tensor = Tensor::zeros(type, shape);
    if (tensor.bytes.empty()) return tensor;
    call(cudaMemcpy(tensor.bytes.data(), memory_.get(), tensor.bytes.size(), cudaMemcpyDefault));
    return tensor;
  }

  void* reallocateOutputAsync(const char*, void*, uint64_t size, uint64_t, cudaStream_t) noexcept override {
    try {
      return reserve(size);
    } catch (const std::exception&) {
      return nullptr;  // TensorRT then fails the run, and says why.
    }
  }

  void notifyShape(const char*, const nvinfer1::Dims& dims) noexcept override {
    shape.assign(dims.d, dims.d + dims.nbDims);
  }

 private:
  bool onHost_;
  size_t size_ = 0;
  std::shared_ptr<void> memory_;
};

// Load it once, and run it many times. Give each thread its own. It uses the GPU that cudaSetDevice chose.
class Engine {
 public:
  explicit Engine(const std::filesystem::path& path,
                  [[maybe_unused]] const std::filesystem::path& pluginFolder = {}) {
    static Logger logger;
    // @PLUGINS@
    loadPlugins(logger, pluginFolder.empty() ? path.parent_path() : pluginFolder);
    // @END@
    runtime_.reset(nvinfer1::createInferRuntime(logger));
    ensure(runtime_ != nullptr, "start");
    runtime_->setEngineHostCodeAllowed(model::kHoldsCode);
    const auto plan = readFile(path);
    engine_.reset(runtime_->deserializeCudaEngine(plan.data(), plan.size()));
    ensure(engine_ != nullptr, "load " + path.string() + ". It needs " + model::kNeeds);
    bool isOurs =
        static_cast<size_t>(engine_->getNbIOTensors()) == model::kInputs.size() + model::kOutputs.size() &&
        static_cast<size_t>(engine_->getNbOptimizationProfiles()) == model::kProfiles.size();
    for (int32_t at = 0; at < engine_->getNbIOTensors(); ++at) {
      const char* name = engine_->getIOTensorName(at);
      isOurs = isOurs && model::kInputs.count(name) + model::kOutputs.count(name) > 0;
      buffers_.try_emplace(name, engine_->getTensorLocation(name) == nvinfer1::TensorLocation::kHOST);
    }
    if (!isOurs)
      throw std::runtime_error("This code was written for another engine than " + path.string() + ".");
    cudaStream_t stream = nullptr;
    call(cudaStreamCreate(&stream));
    stream_.reset(stream, cudaStreamDestroy);
    context_.reset(engine_->createExecutionContext());
    ensure(context_ != nullptr, "create an execution context");
  }

  Tensors run(Tensors inputs) {
    const auto& ranges = model::kProfiles[chooseProfile(inputs)];
    std::map<std::string, int64_t> lengths;
    for (const auto& [name, output] : model::kLengths) {
      if (inputs.count(name) == 0) lengths[name] = ranges.at(name).opt.at(0);
    }
    // One length may depend on another, so each may cost one more run.
    for (size_t runs = 0; runs <= lengths.size(); ++runs) {
      for (const auto& [name, length] : lengths) inputs[name] = Tensor::zeros(typeOf(name), {length});
      auto outputs = runOnce(inputs);
      const auto given = lengths;
      for (auto& [name, length] : lengths) length = outputs.at(model::kLengths.at(name)).integers().at(0);
      if (lengths == given) return withoutPadding(std::move(outputs));
    }
    throw std::runtime_error("The model computes another length in every run. Pass " +
                             lengths.begin()->first + " yourself, with room to spare.");
  }

 private:
  Tensors runOnce(const Tensors& inputs) {
    const auto profile = static_cast<int32_t>(chooseProfile(inputs));
    if (profile != profile_)
      ensure(context_->setOptimizationProfileAsync(profile, stream_.get()), "select a profile");
    profile_ = profile;
    for (const auto& [name, file] : model::kInputs) {
      if (inputs.count(name) == 0) throw std::runtime_error("The input " + name + " is missing.");
      bindInput(name, inputs.at(name));
    }
    for (const auto& [name, file] : model::kOutputs) bindOutput(name);
    ensure(context_->enqueueV3(stream_.get()), "run the engine");
    call(cudaStreamSynchronize(stream_.get()));
    Tensors outputs;
    for (const auto& [name, file] : model::kOutputs) outputs[name] = buffers_.at(name).read(typeOf(name));
    return outputs;
  }

  void bindInput(const std::string& name, const Tensor& tensor) {
    if (tensor.type != typeOf(name)) {
      throw std::runtime_error("The input " + name + " holds " + tensor.type + ", and the engine takes " +
                               typeOf(name) + ".");
    }
    if (tensor.bytes.size() != tensor.byteSize() || tensor.shape.size() > nvinfer1::Dims::MAX_DIMS) {
      throw std::runtime_error("The bytes of the input " + name + " do not fit its shape.");
    }
    nvinfer1::Dims dims{static_cast<int32_t>(tensor.shape.size()), {}};
    std::copy(tensor.shape.begin(), tensor.shape.end(), dims.d);
    ensure(context_->setInputShape(name.c_str(), dims),
           "take the shape " + toText(tensor.shape) + " for " + name);
    ensure(context_->setTensorAddress(name.c_str(), buffers_.at(name).write(tensor, stream_.get())),
           "bind " + name);
  }

  void bindOutput(const std::string& name) {
    auto& buffer = buffers_.at(name);
    const auto dims = context_->getTensorShape(name.c_str());
    ensure(dims.nbDims >= 0,
           "work out the shape of " + name + ": the sizes of the inputs do not fit together");
    buffer.shape.assign(dims.d, dims.d + dims.nbDims);
    buffer.dependsOnData |= std::count(buffer.shape.begin(), buffer.shape.end(), -1) > 0;
    if (buffer.dependsOnData)
      return ensure(context_->setOutputAllocator(name.c_str(), &buffer), "bind " + name);
    const Tensor sized{typeOf(name), buffer.shape, {}};
    ensure(context_->setTensorAddress(name.c_str(), buffer.reserve(sized.byteSize())), "bind " + name);
  }

  // NumPy has no BF16 and no FP8, so those travel as their bits.
  std::string typeOf(const std::string& name) const {
    using Type = nvinfer1::DataType;
    static const std::map<Type, std::string> kTypes{
        {Type::kFLOAT, "<f4"}, {Type::kHALF, "<f2"},  {Type::kINT8, "|i1"},
        {Type::kINT32, "<i4"}, {Type::kINT64, "<i8"}, {Type::kUINT8, "|u1"},
        {Type::kBOOL, "|b1"},  {Type::kBF16, "<u2"},  {Type::kFP8, "|u1"}};
    return kTypes.at(engine_->getTensorDataType(name.c_str()));
  }

  // The first optimization profile that takes all the inputs.
  static size_t chooseProfile(const Tensors& inputs) {
    std::string faults;
    for (size_t profile = 0; profile < model::kProfiles.size(); ++profile) {
      std::string fault;
      for (const auto& [name, tensor] : inputs) {
        if (model::kInputs.count(name) == 0)
          throw std::runtime_error("The engine has no input " + name + ".");
        const auto given = model::kShapeTensors.count(name) > 0 ? tensor.integers() : tensor.shape;
        const auto& range = model::kProfiles[profile].at(name);
        bool fits = given.size() == range.min.size();
        for (size_t at = 0; fits && at < given.size(); ++at)
          fits = range.min[at] <= given[at] && given[at] <= range.max[at];
        if (!fits)
          fault =
              name + " from " + toText(range.min) + " to " + toText(range.max) + ", and not " + toText(given);
      }
      if (fault.empty()) return profile;
      faults +=
          (faults.empty() ? "Profile " : " Profile ") + std::to_string(profile) + " takes " + fault + ".";
    }
    throw std::runtime_error(faults);
  }

  // Where each row of a batch has its own count, the longest row decides.
  static Tensors withoutPadding(Tensors outputs) {
    for (const auto& [name, axis, counter] : model::kPadded) {
      int64_t count = 0;
      for (auto each : outputs.at(counter).integers()) count = std::max(count, each);
      const auto room = outputs.at(name).shape.at(axis);
      if (count > room) {
        throw std::runtime_error("The model found " + std::to_string(count) + " results, and " + name +
                                 " has room for " + std::to_string(room) + ".");
      }
      outputs.at(name).trim(axis, count);
    }
    return outputs;
  }

  // Members are destroyed from the last to the first, and each needs those before it.
  std::unique_ptr<nvinfer1::IRuntime> runtime_;
  std::unique_ptr<nvinfer1::ICudaEngine> engine_;
  std::shared_ptr<CUstream_st> stream_;
  std::map<std::string, Buffer> buffers_;
  std::unique_ptr<nvinfer1::IExecutionContext> context_;
  int32_t profile_ = -1;
};
