#include <string>

#include "exports.h"
#include "tensorrt.h"

namespace {

Napi::Object initAddon(Napi::Env env, Napi::Object exports) {
  exports.Set("headerVersion", std::to_string(NV_TENSORRT_MAJOR) + "." + std::to_string(NV_TENSORRT_MINOR) +
                                   "." + std::to_string(NV_TENSORRT_PATCH) + "." +
                                   std::to_string(NV_TENSORRT_BUILD));
  for (const auto add : trtscope::Exports::all()) add(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(trtscope, initAddon)
