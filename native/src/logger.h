#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "tensorrt.h"

namespace trtscope {

// Sends TensorRT's log to the main process. TensorRT keeps the first logger that it is given, so there is
// one.
class Logger final : public nvinfer1::ILogger {
 public:
  void log(Severity severity, const char* message) noexcept override;

  void setVerbosity(Severity verbosity) { verbosity_ = verbosity; }

  // The latest error, for a call that fails by returning null. It is forgotten once taken.
  std::string takeLastError();

 private:
  std::atomic<Severity> verbosity_{Severity::kWARNING};
  std::mutex mutex_;
  std::string lastError_;
};

Logger& logger();

}  // namespace trtscope
