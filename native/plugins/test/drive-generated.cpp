// Calls a generated plugin as TensorRT would, short of its shapes, and prints what happens for
// generate-plugin.test.ts. A zero ends each line, since the plugin's name holds line breaks.
#include <NvInferRuntime.h>

#include <iostream>

using namespace nvinfer1;

extern "C" IPluginCreatorInterface* const* getCreators(int32_t& count);

template <typename Capability>
static Capability& capability(IPluginV3* plugin, PluginCapabilityType type) {
  return *static_cast<Capability*>(plugin->getCapabilityInterface(type));
}

static IPluginV3OneRuntime& runtimeOf(IPluginV3* plugin) {
  return capability<IPluginV3OneRuntime>(plugin, PluginCapabilityType::kRUNTIME);
}

int main() {
  int32_t count = 0;
  auto& creator = *static_cast<IPluginCreatorV3One*>(getCreators(count)[0]);
  std::cout << creator.getPluginName() << " version " << creator.getPluginVersion() << '\0' << "fields ";
  for (int32_t i = 0; i < creator.getFieldNames()->nbFields; ++i)
    std::cout << creator.getFieldNames()->fields[i].name << ',';

  int32_t const stride[] = {1, 4};
  float const scale = 0.5f;
  PluginField const fields[] = {{"scale", &scale, PluginFieldType::kFLOAT32, 1},
                                {"stride", stride, PluginFieldType::kINT32, 2}};
  PluginFieldCollection const some{1, fields}, all{2, fields};
  std::cout << '\0' << "without stride: "
            << (creator.createPlugin("", &some, TensorRTPhase::kBUILD) ? "made" : "refused") << '\0';

  IPluginV3* const parsed = creator.createPlugin("", &all, TensorRTPhase::kBUILD)->clone();
  IPluginV3* const loaded =
      creator.createPlugin("", runtimeOf(parsed).getFieldsToSerialize(), TensorRTPhase::kRUNTIME);
  PluginField const* const saved = runtimeOf(loaded).getFieldsToSerialize()->fields;
  auto const integer = [&](int field, int position) {
    return static_cast<int64_t const*>(saved[field].data)[position];
  };
  std::cout << "after saving: stride " << integer(0, 0) << ' ' << integer(0, 1) << ", scale "
            << *static_cast<float const*>(saved[1].data) << ", class " << integer(5, 0) << '\0';

  DataType const input = DataType::kHALF;
  DataType outputs[2]{};
  capability<IPluginV3OneBuild>(parsed, PluginCapabilityType::kBUILD)
      .getOutputDataTypes(outputs, 2, &input, 1);
  std::cout << "types " << static_cast<int>(outputs[0]) << ' ' << static_cast<int>(outputs[1]) << '\0';
  std::cout << "enqueue " << runtimeOf(loaded).enqueue(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}
