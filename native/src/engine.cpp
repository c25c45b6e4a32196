#include "engine.h"

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "exports.h"
#include "library.h"
#include "logger.h"
#include "values.h"

namespace trtscope {
namespace {

std::unique_ptr<nvinfer1::IRuntime> createRuntime() {
  auto* create = library().core().require<void*(void*, int32_t)>("createInferRuntime_INTERNAL");
  auto* runtime = create(static_cast<nvinfer1::ILogger*>(&logger()), library().version());
  if (runtime == nullptr) throw std::runtime_error(logger().takeLastError());
  return std::unique_ptr<nvinfer1::IRuntime>(static_cast<nvinfer1::IRuntime*>(runtime));
}

// Read here, since a plan can be larger than a JavaScript buffer.
std::vector<char> readPlan(const std::string& name) {
  const auto path = std::filesystem::u8path(name);
  std::vector<char> plan(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(plan.data(), static_cast<std::streamsize>(plan.size()))) {
    throw std::runtime_error(name + " could not be read.");
  }
  return plan;
}

template <typename Integer>
Napi::Value fromIntegers(Napi::Env env, const Integer* values, int64_t count) {
  if (values == nullptr) return env.Null();
  return makeArray(env, count, [&](int64_t index) { return static_cast<double>(values[index]); });
}

Napi::Value profileBound(Napi::Env env, const nvinfer1::ICudaEngine& engine, const char* name,
                         int32_t profile, nvinfer1::OptProfileSelector bound) {
  if (!engine.isShapeInferenceIO(name)) return fromDims(env, engine.getProfileShape(name, profile, bound));
  const auto dims = engine.getTensorShape(name);
  int64_t count = 1;
  for (int32_t axis = 0; axis < dims.nbDims; ++axis) count *= dims.d[axis];
#if TRTSCOPE_HEADERS_SINCE(10, 11, 1, 0)
  if (library().since(10, 11, 1, 0)) {
    return fromIntegers(env, engine.getProfileTensorValuesV2(name, profile, bound), count);
  }
#endif
#if TRTSCOPE_RTX || TRTSCOPE_AFTER_CLEANUP
  return env.Null();
#else
  return fromIntegers(env, engine.getProfileTensorValues(name, profile, bound), count);
#endif
}

Napi::Value describeEngineTensor(Napi::Env env, const nvinfer1::ICudaEngine& engine, const char* name) {
  using Bound = nvinfer1::OptProfileSelector;
  const bool isInput = engine.getTensorIOMode(name) == nvinfer1::TensorIOMode::kINPUT;
  auto tensor = Napi::Object::New(env);
  tensor.Set("name", fromText(env, name));
  tensor.Set("dtype", dataTypeName(engine.getTensorDataType(name)));
  tensor.Set("shape", fromDims(env, engine.getTensorShape(name)));
  tensor.Set("isInput", isInput);
  tensor.Set("isShapeTensor", engine.isShapeInferenceIO(name));
  tensor.Set("ranges", makeArray(env, isInput ? engine.getNbOptimizationProfiles() : 0, [&](int64_t profile) {
               auto range = Napi::Object::New(env);
               for (const auto& [key, bound] :
                    {std::pair{"min", Bound::kMIN}, {"opt", Bound::kOPT}, {"max", Bound::kMAX}}) {
                 range.Set(key, profileBound(env, engine, name, static_cast<int32_t>(profile), bound));
               }
               return range;
             }));
  return tensor;
}

// The bits of EngineInvalidityDiagnostics, which only TensorRT-RTX has. It looks at the plan's header alone.
Napi::Value diagnosePlan(const Napi::CallbackInfo& info) {
  uint64_t diagnostics = 0;
#if TRTSCOPE_RTX
  const auto header = toBytes(info[0]);
  createRuntime()->getEngineValidity(header.data, static_cast<int64_t>(header.size), &diagnostics);
#endif
  return Napi::Number::New(info.Env(), static_cast<double>(diagnostics));
}

const Exports kEngineExports{[](Napi::Env env, Napi::Object exports) {
  exports.Set("Engine", Engine::define(env));
  exportFunction(exports, "diagnosePlan", diagnosePlan);
}};

}  // namespace

Engine::Engine(const Napi::CallbackInfo& info) : ObjectWrap(info), runtime_(createRuntime()) {
  const auto plan = readPlan(toText(info[0]));
  runtime_->setEngineHostCodeAllowed(info[1].As<Napi::Boolean>());
  engine_.reset(runtime_->deserializeCudaEngine(plan.data(), plan.size()));
  if (!engine_) throw std::runtime_error(logger().takeLastError());
}

Napi::Function Engine::define(Napi::Env env) {
  return DefineClass(
      env, "Engine",
      {InstanceMethod("describe", &Engine::describe), InstanceMethod("dispose", &Engine::dispose)});
}

nvinfer1::ICudaEngine& Engine::engine() {
  if (!engine_) throw std::logic_error("The engine has been disposed of.");
  return *engine_;
}

Napi::Value Engine::layersJson(Napi::Env env, const nvinfer1::IExecutionContext* context) {
  const std::unique_ptr<nvinfer1::IEngineInspector> inspector(engine().createEngineInspector());
  if (!inspector) return fromText(env, nullptr);
  if (context != nullptr) inspector->setExecutionContext(context);
  return fromText(env, inspector->getEngineInformation(nvinfer1::LayerInformationFormat::kJSON));
}

Napi::Value Engine::describe(const Napi::CallbackInfo& info) {
  const auto env = info.Env();
  const auto& loaded = engine();
  auto facts = Napi::Object::New(env);
  facts.Set("tensors", makeArray(env, loaded.getNbIOTensors(), [&](int64_t index) {
              return describeEngineTensor(env, loaded, loaded.getIOTensorName(static_cast<int32_t>(index)));
            }));
  facts.Set("profileCount", loaded.getNbOptimizationProfiles());
  facts.Set("refittable", loaded.isRefittable());
  facts.Set("hardwareLevel", static_cast<int32_t>(loaded.getHardwareCompatibilityLevel()));
  facts.Set("deviceMemoryBytes", env.Null());
#if TRTSCOPE_HEADERS_SINCE(10, 1, 1, 0)
  if (library().since(10, 1, 1, 0)) {
    facts.Set("deviceMemoryBytes", static_cast<double>(loaded.getDeviceMemorySizeV2()));
  }
#endif
  facts.Set("layersJson", layersJson(env, nullptr));
  return facts;
}

void Engine::dispose(const Napi::CallbackInfo& /*info*/) {
  engine_.reset();
  runtime_.reset();
}

}  // namespace trtscope
