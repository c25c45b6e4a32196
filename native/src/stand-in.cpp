// A plugin that has types and shapes and no kernel. It takes the place of a declared operator, so that
// TensorRT itself works out the shapes of the nodes after it. app/runtime/tensorrt/plugins/stand-in.ts writes
// its program.
#include "plugin-registry.h"

#if !TRTSCOPE_RTX

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "exports.h"
#include "logger.h"

namespace trtscope::stand_in {
namespace {

using nvinfer1::DataType;
using nvinfer1::DimsExprs;
using Size = const nvinfer1::IDimensionExpr*;

constexpr const char* kName = "TrtscopeStandIn";

struct Instruction {
  std::string word;
  std::vector<int64_t> numbers;
};

struct Output {
  // `type CODE`, or `like INPUT`.
  Instruction type;
  std::vector<Instruction> shape;
};

std::vector<Output> readProgram(const std::string& text) {
  std::vector<Output> outputs;
  std::istringstream stream(text);
  for (Instruction next; stream >> next.word; next.numbers.clear()) {
    while ((stream >> std::ws).peek() == '-' || std::isdigit(stream.peek()) != 0)
      stream >> next.numbers.emplace_back();
    if (next.word == "type" || next.word == "like") {
      outputs.push_back({next, {}});
    } else {
      outputs.at(outputs.size() - 1).shape.push_back(next);
    }
  }
  if (outputs.empty()) throw std::invalid_argument("It declares no output.");
  return outputs;
}

// Runs the shapes' instructions on IExprBuilder.
class Machine {
 public:
  Machine(const DimsExprs* inputs, int32_t inputCount, nvinfer1::IExprBuilder& builder)
      : inputs_(inputs, inputs + inputCount), builder_(builder) {}

  DimsExprs run(const std::vector<Instruction>& shape) {
    stack_.clear();
    for (const auto& instruction : shape) step(instruction);
    if (stack_.size() > nvinfer1::Dims::MAX_DIMS) throw std::length_error("An output has more than 8 axes.");
    DimsExprs result{};
    result.nbDims = static_cast<int32_t>(stack_.size());
    std::copy(stack_.begin(), stack_.end(), result.d);
    return result;
  }

 private:
  void step(const Instruction& instruction) {
    const auto& [word, numbers] = instruction;
    const int64_t first = numbers.at(0);
    if (word == "constant") return push(builder_.constant(first));
    if (word == "axis" || word == "axes") {
      const DimsExprs& input = inputs_.at(first);
      const auto fromStart = [&](int64_t axis) { return axis < 0 ? axis + input.nbDims : axis; };
      const int64_t from = fromStart(numbers.at(1));
      if (word == "axis" && (from < 0 || from >= input.nbDims))
        throw std::out_of_range("An input has too few axes.");
      const int64_t to =
          word == "axis" ? from + 1 : std::min<int64_t>(fromStart(numbers.at(2)), input.nbDims);
      for (auto axis = std::max<int64_t>(from, 0); axis < to; ++axis) push(input.d[axis]);
      return;
    }
    const Size right = pop();
    const Size left = pop();
    if (word == "operation") {
      return push(builder_.operation(static_cast<nvinfer1::DimensionOperation>(first), *left, *right));
    }
    // Several axes may share one size, and TensorRT takes its declaration once.
    Size& size = sizes_[first];
    if (size == nullptr) size = builder_.declareSizeTensor(static_cast<int32_t>(first), *left, *right);
    push(size);
  }

  void push(Size size) {
    if (size == nullptr) throw std::invalid_argument("IExprBuilder refused an expression.");
    stack_.push_back(size);
  }

  Size pop() {
    const Size top = stack_.at(stack_.size() - 1);
    stack_.pop_back();
    return top;
  }

  std::vector<DimsExprs> inputs_;
  nvinfer1::IExprBuilder& builder_;
  std::vector<Size> stack_;
  std::map<int64_t, Size> sizes_;
};

// Returns the status by which a plugin fails.
int32_t refuse(const char* reason) noexcept {
  logger().log(nvinfer1::ILogger::Severity::kERROR,
               (std::string("The stand-in for a declared operator: ") + reason).c_str());
  return -1;
}

template <typename Work>
int32_t attempt(Work work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    return refuse(error.what());
  }
}

class Plugin final : public nvinfer1::IPluginV3,
                     public nvinfer1::IPluginV3OneCore,
                     public nvinfer1::IPluginV3OneBuild,
                     public nvinfer1::IPluginV3OneRuntime {
 public:
  explicit Plugin(std::vector<Output> outputs) : outputs_(std::move(outputs)) {}

  nvinfer1::IPluginCapability* getCapabilityInterface(nvinfer1::PluginCapabilityType type) noexcept override {
    using Type = nvinfer1::PluginCapabilityType;
    if (type == Type::kCORE) return static_cast<IPluginV3OneCore*>(this);
    if (type == Type::kBUILD) return static_cast<IPluginV3OneBuild*>(this);
    return static_cast<IPluginV3OneRuntime*>(this);
  }

  IPluginV3* clone() noexcept override { return new (std::nothrow) Plugin(outputs_); }
  const char* getPluginName() const noexcept override { return kName; }
  const char* getPluginVersion() const noexcept override { return "1"; }
  const char* getPluginNamespace() const noexcept override { return ""; }
  int32_t getNbOutputs() const noexcept override { return static_cast<int32_t>(outputs_.size()); }

  int32_t getOutputDataTypes(DataType* types, int32_t /*count*/, const DataType* inputs,
                             int32_t inputCount) const noexcept override {
    return attempt([&] {
      const std::vector<DataType> given(inputs, inputs + inputCount);
      std::transform(outputs_.begin(), outputs_.end(), types, [&](const Output& output) {
        const int64_t number = output.type.numbers.at(0);
        return output.type.word == "like" ? given.at(number) : static_cast<DataType>(number);
      });
    });
  }

  int32_t getOutputShapes(const DimsExprs* inputs, int32_t inputCount, const DimsExprs* /*shapeInputs*/,
                          int32_t /*shapeInputCount*/, DimsExprs* shapes, int32_t /*count*/,
                          nvinfer1::IExprBuilder& builder) noexcept override {
    return attempt([&] {
      Machine machine(inputs, inputCount, builder);
      std::transform(outputs_.begin(), outputs_.end(), shapes,
                     [&](const Output& output) { return machine.run(output.shape); });
    });
  }

  // Every step past the parse fails, so that no engine can ever hold a stand-in.

  bool supportsFormatCombination(int32_t /*position*/, const nvinfer1::DynamicPluginTensorDesc* /*tensors*/,
                                 int32_t /*inputCount*/, int32_t /*outputCount*/) noexcept override {
    return false;
  }

  int32_t configurePlugin(const nvinfer1::DynamicPluginTensorDesc* /*inputs*/, int32_t /*inputCount*/,
                          const nvinfer1::DynamicPluginTensorDesc* /*outputs*/,
                          int32_t /*outputCount*/) noexcept override {
    return refuseToRun();
  }

  int32_t onShapeChange(const nvinfer1::PluginTensorDesc* /*inputs*/, int32_t /*inputCount*/,
                        const nvinfer1::PluginTensorDesc* /*outputs*/,
                        int32_t /*outputCount*/) noexcept override {
    return refuseToRun();
  }

  int32_t enqueue(const nvinfer1::PluginTensorDesc* /*inputTypes*/,
                  const nvinfer1::PluginTensorDesc* /*outputTypes*/, const void* const* /*inputs*/,
                  void* const* /*outputs*/, void* /*workspace*/, cudaStream_t /*stream*/) noexcept override {
    return refuseToRun();
  }

  IPluginV3* attachToContext(nvinfer1::IPluginResourceContext* /*context*/) noexcept override {
    return nullptr;
  }
  const nvinfer1::PluginFieldCollection* getFieldsToSerialize() noexcept override { return nullptr; }

 private:
  static int32_t refuseToRun() noexcept {
    return refuse("It has no kernel, and cannot be part of an engine.");
  }

  std::vector<Output> outputs_;
};

class Creator final : public nvinfer1::IPluginCreatorV3One {
 public:
  const char* getPluginName() const noexcept override { return kName; }
  const char* getPluginVersion() const noexcept override { return "1"; }
  const char* getPluginNamespace() const noexcept override { return ""; }
  const nvinfer1::PluginFieldCollection* getFieldNames() noexcept override { return &fields_; }

  nvinfer1::IPluginV3* createPlugin(const char* /*name*/, const nvinfer1::PluginFieldCollection* given,
                                    nvinfer1::TensorRTPhase phase) noexcept override {
    Plugin* created = nullptr;
    attempt([&] {
      if (phase != nvinfer1::TensorRTPhase::kBUILD || given->nbFields != 1 ||
          given->fields->type != program_.type) {
        throw std::invalid_argument("It can be made only by the parser, from a declaration.");
      }
      const auto* text = static_cast<const char*>(given->fields->data);
      created = new Plugin(readProgram({text, std::find(text, text + given->fields->length, '\0')}));
    });
    return created;
  }

 private:
  nvinfer1::PluginField program_{"program", nullptr, nvinfer1::PluginFieldType::kCHAR, 1};
  nvinfer1::PluginFieldCollection fields_{1, &program_};
};

const Exports kStandInExports{[](Napi::Env, Napi::Object exports) {
  exportFunction(exports, "registerStandIn", [](const Napi::CallbackInfo&) {
    static Creator creator;
    if (!pluginRegistry().registerCreator(creator, "")) throw std::runtime_error(logger().takeLastError());
  });
}};

}  // namespace
}  // namespace trtscope::stand_in

#endif
