#include "run/turns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <future>
#include <iterator>
#include <map>
#include <memory>

#include "cost/statistics.hpp"
#include "report/format.hpp"
#include "run/interrupt.hpp"
#include "run/supervisor.hpp"

namespace poolcheck::run {
namespace {

constexpr int kSamplesPerTurn = 7;

/// One kernel on one case.
struct Entrant {
  std::size_t kernel;
  const Job* job;
  Finished* finished;
  std::vector<cost::TimeSample> samples;
  std::optional<cost::Timing> timing;
  bool dropped = false;
};

/// The entrants of each case that can be compared, by its position. The first kernel's leads.
std::map<int, std::vector<Entrant>> entrants_by_case(std::vector<KernelRun>& kernels) {
  std::map<int, std::vector<Entrant>> by_case;
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    for (Finished& finished : kernels[kernel].finished) {
      if (finished.result.status != Status::pass || !finished.result.cost.time) continue;
      const auto job = std::ranges::find(kernels[kernel].jobs, finished.task->item.call.op,
                                         [](const Job& one) { return one.op->name; });
      by_case[finished.task->position].push_back({kernel, &*job, &finished});
    }
  }
  std::erase_if(by_case, [](const auto& entry) {
    return entry.second.size() < 2 || entry.second.front().kernel != 0;
  });
  return by_case;
}

/// A want of memory, with every kernel's buffers on the GPU at once, is no fault of the kernel.
void drop(Entrant& entrant, Code code, const std::string& reason) {
  entrant.dropped = true;
  report::CaseResult& result = entrant.finished->result;
  if (status_of(code) == Status::skipped || code == Code::out_of_memory) {
    result.assessment.why =
        report::join({result.assessment.why, "not timed in turns: " + reason}, "; ");
    return;
  }
  result.status = status_of(code);
  result.code = code;
  result.reason = "while it was timed in turns: " + reason;
}

void write_verdicts(const std::vector<Entrant>& entrants) {
  const Entrant& first = entrants.front();
  if (first.dropped || !first.timing) return;
  for (const Entrant& entrant : entrants) {
    if (entrant.dropped || !entrant.timing || entrant.timing->median_us <= 0) continue;
    const cost::Timing& time = *entrant.timing;
    entrant.finished->result.comparison = {
        .time = time,
        .speedup = first.timing->median_us / time.median_us,
        .noise_us = cost::noise_us(*first.timing, time),
        .verdict =
            std::string(&entrant == &first ? "baseline"
                                           : cost::name(cost::compare_times(*first.timing, time)))};
  }
}

class Turns {
 public:
  Turns(const std::vector<KernelRun>& kernels, const KernelOptions& options)
      : kernels_(kernels), options_(options), supervisors_(kernels.size()) {}

  void compare(std::vector<Entrant>& entrants) {
    const auto settled = [](const Entrant& one) {
      return one.dropped ||
             (one.timing && (cost::enough_samples(*one.timing) || cost::out_of_time(*one.timing)));
    };
    start_workers(entrants);
    for (std::size_t round = 0;
         !entrants.front().dropped && !std::ranges::all_of(entrants, settled); ++round) {
      // Who goes first rotates, so that no kernel always follows the same one.
      for (std::size_t step = 0; step < entrants.size(); ++step) {
        Entrant& entrant = entrants[(round + step) % entrants.size()];
        const bool too_slow = entrant.timing && cost::out_of_time(*entrant.timing);
        if (!entrant.dropped && !too_slow) take_turn(entrant);
      }
    }
    write_verdicts(entrants);
  }

 private:
  /// Side by side, as each takes seconds.
  void start_workers(std::vector<Entrant>& entrants) {
    std::vector<std::future<void>> starting;
    starting.reserve(entrants.size());
    for (Entrant& entrant : entrants) {
      starting.push_back(std::async(std::launch::async, [this, &entrant] {
        attempt(entrant, [](Supervisor& supervisor) { supervisor.load(); });
      }));
    }
    for (std::future<void>& started : starting) started.get();
  }

  void take_turn(Entrant& entrant) {
    attempt(entrant, [&](Supervisor& supervisor) {
      const auto samples = supervisor.sample(entrant.finished->task->item, kSamplesPerTurn);
      if (samples.empty()) throw SampleFailed(Code::measurement_failed, "it gave no samples");
      std::ranges::copy(samples, std::back_inserter(entrant.samples));
      entrant.timing = cost::summarise(entrant.samples);
    });
  }

  /// Drops the entrant if the step fails.
  void attempt(Entrant& entrant, const std::function<void(Supervisor&)>& step) {
    try {
      Supervisor& supervisor = supervisor_of(entrant.kernel);
      if (!supervisor.is_on(*entrant.job)) supervisor.begin(*entrant.job, {});
      step(supervisor);
    } catch (const SampleFailed& failure) {
      drop(entrant, failure.code(), failure.what());
    } catch (const std::runtime_error& error) {
      // It has loaded before, so this is a GPU with no room for one more process.
      drop(entrant, Code::not_run, error.what());
    }
  }

  Supervisor& supervisor_of(std::size_t kernel) {
    if (!supervisors_[kernel]) {
      WorkerOptions worker = kernels_[kernel].worker;
      // A GPU's counters serve one process at a time, and times need none.
      worker.level = cost::Level::time;
      worker.device = {DeviceChoice::Kind::cuda,
                       parse_devices(options_.device, worker.level).front().index};
      supervisors_[kernel] = std::make_unique<Supervisor>(worker, Seconds(options_.timeout));
    }
    return *supervisors_[kernel];
  }

  const std::vector<KernelRun>& kernels_;
  const KernelOptions& options_;
  std::vector<std::unique_ptr<Supervisor>> supervisors_;
};

}  // namespace

void compare_in_turns(std::vector<KernelRun>& kernels, const KernelOptions& options,
                      Observer& observer) try {
  Turns turns(kernels, options);
  for (auto& [position, entrants] : entrants_by_case(kernels)) {
    if (interrupted()) return;
    const cases::Case& item = entrants.front().finished->task->item;
    observer.show(fmt::format("{} {}: timing the kernels in turns", item.call.op, item.id));
    turns.compare(entrants);
  }
} catch (const Interrupted&) {
  return;  // The cases that were compared keep their verdicts.
}

}  // namespace poolcheck::run
