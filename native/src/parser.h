#pragma once

#include <napi.h>

#include <memory>
#include <vector>

#include "tensorrt.h"

namespace trtscope {

// A network with its nvonnxparser::IParser: NativeParser in app/runtime/tensorrt/worker/addon.ts.
class Parser : public Napi::ObjectWrap<Parser> {
 public:
  explicit Parser(const Napi::CallbackInfo& info);

  static Napi::Function define(Napi::Env env);

  // The Parser that a JavaScript value wraps.
  static Parser& from(const Napi::Value& value) { return *Unwrap(value.As<Napi::Object>()); }

  // Both throw once it is disposed. The parser owns the network's weights, so it must outlive a build.
  nvinfer1::INetworkDefinition& network();
  nvonnxparser::IParser& parser();

 private:
  using Call = const Napi::CallbackInfo&;

  Napi::Value parse(Call info);
  Napi::Value parseFromFile(Call info);
  Napi::Value supportsModelV2(Call info);
  Napi::Value supportsModel(Call info);
  Napi::Value parseWithWeightDescriptors(Call info);
  Napi::Value loadModelProto(Call info);
  Napi::Value loadInitializer(Call info);
  Napi::Value parseModelProto(Call info);
  Napi::Value setBuilderConfig(Call info);
  Napi::Value supportsOperator(Call info);
  Napi::Value getNbSubgraphs(Call info);
  Napi::Value isSubgraphSupported(Call info);
  Napi::Value getSubgraphNodes(Call info);
  Napi::Value getNbErrors(Call info);
  Napi::Value getError(Call info);
  void clearErrors(Call info);
  Napi::Value getFlags(Call info);
  void setFlags(Call info);
  Napi::Value getFlag(Call info);
  void setFlag(Call info);
  void clearFlag(Call info);
  Napi::Value getLayerOutputTensor(Call info);
  Napi::Value getLayerOutputsAsJson(Call info);
  Napi::Value getUsedVCPluginLibraries(Call info);
  Napi::Value getInputs(Call info);
  Napi::Value getOutputs(Call info);
  Napi::Value getNbLayers(Call info);
  void dispose(Call info);

  // Members die in reverse order, and the parser must go first.
  std::vector<Napi::ObjectReference> initializers_;
  std::unique_ptr<nvinfer1::IBuilderConfig> dlaConfig_;
  std::unique_ptr<nvinfer1::INetworkDefinition> network_;
  std::unique_ptr<nvonnxparser::IParser> parser_;
};

}  // namespace trtscope
