// What the record of the engine says about it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tensor.h"

namespace model {

struct Range {
  Shape min, opt, max;
};

struct Padded {
  std::string output;
  size_t axis;
  std::string count;
};

using Names = std::map<std::string, std::string>;
using Profile = std::map<std::string, Range>;

// @MODEL@

}  // namespace model
