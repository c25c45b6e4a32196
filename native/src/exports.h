#pragma once

#include <napi.h>

#include <vector>

namespace trtscope {

// Each source file adds its own functions and classes to the addon, with one constant:
//   const Exports kParserExports{[](Napi::Env env, Napi::Object exports) { ... }};
// All sources are compiled as one unit, so names at file scope must differ between files.
class Exports {
 public:
  using Add = void (*)(Napi::Env, Napi::Object);

  explicit Exports(Add add) noexcept { all().push_back(add); }

  static std::vector<Add>& all() {
    static std::vector<Add> added;
    return added;
  }
};

template <typename Callable>
void exportFunction(Napi::Object exports, const char* name, Callable callable) {
  exports.Set(name, Napi::Function::New(exports.Env(), callable, name));
}

}  // namespace trtscope
