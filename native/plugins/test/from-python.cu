// The kernels behind a C function, so that against-torchvision.py can run them on PyTorch's own tensors.
#include "../roi-kernels.cu"

using namespace trtscope::roi;

// `numbers` holds the method, the output's height and width, the sampling ratio, aligned, N, C, H, W, the
// number of regions, and whether the features and the regions are FP16.
extern "C" char const* pool(int64_t const* numbers, float scale, void const* features, void const* regions,
                            void const* images, void* output, void* workspace, cudaStream_t stream) {
  auto const narrow = [&](int position) { return static_cast<int32_t>(numbers[position]); };
  Settings const settings{
      static_cast<Method>(narrow(0)), narrow(1), narrow(2), scale, narrow(3), numbers[4] != 0};
  MapSize const map{numbers[5], numbers[6], narrow(7), narrow(8)};
  bool const halfFeatures = numbers[10] != 0, halfRegions = numbers[11] != 0;
  return launch({settings, map, numbers[9], features, halfFeatures, regions, halfRegions, images, true,
                 output, workspace},
                stream);
}
