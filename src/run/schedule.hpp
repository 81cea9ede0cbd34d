#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "run/capacity.hpp"
#include "run/observer.hpp"
#include "run/plan.hpp"

namespace poolcheck::run {

/// Which case each worker runs next, and what has come of each. Safe from several threads.
///
/// A case is shared, which any worker may run beside others, or runs alone on its device once the
/// shared ones are done. A worker stays with one op while it can, since each op costs it a load.
class Schedule {
 public:
  using Clock = std::chrono::steady_clock;

  struct Turn {
    std::size_t job = 0;
    std::size_t task = 0;
    bool warm_up = false;    ///< Only call the kernel, so that it compiles. The case runs later.
    bool opens_job = false;  ///< No worker has had a case of this op before.
    Clock::time_point start;
  };

  using Predicate = std::function<bool(const Job&, const Task&)>;
  Schedule(const std::vector<Job>& jobs, const Predicate& runs_alone, const Predicate& warms_up,
           Observer& observer);

  /// `current` is the job of the worker's last turn.
  std::optional<Turn> take_shared(std::optional<std::size_t> current);
  /// The devices take an op's cases in rotation.
  std::optional<Turn> take_alone(std::size_t device, std::size_t devices);

  /// From now on `take_shared` gives warm-ups too. With one worker they would only add work.
  void allow_warm_ups();
  /// No more turns are given.
  void cancel();
  [[nodiscard]] Pace pace() const;

  // Each turn ends by one of these four.
  void finish(const Turn& turn, report::CaseResult result, bool worker_lost);
  /// The op's cases that have not begun will not run.
  void fail_to_load(const Turn& turn, const std::string& reason);
  /// The case will run again, alone; with `whole_job`, so will the op's other shared cases.
  void defer(const Turn& turn, bool whole_job);
  /// With no result: after a warm-up or an interruption.
  void release(const Turn& turn);

  /// The job's results in its order, once: when it is complete, or at any time if `even_partial`.
  std::optional<std::vector<Finished>> collect(std::size_t job, bool even_partial = false);

 private:
  struct JobState {
    std::deque<std::size_t> shared;
    std::deque<std::size_t> alone;
    std::deque<std::size_t> warm_ups;
    std::vector<std::optional<report::CaseResult>> results;
    std::size_t running = 0;
    bool opened = false;
    bool collected = false;
    std::vector<std::size_t> first_tasks;  ///< The first few to begin.
    std::size_t first_tasks_lost = 0;
    std::size_t losses = 0;
    Seconds time_lost{0};
    std::string why_stopped;
    std::optional<std::string> load_error;
  };

  [[nodiscard]] std::size_t waiting(const JobState& state) const;
  Turn begin(std::size_t job, std::size_t task, bool warm_up);
  void end(const Turn& turn);
  static void note_loss(JobState& state, const Turn& turn);
  static void stop(JobState& state, const std::string& why);
  void fill_in_unrun(const Job& job, JobState& state);

  const std::vector<Job>& jobs_;
  Observer& observer_;
  mutable std::mutex mutex_;
  std::vector<JobState> states_;
  std::vector<Clock::time_point> running_since_;
  std::optional<Clock::time_point> first_start_;
  Seconds worked_{0};
  std::size_t begun_ = 0;
  bool warm_ups_allowed_ = false;
  bool cancelled_ = false;
};

}  // namespace poolcheck::run
