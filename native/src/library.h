#pragma once

#include <string>

#include "shared-library.h"
#include "tensorrt.h"

namespace trtscope {

// The one TensorRT of this process. It lives, with its builder, until the process ends.
class Library {
 public:
  Library(const std::string& corePath, const std::string& parserPath);

  [[nodiscard]] const SharedLibrary& core() const { return core_; }
  [[nodiscard]] const SharedLibrary& parser() const { return parser_; }

  // Its own getInferLibVersion(), which is what its factories are given.
  [[nodiscard]] int32_t version() const { return version_; }

  // Whether it is at least this release of TensorRT, or this one of TensorRT-RTX.
  [[nodiscard]] bool since(int major, int minor, int rtxMajor, int rtxMinor) const {
    return version_ >= (TRTSCOPE_RTX ? TRTSCOPE_RELEASE(rtxMajor, rtxMinor) : TRTSCOPE_RELEASE(major, minor));
  }

  // Created on first use, since 10 and 11 need a GPU for it. Throws what TensorRT logged.
  nvinfer1::IBuilder& builder();

 private:
  SharedLibrary core_;
  SharedLibrary parser_;
  int32_t version_;
  nvinfer1::IBuilder* builder_ = nullptr;
};

// Throws before JavaScript has called open().
Library& library();

}  // namespace trtscope
