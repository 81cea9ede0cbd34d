#include "check/expectation.hpp"

#include <ATen/ops/zeros_like.h>

#include <algorithm>

#include "check/exact_arithmetic.hpp"
#include "check/gradients.hpp"
#include "ref/gradient.hpp"

namespace poolcheck::check {

Expectation::Expectation(ref::Reference reference, Problem problem, std::vector<TensorDesc> results,
                         std::optional<Precision> precision)
    : reference_(std::move(reference)), problem_(std::move(problem)), results_(std::move(results)) {
  for (const TensorDesc& result : results_of(problem_)) {
    judged_.push_back(std::ranges::find(results_, result.name, &TensorDesc::name) -
                      results_.begin());
  }
  const ExactArithmetic exact;
  expected_.emplace(reference_, *problem_.op, problem_.binding, problem_.inputs, precision);
}

judge::Verdict Expectation::judge(const Tensors& actual, const cases::Expectation* stated) const {
  Tensors judged;
  for (const std::size_t place : judged_) judged.push_back(actual.at(place));
  const ExactArithmetic exact;
  judge::Verdict verdict =
      stated == nullptr ? expected_->judge(judged) : expected_->judge(judged, *stated);
  std::vector<report::OutputResult> outputs;
  outputs.reserve(results_.size());
  for (const TensorDesc& result : results_) outputs.push_back({result});
  for (std::size_t i = 0; i < verdict.outputs.size(); ++i) {
    outputs[judged_[i]] = std::move(verdict.outputs[i]);
  }
  verdict.outputs = std::move(outputs);
  return verdict;
}

Tensors Expectation::outputs() const {
  const ExactArithmetic exact;
  return expected_->outputs();
}

std::shared_ptr<Expectation> expect(const Candidate& candidate, const CaseInputs& inputs) {
  if (candidate.reference) {
    return std::make_shared<Expectation>(*candidate.reference, inputs.problem,
                                         results_of(inputs.problem), candidate.precision);
  }
  const Problem backward = without_saved_tensors(inputs.problem, inputs.forward.value());
  return std::make_shared<Expectation>(
      ref::gradient_of(*candidate.forward.reference, *candidate.forward.op, *backward.op), backward,
      results_of(inputs.problem), candidate.precision);
}

std::shared_ptr<Expectation> expect_gradients(const Candidate& candidate, Problem backward,
                                              const std::vector<std::size_t>& detached) {
  const std::vector<std::size_t>& outputs = backward.options.backward->outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    at::Tensor& gradient = backward.inputs[candidate.op->inputs.size() + i];
    if (std::ranges::count(detached, outputs[i]) > 0) gradient = at::zeros_like(gradient);
  }
  return std::make_shared<Expectation>(
      ref::gradient_of(*candidate.reference, *candidate.op, *backward.op), backward,
      results_of(backward), candidate.precision);
}

}  // namespace poolcheck::check
