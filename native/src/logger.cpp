#include "logger.h"

#include <utility>

#include "channel.h"
#include "exports.h"
#include "node-tracker.h"
#include "values.h"

namespace trtscope {
namespace {

const Exports kLoggerExports{[](Napi::Env, Napi::Object exports) {
  exportFunction(exports, "setVerbosity", [](const Napi::CallbackInfo& info) {
    logger().setVerbosity(static_cast<Logger::Severity>(toInteger(info[0])));
  });
}};

}  // namespace

void Logger::log(Severity severity, const char* message) noexcept {
  if (message == nullptr) return;
  if (severity == Severity::kVERBOSE) trackNode(message);
  if (severity <= Severity::kERROR) {
    const std::lock_guard lock(mutex_);
    lastError_ = message;
  }
  if (severity > verbosity_) return;
  sendMessage(R"({"type":"log","severity":)" + std::to_string(static_cast<int>(severity)) + R"(,"message":)" +
              quoteJson(message) + "}");
}

std::string Logger::takeLastError() {
  const std::lock_guard lock(mutex_);
  return std::exchange(lastError_, {});
}

Logger& logger() {
  // Never destroyed, since TensorRT may log while the process ends.
  static auto* instance = new Logger;
  return *instance;
}

}  // namespace trtscope
