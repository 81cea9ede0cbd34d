#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "judge/expected.hpp"
#include "spec/load.hpp"

namespace poolcheck::judge {

/// An op of one call, from the parts of its spec.
class OneCall {
 public:
  OneCall(const std::string& ref_api, const std::string& signature, Tensors given,
          ref::Function function = {}, const std::string& check = "{}")
      : specs_(spec::load_text("op.yaml",
                               fmt::format("Op: {{ref_api: {}, status: implemented, signature: {}, "
                                           "check: {}, roofline: {{flops: 1, bytes: 1}}}}",
                                           ref_api, signature, check))),
        inputs_(std::move(given)),
        reference_(function ? ref::Reference(op(), std::move(function)) : ref::Reference(op())),
        expected_(reference_, op(), bound(), inputs_) {}

  [[nodiscard]] Tensors answers() const { return expected_.outputs(); }
  [[nodiscard]] Verdict judge(const Tensors& results) const { return expected_.judge(results); }

 private:
  [[nodiscard]] const spec::OpSpec& op() const { return specs_.ops.at(0); }

  [[nodiscard]] spec::Binding bound() const {
    Call call{.op = "Op"};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      call.inputs.push_back(
          {op().inputs.at(i).name, dtype_of(inputs_[i]), inputs_[i].sizes().vec()});
    }
    spec::Binding binding = spec::bind(op(), call);
    INFO(binding.reason);
    REQUIRE(binding.outcome == spec::Outcome::accepted);
    return binding;
  }

  spec::SpecSet specs_;
  Tensors inputs_;
  ref::Reference reference_;
  Expected expected_;
};

inline at::Tensor wave(const Shape& shape) {
  return at::arange(element_count(shape), at::kFloat).sin().view(shape);
}

inline std::string matrices(const std::string& more = "") {
  return R"({inputs: {input: &m {dtype: float32, shape: "[M, N]"}}, outputs: {output: *m})" + more +
         "}";
}

}  // namespace poolcheck::judge
