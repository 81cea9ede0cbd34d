#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "gpu/jit.hpp"
#include "kernels/common/portable.hpp"

namespace poolcheck::kernels {

/// One GPU launch, as text and numbers: making it needs no GPU.
struct Launch {
  std::string path;                  ///< "general", or "tuned:<name>".
  std::vector<std::string> headers;  ///< The embedded files that define what `statement` uses.
  /// The kernel's body. It sees `tensors` and `argument`.
  std::string statement;
  i64 blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
  /// How many a thread is invited to use. Left at 0, the compiler redoes work to stay near 32.
  int registers = 0;
  int cluster = 1;  ///< This many neighbouring blocks run at once, and can meet.
  std::string argument_type = "Nothing";
  std::vector<std::byte> argument{1};

  template <class Argument>
  void set_argument(std::string type, const Argument& value) {
    argument_type = std::move(type);
    argument.resize(sizeof(value));
    std::memcpy(argument.data(), &value, sizeof(value));
  }
};

std::string spell_ints(std::string_view type, std::span<const int> values);

/// A struct of ints as a constant expression, to be a template's argument.
template <class Config>
std::string spell(std::string_view type, const Config& config) {
  return spell_ints(type, std::bit_cast<std::array<int, sizeof(Config) / sizeof(int)>>(config));
}

/// A general path: `compute` names a function of (tensors, argument, begin, end).
Launch general_launch(std::string header, std::string_view compute, std::string_view count,
                      i64 outputs);

/// The name that profilers show.
std::string kernel_name(const Launch& launch);
gpu::Source source_of(const Launch& launch);
void start(const gpu::Kernel& kernel, const Launch& launch, Tensors tensors, void* stream);

}  // namespace poolcheck::kernels
