#include "check/exact_arithmetic.hpp"

#include <ATen/Context.h>

#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace poolcheck::check {
namespace {

using Backend = at::Float32Backend;
using Op = at::Float32Op;

constexpr auto kSettings = std::to_array<std::pair<Backend, Op>>({{Backend::CUDA, Op::MATMUL},
                                                                  {Backend::CUDA, Op::CONV},
                                                                  {Backend::CUDA, Op::RNN},
                                                                  {Backend::MKLDNN, Op::MATMUL},
                                                                  {Backend::MKLDNN, Op::CONV},
                                                                  {Backend::MKLDNN, Op::RNN}});

}  // namespace

const std::vector<std::string>& arithmetic_variables() {
  static const std::vector<std::string> names{"NVIDIA_TF32_OVERRIDE", "ONEDNN_DEFAULT_FPMATH_MODE",
                                              "DNNL_DEFAULT_FPMATH_MODE"};
  return names;
}

std::vector<std::string> take_arithmetic_variables() {
  std::vector<std::string> taken;
  for (const std::string& name : arithmetic_variables()) {
    const char* value = std::getenv(name.c_str());
    // 0 forbids TF32, which does the reference no harm.
    if (value == nullptr || std::string_view(value) == "0") continue;
    taken.push_back(name + "=" + value);
    unsetenv(name.c_str());
  }
  return taken;
}

ExactArithmetic::ExactArithmetic() {
  for (const auto& [backend, op] : kSettings) {
    saved_.push_back(static_cast<int>(at::globalContext().float32Precision(backend, op)));
    at::globalContext().setFloat32Precision(backend, op, at::Float32Precision::IEEE);
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): LibTorch takes back the values that it gave.
ExactArithmetic::~ExactArithmetic() {
  for (std::size_t i = 0; i < kSettings.size(); ++i) {
    at::globalContext().setFloat32Precision(kSettings[i].first, kSettings[i].second,
                                            static_cast<at::Float32Precision>(saved_[i]));
  }
}

}  // namespace poolcheck::check
