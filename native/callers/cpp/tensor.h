// A tensor in host memory, and NumPy's .npy format for it.
#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using Shape = std::vector<int64_t>;

inline std::string toText(const Shape& shape) {
  std::string text;
  for (auto size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

struct Tensor {
  // As NumPy writes it: "<f4" is float, "<f2" half, "<i8" int64_t, "<i4" int32_t, "|u1" uint8_t, "|b1" bool.
  std::string type;
  Shape shape;
  std::vector<char> bytes;

  static Tensor zeros(const std::string& type, const Shape& shape) {
    Tensor tensor{type, shape, {}};
    tensor.bytes.resize(tensor.byteSize());
    return tensor;
  }

  size_t itemSize() const { return std::stoul(type.substr(2)); }

  size_t byteSize() const {
    size_t size = itemSize();
    for (auto each : shape) size *= static_cast<size_t>(each);
    return size;
  }

  template <typename T>
  T* data() {
    return reinterpret_cast<T*>(bytes.data());
  }

  // The values of an int32 or int64 tensor.
  Shape integers() const {
    if (type == "<i4") return valuesAs<int32_t>();
    if (type == "<i8") return valuesAs<int64_t>();
    throw std::runtime_error("A tensor that must hold int32 or int64 holds " + type + ".");
  }

  // Keeps the first `count` entries along the axis.
  void trim(size_t axis, int64_t count) {
    size_t step = itemSize();
    for (size_t inner = axis + 1; inner < shape.size(); ++inner) step *= static_cast<size_t>(shape[inner]);
    const size_t before = step * static_cast<size_t>(shape.at(axis));
    const size_t after = step * static_cast<size_t>(count);
    for (size_t row = 0; row * before < bytes.size(); ++row) {
      std::memmove(bytes.data() + row * after, bytes.data() + row * before, after);
    }
    shape[axis] = count;
    bytes.resize(byteSize());
  }

 private:
  template <typename T>
  Shape valuesAs() const {
    const auto* first = reinterpret_cast<const T*>(bytes.data());
    return Shape(first, first + bytes.size() / sizeof(T));
  }
};

// By the engine's names for them.
using Tensors = std::map<std::string, Tensor>;

inline std::vector<char> readFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> bytes(file ? std::filesystem::file_size(path) : 0);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) {
    throw std::runtime_error("Cannot read " + path.string() + ".");
  }
  return bytes;
}

inline Tensor readNpy(const std::filesystem::path& path) {
  const auto file = readFile(path);
  const auto ensure = [&](bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error(path.string() + " " + fault + ".");
  };
  ensure(file.size() >= 10 && std::memcmp(file.data(), "\x93NUMPY\x01", 7) == 0,
         "is no .npy file of version 1");
  const size_t start = 10 + static_cast<uint8_t>(file[8]) + size_t{256} * static_cast<uint8_t>(file[9]);
  ensure(start <= file.size(), "is cut off");
  const std::string header(file.data() + 10, file.data() + start);
  const auto between = [&](const std::string& before, char after) {
    const size_t at = header.find(before);
    ensure(at != std::string::npos, "has a header that is not NumPy's");
    return header.substr(at + before.size(), header.find(after, at + before.size()) - at - before.size());
  };
  ensure(between("'fortran_order': ", ',') == "False",
         "is in Fortran order. Save np.ascontiguousarray of it");
  Tensor tensor{between("'descr': '", '\''), {}, {file.data() + start, file.data() + file.size()}};
  ensure(tensor.type.size() == 3 && tensor.type[2] >= '1' && tensor.type[2] <= '8', "holds no plain numbers");
  std::istringstream sizes(between("'shape': (", ')'));
  for (int64_t size = 0; sizes >> size; sizes.ignore()) tensor.shape.push_back(size);
  ensure(tensor.bytes.size() == tensor.byteSize(), "does not have the size that its header says");
  return tensor;
}

inline void writeNpy(const std::filesystem::path& path, const Tensor& tensor) {
  auto header =
      "{'descr': '" + tensor.type + "', 'fortran_order': False, 'shape': " + toText(tensor.shape) + ", }";
  // The data starts at a multiple of 64 bytes.
  header += std::string(63 - (10 + header.size()) % 64, ' ') + "\n";
  std::ofstream file(path, std::ios::binary);
  file << "\x93NUMPY\x01" << '\0' << static_cast<char>(header.size() % 256)
       << static_cast<char>(header.size() / 256) << header;
  file.write(tensor.bytes.data(), static_cast<std::streamsize>(tensor.bytes.size()));
  if (!file.flush()) throw std::runtime_error("Cannot write " + path.string() + ".");
}
