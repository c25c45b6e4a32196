// The user's plugin libraries, and what the registry holds. TensorRT-RTX takes no plugins, and aborts when it
// is given one, so its addon has none of this.
#include "plugin-registry.h"

#if !TRTSCOPE_RTX

#include <stdexcept>
#include <string_view>

#include "exports.h"
#include "library.h"
#include "logger.h"
#include "values.h"

namespace trtscope {

nvinfer1::IPluginRegistry& pluginRegistry() {
  auto* registry = library().core().require<nvinfer1::IPluginRegistry*()>("getPluginRegistry")();
  if (registry == nullptr) throw std::runtime_error("TensorRT has no plugin registry.");
  return *registry;
}

namespace {

int32_t creatorCount() {
  int32_t count = 0;
  pluginRegistry().getAllCreators(&count);
  return count;
}

// Returns the library's kind. One that has registered itself is not also loaded by the registry, which would
// refuse its creators as duplicates.
Napi::Value loadPluginLibrary(const Napi::CallbackInfo& info) {
  const auto path = toText(info[0]);
  const auto before = creatorCount();
  const SharedLibrary opened(path);
  const bool listsCreators =
      opened.find<void()>("getCreators") != nullptr || opened.find<void()>("getPluginCreators") != nullptr;
  if (creatorCount() > before || !listsCreators) return Napi::String::New(info.Env(), "self-registering");
  logger().takeLastError();
  if (pluginRegistry().loadLibrary(path.c_str()) == nullptr) {
    throw std::runtime_error("TensorRT refused it. " + logger().takeLastError());
  }
  return Napi::String::New(info.Env(), "get-creators");
}

// TensorRT registers these for its own use, and they print errors when they are asked for their fields.
bool isInternalCreator(const char* name) {
  const std::string_view text = name != nullptr ? name : "";
  const bool transformsWeights = text.find("WeightsTransform") != std::string_view::npos;
  return (transformsWeights && (text.rfind("Cask", 0) == 0 || text.rfind("Myelin", 0) == 0)) ||
         text == "Split";
}

// The two kinds of creator have the same methods, and no base class that declares them.
template <typename Creator>
void appendCreator(Napi::Array list, Creator& creator, const char* interfaceName) {
  const auto env = list.Env();
  const char* name = creator.getPluginName();
  if (isInternalCreator(name)) return;
  const char* version = creator.getPluginVersion();
  const char* claimed = creator.getPluginNamespace();
  // REGISTER_TENSORRT_PLUGIN files a creator under no namespace, whichever it claims.
  const bool filedAsClaimed = claimed != nullptr && *claimed != '\0' &&
                              pluginRegistry().getCreator(name, version, claimed) == &creator;
  const auto* fields = creator.getFieldNames();
  auto described = Napi::Object::New(env);
  described.Set("name", fromText(env, name));
  described.Set("version", fromText(env, version));
  described.Set("namespace", fromText(env, filedAsClaimed ? claimed : ""));
  described.Set("interface", interfaceName);
  described.Set("fields", makeArray(env, fields != nullptr ? fields->nbFields : 0, [&](int64_t index) {
                  auto field = Napi::Object::New(env);
                  field.Set("name", fromText(env, fields->fields[index].name));
                  field.Set("type", static_cast<int32_t>(fields->fields[index].type));
                  return field;
                }));
  list.Set(list.Length(), described);
}

Napi::Value listCreators(const Napi::CallbackInfo& info) {
  int32_t count = 0;
  auto* const* first = pluginRegistry().getAllCreators(&count);
  // The registry's own array lasts only until its next call.
  const std::vector<nvinfer1::IPluginCreatorInterface*> creators(first, first + count);
  auto list = Napi::Array::New(info.Env());
  for (auto* creator : creators) {
    const std::string_view kind = creator->getInterfaceInfo().kind;
    if (kind == "PLUGIN CREATOR_V3ONE") {
      appendCreator(list, static_cast<nvinfer1::IPluginCreatorV3One&>(*creator), "IPluginV3");
    } else if (kind == "PLUGIN CREATOR_V1") {
      appendCreator(list, static_cast<nvinfer1::IPluginCreator&>(*creator), "IPluginV2");
    }
  }
  return list;
}

const Exports kPluginRegistryExports{[](Napi::Env, Napi::Object exports) {
  exportFunction(exports, "loadPluginLibrary", loadPluginLibrary);
  exportFunction(exports, "listCreators", listCreators);
}};

}  // namespace
}  // namespace trtscope

#endif
