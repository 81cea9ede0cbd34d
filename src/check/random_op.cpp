#include "check/random_op.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "check/case_inputs.hpp"
#include "check/gradients.hpp"
#include "harness/fault.hpp"
#include "judge/random/dropout.hpp"

namespace poolcheck::check {
namespace {

double drop_probability(const Problem& problem) {
  const Params& params = problem.binding.call.params;
  for (const char* name : {"training", "train"}) {
    if (number(param(params, name)) == 0) return 0;
  }
  const std::string& name = problem.op->check.random->p;
  const std::optional<double> p = number(param(params, name));
  if (p && *p >= 0 && *p <= 1) return *p;
  throw harness::Fault(Code::reference_disagrees,
                       fmt::format("the spec accepts {}={}, which is no probability", name,
                                   to_string(param(params, name))));
}

}  // namespace

Problem with_seed(Problem problem, std::uint64_t case_seed, bool another) {
  problem.options.seed = case_seed + (another ? 1 : 0);
  if (!another) return problem;
  const std::string& name = problem.op->check.random->seed;
  Call& call = problem.binding.call;
  // Changing the lowest bit keeps the seed within its type.
  if (const auto* seed = param(call.params, name).get<std::int64_t>()) {
    set_param(call.params, name, {*seed ^ 1});
  } else if (const auto input = index_of(problem.op->inputs, name)) {
    at::Tensor& seed_tensor = problem.inputs[*input];
    if (seed_tensor.defined())
      seed_tensor = lay_out(seed_tensor.bitwise_xor(1), call.inputs[*input]);
  }
  return problem;
}

Judge random_judge(const Problem& problem, const Tensors& other) {
  const spec::OpSpec& op = *problem.op;
  const spec::RandomSpec& random = *op.check.random;
  judge::Dropout dropout{.input = problem.inputs.at(index_of(op.inputs, random.input).value()),
                         .p = drop_probability(problem),
                         .results = ref::results_of(op, problem.binding),
                         .output = index_of(op.outputs, random.output).value(),
                         .mask = index_of(op.outputs, random.mask),
                         .with_other_seed = other};
  for (const TensorDesc& result : dropout.results) {
    if (!result.present || result.name == random.output || result.name == random.mask) continue;
    if (problem.ignores(result.name)) continue;
    throw UsageError(fmt::format(
        "`check.random` says nothing of `{0}`: name it as `mask`, or add `rules: {{{0}: ignore}}`",
        result.name));
  }
  return [dropout = std::move(dropout)](const Tensors& results) { return dropout.judge(results); };
}

}  // namespace poolcheck::check
