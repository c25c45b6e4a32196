// Reads one .npy file for each input, runs the engine, and writes one for each output.
#include "engine.h"

int main(int count, char** arguments) {
  if (count != 4 && count != 5) {
    std::cerr << "Usage: run_engine ENGINE INPUT_FOLDER OUTPUT_FOLDER [PLUGIN_FOLDER]\n";
    return 1;
  }
  const std::filesystem::path inputFolder = arguments[2];
  const std::filesystem::path outputFolder = arguments[3];
  try {
    Tensors inputs;
    for (const auto& [name, file] : model::kInputs) {
      const bool isOptional = model::kLengths.count(name) > 0;
      if (!isOptional || std::filesystem::exists(inputFolder / file))
        inputs[name] = readNpy(inputFolder / file);
    }
    Engine engine(arguments[1], count == 5 ? arguments[4] : "");
    const auto outputs = engine.run(std::move(inputs));
    std::filesystem::create_directories(outputFolder);
    for (const auto& [name, tensor] : outputs) {
      writeNpy(outputFolder / model::kOutputs.at(name), tensor);
      std::cout << model::kOutputs.at(name) << ' ' << tensor.type << ' ' << toText(tensor.shape) << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
