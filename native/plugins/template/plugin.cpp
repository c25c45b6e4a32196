// The plugin and its creator. What is particular to the operator is in operator.h and kernel.cu.
#include <cstdio>
#include <cstring>

#include "fields.h"
#include "kernel.h"

namespace plugin {
namespace {

using namespace nvinfer1;

ILoggerFinder* gLoggerFinder = nullptr;

// No exception may reach TensorRT. Gives 0 for success, as TensorRT expects, and logs why otherwise.
template <typename Work>
int32_t guarded(Work work) noexcept {
  try {
    work();
    return 0;
  } catch (std::exception const& error) {
    std::string const message = std::string(kName) + ": " + error.what();
    std::fprintf(stderr, "%s\n", message.c_str());
    ILogger* const logger = gLoggerFinder ? gLoggerFinder->findLogger() : nullptr;
    if (logger) logger->log(ILogger::Severity::kERROR, message.c_str());
    return -1;
  }
}

// The fields of some attributes, which must outlive this.
struct FieldList {
  PluginFieldCollection const* of(Attributes& attributes) {
    fields.clear();
    attributes.forEach([&](char const* name, auto& value, Need) { fields.push_back(describe(name, value)); });
    collection = {static_cast<int32_t>(fields.size()), fields.data()};
    return &collection;
  }

  std::vector<PluginField> fields;
  PluginFieldCollection collection;
};

class Plugin final : public IPluginV3,
                     public IPluginV3OneCore,
                     public IPluginV3OneBuild,
                     public IPluginV3OneRuntime {
 public:
  explicit Plugin(Attributes attributes) : mAttributes(std::move(attributes)) {}

  IPluginCapability* getCapabilityInterface(PluginCapabilityType type) noexcept override {
    switch (type) {
      case PluginCapabilityType::kCORE:
        return static_cast<IPluginV3OneCore*>(this);
      case PluginCapabilityType::kBUILD:
        return static_cast<IPluginV3OneBuild*>(this);
      case PluginCapabilityType::kRUNTIME:
        return static_cast<IPluginV3OneRuntime*>(this);
    }
    return nullptr;
  }

  IPluginV3* clone() noexcept override {
    Plugin* copy = nullptr;
    guarded([&] { copy = new Plugin(*this); });
    return copy;
  }

  char const* getPluginName() const noexcept override { return kName; }
  char const* getPluginVersion() const noexcept override { return kVersion; }
  char const* getPluginNamespace() const noexcept override { return kNamespace; }
  int32_t getNbOutputs() const noexcept override { return kOutputCount; }

  int32_t getOutputDataTypes(DataType* outputs, int32_t, DataType const* inputs,
                             int32_t inputCount) const noexcept override {
    return guarded([&] {
      std::vector<DataType> types(inputs, inputs + inputCount);
      outputTypes(types, outputs);
      types.insert(types.end(), outputs, outputs + kOutputCount);
      if (mModelTypes.empty()) mModelTypes = types;
    });
  }

  int32_t getOutputShapes(DimsExprs const* inputs, int32_t inputCount, DimsExprs const*, int32_t,
                          DimsExprs* outputs, int32_t, IExprBuilder& builder) noexcept override {
    return guarded([&] {
      Shapes shapes(inputs, inputCount, builder);
      outputShapes(mAttributes, shapes, outputs);
    });
  }

  // Only the model's own types. Allow more here once the kernel has them, such as FP16 in an FP32 model.
  bool supportsFormatCombination(int32_t position, DynamicPluginTensorDesc const* tensors, int32_t,
                                 int32_t) noexcept override {
    PluginTensorDesc const& tensor = tensors[position].desc;
    auto const place = static_cast<size_t>(position);
    return tensor.format == TensorFormat::kLINEAR && place < mModelTypes.size() &&
           tensor.type == mModelTypes[place];
  }

  int32_t configurePlugin(DynamicPluginTensorDesc const*, int32_t, DynamicPluginTensorDesc const*,
                          int32_t) noexcept override {
    return 0;
  }

  int32_t onShapeChange(PluginTensorDesc const*, int32_t, PluginTensorDesc const*,
                        int32_t) noexcept override {
    return 0;
  }

  int32_t enqueue(PluginTensorDesc const* inputDescriptions, PluginTensorDesc const* outputDescriptions,
                  void const* const* inputs, void* const* outputs, void*,
                  cudaStream_t stream) noexcept override {
    return guarded([&] {
      launch({mAttributes, inputDescriptions, outputDescriptions, inputs, outputs, stream});
    });
  }

  IPluginV3* attachToContext(IPluginResourceContext*) noexcept override { return clone(); }

  PluginFieldCollection const* getFieldsToSerialize() noexcept override {
    return mSerialized.of(mAttributes);
  }

 private:
  Attributes mAttributes;
  // Of the inputs and then the outputs, as the parser first gave them.
  mutable std::vector<DataType> mModelTypes;
  FieldList mSerialized;
};

class Creator final : public IPluginCreatorV3One {
 public:
  Creator() { mNames.of(mDefaults); }

  char const* getPluginName() const noexcept override { return kName; }
  char const* getPluginVersion() const noexcept override { return kVersion; }
  char const* getPluginNamespace() const noexcept override { return kNamespace; }
  PluginFieldCollection const* getFieldNames() noexcept override { return &mNames.collection; }

  // Called with the node's attributes while parsing, and with getFieldsToSerialize's when an engine is
  // loaded.
  IPluginV3* createPlugin(char const*, PluginFieldCollection const* given, TensorRTPhase) noexcept override {
    Plugin* created = nullptr;
    guarded([&] {
      Attributes attributes;
      attributes.forEach([&](char const* name, auto& value, Need need) {
        for (int32_t i = 0; given && i < given->nbFields; ++i) {
          if (std::strcmp(given->fields[i].name, name) == 0) return read(given->fields[i], value);
        }
        if (need == Need::kRequired)
          throw std::invalid_argument(std::string("The node lacks the attribute ") + name + ".");
      });
      created = new Plugin(std::move(attributes));
    });
    return created;
  }

 private:
  Attributes mDefaults;
  FieldList mNames;
};

}  // namespace
}  // namespace plugin

#if defined(_WIN32)
#define PLUGIN_ENTRY extern "C" __declspec(dllexport)
#else
#define PLUGIN_ENTRY extern "C" __attribute__((visibility("default")))
#endif

PLUGIN_ENTRY nvinfer1::IPluginCreatorInterface* const* getCreators(int32_t& count) {
  static plugin::Creator creator;
  static nvinfer1::IPluginCreatorInterface* const creators = &creator;
  count = 1;
  return &creators;
}

PLUGIN_ENTRY void setLoggerFinder(nvinfer1::ILoggerFinder* finder) { plugin::gLoggerFinder = finder; }
