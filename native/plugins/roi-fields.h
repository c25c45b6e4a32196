// The plugins' fields. An engine stores them under the same names, so their meanings may never change.
#pragma once

#include <NvInferRuntime.h>

#include <optional>
#include <string_view>
#include <vector>

#include "roi-math.h"

namespace trtscope::roi {

struct Operator {
  char const* name;
  // What the field `mode` chooses from.
  std::vector<Method> modes;
  // Whether it has the fields `sampling_ratio` and `aligned`.
  bool interpolates;
};

struct Fields {
  int32_t outputHeight = 1;
  int32_t outputWidth = 1;
  float spatialScale = 1;
  int32_t mode = 0;
  int32_t samplingRatio = 0;
  int32_t aligned = 0;

  // The result points into this object.
  std::vector<nvinfer1::PluginField> describe(Operator const& op) const {
    using Type = nvinfer1::PluginFieldType;
    std::vector<nvinfer1::PluginField> fields{{"output_height", &outputHeight, Type::kINT32, 1},
                                              {"output_width", &outputWidth, Type::kINT32, 1},
                                              {"spatial_scale", &spatialScale, Type::kFLOAT32, 1},
                                              {"mode", &mode, Type::kINT32, 1}};
    if (op.interpolates) {
      fields.emplace_back("sampling_ratio", &samplingRatio, Type::kINT32, 1);
      fields.emplace_back("aligned", &aligned, Type::kINT32, 1);
    }
    return fields;
  }

  // False when the field is one of ours, but not one number of the right type.
  bool read(nvinfer1::PluginField const& field) {
    std::string_view const name = field.name ? field.name : "";
    if (name == "output_height") return readInteger(field, outputHeight);
    if (name == "output_width") return readInteger(field, outputWidth);
    if (name == "mode") return readInteger(field, mode);
    if (name == "sampling_ratio") return readInteger(field, samplingRatio);
    if (name == "aligned") return readInteger(field, aligned);
    if (name == "spatial_scale") return readOne(field, nvinfer1::PluginFieldType::kFLOAT32, spatialScale);
    return true;
  }

  std::optional<Settings> settings(Operator const& op) const {
    bool const valid = outputHeight > 0 && outputWidth > 0 &&
                       int64_t{outputHeight} * outputWidth <= INT32_MAX && mode >= 0 &&
                       static_cast<size_t>(mode) < op.modes.size();
    if (!valid) return std::nullopt;
    return Settings{op.modes[mode], outputHeight, outputWidth, spatialScale, samplingRatio, aligned != 0};
  }

 private:
  template <typename Number>
  static bool readOne(nvinfer1::PluginField const& field, nvinfer1::PluginFieldType type, Number& target) {
    if (field.type != type || field.length != 1 || !field.data) return false;
    target = *static_cast<Number const*>(field.data);
    return true;
  }

  static bool readInteger(nvinfer1::PluginField const& field, int32_t& target) {
    int64_t wide = 0;
    if (!readOne(field, nvinfer1::PluginFieldType::kINT64, wide)) {
      return readOne(field, nvinfer1::PluginFieldType::kINT32, target);
    }
    target = static_cast<int32_t>(wide);
    return target == wide;
  }
};

}  // namespace trtscope::roi
