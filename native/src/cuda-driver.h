// The few calls of the CUDA driver that running an engine takes. It is opened at run time, so neither a
// toolkit nor a driver is needed to compile or to start.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensorrt.h"

namespace trtscope {

// Makes this GPU's primary context current, which is where TensorRT then works. Everything here throws the
// driver's words.
void selectGpu(int device);

// Copies from the GPU once the stream's work so far is done.
void downloadAfter(cudaStream_t stream, const void* source, void* target, size_t size);

class DeviceBuffer {
 public:
  explicit DeviceBuffer(size_t size);
  ~DeviceBuffer();
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  [[nodiscard]] void* address() const { return address_; }
  [[nodiscard]] size_t size() const { return size_; }
  void upload(const void* source, size_t size);
  void download(void* target, size_t size) const;

 private:
  void* address_ = nullptr;
  size_t size_;
};

// A stream with a stopwatch that runs on the GPU.
class TimedStream {
 public:
  TimedStream();
  ~TimedStream();
  TimedStream(const TimedStream&) = delete;
  TimedStream& operator=(const TimedStream&) = delete;

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  void start();
  // Waits for the work since start(), and returns its milliseconds.
  float stop();

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

}  // namespace trtscope
