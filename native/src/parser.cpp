#include "parser.h"

#include <stdexcept>
#include <string>

#include "channel.h"
#include "exports.h"
#include "library.h"
#include "logger.h"
#include "values.h"

namespace trtscope {
namespace {

// Calling a method that the loaded library lacks would jump through a slot past the end of its table.
[[noreturn]] void missingMethod(const char* name) {
  throw std::runtime_error(std::string("This TensorRT has no IParser::") + name + ".");
}

nvonnxparser::OnnxParserFlag toParserFlag(const Napi::Value& bit) {
  return static_cast<nvonnxparser::OnnxParserFlag>(toInteger(bit));
}

Napi::Object describeTensor(Napi::Env env, const nvinfer1::ITensor& tensor) {
  auto result = Napi::Object::New(env);
  result.Set("name", fromText(env, tensor.getName()));
  result.Set("dtype", dataTypeName(tensor.getType()));
  result.Set("shape", fromDims(env, tensor.getDimensions()));
  return result;
}

// What describeTensor gives, as text.
void appendTensor(std::string& json, const nvinfer1::ITensor& tensor) {
  const char* name = tensor.getName();
  json += R"({"name":)";
  appendJson(json, name != nullptr ? name : "");
  json += R"(,"dtype":")";
  json += dataTypeName(tensor.getType());
  const auto dims = tensor.getDimensions();
  if (!isValid(dims)) {
    json += R"(","shape":null})";
    return;
  }
  json += R"(","shape":[)";
  for (int32_t axis = 0; axis < dims.nbDims; ++axis) {
    if (axis > 0) json += ',';
    json += std::to_string(dims.d[axis]);
  }
  json += "]}";
}

Napi::Object describePort(Napi::Env env, const nvinfer1::ITensor& tensor, bool findShapeTensors) {
  auto result = describeTensor(env, tensor);
  result.Set("isShapeTensor", findShapeTensors && tensor.isShapeTensor());
  result.Set("dimensionNames",
             makeArray(env, tensor.getDimensions().nbDims, [&](int64_t axis) -> Napi::Value {
               // Only inputs have names, and asking another tensor logs an error.
               const char* name =
                   tensor.isNetworkInput() ? tensor.getDimensionName(static_cast<int32_t>(axis)) : nullptr;
               return name != nullptr && *name != '\0' ? fromText(env, name) : env.Null();
             }));
  return result;
}

const Exports kParserExports{
    [](Napi::Env env, Napi::Object exports) { exports.Set("Parser", Parser::define(env)); }};

}  // namespace

Napi::Function Parser::define(Napi::Env env) {
  return DefineClass(env, "Parser",
                     {
                         InstanceMethod("parse", &Parser::parse),
                         InstanceMethod("parseFromFile", &Parser::parseFromFile),
                         InstanceMethod("supportsModelV2", &Parser::supportsModelV2),
                         InstanceMethod("supportsModel", &Parser::supportsModel),
                         InstanceMethod("parseWithWeightDescriptors", &Parser::parseWithWeightDescriptors),
                         InstanceMethod("loadModelProto", &Parser::loadModelProto),
                         InstanceMethod("loadInitializer", &Parser::loadInitializer),
                         InstanceMethod("parseModelProto", &Parser::parseModelProto),
                         InstanceMethod("setBuilderConfig", &Parser::setBuilderConfig),
                         InstanceMethod("supportsOperator", &Parser::supportsOperator),
                         InstanceMethod("getNbSubgraphs", &Parser::getNbSubgraphs),
                         InstanceMethod("isSubgraphSupported", &Parser::isSubgraphSupported),
                         InstanceMethod("getSubgraphNodes", &Parser::getSubgraphNodes),
                         InstanceMethod("getNbErrors", &Parser::getNbErrors),
                         InstanceMethod("getError", &Parser::getError),
                         InstanceMethod("clearErrors", &Parser::clearErrors),
                         InstanceMethod("getFlags", &Parser::getFlags),
                         InstanceMethod("setFlags", &Parser::setFlags),
                         InstanceMethod("getFlag", &Parser::getFlag),
                         InstanceMethod("setFlag", &Parser::setFlag),
                         InstanceMethod("clearFlag", &Parser::clearFlag),
                         InstanceMethod("getLayerOutputTensor", &Parser::getLayerOutputTensor),
                         InstanceMethod("getLayerOutputsAsJson", &Parser::getLayerOutputsAsJson),
                         InstanceMethod("getUsedVCPluginLibraries", &Parser::getUsedVCPluginLibraries),
                         InstanceMethod("getInputs", &Parser::getInputs),
                         InstanceMethod("getOutputs", &Parser::getOutputs),
                         InstanceMethod("getNbLayers", &Parser::getNbLayers),
                         InstanceMethod("dispose", &Parser::dispose),
                     });
}

Parser::Parser(Call info) : ObjectWrap(info) {
  // Later families are strongly typed whatever the flag says.
  const bool stronglyTyped =
      TRTSCOPE_HEADERS_SINCE(11, 0, 1, 0) || info[0].As<Napi::Object>().Get("stronglyTyped").ToBoolean();
  const auto typing = static_cast<uint32_t>(nvinfer1::NetworkDefinitionCreationFlag::kSTRONGLY_TYPED);
  network_.reset(library().builder().createNetworkV2(stronglyTyped ? 1U << typing : 0U));
  if (!network_) throw std::runtime_error("TensorRT created no network. " + logger().takeLastError());

  auto* create = library().parser().require<void*(void*, void*, int)>("createNvOnnxParser_INTERNAL");
  const int version = library().parser().require<int()>("getNvOnnxParserVersion")();
  parser_.reset(static_cast<nvonnxparser::IParser*>(
      create(network_.get(), static_cast<nvinfer1::ILogger*>(&logger()), version)));
  if (!parser_) throw std::runtime_error("TensorRT created no parser. " + logger().takeLastError());
}

nvinfer1::INetworkDefinition& Parser::network() {
  if (!network_) throw std::logic_error("The parser has been disposed.");
  return *network_;
}

nvonnxparser::IParser& Parser::parser() {
  if (!parser_) throw std::logic_error("The parser has been disposed.");
  return *parser_;
}

void Parser::dispose(Call /*info*/) {
  parser_.reset();
  network_.reset();
  dlaConfig_.reset();
  initializers_.clear();
}

Napi::Value Parser::parse(Call info) {
  const auto [data, size] = toBytes(info[0]);
  return Napi::Boolean::New(info.Env(), parser().parse(data, size, toText(info[1]).c_str()));
}

Napi::Value Parser::parseFromFile(Call info) {
  const auto verbosity = static_cast<int>(toInteger(info[1]));
  return Napi::Boolean::New(info.Env(), parser().parseFromFile(toText(info[0]).c_str(), verbosity));
}

Napi::Value Parser::supportsOperator(Call info) {
  return Napi::Boolean::New(info.Env(), parser().supportsOperator(toText(info[0]).c_str()));
}

// A method that was appended in some release is gated twice: on the headers, and on the loaded library.

Napi::Value Parser::supportsModelV2([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 1, 1, 0)
  if (library().since(10, 1, 1, 0)) {
    const auto [data, size] = toBytes(info[0]);
    return Napi::Boolean::New(info.Env(), parser().supportsModelV2(data, size, toText(info[1]).c_str()));
  }
#endif
  missingMethod("supportsModelV2");
}

Napi::Value Parser::getNbSubgraphs([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 1, 1, 0)
  if (library().since(10, 1, 1, 0)) {
    return Napi::Number::New(info.Env(), static_cast<double>(parser().getNbSubgraphs()));
  }
#endif
  missingMethod("getNbSubgraphs");
}

Napi::Value Parser::isSubgraphSupported([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 1, 1, 0)
  if (library().since(10, 1, 1, 0)) {
    return Napi::Boolean::New(info.Env(), parser().isSubgraphSupported(toInteger(info[0])));
  }
#endif
  missingMethod("isSubgraphSupported");
}

Napi::Value Parser::getSubgraphNodes([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 1, 1, 0)
  if (library().since(10, 1, 1, 0)) {
    int64_t length = 0;
    const int64_t* nodes = parser().getSubgraphNodes(toInteger(info[0]), length);
    return makeArray(info.Env(), nodes != nullptr ? length : 0,
                     [&](int64_t index) { return static_cast<double>(nodes[index]); });
  }
#endif
  missingMethod("getSubgraphNodes");
}

Napi::Value Parser::loadModelProto([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 13, 1, 3)
  if (library().since(10, 13, 1, 3)) {
    const auto [data, size] = toBytes(info[0]);
    return Napi::Boolean::New(info.Env(), parser().loadModelProto(data, size, toText(info[1]).c_str()));
  }
#endif
  missingMethod("loadModelProto");
}

Napi::Value Parser::loadInitializer([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 13, 1, 3)
  if (library().since(10, 13, 1, 3)) {
    const auto [data, size] = toBytes(info[1]);
    initializers_.push_back(Napi::Persistent(info[1].As<Napi::Object>()));
    return Napi::Boolean::New(info.Env(), parser().loadInitializer(toText(info[0]).c_str(), data, size));
  }
#endif
  missingMethod("loadInitializer");
}

Napi::Value Parser::parseModelProto([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 13, 1, 3)
  if (library().since(10, 13, 1, 3)) {
    return Napi::Boolean::New(info.Env(), parser().parseModelProto());
  }
#endif
  missingMethod("parseModelProto");
}

Napi::Value Parser::setBuilderConfig([[maybe_unused]] Call info) {
#if TRTSCOPE_HEADERS_SINCE(10, 15, 1, 3)
  if (library().since(10, 15, 1, 3)) {
    dlaConfig_.reset(library().builder().createBuilderConfig());
    if (!dlaConfig_)
      throw std::runtime_error("TensorRT created no configuration. " + logger().takeLastError());
    dlaConfig_->setDefaultDeviceType(nvinfer1::DeviceType::kDLA);
    return Napi::Boolean::New(info.Env(), parser().setBuilderConfig(dlaConfig_.get()));
  }
#endif
  missingMethod("setBuilderConfig");
}

Napi::Value Parser::supportsModel([[maybe_unused]] Call info) {
#if TRTSCOPE_AFTER_CLEANUP
  missingMethod("supportsModel");
#else
  const auto env = info.Env();
  const auto [data, size] = toBytes(info[0]);
  SubGraphCollection_t subgraphs;
  auto result = Napi::Object::New(env);
  result.Set("parsed", parser().supportsModel(data, size, subgraphs, toText(info[1]).c_str()));
  result.Set("subgraphs", makeArray(env, static_cast<int64_t>(subgraphs.size()), [&](int64_t index) {
               const auto& nodes = subgraphs[index].first;
               auto subgraph = Napi::Object::New(env);
               subgraph.Set("nodes", makeArray(env, static_cast<int64_t>(nodes.size()),
                                               [&](int64_t at) { return static_cast<double>(nodes[at]); }));
               subgraph.Set("supported", subgraphs[index].second);
               return subgraph;
             }));
  return result;
#endif
}

Napi::Value Parser::parseWithWeightDescriptors([[maybe_unused]] Call info) {
#if TRTSCOPE_AFTER_CLEANUP
  missingMethod("parseWithWeightDescriptors");
#else
  const auto [data, size] = toBytes(info[0]);
  return Napi::Boolean::New(info.Env(), parser().parseWithWeightDescriptors(data, size));
#endif
}

Napi::Value Parser::getNbErrors(Call info) { return Napi::Number::New(info.Env(), parser().getNbErrors()); }

Napi::Value Parser::getError(Call info) {
  const auto env = info.Env();
  const auto index = toInteger(info[0]);
  // Checked here, since the parser answers a bad index by adding an error.
  if (index < 0 || index >= parser().getNbErrors()) throw std::out_of_range("The parser has no such error.");
  const auto& error = *parser().getError(static_cast<int>(index));
  auto result = Napi::Object::New(env);
  result.Set("code", static_cast<int>(error.code()));
  result.Set("desc", fromText(env, error.desc()));
  result.Set("file", fromText(env, error.file()));
  result.Set("line", error.line());
  result.Set("func", fromText(env, error.func()));
  result.Set("node", error.node());
  result.Set("nodeName", fromText(env, error.nodeName()));
  result.Set("nodeOperator", fromText(env, error.nodeOperator()));
  result.Set("localFunctionStack", makeArray(env, error.localFunctionStackSize(), [&](int64_t at) {
               return fromText(env, error.localFunctionStack()[at]);
             }));
  return result;
}

void Parser::clearErrors(Call /*info*/) { parser().clearErrors(); }

Napi::Value Parser::getFlags(Call info) { return Napi::Number::New(info.Env(), parser().getFlags()); }

void Parser::setFlags(Call info) {
  parser().setFlags(static_cast<nvonnxparser::OnnxParserFlags>(toInteger(info[0])));
}

Napi::Value Parser::getFlag(Call info) {
  return Napi::Boolean::New(info.Env(), parser().getFlag(toParserFlag(info[0])));
}

void Parser::setFlag(Call info) { parser().setFlag(toParserFlag(info[0])); }

void Parser::clearFlag(Call info) { parser().clearFlag(toParserFlag(info[0])); }

Napi::Value Parser::getLayerOutputTensor(Call info) {
  const auto* tensor = parser().getLayerOutputTensor(toText(info[0]).c_str(), toInteger(info[1]));
  if (tensor == nullptr) return info.Env().Null();
  return describeTensor(info.Env(), *tensor);
}

// Node-API would take several times as long to make an object of each tensor, only for it to become text.
Napi::Value Parser::getLayerOutputsAsJson(Call info) {
  const auto keys = info[0].As<Napi::Array>();
  std::string json = "[";
  for (uint32_t at = 0, count = keys.Length(); at < count; ++at) {
    const auto key = toText(keys.Get(at));
    json += at > 0 ? ",[" : "[";
    for (int64_t index = 0; const auto* tensor = parser().getLayerOutputTensor(key.c_str(), index); ++index) {
      if (index > 0) json += ',';
      appendTensor(json, *tensor);
    }
    json += ']';
  }
  json += ']';
  return Napi::Buffer<char>::Copy(info.Env(), json.data(), json.size());
}

Napi::Value Parser::getUsedVCPluginLibraries(Call info) {
  int64_t count = 0;
  const auto* paths = parser().getUsedVCPluginLibraries(count);
  return makeArray(info.Env(), paths != nullptr ? count : 0,
                   [&](int64_t index) { return fromText(info.Env(), paths[index]); });
}

Napi::Value Parser::getInputs(Call info) {
  return makeArray(info.Env(), network().getNbInputs(), [&](int64_t index) {
    return describePort(info.Env(), *network().getInput(static_cast<int32_t>(index)), info[0].ToBoolean());
  });
}

Napi::Value Parser::getOutputs(Call info) {
  return makeArray(info.Env(), network().getNbOutputs(), [&](int64_t index) {
    return describePort(info.Env(), *network().getOutput(static_cast<int32_t>(index)), info[0].ToBoolean());
  });
}

Napi::Value Parser::getNbLayers(Call info) { return Napi::Number::New(info.Env(), network().getNbLayers()); }

}  // namespace trtscope
