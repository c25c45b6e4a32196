#include "values.h"

#include <array>
#include <stdexcept>

namespace trtscope {

Bytes toBytes(const Napi::Value& value) {
  const auto array = value.As<Napi::Uint8Array>();
  // An empty array has no address, and TensorRT takes a null pointer for a mistake.
  if (array.ByteLength() == 0) return {"", 0};
  return {reinterpret_cast<const char*>(array.Data()), array.ByteLength()};
}

nvinfer1::Dims toDims(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  if (array.Length() > static_cast<uint32_t>(nvinfer1::Dims::MAX_DIMS)) {
    throw std::invalid_argument("TensorRT takes at most 8 dimensions.");
  }
  nvinfer1::Dims dims{};
  dims.nbDims = static_cast<int32_t>(array.Length());
  for (uint32_t axis = 0; axis < array.Length(); ++axis) dims.d[axis] = toInteger(array.Get(axis));
  return dims;
}

Napi::Value fromDims(Napi::Env env, const nvinfer1::Dims& dims) {
  if (!isValid(dims)) return env.Null();
  return makeArray(env, dims.nbDims, [&](int64_t axis) { return static_cast<double>(dims.d[axis]); });
}

const char* dataTypeName(nvinfer1::DataType type) {
  // By value, since older headers lack the later names. The values are the same in every family.
  static constexpr std::array kNames{"float32", "float16", "int8",         "int32",
                                     "bool",    "uint8",   "float8e4m3fn", "bfloat16",
                                     "int64",   "int4",    "float4e2m1",   "float8e8m0"};
  const auto index = static_cast<size_t>(type);
  return index < kNames.size() ? kNames[index] : "undefined";
}

}  // namespace trtscope
