#include "library.h"

#include <stdexcept>

#include "exports.h"
#include "logger.h"
#include "values.h"

namespace trtscope {
namespace {

Library* openedLibrary = nullptr;

Napi::Value readVersion(const Napi::CallbackInfo& info) {
  const SharedLibrary core(toText(info[0]));
  const auto packed = core.require<int32_t()>("getInferLibVersion")();
  // Before 10.0 the major version was worth 1000, not 10000.
  const auto majorUnit = packed >= 10000 ? 10000 : 1000;
  auto version = std::to_string(packed / majorUnit) + "." + std::to_string(packed % majorUnit / 100) + "." +
                 std::to_string(packed % 100);
  if (auto* build = core.find<int32_t()>("getInferLibBuildVersion")) version += "." + std::to_string(build());
  return Napi::String::New(info.Env(), version);
}

Napi::Value openLibrary(const Napi::CallbackInfo& info) {
  if (openedLibrary != nullptr) throw std::logic_error("A process holds only one TensorRT.");
  const auto paths = info[0].As<Napi::Object>();
  openedLibrary = new Library(toText(paths.Get("core")), toText(paths.Get("parser")));
  return Napi::Number::New(info.Env(), openedLibrary->parser().require<int()>("getNvOnnxParserVersion")());
}

void loadStandardPlugins(const Napi::CallbackInfo& info) {
  const SharedLibrary plugins(toText(info[0]), true);
  auto* initialise = plugins.require<bool(void*, const char*)>("initLibNvInferPlugins");
  if (!initialise(static_cast<nvinfer1::ILogger*>(&logger()), "")) {
    throw std::runtime_error("initLibNvInferPlugins failed. " + logger().takeLastError());
  }
}

const Exports kLibraryExports{[](Napi::Env, Napi::Object exports) {
  exportFunction(exports, "readVersion", readVersion);
  exportFunction(exports, "open", openLibrary);
  exportFunction(exports, "loadStandardPlugins", loadStandardPlugins);
  exportFunction(exports, "createBuilder", [](const Napi::CallbackInfo&) { library().builder(); });
}};

}  // namespace

// The core is global, because plugin libraries that were not linked against it look for its registry there.
Library::Library(const std::string& corePath, const std::string& parserPath)
    : core_(corePath, true),
      parser_(parserPath),
      version_(core_.require<int32_t()>("getInferLibVersion")()) {}

nvinfer1::IBuilder& Library::builder() {
  if (builder_ != nullptr) return *builder_;
  auto* create = core_.require<void*(void*, int32_t)>("createInferBuilder_INTERNAL");
  builder_ = static_cast<nvinfer1::IBuilder*>(create(static_cast<nvinfer1::ILogger*>(&logger()), version_));
  if (builder_ == nullptr) throw std::runtime_error(logger().takeLastError());
  return *builder_;
}

Library& library() {
  if (openedLibrary == nullptr) throw std::logic_error("TensorRT has not been opened.");
  return *openedLibrary;
}

}  // namespace trtscope
