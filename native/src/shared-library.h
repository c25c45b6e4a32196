#pragma once

#include <stdexcept>
#include <string>

namespace trtscope {

// A library opened at run time. It is never closed: the parser's destructors would shut protobuf down,
// and a plugin's code must outlive its registration.
class SharedLibrary {
 public:
  // `global` lets libraries that are opened later resolve their symbols in this one. Throws the loader's
  // words.
  explicit SharedLibrary(std::string path, bool global = false);

  // Null when the library has no such function.
  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address(name));
  }

  template <typename Function>
  [[nodiscard]] Function* require(const char* name) const {
    auto* function = find<Function>(name);
    if (function == nullptr) throw std::runtime_error(path_ + " has no function " + name);
    return function;
  }

 private:
  [[nodiscard]] void* address(const char* name) const;

  std::string path_;
  void* handle_;
};

}  // namespace trtscope
