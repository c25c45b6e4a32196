// Takes the place of main.cpp: one Engine runs several folders of inputs, and writes each one's outputs into
// it.
#include "engine.h"

int main(int count, char** arguments) {
  Engine engine(arguments[1]);
  for (int at = 2; at < count; ++at) {
    const std::filesystem::path folder = arguments[at];
    Tensors inputs;
    for (const auto& [name, file] : model::kInputs) {
      if (std::filesystem::exists(folder / file)) inputs[name] = readNpy(folder / file);
    }
    for (const auto& [name, tensor] : engine.run(inputs)) writeNpy(folder / model::kOutputs.at(name), tensor);
  }
}
