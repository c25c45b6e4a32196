// One build of a parsed network: NativeBuild in app/runtime/tensorrt/worker/engine-addon.ts.
#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "channel.h"
#include "exports.h"
#include "library.h"
#include "logger.h"
#include "parser.h"
#include "values.h"

namespace trtscope {
namespace {

// Never cancels: TensorRT would wait for the end of a step, so a cancel kills the process instead.
class ProgressMonitor final : public nvinfer1::IProgressMonitor {
 public:
  void phaseStart(const char* phase, const char* parent, int32_t steps) noexcept override {
    report("start", phase,
           R"(,"parent":)" + (parent != nullptr ? quoteJson(parent) : "null") + R"(,"steps":)" +
               std::to_string(steps));
  }

  bool stepComplete(const char* phase, int32_t step) noexcept override {
    report("step", phase, R"(,"step":)" + std::to_string(step));
    return true;
  }

  void phaseFinish(const char* phase) noexcept override { report("finish", phase, ""); }

 private:
  static void report(const std::string& kind, const char* phase, const std::string& fields) {
    sendEvent(R"({"kind":")" + kind + R"(","phase":)" + quoteJson(phase) + fields + "}");
  }
};

template <typename Integer>
std::vector<Integer> toIntegers(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<Integer> integers;
  for (uint32_t index = 0; index < array.Length(); ++index)
    integers.push_back(static_cast<Integer>(toInteger(array.Get(index))));
  return integers;
}

bool setShapeValues(nvinfer1::IOptimizationProfile& profile, const char* name,
                    nvinfer1::OptProfileSelector bound, const Napi::Value& value) {
#if TRTSCOPE_HEADERS_SINCE(10, 11, 1, 0)
  if (library().since(10, 11, 1, 0)) {
    const auto values = toIntegers<int64_t>(value);
    return profile.setShapeValuesV2(name, bound, values.data(), static_cast<int32_t>(values.size()));
  }
#endif
#if TRTSCOPE_AFTER_CLEANUP
  return false;
#else
  const auto values = toIntegers<int32_t>(value);
  return profile.setShapeValues(name, bound, values.data(), static_cast<int32_t>(values.size()));
#endif
}

bool isShapeInput(const nvinfer1::INetworkDefinition& network, const std::string& name) {
  for (int32_t index = 0; index < network.getNbInputs(); ++index) {
    if (name == network.getInput(index)->getName()) return network.getInput(index)->isShapeTensor();
  }
  return false;
}

std::runtime_error refused(const std::string& what) {
  return std::runtime_error("TensorRT refused " + what + ". " + logger().takeLastError());
}

void applySettings(nvinfer1::IBuilderConfig& config, const Napi::Object& settings) {
  using Flag = nvinfer1::BuilderFlag;
  const auto isOn = [&](const char* name) { return settings.Get(name).ToBoolean().Value(); };
  if (const auto level = settings.Get("optimizationLevel"); level.IsNumber()) {
    config.setBuilderOptimizationLevel(static_cast<int32_t>(toInteger(level)));
  }
  if (const auto bytes = settings.Get("workspaceBytes"); bytes.IsNumber()) {
    config.setMemoryPoolLimit(nvinfer1::MemoryPoolType::kWORKSPACE, static_cast<size_t>(toInteger(bytes)));
  }
  if (!isOn("tf32")) config.clearFlag(Flag::kTF32);
  if (isOn("sparsity")) config.setFlag(Flag::kSPARSE_WEIGHTS);
  if (isOn("refit")) config.setFlag(Flag::kREFIT);
  if (isOn("versionCompatible")) config.setFlag(Flag::kVERSION_COMPATIBLE);
  if (isOn("excludeLeanRuntime")) config.setFlag(Flag::kEXCLUDE_LEAN_RUNTIME);
  if (isOn("detailedLayers")) config.setProfilingVerbosity(nvinfer1::ProfilingVerbosity::kDETAILED);
  if (const auto level = toText(settings.Get("hardwareCompatibility")); level != "none") {
    // By value, since headers before 10.9 lack kSAME_COMPUTE_CAPABILITY.
    config.setHardwareCompatibilityLevel(
        static_cast<nvinfer1::HardwareCompatibilityLevel>(level == "ampere+" ? 1 : 2));
  }
#if TRTSCOPE_RTX || TRTSCOPE_AFTER_CLEANUP
  if (isOn("fp16") || isOn("bf16")) throw refused("a precision flag, which this release does not have");
#else
  if (isOn("fp16")) config.setFlag(Flag::kFP16);
  if (isOn("bf16")) config.setFlag(Flag::kBF16);
#endif
#if TRTSCOPE_RTX
  auto targets = toIntegers<nvinfer1::ComputeCapability>(settings.Get("computeCapabilities"));
  if (isOn("useGpu")) targets = {nvinfer1::ComputeCapability::kCURRENT};
  const auto count = static_cast<int32_t>(targets.size());
  if (count > 0 && !config.setNbComputeCapabilities(count)) throw refused("the list of target GPUs");
  for (int32_t index = 0; index < count; ++index) {
    if (!config.setComputeCapability(targets[static_cast<size_t>(index)], index))
      throw refused("a target GPU");
  }
#endif
}

// Views of TensorRT's own memory, in pieces, since Node writes less than 2 GiB at a time.
Napi::Array viewInPieces(Napi::Env env, const nvinfer1::IHostMemory& memory) {
  constexpr size_t kPiece = size_t{1} << 30;
  return makeArray(env, static_cast<int64_t>((memory.size() + kPiece - 1) / kPiece), [&](int64_t index) {
    const size_t offset = static_cast<size_t>(index) * kPiece;
    return Napi::Buffer<char>::New(env, static_cast<char*>(memory.data()) + offset,
                                   std::min(kPiece, memory.size() - offset));
  });
}

class EngineBuild : public Napi::ObjectWrap<EngineBuild> {
 public:
  explicit EngineBuild(const Napi::CallbackInfo& info)
      : ObjectWrap(info),
        network_(Parser::from(info[0]).network()),
        config_(library().builder().createBuilderConfig()) {
    if (!config_) throw std::runtime_error("TensorRT created no configuration. " + logger().takeLastError());
    config_->setProgressMonitor(&monitor_);
    const auto settings = info[1].As<Napi::Object>();
    const auto profiles = settings.Get("profiles").As<Napi::Array>();
    for (uint32_t index = 0; index < profiles.Length(); ++index)
      addProfile(profiles.Get(index).As<Napi::Array>());
    applySettings(*config_, settings);
    if (settings.Get("versionCompatible").ToBoolean()) embedPlugins(Parser::from(info[0]).parser());
  }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "EngineBuild",
                       {
                           InstanceMethod("buildSerializedNetwork", &EngineBuild::buildSerializedNetwork),
                           InstanceMethod("markUnfusedTensors", &EngineBuild::markUnfusedTensors),
                           InstanceMethod("setTimingCache", &EngineBuild::setTimingCache),
                           InstanceMethod("serializeTimingCache", &EngineBuild::serializeTimingCache),
                           InstanceMethod("dispose", &EngineBuild::dispose),
                       });
  }

 private:
  // A range that TensorRT refuses is logged by it, and then fails the build.
  void addProfile(const Napi::Array& ranges) {
    using Bound = nvinfer1::OptProfileSelector;
    auto& profile = *library().builder().createOptimizationProfile();
    for (uint32_t index = 0; index < ranges.Length(); ++index) {
      const auto range = ranges.Get(index).As<Napi::Object>();
      const auto name = toText(range.Get("name"));
      for (const auto& [key, bound] :
           {std::pair{"min", Bound::kMIN}, {"opt", Bound::kOPT}, {"max", Bound::kMAX}}) {
        if (isShapeInput(network_, name)) {
          setShapeValues(profile, name.c_str(), bound, range.Get(key));
        } else {
          profile.setDimensions(name.c_str(), bound, toDims(range.Get(key)));
        }
      }
    }
    config_->addOptimizationProfile(&profile);
  }

  // A later release may lack the plugins that the parser used, so they travel inside the engine.
  void embedPlugins(const nvonnxparser::IParser& parser) {
    int64_t count = 0;
    const char* const* libraries = parser.getUsedVCPluginLibraries(count);
    if (count > 0) config_->setPluginsToSerialize(libraries, static_cast<int32_t>(count));
  }

  void markUnfusedTensors(const Napi::CallbackInfo& /*info*/) {
#if TRTSCOPE_HEADERS_SINCE(10, 12, 1, 3)
    if (library().since(10, 12, 1, 3) && network_.markUnfusedTensorsAsDebugTensors()) return;
#endif
    throw refused("to mark its unfused tensors");
  }

  Napi::Value setTimingCache(const Napi::CallbackInfo& info) {
    const auto bytes = toBytes(info[0]);
    std::unique_ptr<nvinfer1::ITimingCache> cache(
        config_->createTimingCache(bytes.size > 0 ? bytes.data : nullptr, bytes.size));
    const bool taken = cache && config_->setTimingCache(*cache, false);
    if (taken) cache_ = std::move(cache);
    return Napi::Boolean::New(info.Env(), taken);
  }

  Napi::Value serializeTimingCache(const Napi::CallbackInfo& info) {
    const auto* cache = config_->getTimingCache();
    const std::unique_ptr<nvinfer1::IHostMemory> bytes(cache != nullptr ? cache->serialize() : nullptr);
    if (!bytes) return info.Env().Null();
    return Napi::Buffer<char>::Copy(info.Env(), static_cast<const char*>(bytes->data()), bytes->size());
  }

  Napi::Value buildSerializedNetwork(const Napi::CallbackInfo& info) {
    plan_.reset(library().builder().buildSerializedNetwork(network_, *config_));
    if (!plan_) return info.Env().Null();
    return viewInPieces(info.Env(), *plan_);
  }

  void dispose(const Napi::CallbackInfo& /*info*/) {
    plan_.reset();
    config_.reset();
    cache_.reset();
  }

  nvinfer1::INetworkDefinition& network_;
  ProgressMonitor monitor_;
  std::unique_ptr<nvinfer1::ITimingCache> cache_;
  std::unique_ptr<nvinfer1::IBuilderConfig> config_;
  std::unique_ptr<nvinfer1::IHostMemory> plan_;
};

const Exports kEngineBuildExports{
    [](Napi::Env env, Napi::Object exports) { exports.Set("EngineBuild", EngineBuild::define(env)); }};

}  // namespace
}  // namespace trtscope
