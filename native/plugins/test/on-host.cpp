// Runs the kernels' arithmetic on the CPU. Reads the feature map and then rows of (image, left, top, right,
// bottom) from stdin, and writes the result to stdout, all as FP32.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../roi-math.h"

using namespace trtscope::roi;

static std::vector<float> readFloats(int64_t count) {
  std::vector<float> values(count);
  if (count > 0 && std::fread(values.data(), sizeof(float), count, stdin) != values.size()) std::exit(1);
  return values;
}

int main(int count, char** arguments) {
  if (count != 12) {
    std::fputs("usage: METHOD HEIGHT WIDTH SCALE SAMPLING_RATIO ALIGNED N C H W REGIONS\n", stderr);
    return 2;
  }
  auto const integer = [&](int position) { return std::atoi(arguments[position]); };
  Settings const settings{static_cast<Method>(integer(1)),    integer(2), integer(3),
                          std::strtof(arguments[4], nullptr), integer(5), integer(6) != 0};
  MapSize const map{integer(7), integer(8), integer(9), integer(10)};
  int64_t const regionCount = integer(11);
  int32_t const bins = settings.outputHeight * settings.outputWidth;
  std::vector<float> const features = readFloats(map.images * map.channels * map.height * map.width);
  std::vector<float> const regions = readFloats(regionCount * 5);
  int64_t const cells = int64_t{map.height} * map.width;
  std::vector<Pack<float>> packs(slabOffset(map, map.images, 0) / kChannelsPerPack);
  auto* const slabs = reinterpret_cast<float*>(packs.data());
  for (int64_t plane = 0; plane < map.images * map.channels; ++plane) {
    float* const first = slabs + slabOffset(map, plane / map.channels, plane % map.channels);
    for (int64_t cell = 0; cell < cells; ++cell)
      first[cell * kChannelsPerSlab] = features[plane * cells + cell];
  }
  std::vector<float> output(map.channels * bins);
  for (int64_t index = 0; index < regionCount; ++index) {
    float const* row = &regions[index * 5];
    Region const region{static_cast<int64_t>(row[0]), row[1], row[2], row[3], row[4]};
    output.assign(output.size(), NAN);
    withMethod(settings.method, [&](auto tag) {
      for (int64_t channel = 0; channel < map.channels; channel += kChannelsPerPack) {
        for (int32_t bin = 0; bin < bins; ++bin) {
          writeBin<decltype(tag)::value>(settings, map, slabs, region, channel, bin, output.data());
        }
      }
    });
    std::fwrite(output.data(), sizeof(float), output.size(), stdout);
  }
}
