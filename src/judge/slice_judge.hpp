#pragma once

#include <map>
#include <optional>

#include "judge/comparison.hpp"
#include "judge/criteria.hpp"
#include "judge/measured.hpp"
#include "judge/slices.hpp"

namespace poolcheck::judge {

/// Holds results against the answers of one slice, at any level.
class SliceJudge {
 public:
  /// Calls the reference, and throws as it does, or Refused if it is at odds with the spec. The
  /// results will lie on `device`.
  SliceJudge(Problem problem, const Criteria& criteria, const Slice& slice, at::Device device);

  /// The reference's answer, rounded.
  [[nodiscard]] const at::Tensor& value(std::size_t result) const {
    return accepted_.at(Precision::float32)[result].value();
  }

  /// With `may_stop`, it ends as soon as the level is plainly not met, and the wrong elements of
  /// the comparison are then too many.
  Comparison compare(Precision level, const Tensors& actual, const Tensors& stated, bool may_stop);
  /// Whether the level allows anything here that the tighter ones do not.
  bool adds_rounding(Precision level) { return measured().adds_rounding(level); }
  /// Frees the tensors that only further runs of the reference need.
  void release();

 private:
  MeasuredBound& measured();
  [[nodiscard]] std::vector<Accepted> accepted_from(Answers answers) const;

  Problem problem_;
  const Criteria& criteria_;
  at::Device device_;
  std::optional<MeasuredBound> measured_;
  std::map<Precision, std::vector<Accepted>> accepted_;
};

}  // namespace poolcheck::judge
