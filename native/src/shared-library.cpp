#include "shared-library.h"

#include <utility>

#ifdef _WIN32
#include <windows.h>

#include <filesystem>
#include <system_error>
#else
#include <dlfcn.h>
#endif

namespace trtscope {

#ifdef _WIN32

SharedLibrary::SharedLibrary(std::string path, bool /*global*/) : path_(std::move(path)) {
  const auto file = std::filesystem::u8path(path_);
  // With the altered search path, a library's own dependencies are looked for beside it.
  handle_ = LoadLibraryExW(file.c_str(), nullptr, file.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
  if (handle_ == nullptr) {
    throw std::runtime_error(path_ + ": " + std::system_category().message(static_cast<int>(GetLastError())));
  }
}

void* SharedLibrary::address(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

#else

SharedLibrary::SharedLibrary(std::string path, bool global)
    : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL))) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

void* SharedLibrary::address(const char* name) const { return dlsym(handle_, name); }

#endif

}  // namespace trtscope
