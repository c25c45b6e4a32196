// RoIAlign and RoIPool for TensorRT 10 and 11. Inputs are the feature map (N, C, H, W) and either regions (R,
// 5) that start with their image's index, or regions (R, 4) and the indices (R).
#include <cstdio>
#include <iterator>
#include <string>

#include "roi-fields.h"
#include "roi-kernels.h"

namespace trtscope::roi {
namespace {

using namespace nvinfer1;

constexpr int32_t kFeatures = 0;
constexpr int32_t kRegions = 1;
constexpr int32_t kImages = 2;
constexpr char const* kVersion = "1";

ILoggerFinder* loggerFinder = nullptr;

// Returns the status by which a plugin tells TensorRT of a failure.
int32_t fail(Operator const& op, char const* reason) {
  std::string const message = std::string(op.name) + ": " + reason;
  ILogger* const logger = loggerFinder ? loggerFinder->findLogger() : nullptr;
  if (logger) {
    logger->log(ILogger::Severity::kERROR, message.c_str());
  } else {
    std::fprintf(stderr, "%s\n", message.c_str());
  }
  return -1;
}

MapSize mapSize(Dims const& dims) {
  return {dims.d[0], dims.d[1], static_cast<int32_t>(dims.d[2]), static_cast<int32_t>(dims.d[3])};
}

class RoiPlugin final : public IPluginV3,
                        public IPluginV3OneCore,
                        public IPluginV3OneBuild,
                        public IPluginV3OneRuntime {
 public:
  RoiPlugin(Operator const& op, Fields const& fields, Settings const& settings)
      : op_(op), fields_(fields), settings_(settings) {}

  IPluginCapability* getCapabilityInterface(PluginCapabilityType type) noexcept override {
    if (type == PluginCapabilityType::kBUILD) return static_cast<IPluginV3OneBuild*>(this);
    if (type == PluginCapabilityType::kRUNTIME) return static_cast<IPluginV3OneRuntime*>(this);
    return static_cast<IPluginV3OneCore*>(this);
  }

  IPluginV3* clone() noexcept override { return new (std::nothrow) RoiPlugin(*this); }
  IPluginV3* attachToContext(IPluginResourceContext*) noexcept override { return clone(); }

  char const* getPluginName() const noexcept override { return op_.name; }
  char const* getPluginVersion() const noexcept override { return kVersion; }
  char const* getPluginNamespace() const noexcept override { return ""; }
  int32_t getNbOutputs() const noexcept override { return 1; }

  int32_t getOutputDataTypes(DataType* outputs, int32_t, DataType const* inputs,
                             int32_t inputCount) const noexcept override {
    if (inputCount <= kRegions) return fail(op_, "It needs a feature map and regions.");
    if (!modelRegionType_) modelRegionType_ = inputs[kRegions];
    outputs[0] = inputs[kFeatures];
    return 0;
  }

  int32_t getOutputShapes(DimsExprs const* inputs, int32_t inputCount, DimsExprs const*, int32_t,
                          DimsExprs* outputs, int32_t, IExprBuilder& builder) noexcept override {
    if (inputCount <= kRegions || inputs[kFeatures].nbDims != 4 || inputs[kRegions].nbDims != 2) {
      return fail(op_, "It needs a feature map of 4 axes and regions of 2.");
    }
    outputs[0].nbDims = 4;
    outputs[0].d[0] = inputs[kRegions].d[0];
    outputs[0].d[1] = inputs[kFeatures].d[1];
    outputs[0].d[2] = builder.constant(settings_.outputHeight);
    outputs[0].d[3] = builder.constant(settings_.outputWidth);
    return 0;
  }

  bool supportsFormatCombination(int32_t position, DynamicPluginTensorDesc const* tensors, int32_t inputCount,
                                 int32_t) noexcept override {
    DataType const type = tensors[position].desc.type;
    if (tensors[position].desc.format != TensorFormat::kLINEAR) return false;
    if (position == inputCount) return type == tensors[kFeatures].desc.type;
    if (position == kImages) return type == DataType::kINT64 || type == DataType::kINT32;
    // FP16 is a whole pixel out past 1024, so an FP16 build may not narrow regions that the model has in
    // FP32.
    bool const mayBeHalf = position == kFeatures || modelRegionType_ == DataType::kHALF;
    return type == DataType::kFLOAT || (type == DataType::kHALF && mayBeHalf);
  }

  int32_t configurePlugin(DynamicPluginTensorDesc const*, int32_t, DynamicPluginTensorDesc const*,
                          int32_t) noexcept override {
    return 0;
  }

  size_t getWorkspaceSize(DynamicPluginTensorDesc const* inputs, int32_t, DynamicPluginTensorDesc const*,
                          int32_t) const noexcept override {
    return workspaceBytes(mapSize(inputs[kFeatures].max), inputs[kFeatures].desc.type == DataType::kHALF);
  }

  int32_t onShapeChange(PluginTensorDesc const* inputs, int32_t inputCount, PluginTensorDesc const*,
                        int32_t) noexcept override {
    bool const separateImages = inputCount > kImages;
    Dims const& map = inputs[kFeatures].dims;
    Dims const& regions = inputs[kRegions].dims;
    if (regions.d[1] != (separateImages ? 4 : 5)) {
      return fail(op_,
                  separateImages ? "A region needs 4 numbers." : "A region needs an image and 4 numbers.");
    }
    if (separateImages && (inputs[kImages].dims.nbDims != 1 || inputs[kImages].dims.d[0] != regions.d[0])) {
      return fail(op_, "There must be one image index for each region.");
    }
    return map.d[2] * map.d[3] <= INT32_MAX ? 0 : fail(op_, "A channel of the map has over 2^31 cells.");
  }

  int32_t enqueue(PluginTensorDesc const* described, PluginTensorDesc const*, void const* const* inputs,
                  void* const* outputs, void* workspace, cudaStream_t stream) noexcept override {
    bool const separateImages = described[kRegions].dims.d[1] == 4;
    Job job{};
    job.settings = settings_;
    job.map = mapSize(described[kFeatures].dims);
    job.regionCount = described[kRegions].dims.d[0];
    job.features = inputs[kFeatures];
    job.halfFeatures = described[kFeatures].type == DataType::kHALF;
    job.regions = inputs[kRegions];
    job.halfRegions = described[kRegions].type == DataType::kHALF;
    job.images = separateImages ? inputs[kImages] : nullptr;
    job.int64Images = separateImages && described[kImages].type == DataType::kINT64;
    job.output = outputs[0];
    job.workspace = workspace;
    char const* const reason = launch(job, stream);
    return reason ? fail(op_, reason) : 0;
  }

  PluginFieldCollection const* getFieldsToSerialize() noexcept override {
    serialized_ = fields_.describe(op_);
    collection_ = {static_cast<int32_t>(serialized_.size()), serialized_.data()};
    return &collection_;
  }

 private:
  Operator const& op_;
  Fields fields_;
  Settings settings_;
  // As the parser first gave it, before the builder tries others.
  mutable std::optional<DataType> modelRegionType_;
  std::vector<PluginField> serialized_;
  PluginFieldCollection collection_;
};

class RoiCreator final : public IPluginCreatorV3One {
 public:
  explicit RoiCreator(Operator op) : op_(std::move(op)), names_(Fields{}.describe(op_)) {
    for (PluginField& field : names_) field.data = nullptr;
    collection_ = {static_cast<int32_t>(names_.size()), names_.data()};
  }

  char const* getPluginName() const noexcept override { return op_.name; }
  char const* getPluginVersion() const noexcept override { return kVersion; }
  char const* getPluginNamespace() const noexcept override { return ""; }
  PluginFieldCollection const* getFieldNames() noexcept override { return &collection_; }

  IPluginV3* createPlugin(char const*, PluginFieldCollection const* given, TensorRTPhase) noexcept override {
    Fields fields;
    bool readable = true;
    for (int32_t i = 0; given && i < given->nbFields; ++i)
      readable = fields.read(given->fields[i]) && readable;
    std::optional<Settings> const settings = readable ? fields.settings(op_) : std::nullopt;
    if (settings) return new (std::nothrow) RoiPlugin(op_, fields, *settings);
    fail(op_, "Each field must be one number, the output's sizes positive, and the mode one of its own.");
    return nullptr;
  }

 private:
  Operator op_;
  std::vector<PluginField> names_;
  PluginFieldCollection collection_;
};

}  // namespace
}  // namespace trtscope::roi

#ifdef _WIN32
#define ROI_EXPORT extern "C" __declspec(dllexport)
#else
#define ROI_EXPORT extern "C" __attribute__((visibility("default")))
#endif

ROI_EXPORT void setLoggerFinder(nvinfer1::ILoggerFinder* finder) { trtscope::roi::loggerFinder = finder; }

ROI_EXPORT nvinfer1::IPluginCreatorInterface* const* getCreators(int32_t& count) {
  using namespace trtscope::roi;
  static RoiCreator align(
      {"TrtscopeRoiAlign", {Method::kAlignAverage, Method::kAlignCornerMax, Method::kAlignSampleMax}, true});
  static RoiCreator pool({"TrtscopeRoiPool", {Method::kPoolRounded, Method::kPoolFractional}, false});
  static nvinfer1::IPluginCreatorInterface* const creators[] = {&align, &pool};
  count = static_cast<int32_t>(std::size(creators));
  return creators;
}
