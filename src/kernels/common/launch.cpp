#include "kernels/common/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace poolcheck::kernels {

std::string spell_ints(std::string_view type, std::span<const int> values) {
  return fmt::format("{}{{{}}}", type, fmt::join(values, ","));
}

Launch general_launch(std::string header, std::string_view compute, std::string_view count,
                      i64 outputs) {
  constexpr int threads = 128;
  constexpr i64 most_blocks = 1 << 20;  // Past this each thread takes several outputs.
  return {.path = "general",
          .headers = {"kernels/common/general.cuh", std::move(header)},
          .statement = fmt::format("each_output<{}>(tensors, argument, {});", compute, count),
          .blocks = std::min(ceil_div<i64>(outputs, threads), most_blocks),
          .threads = threads};
}

std::string kernel_name(const Launch& launch) {
  std::string name = "poolcheck_" + launch.path;
  std::ranges::replace_if(name, [](char letter) { return letter == ':' || letter == '-'; }, '_');
  return name;
}

gpu::Source source_of(const Launch& launch) {
  static const std::vector<gpu::Header> headers{
#include "kernel_sources.inc"
  };
  constexpr int registers_of_a_multiprocessor = 1 << 16;
  const int resident_blocks = launch.registers == 0
                                  ? 0
                                  : std::clamp(registers_of_a_multiprocessor / launch.registers /
                                                   round_up(launch.threads, 32),
                                               1, 16);
  return {fmt::format(
              R"(#include "{}"
using namespace poolcheck::kernels;
extern "C" __global__ void __launch_bounds__({}, {}){}
{}(const __grid_constant__ Tensors tensors, const __grid_constant__ {} argument) {{
  {}
}}
)",
              fmt::join(launch.headers, "\"\n#include \""), launch.threads, resident_blocks,
              launch.cluster > 1 ? fmt::format(" __cluster_dims__({}, 1, 1)", launch.cluster) : "",
              kernel_name(launch), launch.argument_type, launch.statement),
          headers};
}

void start(const gpu::Kernel& kernel, const Launch& launch, Tensors tensors, void* stream) {
  std::array<void*, 2> arguments{&tensors, const_cast<std::byte*>(launch.argument.data())};
  kernel.launch_with({.grid = {static_cast<unsigned>(launch.blocks)},
                      .block = {static_cast<unsigned>(launch.threads)},
                      .shared_bytes = static_cast<std::size_t>(launch.shared_bytes)},
                     stream, arguments);
}

}  // namespace poolcheck::kernels
