// Attributes to and from plugin fields, which carry them both from the ONNX node and through a saved engine.
#pragma once

#include <NvInferRuntime.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

namespace plugin {

using nvinfer1::PluginField;
using nvinfer1::PluginFieldType;

template <typename Stored, typename Number>
void copyNumbers(PluginField const& field, std::vector<Number>& values) {
  auto const* first = static_cast<Stored const*>(field.data);
  values.clear();
  for (int32_t i = 0; i < field.length; ++i) values.push_back(static_cast<Number>(first[i]));
}

// The parser passes a number in whichever type the node stores it, whatever the creator declares.
template <typename Number>
void read(PluginField const& field, std::vector<Number>& values) {
  if (field.type == PluginFieldType::kINT32) return copyNumbers<int32_t>(field, values);
  if (field.type == PluginFieldType::kINT64) return copyNumbers<int64_t>(field, values);
  if (field.type == PluginFieldType::kFLOAT32) return copyNumbers<float>(field, values);
  throw std::invalid_argument(std::string("The attribute ") + field.name + " must hold numbers.");
}

template <typename Number>
void read(PluginField const& field, Number& value) {
  std::vector<Number> values;
  read(field, values);
  if (values.size() != 1)
    throw std::invalid_argument(std::string("The attribute ") + field.name + " must be one number.");
  value = values[0];
}

inline void read(PluginField const& field, std::string& text) {
  if (field.type != PluginFieldType::kCHAR) {
    throw std::invalid_argument(std::string("The attribute ") + field.name + " must be text.");
  }
  auto const* first = static_cast<char const*>(field.data);
  text.assign(first, std::find(first, first + field.length, '\0'));
}

constexpr PluginFieldType fieldTypeOf(int64_t) { return PluginFieldType::kINT64; }
constexpr PluginFieldType fieldTypeOf(float) { return PluginFieldType::kFLOAT32; }

// Each of these points at the value, and copies nothing.
template <typename Number>
PluginField describe(char const* name, Number const& value) {
  return {name, &value, fieldTypeOf(value), 1};
}

template <typename Number>
PluginField describe(char const* name, std::vector<Number> const& values) {
  static Number const none{};
  return {name, values.empty() ? &none : values.data(), fieldTypeOf(none),
          static_cast<int32_t>(values.size())};
}

inline PluginField describe(char const* name, std::string const& text) {
  return {name, text.c_str(), PluginFieldType::kCHAR, static_cast<int32_t>(text.size() + 1)};
}

}  // namespace plugin
