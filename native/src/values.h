// Conversions between JavaScript's values and TensorRT's. A value of the wrong type throws.
#pragma once

#include <napi.h>

#include <cstddef>
#include <string>

#include "tensorrt.h"

namespace trtscope {

inline std::string toText(const Napi::Value& value) { return value.As<Napi::String>().Utf8Value(); }

inline int64_t toInteger(const Napi::Value& value) { return value.As<Napi::Number>().Int64Value(); }

// TensorRT gives null for text that it does not have.
inline Napi::String fromText(Napi::Env env, const char* text) {
  return Napi::String::New(env, text != nullptr ? text : "");
}

template <typename Make>
Napi::Array makeArray(Napi::Env env, int64_t length, Make make) {
  auto array = Napi::Array::New(env);
  for (int64_t index = 0; index < length; ++index) array.Set(static_cast<uint32_t>(index), make(index));
  return array;
}

// Valid while the JavaScript value lives.
struct Bytes {
  const char* data;
  size_t size;
};

Bytes toBytes(const Napi::Value& value);

nvinfer1::Dims toDims(const Napi::Value& value);

// The tensors of an invalid layer have no dimensions.
inline bool isValid(const nvinfer1::Dims& dims) {
  return dims.nbDims >= 0 && dims.nbDims <= nvinfer1::Dims::MAX_DIMS;
}

// Null unless they are valid.
Napi::Value fromDims(Napi::Env env, const nvinfer1::Dims& dims);

// As app/model/onnx/data-type.ts spells it.
const char* dataTypeName(nvinfer1::DataType type);

}  // namespace trtscope
