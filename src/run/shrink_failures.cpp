#include "run/shrink_failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/files.hpp"
#include "cases/case_file.hpp"
#include "cases/shrink.hpp"
#include "report/failures.hpp"
#include "run/interrupt.hpp"

namespace poolcheck::run {
namespace {

using Clock = std::chrono::steady_clock;

// For each op. A wrong value takes milliseconds a try, a crash a new worker, a hang its timeout.
constexpr Seconds kTimeToShrink{8};

// A failure that comes by chance must come this many times running, or the saved case would
// often pass.
constexpr int kRunsOfChanceFailure = 3;

/// Whether a smaller call would tell the kernel's author more. `replay` times nothing, so it could
/// not show a fault of the timed calls.
bool worth_a_case_file(const report::CaseResult& result) {
  static const std::set<Code> not_the_call = {Code::load_failed, Code::worker_error,
                                              Code::unsupported, Code::wrong_when_timed,
                                              Code::measurement_failed};
  return (result.status == Status::fail || result.status == Status::error) &&
         !not_the_call.contains(result.code);
}

/// The search for one kind of failure.
class Search {
 public:
  Search(Supervisor& supervisor, const spec::OpSpec& op, report::Symptom symptom, Seconds time)
      : supervisor_(supervisor),
        op_(op),
        symptom_(std::move(symptom)),
        by_chance_(symptom_.code == Code::nondeterministic || !op.check.deterministic),
        time_(time) {}

  cases::Case smallest(cases::Case item) {
    const auto fails = [this](const cases::Case& candidate) { return still_fails(candidate); };
    if (!item.huge) item = cases::shrink(op_, item, fails);
    item.workload.reset();
    if (!cases::fits_literal(item)) return item;
    // Written-out values are the drawn ones, so the literal case fails as the drawn one did.
    const std::optional<cases::Case> literal = written_out(item);
    if (!literal) return item;
    // Zeros and ones add up exactly in any order, so they would only hide a rounding error.
    if (by_chance_ || symptom_.error_kind == report::ErrorKind::precision ||
        cases::has_fixed_values(op_, item)) {
      return *literal;
    }
    return written_out(cases::simplify_values(*literal, fails)).value_or(*literal);
  }

 private:
  bool still_fails(const cases::Case& candidate) {
    for (int runs = by_chance_ ? kRunsOfChanceFailure : 1; runs > 0; --runs) {
      if (!fails_once(candidate)) return false;
    }
    return true;
  }

  bool fails_once(cases::Case candidate) {
    const Seconds next_try = symptom_.code == Code::timeout ? supervisor_.timeout() : Seconds(0);
    if (stopped_ || Clock::now() - start_ + next_try > time_) return false;
    candidate.workload.reset();  // Else it would be measured, perhaps beside other workers.
    return unless_stopped(
        [&] { return report::symptom_of(supervisor_.run(candidate)) == symptom_; });
  }

  std::optional<cases::Case> written_out(const cases::Case& item) {
    return unless_stopped([&] { return supervisor_.literal(item); });
  }

  /// What the search has found so far is still worth saving when it cannot go on.
  template <class Step>
  std::invoke_result_t<Step> unless_stopped(const Step& step) {
    try {
      if (!stopped_) return step();
    } catch (const Interrupted&) {
      stopped_ = true;
    } catch (const LoadFailed&) {
      stopped_ = true;
    }
    return {};
  }

  Supervisor& supervisor_;
  const spec::OpSpec& op_;
  report::Symptom symptom_;
  bool by_chance_;
  Seconds time_;
  Clock::time_point start_ = Clock::now();
  bool stopped_ = interrupted();
};

/// Named by its content too, so that shards and later runs do not overwrite it with another case.
std::string file_name(const cases::Case& item, Code code) {
  std::string stem = fmt::format("{:.80}-{}", item.call.op, to_string(code));
  std::ranges::replace_if(
      stem, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '_'; }, '-');
  return fmt::format("{}-{:.6}.json", stem, fingerprint(cases::format_case(item)));
}

}  // namespace

std::vector<Diagnostic> shrink_failures(const Job& job, std::vector<Finished>& finished,
                                        Supervisor& supervisor, const std::filesystem::path& folder,
                                        Observer& observer) {
  std::map<report::Symptom, std::vector<Finished*>> by_symptom;
  for (Finished& one : finished) {
    if (worth_a_case_file(one.result)) by_symptom[report::symptom_of(one.result)].push_back(&one);
  }
  std::vector<Diagnostic> warnings;
  for (const auto& [symptom, failures] : by_symptom) {
    observer.show(job.op->name + ": looking for the smallest failing calls");
    const Clock::time_point began = Clock::now();
    Finished* start = std::ranges::min(failures, {}, [&](const Finished* failure) {
      return size_of(bind_case(*job.op, failure->task->item));
    });
    Search search(supervisor, *job.op, symptom, kTimeToShrink / by_symptom.size());
    const cases::Case smallest = search.smallest(start->task->item);
    start->result.phase_seconds["shrink"] = Seconds(Clock::now() - began).count();
    std::string file = folder / file_name(smallest, symptom.code);
    try {
      write_new_file(file, cases::format_case(smallest));
    } catch (const UsageError& error) {
      file.clear();
      warnings.push_back({.severity = Severity::warning,
                          .code = "failure-not-saved",
                          .op = job.op->name,
                          .message = error.what(),
                          .fix = "name a folder that can be written with --failures"});
    }
    for (Finished* failure : failures) {
      failure->result.smallest = cases::describe(smallest.call);
      failure->result.replay_file = file;
    }
  }
  return warnings;
}

}  // namespace poolcheck::run
