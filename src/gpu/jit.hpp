#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace poolcheck::gpu {

/// A file that the build embedded: see `poolcheck_embed` in cmake/Targets.cmake.
struct Header {
  std::string_view name;
  std::string_view text;
};

/// CUDA C++20 for NVRTC. It may include its `headers` and the toolkit's.
struct Source {
  std::string text;
  std::vector<Header> headers;
  bool this_architecture_only = false;  ///< For instructions such as wgmma: `sm_90a`.
};

/// The same for the same text, headers and options.
std::string content_key(const Source& source);

/// Where the cache keeps its cubin.
std::filesystem::path cubin_path(const Source& source, int architecture);

/// The cubin, from the disk cache if it is there. Needs no GPU; safe from several threads.
/// Throws Error with the compiler's log.
std::string compile(const Source& source, int architecture);

struct Extent {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

struct LaunchShape {
  Extent grid;
  Extent block;
  std::size_t shared_bytes = 0;  ///< Dynamic; the limit is raised as needed.
};

/// An `extern "C" __global__` function, loaded on the current device for the process's life.
class Kernel {
 public:
  /// Compiles and loads, or finds the source among those already loaded.
  Kernel(const Source& source, const char* name);

  template <class... Arguments>
  void launch(const LaunchShape& shape, void* stream, Arguments... arguments) const {
    std::vector<void*> pointers{static_cast<void*>(&arguments)...};
    launch_with(shape, stream, pointers);
  }
  /// `arguments` point to the values, as for cudaLaunchKernel.
  void launch_with(const LaunchShape& shape, void* stream, std::span<void*> arguments) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace poolcheck::gpu
