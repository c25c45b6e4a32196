#pragma once

#include "operator.h"

namespace plugin {

// One run of the operator. Tensors are in device memory, in row-major order, with the types that the model
// gives them.
struct Call {
  Attributes const& attributes;
  nvinfer1::PluginTensorDesc const* inputDescriptions;
  nvinfer1::PluginTensorDesc const* outputDescriptions;
  void const* const* inputs;
  void* const* outputs;
  cudaStream_t stream;
};

// Queues the work on the call's stream. An exception's message goes to TensorRT's log, and the run fails.
void launch(Call const& call);

}  // namespace plugin
