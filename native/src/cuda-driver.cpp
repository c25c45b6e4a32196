#include "cuda-driver.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "exports.h"
#include "shared-library.h"
#include "values.h"

namespace trtscope {
namespace {

const SharedLibrary& cudaLibrary() {
#ifdef _WIN32
  static const SharedLibrary driver("nvcuda.dll");
#else
  static const SharedLibrary driver("libcuda.so.1");
#endif
  return driver;
}

// The arguments' types stand for the function's own, so each must be exactly what cuda.h declares.
template <typename... Arguments>
int tryCuda(const char* name, Arguments... arguments) {
  return cudaLibrary().require<int(Arguments...)>(name)(arguments...);
}

template <typename... Arguments>
void callCuda(const char* name, Arguments... arguments) {
  const int status = tryCuda(name, arguments...);
  if (status == 0) return;
  const char* text = nullptr;
  tryCuda("cuGetErrorString", status, &text);
  throw std::runtime_error(std::string(name) + ": " + (text != nullptr ? text : "unknown error") +
                           " (CUDA error " + std::to_string(status) + ")");
}

int gpuCount() {
  int count = 0;
  callCuda("cuInit", 0U);
  callCuda("cuDeviceGetCount", &count);
  return count;
}

int gpuHandle(int device) {
  int handle = 0;
  callCuda("cuDeviceGet", &handle, device);
  return handle;
}

Napi::Value describeGpu(Napi::Env env, int device) {
  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR.
  constexpr int kMajor = 75;
  constexpr int kMinor = 76;
  const int handle = gpuHandle(device);
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  size_t memory = 0;
  callCuda("cuDeviceGetName", name.data(), static_cast<int>(name.size()) - 1, handle);
  callCuda("cuDeviceGetAttribute", &major, kMajor, handle);
  callCuda("cuDeviceGetAttribute", &minor, kMinor, handle);
  callCuda("cuDeviceTotalMem_v2", &memory, handle);
  auto gpu = Napi::Object::New(env);
  gpu.Set("name", name.data());
  gpu.Set("computeCapability", major * 10 + minor);
  gpu.Set("memoryBytes", static_cast<double>(memory));
  return gpu;
}

const Exports kCudaExports{[](Napi::Env, Napi::Object exports) {
  exportFunction(exports, "listGpus", [](const Napi::CallbackInfo& info) -> Napi::Value {
    return makeArray(info.Env(), gpuCount(),
                     [&](int64_t device) { return describeGpu(info.Env(), static_cast<int>(device)); });
  });
  exportFunction(exports, "selectGpu",
                 [](const Napi::CallbackInfo& info) { selectGpu(static_cast<int>(toInteger(info[0]))); });
}};

}  // namespace

void selectGpu(int device) {
  void* context = nullptr;
  callCuda("cuInit", 0U);
  callCuda("cuDevicePrimaryCtxRetain", &context, gpuHandle(device));
  callCuda("cuCtxSetCurrent", context);
}

void downloadAfter(cudaStream_t stream, const void* source, void* target, size_t size) {
  callCuda("cuStreamSynchronize", stream);
  callCuda("cuMemcpyDtoH_v2", target, source, size);
}

// TensorRT wants an address even for an empty tensor.
DeviceBuffer::DeviceBuffer(size_t size) : size_(size) {
  callCuda("cuMemAlloc_v2", &address_, std::max<size_t>(size, 1));
}

DeviceBuffer::~DeviceBuffer() { tryCuda("cuMemFree_v2", address_); }

void DeviceBuffer::upload(const void* source, size_t size) {
  if (size > 0) callCuda("cuMemcpyHtoD_v2", address_, source, size);
}

void DeviceBuffer::download(void* target, size_t size) const {
  if (size > 0) callCuda("cuMemcpyDtoH_v2", target, address_, size);
}

// A blocking stream, so that it waits for the uploads on the default one.
TimedStream::TimedStream() {
  callCuda("cuStreamCreate", &stream_, 0U);
  callCuda("cuEventCreate", &start_, 0U);
  callCuda("cuEventCreate", &stop_, 0U);
}

TimedStream::~TimedStream() {
  tryCuda("cuEventDestroy_v2", stop_);
  tryCuda("cuEventDestroy_v2", start_);
  tryCuda("cuStreamDestroy_v2", stream_);
}

void TimedStream::start() { callCuda("cuEventRecord", start_, stream_); }

float TimedStream::stop() {
  float milliseconds = 0;
  callCuda("cuEventRecord", stop_, stream_);
  callCuda("cuEventSynchronize", stop_);
  callCuda("cuEventElapsedTime", &milliseconds, start_, stop_);
  return milliseconds;
}

}  // namespace trtscope
