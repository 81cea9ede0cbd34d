#pragma once

#include <functional>
#include <vector>

#include "check/machine.hpp"
#include "check/phase_timer.hpp"
#include "check/problem.hpp"
#include "check/python_runner.hpp"
#include "gpu/measure.hpp"
#include "judge/expected.hpp"

namespace poolcheck::check {

/// Holds a call's results against what is expected of them.
using Judge = std::function<judge::Verdict(const Tensors& results)>;

/// Where the worker keeps tensors and runs the reference: the kernel's GPU, if LibTorch can use it.
at::Device reference_device(const Machine& machine);

/// Sets the problem up in a baseline's process. Nothing that it gives is kept or judged.
void start_unjudged(const Machine& machine, PythonRunner& runner, const Problem& problem);

/// One problem in the harness, from its first call to its last measured one. A runner holds one at
/// a time. Every member throws harness::Fault when the kernel does not pass.
class KernelCall {
 public:
  /// Makes the decoy call and the one to be judged. `python` is `runner` or null.
  KernelCall(const Machine& machine, harness::Runner& runner, PythonRunner* python, Problem problem,
             PhaseTimer& phases);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// As ref::results_of orders them. They change with each call that gives other bits.
  [[nodiscard]] const Tensors& results() const { return results_; }
  [[nodiscard]] const protocol::Checked& checked() const { return checked_; }
  [[nodiscard]] const protocol::Observed& observed() const { return observed_; }
  /// The one that failed, or else the least precise so far.
  [[nodiscard]] const judge::Verdict& verdict() const { return verdict_; }

  /// Judges the results, and repeats the call.
  void verify(Judge judge);

  /// After `verify`.
  std::vector<cost::TimeSample> sample_times(int count);
  cost::Counters read_counters();

 private:
  void judge_results();
  void require_right(std::string_view when) const;
  void judge_measured();

  harness::Runner& runner_;
  Problem problem_;
  PhaseTimer& phases_;
  bool on_gpu_;
  std::vector<TensorDesc> described_;  ///< The results.
  Tensors results_;
  protocol::Checked checked_;
  protocol::Observed observed_;
  Judge judge_;
  judge::Verdict verdict_;
};

}  // namespace poolcheck::check
