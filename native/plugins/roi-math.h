// The arithmetic of RoIAlign and RoIPool. It compiles for the host too, so that it can be tested with no GPU.
//
// Two habits keep it compiling where older kernels no longer do. Rounding calls floorf, ceilf and roundf,
// which CUDA has for the device, never the std:: overloads, which MSVC resolves to host-only functions. And
// every count is an int64_t, never a long, which is 32 bits on Windows and a different type to a template on
// Linux.
#pragma once

#include <float.h>
#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define ROI_FUNCTION __host__ __device__ __forceinline__
#else
#define ROI_FUNCTION inline
#endif

namespace trtscope::roi {

enum class Method : int32_t {
  kAlignAverage,
  // ONNX's "max": the largest of the four weighted corners of any sample.
  kAlignCornerMax,
  // mmcv's "max": the largest interpolated sample.
  kAlignSampleMax,
  // ONNX and torchvision round a region to whole cells before dividing it into bins.
  kPoolRounded,
  // mmcv does not.
  kPoolFractional,
};

struct Settings {
  Method method = Method::kAlignAverage;
  int32_t outputHeight = 1;
  int32_t outputWidth = 1;
  float spatialScale = 1;
  // Samples along each side of a bin. Zero takes about one for each cell.
  int32_t samplingRatio = 0;
  // Whether a cell's centre lies at +0.5: ONNX's "half_pixel".
  bool aligned = false;
};

struct MapSize {
  int64_t images;
  int64_t channels;
  int32_t height;
  int32_t width;
};

struct Region {
  int64_t image;
  float left, top, right, bottom;
};

// The map is read from a copy laid out as (N, C / 32, H, W, 32), with zeros in the channels past the last.
// Threads that share a bin then read one run of memory, however large the region is. Each takes four channels
// in one load.
constexpr int kChannelsPerSlab = 32;
constexpr int kChannelsPerPack = 4;
constexpr int kPacksPerCell = kChannelsPerSlab / kChannelsPerPack;

template <typename Element>
struct alignas(sizeof(Element) * kChannelsPerPack) Pack {
  Element channels[kChannelsPerPack];
};

ROI_FUNCTION int64_t ceilDivide(int64_t count, int64_t size) { return (count + size - 1) / size; }

ROI_FUNCTION int64_t slabsPerImage(MapSize const& map) { return ceilDivide(map.channels, kChannelsPerSlab); }

// Where a channel's first cell is in the copy, in elements. Its next cell is `kChannelsPerSlab` further on.
ROI_FUNCTION int64_t slabOffset(MapSize const& map, int64_t image, int64_t channel) {
  int64_t const slab = image * slabsPerImage(map) + channel / kChannelsPerSlab;
  return slab * map.height * map.width * kChannelsPerSlab + channel % kChannelsPerSlab;
}

// Past this a float no longer tells neighbouring cells apart, and counts of cells could overflow.
constexpr float kLargestCoordinate = 1 << 24;

ROI_FUNCTION int32_t clampToInt(float value, int32_t limit) {
  return static_cast<int32_t>(fminf(fmaxf(value, 0), static_cast<float>(limit)));
}

// False for NaN too. Padding rows often have an image of -1.
ROI_FUNCTION bool isUsable(Region const& region, Settings const& settings, MapSize const& map) {
  float const reach = fabsf(region.left) + fabsf(region.top) + fabsf(region.right) + fabsf(region.bottom);
  return region.image >= 0 && region.image < map.images && map.height > 0 && map.width > 0 &&
         (reach + 1) * fabsf(settings.spatialScale) < kLargestCoordinate;
}

// The samples of one bin along one axis.
struct Samples {
  float start, extent;
  int32_t count;
  // The ones to visit. Those outside lie off the map, as do the outermost of these when any are left out.
  int32_t first, end;

  ROI_FUNCTION Samples(Settings const& settings, float from, float to, int32_t bin, int32_t bins,
                       int32_t cells) {
    float const shift = settings.aligned ? 0.5f : 0;
    float const origin = from * settings.spatialScale - shift;
    float const length = to * settings.spatialScale - shift - origin;
    extent = (settings.aligned ? length : fmaxf(length, 1)) / bins;
    start = origin + bin * extent;
    count =
        settings.samplingRatio > 0 ? settings.samplingRatio : static_cast<int32_t>(fmaxf(ceilf(extent), 0));
    first = 0;
    end = count;
    // A region far larger than the map, as an untrained network proposes, would otherwise take minutes.
    if (count > cells && extent > 1) {
      first = clampToInt(floorf((-1 - start) * count / extent) - 2, count);
      end = clampToInt(ceilf((cells - start) * count / extent) + 2, count);
    }
  }

  ROI_FUNCTION float at(int32_t sample) const { return start + (sample + 0.5f) * extent / count; }
};

// The two cells that a sample lies between, and the share of each. Off the map, it has none.
struct Neighbours {
  bool onMap;
  int32_t low, high;
  float lowShare, highShare;

  ROI_FUNCTION Neighbours(float position, int32_t cells) : onMap(position >= -1 && position <= cells) {
    position = fminf(fmaxf(position, 0), static_cast<float>(cells - 1));
    low = static_cast<int32_t>(position);
    high = low + 1 < cells ? low + 1 : low;
    highShare = position - low;
    lowShare = 1 - highShare;
  }
};

// The cells of one bin along one axis.
struct Cells {
  int32_t first, end;

  ROI_FUNCTION Cells(bool rounded, float scale, float from, float to, int32_t bin, int32_t bins,
                     int32_t cells) {
    if (rounded) {
      float const origin = roundf(from * scale);
      float const extent = fmaxf(roundf(to * scale) - origin + 1, 1) / bins;
      first = clampToInt(floorf(bin * extent) + origin, cells);
      end = clampToInt(ceilf((bin + 1) * extent) + origin, cells);
    } else {
      float const origin = from * scale;
      float const extent = ((to + 1) * scale - origin) / bins;
      // Fused, as nvcc compiles mmcv's kernel: an edge on a cell's border moves by a whole cell otherwise.
      first = clampToInt(floorf(fmaf(bin, extent, origin)), cells);
      end = extent > 0 ? clampToInt(ceilf(fmaf(bin + 1, extent, origin)), cells) : first;
    }
  }
};

// One bin of one region, in the channels of one pack.
template <typename Element>
struct Bin {
  Settings const& settings;
  MapSize const& map;
  Region const& region;
  int32_t row, column;
  Pack<Element> const* firstCell;

  ROI_FUNCTION Pack<Element> read(int32_t y, int32_t x) const {
    return firstCell[int64_t{y * map.width + x} * kPacksPerCell];
  }

  template <Method kMethod>
  ROI_FUNCTION void align(float (&results)[kChannelsPerPack]) const {
    Samples const rows(settings, region.top, region.bottom, row, settings.outputHeight, map.height);
    Samples const columns(settings, region.left, region.right, column, settings.outputWidth, map.width);
    if (rows.first >= rows.end || columns.first >= columns.end) return;
    constexpr bool kAverage = kMethod == Method::kAlignAverage;
    for (float& result : results) result = kAverage ? 0 : -FLT_MAX;
    for (int32_t i = rows.first; i < rows.end; ++i) {
      Neighbours const y(rows.at(i), map.height);
      for (int32_t j = columns.first; j < columns.end; ++j) {
        Neighbours const x(columns.at(j), map.width);
        if (!y.onMap || !x.onMap) {
          if (!kAverage) {
            for (float& result : results) result = fmaxf(result, 0);
          }
          continue;
        }
        Pack<Element> const corners[] = {read(y.low, x.low), read(y.low, x.high), read(y.high, x.low),
                                         read(y.high, x.high)};
        for (int channel = 0; channel < kChannelsPerPack; ++channel) {
          float const a = y.lowShare * x.lowShare * static_cast<float>(corners[0].channels[channel]);
          float const b = y.lowShare * x.highShare * static_cast<float>(corners[1].channels[channel]);
          float const c = y.highShare * x.lowShare * static_cast<float>(corners[2].channels[channel]);
          float const d = y.highShare * x.highShare * static_cast<float>(corners[3].channels[channel]);
          float const sample =
              kMethod == Method::kAlignCornerMax ? fmaxf(fmaxf(a, b), fmaxf(c, d)) : a + b + c + d;
          results[channel] = kAverage ? results[channel] + sample : fmaxf(results[channel], sample);
        }
      }
    }
    if (kAverage) {
      float const share = 1 / (static_cast<float>(rows.count) * columns.count);
      for (float& result : results) result *= share;
    }
  }

  ROI_FUNCTION void pool(bool rounded, float (&results)[kChannelsPerPack]) const {
    float const scale = settings.spatialScale;
    Cells const rows(rounded, scale, region.top, region.bottom, row, settings.outputHeight, map.height);
    Cells const columns(rounded, scale, region.left, region.right, column, settings.outputWidth, map.width);
    if (rows.first >= rows.end || columns.first >= columns.end) return;
    for (float& result : results) result = -FLT_MAX;
    for (int32_t y = rows.first; y < rows.end; ++y) {
      for (int32_t x = columns.first; x < columns.end; ++x) {
        Pack<Element> const cell = read(y, x);
        for (int channel = 0; channel < kChannelsPerPack; ++channel) {
          results[channel] = fmaxf(results[channel], static_cast<float>(cell.channels[channel]));
        }
      }
    }
  }
};

// Writes one bin in the pack of channels that starts at `channel`. `output` is the region's own block of the
// result. An empty bin, or an unusable region, gives zeros.
template <Method kMethod, typename Element>
ROI_FUNCTION void writeBin(Settings const& settings, MapSize const& map, Element const* slabs,
                           Region const& region, int64_t channel, int32_t bin, Element* output) {
  float results[kChannelsPerPack] = {};
  if (isUsable(region, settings, map)) {
    auto const* firstCell =
        reinterpret_cast<Pack<Element> const*>(slabs + slabOffset(map, region.image, channel));
    Bin<Element> const place{settings, map, region, bin / settings.outputWidth, bin % settings.outputWidth,
                             firstCell};
    if constexpr (kMethod == Method::kPoolRounded || kMethod == Method::kPoolFractional) {
      place.pool(kMethod == Method::kPoolRounded, results);
    } else {
      place.template align<kMethod>(results);
    }
  }
  int64_t const bins = int64_t{settings.outputHeight} * settings.outputWidth;
  for (int i = 0; i < kChannelsPerPack; ++i) {
    if (channel + i < map.channels) output[(channel + i) * bins + bin] = static_cast<Element>(results[i]);
  }
}

template <Method kMethod>
struct MethodTag {
  static constexpr Method value = kMethod;
};

// Turns the method into a template argument: `run` gets a `MethodTag`.
template <typename Run>
void withMethod(Method method, Run run) {
  switch (method) {
    case Method::kAlignAverage:
      return run(MethodTag<Method::kAlignAverage>{});
    case Method::kAlignCornerMax:
      return run(MethodTag<Method::kAlignCornerMax>{});
    case Method::kAlignSampleMax:
      return run(MethodTag<Method::kAlignSampleMax>{});
    case Method::kPoolRounded:
      return run(MethodTag<Method::kPoolRounded>{});
    case Method::kPoolFractional:
      return run(MethodTag<Method::kPoolFractional>{});
  }
}

}  // namespace trtscope::roi
