#include "report/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "cases/case.hpp"
#include "cost/statistics.hpp"
#include "report/format.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

enum class Kind : std::uint8_t {
  new_failure,
  lost_case,
  slower,
  less_precise,
  bytes_changed,
  not_compared,
  still_failing,
  fixed,
  replaced,
};

struct Wording {
  Severity severity;
  const char* code;
  const char* what;
};

/// In the order of Kind.
constexpr std::array<Wording, 9> kWordings{{
    {Severity::error, "new-failure", "newly failing"},
    {Severity::error, "lost-case", "missing, skipped or changed now"},
    {Severity::error, "slower", "slower beyond the noise"},
    {Severity::error, "less-precise", "meeting only a looser precision now"},
    {Severity::warning, "bytes-changed", "no longer moving the predicted bytes"},
    {Severity::warning, "time-not-compared", "with no time now"},
    {Severity::note, "still-failing", "failing in both runs"},
    {Severity::note, "fixed", "no longer failing"},
    {Severity::note, "case-replaced", "replaced by other generated cases"},
}};

using Results = std::vector<const CaseResult*>;

/// Cases of one op are alike only if they are of the same kernel of a run, and the same pass.
std::string subject(const CaseResult& result) {
  return fmt::format("{} {} {} ", result.op, result.kernel_index.value_or(0),
                     result.backward ? "backward" : "forward");
}

/// The cases that were executed. Evidence can hold one twice; its failure is what counts.
Results executed(const Report& report) {
  Results results;
  std::map<std::pair<std::string, std::string>, std::size_t> place;
  for (const CaseResult& result : report.cases) {
    if (result.status == Status::skipped) continue;
    const auto [found, added] = place.try_emplace({subject(result), result.id}, results.size());
    if (added) results.push_back(&result);
    if (failed(result)) results[found->second] = &result;
  }
  return results;
}

/// The ids of a workload's cases, declared or refilled, hold its row, which an edit above it moves.
/// This is the id with the workload's call in place of that.
std::map<const CaseResult*, std::string> lasting_names(const Report& report,
                                                       const Results& results) {
  std::map<std::string, const Call*> calls;
  for (const CaseResult& result : report.cases) {
    if (result.workload && result.call) calls[subject(result) + result.id] = &*result.call;
  }
  std::map<const CaseResult*, std::string> names;
  for (const CaseResult* result : results) {
    std::string name = subject(*result) + result->id;
    // `--shape` gives every call one id, and times of two calls must not be compared.
    if (!result->workload && result->cost.time && result->call)
      name += cases::describe(*result->call);
    const auto after = calls.upper_bound(name);
    if (after != calls.begin() && name.starts_with(std::prev(after)->first)) {
      const auto& [declared, call] = *std::prev(after);
      name.replace(0, declared.size(), subject(*result) + cases::describe(*call));
    }
    names[result] = name;
  }
  return names;
}

/// For each new case, the old one that did the same work, if there is one.
std::map<const CaseResult*, const CaseResult*> pair_up(const Report& before, const Results& olds,
                                                       const Report& after, const Results& news) {
  std::multimap<std::string, const CaseResult*> by_name;
  for (const auto& [old, name] : lasting_names(before, olds)) by_name.emplace(name, old);
  std::map<const CaseResult*, const CaseResult*> pairs;
  for (const auto& [now, name] : lasting_names(after, news)) {
    const auto found = by_name.lower_bound(name);
    if (found == by_name.end() || found->first != name) continue;
    pairs[now] = found->second;
    by_name.erase(found);
  }
  // A new param with a default changes a call's words, but not its work.
  for (const auto& [name, old] : by_name) {
    const auto now = std::ranges::find_if(news, [&, then = old](const CaseResult* result) {
      return subject(*result) == subject(*then) && result->id == then->id &&
             !pairs.contains(result) &&
             (!result->call || !then->call || same_work(*then->call, *result->call));
    });
    if (now != news.end()) pairs[*now] = old;
  }
  return pairs;
}

/// A new workload or a new poolcheck changes the generated cases, and that loses nothing. A run
/// that was only narrowed has no cases to show in their place.
bool was_replaced(const CaseResult& then, const Report& after, const Results& unpaired) {
  const auto generated = [&](const CaseResult* result) {
    return subject(*result) == subject(then) && !result->workload && !result->cost.time;
  };
  const auto skipped_now = [&](const CaseResult& now) {
    return now.op == then.op && now.id == then.id && now.status == Status::skipped;
  };
  return after.command == "run" && generated(&then) && std::ranges::any_of(unpaired, generated) &&
         std::ranges::none_of(after.cases, skipped_now);
}

bool has_times(const Report& report) {
  return std::ranges::any_of(report.cases, [](const auto& c) { return c.cost.time.has_value(); });
}

std::string device_name(const Report& report) {
  return report.device ? report.device->name : "an unknown device";
}

class Comparison {
 public:
  explicit Comparison(bool times) : times_(times) {}

  void add(Kind kind, const CaseResult& result, const std::string& detail = "") {
    found_[{kind, result.op}].push_back(
        join({short_title(result), detail.empty() ? "" : "(" + detail + ")"}, " "));
  }

  /// `then` is null for a case that the old run did not execute.
  void compare_case(const CaseResult* then, const CaseResult& now) {
    const bool failed_then = then != nullptr && failed(*then);
    if (failed(now))
      add(failed_then ? Kind::still_failing : Kind::new_failure, now,
          std::string(to_string(now.code)));
    if (failed(now) || then == nullptr) return;
    if (failed_then) {
      add(Kind::fixed, now);
      return;
    }
    if (then->precision && now.precision > then->precision) {
      add(Kind::less_precise, now,
          fmt::format("{} to {}", to_string(*then->precision), to_string(*now.precision)));
    }
    const auto& bytes = now.assessment.bytes;
    if (then->assessment.bytes == cost::BytesVerdict::match && bytes &&
        bytes != then->assessment.bytes) {
      add(Kind::bytes_changed, now, std::string(cost::name(*bytes)));
    }
    if (times_ && then->cost.time) compare_time(*then, now);
  }

  void write(Report& report) && {
    constexpr std::size_t kNamed = 5;
    report.changes = std::move(changes_);
    for (const auto& [key, names] : found_) {
      const Wording& wording = kWordings.at(static_cast<std::size_t>(key.first));
      report.diagnostics.push_back({wording.severity,
                                    wording.code,
                                    {},
                                    key.second,
                                    fmt::format("{} {}: {}", counted(names.size(), "case"),
                                                wording.what, some_of(names, kNamed))});
    }
  }

 private:
  void compare_time(const CaseResult& then, const CaseResult& now) {
    if (!now.cost.time) {
      add(Kind::not_compared, now);
      return;
    }
    const cost::Timing& before = *then.cost.time;
    const cost::Timing& after = *now.cost.time;
    const cost::Speed speed = cost::compare_times(before, after, cost::Sampled::in_separate_runs);
    TimeChange change{now.op,
                      case_name(now),
                      now.dtype,
                      before.median_us,
                      after.median_us,
                      cost::noise_us(before, after, cost::Sampled::in_separate_runs),
                      std::string(cost::name(speed))};
    if (speed == cost::Speed::slower) {
      add(Kind::slower, now,
          fmt::format("{} to {} µs", rounded(change.old_us), rounded(change.new_us)));
    }
    changes_.push_back(std::move(change));
  }

  bool times_;
  std::map<std::pair<Kind, std::string>, std::vector<std::string>> found_;
  std::vector<TimeChange> changes_;
};

}  // namespace

bool same_work(const Call& then, const Call& now) {
  return then.inputs == now.inputs && std::ranges::all_of(then.params, [&](const Param& param) {
           const Literal* value = now.param(param.name);
           return value == nullptr || *value == param.value;
         });
}

Report compare(const Report& before, const Report& after) {
  Report report{.command = "compare", .device = after.device, .interrupted = after.interrupted};
  const bool same_device = device_name(before) == device_name(after);
  if (!same_device && (has_times(before) || has_times(after))) {
    report.diagnostics.push_back(
        {.code = std::string(kDifferentDevices),
         .message = fmt::format("times are not compared across devices: the old run is from {}, "
                                "and the new from {}",
                                device_name(before), device_name(after)),
         .fix = "run both on one device; to compare results alone, run both with --measure none"});
  }
  Comparison comparison(same_device);
  Results olds = executed(before);
  const Results news = executed(after);
  auto pairs = pair_up(before, olds, after, news);
  report.cases_compared = static_cast<int>(pairs.size());
  Results unpaired;
  for (const CaseResult* now : news) {
    if (!pairs.contains(now)) unpaired.push_back(now);
    comparison.compare_case(pairs[now], *now);
    std::erase(olds, pairs[now]);
  }
  for (const CaseResult* then : olds) {
    comparison.add(was_replaced(*then, after, unpaired) ? Kind::replaced : Kind::lost_case, *then);
  }
  // Such as a spec that no longer loads, or a missing shard.
  for (const Diagnostic& found : after.diagnostics) {
    const auto same = [&](const Diagnostic& old) {
      return old.code == found.code && old.op == found.op;
    };
    if (fails(found, after) && std::ranges::none_of(before.diagnostics, same)) {
      report.diagnostics.push_back(found);
    }
  }
  std::move(comparison).write(report);
  return report;
}

}  // namespace poolcheck::report
