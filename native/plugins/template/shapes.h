// Writes a plugin's output shapes with IExprBuilder, and throws where the inputs do not fit.
#pragma once

#include <NvInferRuntime.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace plugin {

class Shapes {
 public:
  using Size = nvinfer1::IDimensionExpr const*;

  Shapes(nvinfer1::DimsExprs const* inputs, int32_t inputCount, nvinfer1::IExprBuilder& builder)
      : inputs_(inputs), inputCount_(inputCount), builder_(builder) {}

  Size constant(int64_t value) { return builder_.constant(value); }

  Size operation(nvinfer1::DimensionOperation kind, Size left, Size right) {
    Size const result = builder_.operation(kind, *left, *right);
    if (!result) throw std::invalid_argument("TensorRT refused an operation on sizes.");
    return result;
  }

  // A size that only the data decides, held by the scalar output `output`. TensorRT takes each output's only
  // once.
  Size size(int32_t output, Size typical, Size largest) {
    Size& known = sizes_[output];
    if (!known) known = builder_.declareSizeTensor(output, *typical, *largest);
    if (!known)
      throw std::invalid_argument("TensorRT refused the size in output " + std::to_string(output) + ".");
    return known;
  }

  // A negative axis counts from the end.
  Size axis(int64_t input, int64_t position) const {
    nvinfer1::DimsExprs const& shape = shapeOf(input);
    if (position < -shape.nbDims || position >= shape.nbDims) {
      throw std::out_of_range("Input " + std::to_string(input) + " has no axis " + std::to_string(position) +
                              ".");
    }
    return shape.d[position < 0 ? position + shape.nbDims : position];
  }

  // The bounds are those of a Python slice.
  std::vector<Size> axes(int64_t input, int64_t from, int64_t to = nvinfer1::Dims::MAX_DIMS) const {
    nvinfer1::DimsExprs const& shape = shapeOf(input);
    auto const place = [&](int64_t bound) {
      return shape.d + std::clamp<int64_t>(bound < 0 ? bound + shape.nbDims : bound, 0, shape.nbDims);
    };
    return {place(from), std::max(place(from), place(to))};
  }

  static nvinfer1::DimsExprs join(std::vector<std::vector<Size>> const& runs) {
    nvinfer1::DimsExprs shape{};
    for (auto const& run : runs) {
      for (Size const size : run) {
        if (shape.nbDims == nvinfer1::Dims::MAX_DIMS)
          throw std::length_error("An output has more than 8 axes.");
        shape.d[shape.nbDims++] = size;
      }
    }
    return shape;
  }

 private:
  nvinfer1::DimsExprs const& shapeOf(int64_t input) const {
    if (input < 0 || input >= inputCount_)
      throw std::out_of_range("There is no input " + std::to_string(input) + ".");
    return inputs_[input];
  }

  nvinfer1::DimsExprs const* inputs_;
  int32_t inputCount_;
  nvinfer1::IExprBuilder& builder_;
  std::map<int32_t, Size> sizes_;
};

// One number stands for every position, since exporters write a stride of (2, 2) as a plain 2.
template <typename Number>
int64_t element(std::vector<Number> const& values, int64_t position) {
  auto const count = static_cast<int64_t>(values.size());
  if (count == 1) return static_cast<int64_t>(values[0]);
  if (position < -count || position >= count)
    throw std::out_of_range("A list attribute is too short for the shapes.");
  return static_cast<int64_t>(values[position < 0 ? position + count : position]);
}

}  // namespace plugin
