#pragma once

#include <napi.h>

#include <memory>

#include "tensorrt.h"

namespace trtscope {

// A plan file loaded on the current GPU: NativeEngine in app/runtime/tensorrt/worker/engine-addon.ts.
class Engine : public Napi::ObjectWrap<Engine> {
 public:
  explicit Engine(const Napi::CallbackInfo& info);

  static Napi::Function define(Napi::Env env);
  static Engine& from(const Napi::Value& value) { return *Unwrap(value.As<Napi::Object>()); }

  // Throws once it is disposed.
  nvinfer1::ICudaEngine& engine();

  // The inspector's JSON. With a context, it is about that context's profile and shapes.
  Napi::Value layersJson(Napi::Env env, const nvinfer1::IExecutionContext* context);

 private:
  Napi::Value describe(const Napi::CallbackInfo& info);
  void dispose(const Napi::CallbackInfo& info);

  // Members die in reverse order, and the engine must go first.
  std::unique_ptr<nvinfer1::IRuntime> runtime_;
  std::unique_ptr<nvinfer1::ICudaEngine> engine_;
};

}  // namespace trtscope
