// One build of a parsed network: NativeBuild in app/build/worker-requests.ts.
#include <memory>
#include <stdexcept>
#include <string>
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
    if (const auto level = settings.Get("optimizationLevel"); level.IsNumber()) {
      config_->setBuilderOptimizationLevel(static_cast<int32_t>(toInteger(level)));
    }
  }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "EngineBuild",
                       {
                           InstanceMethod("isNetworkSupported", &EngineBuild::isNetworkSupported),
                           InstanceMethod("buildSerializedNetwork", &EngineBuild::buildSerializedNetwork),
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

  Napi::Value isNetworkSupported(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), library().builder().isNetworkSupported(network_, *config_));
  }

  Napi::Value buildSerializedNetwork(const Napi::CallbackInfo& info) {
    plan_.reset(library().builder().buildSerializedNetwork(network_, *config_));
    if (!plan_) return info.Env().Null();
    // Not copied, since a plan can be gigabytes. It is valid until dispose().
    return Napi::Buffer<char>::New(info.Env(), static_cast<char*>(plan_->data()), plan_->size());
  }

  void dispose(const Napi::CallbackInfo& /*info*/) {
    plan_.reset();
    config_.reset();
  }

  nvinfer1::INetworkDefinition& network_;
  ProgressMonitor monitor_;
  std::unique_ptr<nvinfer1::IBuilderConfig> config_;
  std::unique_ptr<nvinfer1::IHostMemory> plan_;
};

const Exports kEngineBuildExports{
    [](Napi::Env env, Napi::Object exports) { exports.Set("EngineBuild", EngineBuild::define(env)); }};

}  // namespace
}  // namespace trtscope
