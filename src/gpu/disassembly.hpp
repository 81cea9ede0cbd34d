#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "cost/sass.hpp"
#include "gpu/callbacks.hpp"

namespace poolcheck::gpu {

/// Keeps every cubin that the process loads from now on. Throws Error under another profiler.
void watch_cubins();

struct Function {
  cost::Listing listing;
  std::uint32_t start = 0;  ///< Its offset in the listing: a helper shares its kernel's section.
};

/// Notes the cubin of each kernel that is launched while it lives. CUPTI names a function by a
/// checksum that reads only 24 bytes of its cubin, and kernels that differ in an opcode share one.
class LaunchedCode {
 public:
  LaunchedCode();

  /// nvdisasm takes a third of a second to start, which can pass while other counters are read.
  void disassemble_ahead(const std::string& kernel) const;

  /// `crc` is the low half of CUPTI's checksum. Throws Error unless just one cubin fits.
  [[nodiscard]] Function disassemble(const std::string& function,
                                     std::optional<std::uint32_t> crc = {}) const;

 private:
  std::set<std::uint32_t> modules_;  ///< CUPTI's ids, which its callback adds.
  Listener listener_;
};

/// Starts to disassemble a cubin of one kernel that is yet to be loaded.
void disassemble_before_loading(const std::string& image);

}  // namespace poolcheck::gpu
