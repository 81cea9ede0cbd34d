#pragma once

#include <map>
#include <optional>

#include "judge/answer.hpp"
#include "judge/emulation.hpp"

namespace poolcheck::judge {

/// The bound for an op whose arithmetic poolcheck does not know. It reruns the reference with the
/// roundings of a level; the spread of those runs about the exact answer is each element's sigma.
///
/// Runs are added only while a kernel does not pass. Sigma is always taken as if the missing runs
/// had made no error, so it can only grow, and an early pass is one that all the runs would give.
class MeasuredBound {
 public:
  /// `elements` counts the results of the whole call, of which `problem` may be a part.
  MeasuredBound(Problem problem, const Formats& formats, double elements);

  /// What is right at this level, by the runs so far. `sigmas` replaces the limit on one element.
  [[nodiscard]] Answers answers(Precision level, std::optional<double> sigmas = {}) const;
  /// Makes some more runs. False if all have been made.
  bool refine(Precision level);
  /// For each result, the root mean square of its errors in sigmas, over the most that is allowed.
  [[nodiscard]] std::vector<double> spread_over_limit(Precision level, const Tensors& actual) const;
  /// Whether the runs so far show that further ones cannot make these results pass.
  [[nodiscard]] bool is_out_of_reach(Precision level, const Tensors& actual) const;

  /// Whether the level rounds anything in this reference that the one before it does not.
  bool adds_rounding(Precision level);
  /// Frees the tensors that only further runs need.
  void release() { recording_.reset(); }

 private:
  /// What the runs of one level found of one result.
  struct Spread {
    at::Tensor squared_errors;
    Tensors samples;       ///< Some of the errors of each run.
    at::Tensor undefined;  ///< Where rounding or overflow alone can give any value.
    at::Tensor low, high;  ///< The values on either side of the edges. Undefined for none.
    at::Tensor flushed;    ///< How far flushing to zero moves it.
    decltype(Answer::also_right) also_right;
  };
  struct Level {
    int runs = 0;
    std::vector<Spread> results;
    decltype(Answer::reorder) reorder;
  };

  [[nodiscard]] Rerun rerun() const;
  Recording& recording();
  void add_range(Precision precision, Level& level);
  void add_noisy_run(Precision precision, Level& level);
  void add_edges(Level& level);
  [[nodiscard]] at::Tensor sigma(const Spread& spread) const;

  Problem problem_;
  Formats formats_;
  double limit_;    ///< On one element's error, in sigmas.
  Tensors plain_;   ///< The reference's own answer.
  Tensors centre_;  ///< The same, but where skipping zeros makes a non-finite one finite.
  Tensors spread_nan_;
  bool finite_inputs_ = true;  ///< Set with the recording.
  bool infinity_may_be_nan_ = false;
  std::optional<Recording> recording_;
  std::map<Precision, Level> levels_;
};

}  // namespace poolcheck::judge
