#include "author/draft/trials.hpp"

#include <ATen/ops/zeros.h>

#include "ref/reference.hpp"

namespace poolcheck::author {
namespace {

/// Inputs that merely fit each other could ask for many gigabytes in the large example.
constexpr std::int64_t kMostTrialElements = 1 << 22;

std::optional<std::vector<TensorDesc>> try_example(const ref::Reference& reference,
                                                   const ops::Form& form, std::size_t example,
                                                   Dtype dtype) try {
  Tensors inputs;
  for (const ops::Form::Input& input : form.inputs) {
    inputs.push_back(at::zeros(input.examples.at(example), scalar_type(input.dtype.value_or(dtype)))
                         .fill_(input.dtype ? 0 : 1));
  }
  std::vector<Param> params;
  for (const ops::Form::Parameter& param : form.params) {
    if (param.examples) params.push_back({param.name, param.examples->at(example)});
  }
  std::vector<TensorDesc> outputs;
  for (const at::Tensor& output : reference.call(inputs, params)) {
    if (!output.defined()) return std::nullopt;
    outputs.push_back({.dtype = dtype_of(output), .shape = output.sizes().vec()});
  }
  return outputs;
} catch (const ref::Refused&) {
  return std::nullopt;
}

}  // namespace

std::optional<Trials> try_examples(const std::string& ref_api, const ops::Form& form,
                                   std::size_t output_count, bool both) {
  spec::OpSpec op{.ref_api = ref_api};
  for (const auto& input : form.inputs) op.inputs.push_back({.name = input.name});
  for (const auto& param : form.params) op.params.push_back({.name = param.name});
  op.outputs.resize(output_count);
  const ref::Reference reference(op);
  for (std::vector<Dtype> dtypes : {std::vector{Dtype::float16, Dtype::bfloat16, Dtype::float32},
                                    std::vector{Dtype::int32, Dtype::int64}}) {
    const auto small = try_example(reference, form, 0, dtypes.back());
    if (!small) continue;
    if (element_count(small->front().shape) > kMostTrialElements) return std::nullopt;
    const auto large = both ? try_example(reference, form, 1, dtypes.back()) : small;
    if (!large) continue;
    std::erase_if(dtypes, [&](Dtype dtype) { return !try_example(reference, form, 0, dtype); });
    return Trials{dtypes, {*small, *large}, reference.is_pointwise()};
  }
  return std::nullopt;
}

}  // namespace poolcheck::author
