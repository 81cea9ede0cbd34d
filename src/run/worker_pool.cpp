#include "run/worker_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <iterator>
#include <thread>

#include "base/kernel_name.hpp"
#include "report/verdict.hpp"
#include "run/interrupt.hpp"

namespace poolcheck::run {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenLooks{50};
// A first load that takes longer has compiled the kernel, which later ones find in the cache.
constexpr Seconds kLongestLoadFromCache{4};

/// Runs `work` in a thread. If it throws, the other threads get no more turns.
std::future<void> start_thread(Schedule& schedule, std::function<void()> work) {
  return std::async(std::launch::async, [&schedule, work = std::move(work)] {
    try {
      work();
    } catch (...) {
      schedule.cancel();
      throw;
    }
  });
}

/// Such a kernel may compile when it is first called with a shape or a dtype.
bool compiles_when_called(const Job& job) {
  const KernelKind kind = parse_kernel(job.subject.kernel).kind;
  return kind == KernelKind::python || kind == KernelKind::torch_compile;
}

bool is_builtin(const Job& job) {
  return parse_kernel(job.subject.kernel).kind == KernelKind::builtin;
}

std::vector<protocol::ComingCall> builtin_calls(const std::vector<Job>& jobs, cost::Level level) {
  std::vector<protocol::ComingCall> calls;
  for (const Job& job : jobs) {
    if (!job.runnable() || !is_builtin(job)) continue;
    for (const Task& task : job.tasks) {
      if (task.item.waived.empty()) calls.push_back({task.item.call, task.measured()});
    }
  }
  if (level != cost::Level::none)
    std::ranges::stable_partition(calls, &protocol::ComingCall::measured);
  return calls;
}

bool lacked_memory(const report::CaseResult& result) {
  return result.code == Code::too_large || result.code == Code::out_of_memory;
}

}  // namespace

WorkerPool::WorkerPool(const KernelOptions& options, WorkerOptions worker,
                       const std::vector<Job>& jobs, Observer& observer)
    : jobs_(jobs),
      observer_(observer),
      worker_(std::move(worker)),
      devices_(parse_devices(options.device, worker_.level)),
      most_workers_(options.workers),
      starts_all_at_once_(options.workers > 0) {
  if (std::ranges::none_of(jobs, &Job::runnable)) return;
  std::vector<std::future<std::unique_ptr<Supervisor>>> starting;
  for (const DeviceChoice device : devices_) {
    WorkerOptions own = worker_;
    own.device = device;
    // The other workers find these kernels in the cache.
    if (starting.empty() && device.kind != DeviceChoice::Kind::cpu)
      own.builtin_calls = builtin_calls(jobs, own.level);
    starting.push_back(std::async(std::launch::async, [worker = std::move(own), &options] {
      return std::make_unique<Supervisor>(worker, Seconds(options.timeout));
    }));
  }
  for (auto& started : starting) {
    main_workers_.push_back(started.get());
    const std::string& name = main_workers_.back()->machine().device.name;
    if (name != machine()->device.name) {
      throw UsageError(fmt::format("--device {}: a report is about one kind of GPU, not {} and {}",
                                   options.device, machine()->device.name, name));
    }
  }
  if (!starts_all_at_once_) most_workers_ = room_for_workers(*machine(), devices(), cores_);
  // Built-in kernels compile in processes of their own. The rest is quickest in one for each GPU,
  // since a GPU takes longer to turn to another process than to run a small case's kernels.
  measures_first_ =
      machine()->device.kind != "cpu" && std::cmp_less_equal(options.workers, devices()) &&
      std::ranges::all_of(jobs, [](const Job& job) { return !job.runnable() || is_builtin(job); });
  if (measures_first_) most_workers_ = devices();
}

const Machine* WorkerPool::machine() const {
  return main_workers_.empty() ? nullptr : &main_workers_.front()->machine();
}

bool WorkerPool::measures(const Task& task) const {
  return task.measured() && worker_.level != cost::Level::none && machine()->device.kind != "cpu" &&
         machine()->why_no_times.empty();
}

bool WorkerPool::runs_alone(const Job& job, const Task& task) const {
  if (measures_first_) return measures(task);
  return most_workers_ <= devices() || measures(task) ||
         needs_the_machine(size_of(bind_case(*job.op, task.item)), *machine(), most_workers_);
}

std::vector<Finished> WorkerPool::run(Steps steps) {
  steps_ = std::move(steps);
  schedule_.emplace(
      jobs_, [this](const Job& job, const Task& task) { return runs_alone(job, task); },
      [this](const Job& job, const Task& task) {
        return measures(task) && compiles_when_called(job);
      },
      observer_);
  finished_.resize(jobs_.size());
  if (starts_all_at_once_ && most_workers_ > devices()) schedule_->allow_warm_ups();
  // CUPTI is then set up for counting before the generated cases have loaded their many kernels.
  if (measures_first_) run_cases_alone();
  if (schedule_->pace().waiting > 0) run_shared_cases();
  run_cases_alone();

  std::vector<Finished> all;
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    finish_job(job, main_workers_.empty() ? nullptr : main_workers_.front().get(),
               /*even_partial=*/true);
    std::ranges::move(finished_[job], std::back_inserter(all));
  }
  return all;
}

void WorkerPool::run_shared_cases() {
  std::vector<std::future<void>> threads;
  const std::size_t most = std::min(most_workers_, schedule_->pace().waiting);
  const auto start_helper = [&] {
    helpers_started_ = true;
    schedule_->allow_warm_ups();
    threads.push_back(start_thread(*schedule_, [this, number = threads.size()] {
      if (const auto helper = new_helper(number)) take_shared_turns(*helper, Role::helper);
    }));
  };
  for (const auto& supervisor : main_workers_) {
    threads.push_back(start_thread(
        *schedule_, [this, &supervisor] { take_shared_turns(*supervisor, Role::beside_others); }));
  }
  while (starts_all_at_once_ && threads.size() < most) start_helper();
  while (threads.size() < most &&
         threads.front().wait_for(kTimeBetweenLooks) == std::future_status::timeout) {
    const Seconds load(first_load_seconds_);
    if (load < Seconds(0)) continue;
    const Seconds start =
        main_workers_.front()->time_to_start() + std::min(load, kLongestLoadFromCache);
    Pace pace = schedule_->pace();
    pace.elapsed -= load;
    pace.worked -= load;
    while (threads.size() < most && worth_another_worker(pace, threads.size(), start)) {
      start_helper();
    }
  }
  for (std::future<void>& thread : threads) thread.get();
}

std::unique_ptr<Supervisor> WorkerPool::new_helper(std::size_t number) const {
  WorkerOptions options = worker_;
  const DeviceChoice& main = devices_[number % devices_.size()];
  // Under `auto`, a helper that cannot have the GPU would use the CPU.
  options.device = machine()->device.kind == "cpu"
                       ? DeviceChoice(DeviceChoice::Kind::cpu)
                       : DeviceChoice(DeviceChoice::Kind::cuda, main.index);
  options.level = cost::Level::none;
  try {
    return std::make_unique<Supervisor>(options, main_workers_.front()->timeout());
  } catch (const Interrupted&) {
    return nullptr;
  } catch (const std::runtime_error&) {
    return nullptr;  // As on a GPU that admits one process. The main worker does it all.
  }
}

void WorkerPool::take_shared_turns(Supervisor& supervisor, Role role) {
  ++active_workers_;
  std::optional<std::size_t> current;
  while (const auto turn = schedule_->take_shared(current)) {
    current = turn->job;
    const std::size_t active = active_workers_;
    supervisor.limit_threads(active > 1 ? std::max(1, static_cast<int>(cores_ / active)) : 0);
    if (!take_turn(*turn, supervisor, role)) break;
  }
  supervisor.limit_threads(0);
  --active_workers_;
}

void WorkerPool::run_cases_alone() {
  std::vector<std::future<void>> threads;
  threads.reserve(devices());
  for (std::size_t device = 0; device < devices(); ++device) {
    threads.push_back(start_thread(*schedule_, [this, device] {
      while (const auto turn = schedule_->take_alone(device, devices())) {
        if (!take_turn(*turn, *main_workers_[device], Role::alone)) break;
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

/// The first worker on an op prepares all its cases, in the order that they will run. The others
/// find that work in the cache.
std::vector<cases::Case> WorkerPool::cases_ahead(const Schedule::Turn& turn, Role role) const {
  // These were queued when the first worker started.
  if (is_builtin(jobs_[turn.job])) return {};
  std::vector<cases::Case> items;
  std::vector<cases::Case> later;
  for (const Task& task : jobs_[turn.job].tasks) {
    const bool wanted = turn.opens_job || (role == Role::alone && measures(task));
    if (!wanted || !task.item.waived.empty()) continue;
    (role != Role::alone && measures(task) ? later : items).push_back(task.item);
  }
  std::ranges::move(later, std::back_inserter(items));
  return items;
}

bool WorkerPool::take_turn(const Schedule::Turn& turn, Supervisor& supervisor, Role role) {
  try {
    run_turn(turn, supervisor, role);
  } catch (const LoadFailed& failure) {
    if (role == Role::helper) {
      // It may have lacked only memory. Whether the kernel loads is for a main worker to find.
      schedule_->defer(turn, /*whole_job=*/true);
    } else {
      schedule_->fail_to_load(turn, failure.what());
      const std::scoped_lock lock(mutex_);
      load_status_ = std::min(load_status_.value_or(failure.status()), failure.status());
    }
  } catch (const Interrupted&) {
    schedule_->release(turn);
    schedule_->cancel();
    return false;
  }
  finish_job(turn.job, &supervisor, /*even_partial=*/false);
  return true;
}

void WorkerPool::run_turn(const Schedule::Turn& turn, Supervisor& supervisor, Role role) {
  const Job& job = jobs_[turn.job];
  const Task& task = job.tasks[turn.task];
  observer_.show(fmt::format("{} {}", job.op->name, task.item.id));
  if (!supervisor.is_on(job)) supervisor.begin(job, cases_ahead(turn, role));
  supervisor.load();
  if (first_load_seconds_ < 0) {
    first_load_seconds_ = Seconds(Schedule::Clock::now() - turn.start).count();
  }
  if (turn.warm_up) {
    supervisor.warm_up(task.item);
    schedule_->release(turn);
    return;
  }
  report::CaseResult result = steps_.run_case(supervisor, task);
  // Other workers may have taken the memory or the time that it needed. A hang is costly, so the
  // op's other cases wait too.
  const bool hung = result.code == Code::timeout;
  if (role != Role::alone && helpers_started_ && (hung || lacked_memory(result))) {
    schedule_->defer(turn, /*whole_job=*/hung);
    // A worker lists what it loaded once for each load, perhaps on the result that is dropped.
    supervisor.begin(job, {});
    return;
  }
  // A helper does not measure, and would give that as the reason.
  if (role == Role::helper && result.status == Status::pass) {
    const std::string& why = machine()->why_no_times;
    result.cost = cost::not_measured(why.empty() ? "only declared workloads are measured" : why);
  }
  schedule_->finish(turn, std::move(result), supervisor.lost_worker());
}

void WorkerPool::finish_job(std::size_t job, Supervisor* supervisor, bool even_partial) {
  std::optional<std::vector<Finished>> finished = schedule_->collect(job, even_partial);
  if (!finished || finished->empty()) return;
  if (steps_.finish_job) steps_.finish_job(jobs_[job], *finished, supervisor);
  finished_[job] = std::move(*finished);
  if (jobs_[job].runnable()) observer_.finish(jobs_[job].op->name);
}

ExitStatus exit_status(const report::Report& report, std::optional<ExitStatus> load_status) {
  const bool other_faults =
      std::ranges::any_of(report.cases,
                          [](const report::CaseResult& result) {
                            return report::failed(result) && result.code != Code::load_failed;
                          }) ||
      std::ranges::count(report.diagnostics, Severity::error, &Diagnostic::severity) > 0;
  return load_status && !other_faults ? *load_status : report::exit_status(report);
}

}  // namespace poolcheck::run
