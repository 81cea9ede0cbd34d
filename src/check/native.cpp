#include "check/native.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "check/system_files.hpp"
#include "gpu/device.hpp"
#include "harness/float_mode.hpp"

namespace poolcheck::check {
namespace {

namespace fs = std::filesystem;

std::set<std::string> loaded_libraries() {
  std::set<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<std::set<std::string>*>(found)->insert(library->dlpi_name);
        return 0;
      },
      &names);
  return names;
}

}  // namespace

Built build_native(const KernelName& kernel, const spec::CheckSettings& check, bool on_gpu) {
  const std::string file = kernel.file;
  switch (kernel.kind) {
    case KernelKind::builtin:
      return {install_root() / "lib/libpoolcheck_kernels.so"};
    case KernelKind::cuda:
      if (on_gpu) return compile_cuda(file, check, gpu::current_device().architecture);
      throw Unavailable(file + " is a CUDA kernel, and this run is on the CPU: it needs a GPU");
    case KernelKind::cpp:
      if (!on_gpu) return compile_cpp(file, check);
      throw Unavailable(file + " is a CPU kernel: add --device cpu");
    case KernelKind::library:
      return {fs::absolute(file), {fs::absolute(file)}};
    default:
      throw UsageError(file + " is no kind of kernel: give a .cu, .cpp, .so or .py file");
  }
}

NativeLibrary::NativeLibrary(Built built) : built_(std::move(built)) {
  const harness::KeepFloatMode mode;  // A library built with -ffast-math sets it as it loads.
  const std::set<std::string> before = loaded_libraries();
  handle_ = dlopen(built_.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    const fs::path& named = built_.files.empty() ? built_.library : built_.files.front();
    throw std::runtime_error(fmt::format("{} does not load: {}", named.string(), dlerror()));
  }
  for (const std::string& name : loaded_libraries()) {
    if (before.contains(name) || name == built_.library || is_system_file(name)) continue;
    built_.files.push_back(fs::absolute(name));
  }
}

NativeLibrary::Entries NativeLibrary::find(const KernelName& kernel) const {
  const std::string symbol = kernel.symbol.empty() ? "poolcheck_kernel" : kernel.symbol;
  const auto entry = [&](const std::string& name) {
    return reinterpret_cast<pc_kernel>(dlsym(handle_, name.c_str()));
  };
  const Entries found{entry(symbol), entry(symbol + "_prepare")};
  if (found.call != nullptr) return found;
  throw UsageError(fmt::format(
      "{0} exports no `{1}`: define `PC_EXPORT pc_status {1}(const pc_call* call)`, or name "
      "another function as {0}:NAME",
      kernel.file.string(), symbol));
}

}  // namespace poolcheck::check
