// The rule for ops that rank elements, where PyTorch does not say which of several equal ones wins.

#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros_like.h>

#include "judge/answer.hpp"

namespace poolcheck::judge {
namespace {

at::Tensor sorted_along(const at::Tensor& values, std::int64_t dim) {
  return std::get<0>(values.sort(dim));
}

}  // namespace

at::Tensor repeated_along(const at::Tensor& indices, std::int64_t dim) {
  const auto [sorted, order] = indices.sort(dim);
  const at::Tensor flags = at::zeros_like(indices, at::kBool);
  const std::int64_t pairs = indices.size(dim) - 1;
  const at::Tensor equal = sorted.narrow(dim, 0, pairs).eq(sorted.narrow(dim, 1, pairs));
  flags.narrow(dim, 0, pairs).logical_or_(equal);
  flags.narrow(dim, 1, pairs).logical_or_(equal);
  return at::empty_like(flags).scatter_(dim, order, flags);
}

Answers ranking(const Problem& problem) {
  Answers answers = exact(problem);
  const at::Tensor input = problem.inputs_in(Dtype::float64).front();
  const at::Tensor first = answers.front().bands.front().value;
  if (input.dim() == 0 || first.numel() == 0) return answers;
  const auto* given = param(problem.params, "dim").get<std::int64_t>();
  const std::int64_t dim = given != nullptr ? *given : -1;

  const bool gives_values = problem.description.gives_values;
  if (gives_values && param(problem.params, "sorted") == Literal{false}) {
    answers.front().also_right = [first, dim](const Tensors& actual) {
      return same(sorted_along(actual.front().to(first), dim), sorted_along(first, dim));
    };
  }
  if (gives_values && answers.size() == 1) return answers;

  answers.back().also_right = [=](const Tensors& actual) {
    const auto with_axis = [&](const at::Tensor& output) {
      return (output.dim() < input.dim() ? output.unsqueeze(dim) : output).to(input.device());
    };
    const at::Tensor indices = with_axis(actual.back()).to(at::kLong);
    const at::Tensor in_range = indices.clamp(0, input.size(dim) - 1);
    const at::Tensor values = gives_values ? with_axis(actual.front()) : input.gather(dim, first);
    return same(input.gather(dim, in_range), values)
        .logical_and(indices.eq(in_range))
        .logical_and(repeated_along(indices, dim).logical_not())
        .reshape(first.sizes());
  };
  return answers;
}

}  // namespace poolcheck::judge
