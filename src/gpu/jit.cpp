#include "gpu/jit.hpp"

#include <fmt/format.h>
#include <nvrtc.h>

#include <map>
#include <mutex>

#include "base/files.hpp"
#include "base/nvrtc_options.hpp"
#include "gpu/compile_queue.hpp"
#include "gpu/device.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS)
    throw Error(fmt::format("NVRTC failed: {}", nvrtcGetErrorString(status)));
}

nvrtcProgram create_program(const Source& source) {
  // NVRTC wants C strings, which a string_view does not promise.
  std::vector<std::string> owned;
  owned.reserve(2 * source.headers.size());
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const Header& header : source.headers) {
    names.push_back(owned.emplace_back(header.name).c_str());
    texts.push_back(owned.emplace_back(header.text).c_str());
  }
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, source.text.c_str(), "kernel.cu",
                                 static_cast<int>(names.size()), texts.data(), names.data()));
  return program;
}

std::string run_nvrtc(const Source& source, int architecture) {
  nvrtcProgram program = create_program(source);
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const std::string target = fmt::format("--gpu-architecture=sm_{}{}", architecture,
                                         source.this_architecture_only ? "a" : "");
  std::vector<const char*> options = {target.c_str(), "-I" POOLCHECK_CUDA_INCLUDE,
                                      "-I" POOLCHECK_CUDA_INCLUDE "/cccl"};
  options.insert(options.end(), kNvrtcOptions.begin(), kNvrtcOptions.end());
#if CUDART_VERSION >= 12090
  // NVRTC would keep a second copy of each cubin in a cache of its own.
  options.push_back("--no-cache");
#endif
  std::size_t size = 0;
  if (nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    check_nvrtc(nvrtcGetProgramLogSize(program, &size));
    std::string log(size, '\0');
    check_nvrtc(nvrtcGetProgramLog(program, log.data()));
    throw Error(fmt::format("NVRTC could not compile a kernel:\n{}", log.c_str()));
  }
  check_nvrtc(nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, '\0');
  check_nvrtc(nvrtcGetCUBIN(program, cubin.data()));
  return cubin;
}

/// Threads that want the same cubin wait for one compilation.
std::mutex& mutex_for(const std::filesystem::path& cubin) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::mutex> mutexes;
  const std::scoped_lock lock(mutex);
  return mutexes[cubin];
}

}  // namespace

std::string content_key(const Source& source) {
  std::string parts = fingerprint(source.text) + (source.this_architecture_only ? "a" : "");
  for (const char* option : kNvrtcOptions) parts += option;
  for (const Header& header : source.headers) {
    parts += fingerprint(header.name) + fingerprint(header.text);
  }
  return fingerprint(parts);
}

std::filesystem::path cubin_path(const Source& source, int architecture) {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor));
  return cache_dir() / "cubins" /
         fmt::format("{}-sm{}-nvrtc{}.{}.cubin", content_key(source), architecture, major, minor);
}

std::string compile(const Source& source, int architecture) {
  const std::filesystem::path path = cubin_path(source, architecture);
  wait_for_compiler(path);
  const std::scoped_lock lock(mutex_for(path));
  if (std::filesystem::exists(path)) return read_file(path);
  std::string cubin = run_nvrtc(source, architecture);
  write_file_atomically(path, cubin);
  return cubin;
}

Kernel::Kernel(const Source& source, const char* name) {
  static std::mutex mutex;
  struct Library {
    std::string cubin;  ///< Lazy loading may read it at any later time.
    cudaLibrary_t handle = nullptr;
  };
  // Never unloaded: CUPTI 13.0 goes on using a module that it has patched, and crashes.
  static std::map<std::string, Library> libraries;
  const std::string key = content_key(source);
  const std::scoped_lock lock(mutex);
  Library& library = libraries[key];
  if (library.handle == nullptr) {
    library.cubin = compile(source, current_device().architecture);
    POOLCHECK_CALL(cudaLibraryLoadData, &library.handle, library.cubin.data(), nullptr, nullptr, 0,
                   nullptr, nullptr, 0);
  }
  cudaKernel_t kernel = nullptr;
  POOLCHECK_CALL(cudaLibraryGetKernel, &kernel, library.handle, name);
  handle_ = kernel;
}

void Kernel::launch_with(const LaunchShape& shape, void* stream, std::span<void*> arguments) const {
  // A block has 48 KiB by default, which its static shared memory also draws on.
  if (shape.shared_bytes > std::size_t{32} * 1024) {
    POOLCHECK_CALL(cudaFuncSetAttribute, handle_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                   static_cast<int>(shape.shared_bytes));
  }
  const auto to_dim3 = [](Extent extent) { return dim3(extent.x, extent.y, extent.z); };
  POOLCHECK_CALL(cudaLaunchKernel, handle_, to_dim3(shape.grid), to_dim3(shape.block),
                 arguments.data(), shape.shared_bytes, static_cast<cudaStream_t>(stream));
}

}  // namespace poolcheck::gpu
