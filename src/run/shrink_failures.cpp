#include "run/shrink_failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/files.hpp"
#include "cases/case_file.hpp"
#include "cases/shrink.hpp"
#include "run/interrupt.hpp"

namespace poolcheck::run {
namespace {

using Clock = std::chrono::steady_clock;

// For each op. A wrong value takes milliseconds a try, a crash a new worker, a hang its timeout.
constexpr Seconds kTimeToShrink{8};

/// Whether a smaller call would tell the kernel's author more.
bool worth_a_case_file(const report::CaseResult& result) {
  static const std::set<Code> not_the_call = {Code::load_failed, Code::worker_error,
                                              Code::unsupported};
  return (result.status == Status::fail || result.status == Status::error) &&
         !not_the_call.contains(result.code);
}

/// The search for one kind of failure.
class Search {
 public:
  Search(Supervisor& supervisor, Code code, Seconds time)
      : supervisor_(supervisor), code_(code), time_(time) {}

  cases::Case smallest(const spec::OpSpec& op, cases::Case item) {
    const auto fails = [this](const cases::Case& candidate) { return still_fails(candidate); };
    if (!item.huge) item = cases::shrink(op, item, fails);
    item.workload.reset();
    if (!cases::fits_literal(item)) return item;
    // Written-out values are the drawn ones, so the literal case fails as the drawn one did.
    const std::optional<cases::Case> literal = written_out(item);
    if (!literal) return item;
    return written_out(cases::simplify_values(*literal, fails)).value_or(*literal);
  }

 private:
  bool still_fails(const cases::Case& candidate) {
    const Seconds next_try = code_ == Code::timeout ? supervisor_.timeout() : Seconds(0);
    if (stopped_ || Clock::now() - start_ + next_try > time_) return false;
    return unless_stopped([&] { return supervisor_.run(candidate).code == code_; });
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
  Code code_;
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
                                        Supervisor& supervisor,
                                        const std::filesystem::path& folder) {
  std::map<Code, std::vector<Finished*>> by_code;
  for (Finished& one : finished) {
    if (worth_a_case_file(one.result)) by_code[one.result.code].push_back(&one);
  }
  std::vector<Diagnostic> warnings;
  for (const auto& [code, failures] : by_code) {
    const Finished* start = std::ranges::min(failures, {}, [&](const Finished* failure) {
      return size_of(bind_case(*job.op, failure->task->item));
    });
    Search search(supervisor, code, kTimeToShrink / by_code.size());
    const cases::Case smallest = search.smallest(*job.op, start->task->item);
    std::string file = folder / file_name(smallest, code);
    try {
      cases::write_case_file(file, smallest);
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
