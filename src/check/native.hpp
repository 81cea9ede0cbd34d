#pragma once

#include <poolcheck/kernel.h>

#include <optional>

#include "base/kernel_name.hpp"
#include "check/compile.hpp"

namespace poolcheck::check {

/// The library of a native kernel: a .so itself, or a .cu or .cpp file once compiled. Throws as
/// compile.hpp says, and Unavailable if the file is not for this device.
Built build_native(const KernelName& kernel, const spec::CheckSettings& check, bool on_gpu);

/// A shared library, which stays loaded for the process's life.
class NativeLibrary {
 public:
  explicit NativeLibrary(Built built);

  /// Its files include the other libraries that it brought in.
  [[nodiscard]] const Built& built() const { return built_; }

  struct Entries {
    pc_kernel call = nullptr;
    pc_kernel prepare = nullptr;  ///< Null if the library has none.
  };
  /// Throws UsageError if it lacks the symbol.
  [[nodiscard]] Entries find(const KernelName& kernel) const;

 private:
  Built built_;
  void* handle_ = nullptr;
};

}  // namespace poolcheck::check
