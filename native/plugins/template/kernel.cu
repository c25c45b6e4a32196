#include <stdexcept>

#include "kernel.h"

namespace plugin {

// - A tensor may be empty, and a launch of no blocks is an error: return early.
// - Keep counts in int64_t, not long, and round with floorf and ceilf in device code.
// - An output that holds a size() is a scalar in device memory, which the kernel must write.
void launch(Call const& /* call */) {
  throw std::logic_error("The kernel has not been written: see launch() in kernel.cu.");
}

}  // namespace plugin
