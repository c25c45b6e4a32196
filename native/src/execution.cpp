// An engine's IExecutionContext with its buffers: NativeExecution in
// app/runtime/tensorrt/worker/engine-addon.ts.
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cuda-driver.h"
#include "engine.h"
#include "exports.h"
#include "logger.h"
#include "tensor-watcher.h"
#include "values.h"

namespace trtscope {
namespace {

// An input's or output's memory. As an allocator it serves outputs whose size only the data decides.
class Binding final : public nvinfer1::IOutputAllocator {
 public:
  explicit Binding(bool onHost) : onHost_(onHost) {}

  void* reserve(size_t size) {
    if (onHost_) {
      host_.resize(size + 1);
      return host_.data();
    }
    if (!device_ || device_->size() < size) device_.emplace(size);
    return device_->address();
  }

  void* fill(Bytes bytes) {
    void* address = reserve(bytes.size);
    if (onHost_) {
      std::memcpy(address, bytes.data, bytes.size);
    } else {
      device_->upload(bytes.data, bytes.size);
    }
    return address;
  }

  void copyTo(void* target, size_t size) const {
    if (size == 0) return;
    if (size > (device_ ? device_->size() : host_.size())) {
      throw std::runtime_error("An output is larger than the memory that TensorRT asked for.");
    }
    if (device_) {
      device_->download(target, size);
    } else {
      std::memcpy(target, host_.data(), size);
    }
  }

  void* reallocateOutputAsync(const char* /*name*/, void* /*current*/, uint64_t size, uint64_t /*alignment*/,
                              cudaStream_t /*stream*/) noexcept override {
    try {
      return reserve(size);
    } catch (const std::exception& error) {
      logger().log(Logger::Severity::kERROR, error.what());
      return nullptr;
    }
  }

  void notifyShape(const char* /*name*/, const nvinfer1::Dims& dims) noexcept override { shape_ = dims; }

  [[nodiscard]] const std::optional<nvinfer1::Dims>& notifiedShape() const { return shape_; }

 private:
  bool onHost_;
  std::vector<char> host_;
  std::optional<DeviceBuffer> device_;
  std::optional<nvinfer1::Dims> shape_;
};

struct LayerClock final : nvinfer1::IProfiler {
  void reportLayerTime(const char* layer, float milliseconds) noexcept override {
    times.emplace_back(layer, milliseconds);
  }

  std::vector<std::pair<std::string, float>> times;
};

void ensureDone(bool done, const std::string& what) {
  if (!done) throw std::runtime_error("TensorRT could not " + what + ". " + logger().takeLastError());
}

class Execution : public Napi::ObjectWrap<Execution> {
 public:
  explicit Execution(const Napi::CallbackInfo& info)
      : ObjectWrap(info),
        engine_(Engine::from(info[0])),
        stream_(std::make_unique<TimedStream>()),
        context_(engine_.engine().createExecutionContext()) {
    ensureDone(context_ != nullptr, "create an execution context");
    const auto profile = static_cast<int32_t>(toInteger(info[1]));
    ensureDone(context_->setOptimizationProfileAsync(profile, stream_->get()), "select the profile");
  }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Execution",
                       {
                           InstanceMethod("setInput", &Execution::setInput),
                           InstanceMethod("getShape", &Execution::getShape),
                           InstanceMethod("reserveOutput", &Execution::reserveOutput),
                           InstanceMethod("watchUnfused", &Execution::watchUnfused),
                           InstanceMethod("getWatched", &Execution::getWatched),
                           InstanceMethod("run", &Execution::run),
                           InstanceMethod("timeLayers", &Execution::timeLayers),
                           InstanceMethod("readOutput", &Execution::readOutput),
                           InstanceMethod("getLayersJson", &Execution::getLayersJson),
                           InstanceMethod("dispose", &Execution::dispose),
                       });
  }

 private:
  using Call = const Napi::CallbackInfo&;

  Binding& binding(const std::string& name) {
    const auto location = engine_.engine().getTensorLocation(name.c_str());
    return bindings_.try_emplace(name, location == nvinfer1::TensorLocation::kHOST).first->second;
  }

  void setInput(Call info) {
    const auto name = toText(info[0]);
    ensureDone(context_->setInputShape(name.c_str(), toDims(info[1])), "take the shape of " + name);
    ensureDone(context_->setTensorAddress(name.c_str(), binding(name).fill(toBytes(info[2]))),
               "bind " + name);
  }

  Napi::Value getShape(Call info) {
    const auto name = toText(info[0]);
    return fromDims(info.Env(),
                    binding(name).notifiedShape().value_or(context_->getTensorShape(name.c_str())));
  }

  void reserveOutput(Call info) {
    const auto name = toText(info[0]);
    auto& output = binding(name);
    ensureDone(info[1].IsNull() ? context_->setOutputAllocator(name.c_str(), &output)
                                : context_->setTensorAddress(
                                      name.c_str(), output.reserve(static_cast<size_t>(toInteger(info[1])))),
               "bind " + name);
  }

  void watchUnfused(Call info) {
    const auto names = info[0].As<Napi::Array>();
    std::set<std::string> wanted;
    for (uint32_t index = 0; index < names.Length(); ++index) wanted.insert(toText(names.Get(index)));
    ensureDone(context_->setDebugListener(&watcher_.emplace(std::move(wanted))), "take a debug listener");
#if TRTSCOPE_HEADERS_SINCE(10, 12, 1, 3)
    ensureDone(context_->setUnfusedTensorsDebugState(true), "show its unfused tensors");
#endif
  }

  Napi::Value getWatched(Call info) {
    return watcher_ ? watcher_->copies(info.Env()) : Napi::Array::New(info.Env());
  }

  Napi::Value run(Call info) {
    stream_->start();
    ensureDone(context_->enqueueV3(stream_->get()), "run the engine");
    return Napi::Number::New(info.Env(), stream_->stop());
  }

  Napi::Value timeLayers(Call info) {
    clock_.times.clear();
    context_->setProfiler(&clock_);
    run(info);
    return makeArray(info.Env(), static_cast<int64_t>(clock_.times.size()), [&](int64_t index) {
      const auto& [name, milliseconds] = clock_.times[static_cast<size_t>(index)];
      auto time = Napi::Object::New(info.Env());
      time.Set("name", name);
      time.Set("milliseconds", milliseconds);
      return time;
    });
  }

  void readOutput(Call info) {
    auto target = info[1].As<Napi::Uint8Array>();
    binding(toText(info[0])).copyTo(target.Data(), target.ByteLength());
  }

  Napi::Value getLayersJson(Call info) { return engine_.layersJson(info.Env(), context_.get()); }

  void dispose(Call /*info*/) {
    context_.reset();
    watcher_.reset();
    bindings_.clear();
    stream_.reset();
  }

  Engine& engine_;
  LayerClock clock_;
  std::optional<TensorWatcher> watcher_;
  std::unique_ptr<TimedStream> stream_;
  std::map<std::string, Binding> bindings_;
  std::unique_ptr<nvinfer1::IExecutionContext> context_;
};

const Exports kExecutionExports{
    [](Napi::Env env, Napi::Object exports) { exports.Set("Execution", Execution::define(env)); }};

}  // namespace
}  // namespace trtscope
