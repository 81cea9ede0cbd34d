// What a problem's results are held against: its reference, or autograd through a reference.
#pragma once

#include <memory>

#include "check/candidate.hpp"
#include "check/case_inputs.hpp"
#include "judge/expected.hpp"

namespace poolcheck::check {

/// A judge::Expected, with all that it refers to, and with exact float32 arithmetic.
class Expectation {
 public:
  /// `problem` is what the reference is asked. `results` are the kernel's, of which it may give
  /// only some. Throws ref::Refused if the reference does not take the call.
  Expectation(ref::Reference reference, Problem problem, std::vector<TensorDesc> results,
              std::optional<Precision> precision);
  Expectation(const Expectation&) = delete;
  Expectation& operator=(const Expectation&) = delete;

  /// Against the reference, or else against what a case file states.
  [[nodiscard]] judge::Verdict judge(const Tensors& actual,
                                     const cases::Expectation* stated = nullptr) const;
  [[nodiscard]] Tensors outputs() const;

 private:
  ref::Reference reference_;
  Problem problem_;
  std::vector<TensorDesc> results_;
  std::vector<std::size_t> judged_;  ///< For each of the reference's results, its place in those.
  std::optional<judge::Expected> expected_;
};

/// From the op's reference, or else from autograd through that of its forward op.
std::shared_ptr<Expectation> expect(const Candidate& candidate, const CaseInputs& inputs);

/// For a problem of `backward_of`. The outputs in `detached` pass no gradient back.
std::shared_ptr<Expectation> expect_gradients(const Candidate& candidate, Problem backward,
                                              const std::vector<std::size_t>& detached);

}  // namespace poolcheck::check
