// An engine's plugins must be registered before the engine is loaded.
#pragma once

#include <NvInferPlugin.h>

#include "model.h"

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#endif

inline void loadPlugins(nvinfer1::ILogger& logger, const std::filesystem::path& folder) {
  initLibNvInferPlugins(&logger, "");
  for (const auto& name : model::kPlugins) {
    const auto file = std::filesystem::absolute(folder / name).string();
    // One kind of library registers itself as it loads.
#ifdef _WIN32
    auto* library = LoadLibraryA(file.c_str());
    if (library == nullptr) throw std::runtime_error("Cannot load " + file + ".");
    const auto has = [&](const char* symbol) { return GetProcAddress(library, symbol) != nullptr; };
#else
    void* library = dlopen(file.c_str(), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    const auto has = [&](const char* symbol) { return dlsym(library, symbol) != nullptr; };
#endif
    if (has("getCreators") || has("getPluginCreators")) getPluginRegistry()->loadLibrary(file.c_str());
  }
}
