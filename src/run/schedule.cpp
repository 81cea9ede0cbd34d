#include "run/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace poolcheck::run {
namespace {

// Each loss costs a new worker, a second or more, and a hang its timeout as well. An op is given up
// only if its kernel has never returned, or the wait has grown too long.
constexpr std::size_t kLossesFromTheStart = 8;
constexpr std::size_t kLossesWorthAnyWait = 2;
constexpr Seconds kLongestWait{180};

report::CaseResult not_run(const Job& job, const Task& task, Code code, const std::string& reason) {
  return result_without_run(task.item, bind_case(*job.op, task.item), status_of(code), code,
                            reason);
}

}  // namespace

Schedule::Schedule(const std::vector<Job>& jobs, const Predicate& runs_alone,
                   const Predicate& warms_up, Observer& observer)
    : jobs_(jobs), observer_(observer) {
  for (const Job& job : jobs) {
    JobState& state = states_.emplace_back();
    for (const Task& task : job.tasks) {
      const std::size_t index = state.results.size();
      std::optional<report::CaseResult>& result = state.results.emplace_back();
      if (!job.runnable()) {
        observer.count(result.emplace(not_run(job, task, job.skip_code, job.skip_reason)));
      } else if (!task.item.waived.empty()) {
        observer.count(result.emplace(not_run(job, task, Code::waived, task.item.waived)));
      } else {
        (runs_alone(job, task) ? state.alone : state.shared).push_back(index);
        if (warms_up(job, task)) state.warm_ups.push_back(index);
      }
    }
  }
}

std::size_t Schedule::waiting(const JobState& state) const {
  return state.shared.size() + (warm_ups_allowed_ ? state.warm_ups.size() : 0);
}

std::optional<Schedule::Turn> Schedule::take_shared(std::optional<std::size_t> current) {
  const std::scoped_lock lock(mutex_);
  if (cancelled_ || states_.empty()) return std::nullopt;
  if (!current || waiting(states_[*current]) == 0) {
    auto next = std::ranges::find_if(
        states_, [&](const JobState& state) { return !state.opened && waiting(state) > 0; });
    if (next == states_.end()) {
      next = std::ranges::max_element(states_, {}, [&](const JobState& state) {
        return static_cast<double>(waiting(state)) / static_cast<double>(state.running + 1);
      });
    }
    if (waiting(*next) == 0) return std::nullopt;
    current = next - states_.begin();
  }
  JobState& state = states_[*current];
  // Warm-ups take longest, so they go first.
  const bool warm_up = warm_ups_allowed_ && !state.warm_ups.empty();
  std::deque<std::size_t>& queue = warm_up ? state.warm_ups : state.shared;
  const std::size_t task = queue.front();
  queue.pop_front();
  return begin(*current, task, warm_up);
}

std::optional<Schedule::Turn> Schedule::take_alone(std::size_t device, std::size_t devices) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t job = 0; job < states_.size() && !cancelled_; ++job) {
    std::deque<std::size_t>& queue = states_[job].alone;
    const auto next =
        std::ranges::find_if(queue, [&](std::size_t task) { return task % devices == device; });
    if (next == queue.end()) continue;
    const std::size_t task = *next;
    queue.erase(next);
    return begin(job, task, /*warm_up=*/false);
  }
  return std::nullopt;
}

Schedule::Turn Schedule::begin(std::size_t job, std::size_t task, bool warm_up) {
  JobState& state = states_[job];
  const Turn turn{job, task, warm_up, !std::exchange(state.opened, true), Clock::now()};
  ++state.running;
  if (!warm_up && state.first_tasks.size() < kLossesFromTheStart) state.first_tasks.push_back(task);
  running_since_.push_back(turn.start);
  if (!first_start_) first_start_ = turn.start;
  ++begun_;
  return turn;
}

void Schedule::end(const Turn& turn) {
  --states_[turn.job].running;
  running_since_.erase(std::ranges::find(running_since_, turn.start));
  worked_ += Clock::now() - turn.start;
}

void Schedule::allow_warm_ups() {
  const std::scoped_lock lock(mutex_);
  warm_ups_allowed_ = true;
}

void Schedule::cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
}

Pace Schedule::pace() const {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  Pace pace{.elapsed = now - first_start_.value_or(now), .worked = worked_, .begun = begun_};
  for (const Clock::time_point start : running_since_) pace.worked += now - start;
  for (const JobState& state : states_) pace.waiting += waiting(state);
  return pace;
}

void Schedule::finish(const Turn& turn, report::CaseResult result, bool worker_lost) {
  const std::scoped_lock lock(mutex_);
  end(turn);
  JobState& state = states_[turn.job];
  observer_.count(result);
  state.results[turn.task] = std::move(result);
  if (worker_lost) note_loss(state, turn);
}

void Schedule::note_loss(JobState& state, const Turn& turn) {
  ++state.losses;
  state.time_lost += Clock::now() - turn.start;
  if (std::ranges::count(state.first_tasks, turn.task) > 0) ++state.first_tasks_lost;
  if (state.first_tasks_lost == kLossesFromTheStart) {
    stop(state, fmt::format("the first {} cases all crashed or hung", kLossesFromTheStart));
  } else if (state.losses > kLossesWorthAnyWait && state.time_lost >= kLongestWait) {
    stop(state, fmt::format("crashes and hangs have taken {:.0f} s", kLongestWait.count()));
  }
}

void Schedule::stop(JobState& state, const std::string& why) {
  state.why_stopped = why;
  state.shared.clear();
  state.alone.clear();
  state.warm_ups.clear();
}

void Schedule::fail_to_load(const Turn& turn, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  end(turn);
  states_[turn.job].load_error = reason;
  stop(states_[turn.job], "the kernel was not loaded");
}

void Schedule::defer(const Turn& turn, bool whole_job) {
  const std::scoped_lock lock(mutex_);
  end(turn);
  JobState& state = states_[turn.job];
  if (!state.why_stopped.empty()) return;
  if (!turn.warm_up) {
    std::erase(state.first_tasks, turn.task);
    state.alone.push_back(turn.task);
  }
  if (whole_job) {
    state.alone.insert(state.alone.end(), state.shared.begin(), state.shared.end());
    state.shared.clear();
    state.warm_ups.clear();
  }
  std::ranges::sort(state.alone);
}

void Schedule::release(const Turn& turn) {
  const std::scoped_lock lock(mutex_);
  end(turn);
}

void Schedule::fill_in_unrun(const Job& job, JobState& state) {
  std::optional<std::string> load_error = state.load_error;
  for (std::size_t task = 0; task < job.tasks.size(); ++task) {
    std::optional<report::CaseResult>& result = state.results[task];
    const bool counted = result.has_value();
    // Other workers may have run ahead of the verdict, which one worker would not have.
    const bool ran_ahead = counted && result->code != Code::waived &&
                           state.first_tasks_lost == kLossesFromTheStart &&
                           std::ranges::count(state.first_tasks, task) == 0;
    if (counted && !ran_ahead) continue;
    result = load_error ? not_run(job, job.tasks[task], Code::load_failed, *load_error)
                        : not_run(job, job.tasks[task], Code::not_run, state.why_stopped);
    load_error.reset();
    if (!counted) observer_.count(*result);
  }
}

std::optional<std::vector<Finished>> Schedule::collect(std::size_t job, bool even_partial) {
  const std::scoped_lock lock(mutex_);
  JobState& state = states_[job];
  const bool complete =
      state.running == 0 &&
      (!state.why_stopped.empty() ||
       std::ranges::all_of(state.results, [](const auto& result) { return result.has_value(); }));
  if (state.collected || !(complete || even_partial)) return std::nullopt;
  state.collected = true;
  if (!state.why_stopped.empty()) fill_in_unrun(jobs_[job], state);
  std::vector<Finished> finished;
  for (std::size_t task = 0; task < state.results.size(); ++task) {
    std::optional<report::CaseResult>& result = state.results[task];
    if (!result) continue;
    result->position = jobs_[job].tasks[task].position;
    result->kernel = jobs_[job].subject.kernel;
    finished.push_back({&jobs_[job].tasks[task], std::move(*result)});
  }
  return finished;
}

}  // namespace poolcheck::run
