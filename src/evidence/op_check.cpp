#include "evidence/op_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/errors.hpp"
#include "report/format.hpp"
#include "report/summary.hpp"
#include "report/verdict.hpp"

namespace poolcheck::evidence {
namespace {

template <class Predicate>
Records keep_if(Records records, Predicate keep) {
  std::erase_if(records, [&](const Record* record) { return !keep(*record); });
  return records;
}

std::string describe(const Subject& subject) {
  return report::join({"kernel " + subject.kernel, subject.reference}, " against the reference ");
}

/// What is wrong with a result, as the gate's code; empty if nothing is.
std::string fault_of(const report::CaseResult& result) {
  if (is_unsupported(result)) return "evidence-unsupported";
  if (result.code == Code::bytes_mismatch) return "evidence-bytes";
  if (result.code == Code::flops_out_of_band) return "evidence-flops";
  return is_failure(result) ? "evidence-failing" : "";
}

std::vector<std::string> excused_as(const Record& record, Code code) {
  std::vector<std::string> ids;
  for (const Entry& entry : record.entries) {
    if (is_excused(entry.result) && entry.result.code == code) ids.push_back(entry.result.id);
  }
  return ids;
}

}  // namespace

std::string record_command(const GateSettings& settings, const std::string& options) {
  return report::join({settings.run_command, options, "--device cuda --record",
                       report::shell_word(settings.folder.string())},
                      " ");
}

Diagnostic kernel_is_reference(const spec::OpSpec& op, Severity severity) {
  return {severity,
          "kernel-is-reference",
          op.location,
          op.name,
          "the kernel and its reference are the same function, so a pass shows nothing",
          "name the plain implementation in `check.reference`, as FILE.py:fn"};
}

bool OpCheck::passes() const {
  return std::ranges::count(findings, Severity::error, &Diagnostic::severity) == 0;
}

void OpCheck::add(std::string code, std::string message, std::string fix, Severity severity) {
  findings.push_back(
      {severity, std::move(code), op_.location, op_.name, std::move(message), std::move(fix)});
}

std::string OpCheck::command(const std::string& options) const {
  return record_command(settings_,
                        report::join({"--op", report::shell_word(op_.name), options}, " "));
}

void OpCheck::report_missing() {
  add("evidence-missing",
      fmt::format("it is implemented, but has no evidence: there is no {}",
                  evidence_file(settings_.folder, op_.name).string()),
      command());
}

void OpCheck::judge(const Evidence& evidence, const Subject& subject) {
  if (is_own_reference(op_, subject)) {
    findings.push_back(kernel_is_reference(op_, Severity::error));
    return;
  }
  Records all;
  for (const Record& record : evidence.records) all.push_back(&record);
  // Finding the required cases takes time, and most spec-only ops have no evidence.
  if (!all.empty()) required_ = required_cases(op_);
  Stamp stamp;
  try {
    stamp = take_stamp(op_, subject, required_, settings_.folder);
    for (const Record* record : all) states_[record] = staleness(op_, *record, stamp);
  } catch (const UsageError& error) {
    add("no-kernel", error.what(),
        "restore the file, or correct `check.kernel` and `check.sources`");
    return;
  }
  const auto on_gpu = [&](const Record& record) {
    return record.from_gpu() || settings_.cpu_counts;
  };
  const Records own =
      keep_if(all, [&](const Record& r) { return r.stamp.subject == stamp.subject; });
  if (all.empty()) {
    report_missing();
  } else if (std::ranges::count(evidence.records, Digest::differs, &Record::digest) > 0) {
    add("evidence-mixed",
        "the evidence is not as any run recorded it: a merge or an edit has changed it", command());
  } else if (own.empty()) {
    report_other_subject(all.back()->stamp.subject, stamp.subject);
  } else if (const Records gpu = keep_if(own, on_gpu); gpu.empty()) {
    add("evidence-cpu", "the evidence is from a CPU, and only a GPU's counts", command());
  } else {
    judge_records(gpu, keep_if(all, [&](const Record& record) {
                    return on_gpu(record) && counts_against(record, stamp.subject);
                  }));
  }
}

void OpCheck::report_other_subject(const Subject& recorded, const Subject& wanted) {
  if (recorded.precision && describe(recorded) == describe(wanted)) {
    const std::string_view level = to_string(*recorded.precision);
    add("evidence-precision",
        fmt::format("the evidence was recorded with --precision {}, which the spec does not allow",
                    level),
        fmt::format("record again without it, or add `precision: {}` under `check`:\n{}", level,
                    command()));
    return;
  }
  add("evidence-other-kernel",
      fmt::format("the evidence is of {}, but the spec names {}", describe(recorded),
                  describe(wanted)),
      command());
}

void OpCheck::judge_records(const Records& own, const Records& related) {
  const auto is_fresh = [&](const Record& record) { return states_.at(&record).fresh(); };
  const Records fresh = keep_if(own, is_fresh);
  const Records stale = keep_if(own, [&](const Record& record) { return !is_fresh(record); });
  const Records whole = keep_if(
      fresh, [&](const Record& record) { return missing_cases(record, required_).empty(); });
  const Records once_whole = keep_if(stale, [](const Record& record) { return record.complete; });

  if (!whole.empty()) {
    cite(*whole.back());
    report_faults(related, fresh, /*stale_costs=*/false);
    report_gaps(*whole.back());
  } else if (!fresh.empty() && (!settings_.allow_stale || once_whole.empty())) {
    cite(*fresh.back());
    report_faults(related, fresh, /*stale_costs=*/false);
    report_partial(*fresh.back());
  } else {
    const Record& last = once_whole.empty() ? *stale.back() : *once_whole.back();
    cite(last);
    add("evidence-stale",
        fmt::format("the evidence is stale: {} changed since it was recorded",
                    states_.at(&last).what_changed),
        command(), settings_.allow_stale ? Severity::warning : Severity::error);
    if (!settings_.allow_stale) return;
    // An edit must not turn evidence that failed the gate into a mere warning.
    report_faults(related, fresh, /*stale_costs=*/true);
    if (once_whole.empty()) {
      add("evidence-partial", "the stale evidence never had every required case", command());
    }
  }
}

void OpCheck::cite(const Record& record) {
  device = record.device.name;
  cases = static_cast<int>(std::ranges::count_if(
      record.entries, [](const Entry& entry) { return report::passed(entry.result); }));
  if (record.loaded.kernel_is_reference)
    findings.push_back(kernel_is_reference(op_, Severity::error));
}

void OpCheck::report_faults(const Records& records, const Records& fresh, bool stale_costs) {
  for (const Record* record : records) {
    const Staleness& state = states_.at(record);
    const auto counts = [&](const Entry& entry) {
      if (state.fresh()) return true;
      if (!is_failure(entry.result)) return stale_costs || !state.code_changed;
      // An edit that failed and was undone leaves the evidence from before it standing.
      const auto passes_in = [&](const Record* now) { return passes_again(*now, *record, entry); };
      const bool over =
          entry.passed_later || (state.code_changed && std::ranges::any_of(fresh, passes_in));
      return !over && known_.has(*record, entry);
    };
    std::map<std::string, std::vector<Entry>> by_fault;
    for (const Entry& entry : record->entries) {
      const report::CaseResult judged = rejudged(entry.result, op_.check, /*strict=*/true);
      if (const std::string fault = fault_of(judged); !fault.empty() && counts(entry)) {
        by_fault[fault].push_back({judged, entry.seed});
      }
    }
    for (const auto& [fault, entries] : by_fault) report_fault(fault, entries, *record);
  }
}

void OpCheck::report_fault(const std::string& fault, const std::vector<Entry>& entries,
                           const Record& record) {
  struct Wording {
    const char* what;
    const char* remedy;
  };
  static const std::map<std::string_view, Wording> wordings{
      {"evidence-failing", {"failed", "mend the kernel"}},
      {"evidence-unsupported",
       {"went unsupported by the kernel", "widen the kernel or narrow the spec"}},
      {"evidence-bytes",
       {"moved other bytes than the formula's",
        "give `check.bytes_reason`; or mend the kernel or the formula"}},
      {"evidence-flops",
       {"left the FLOP band", "give `check.flops_reason`; or mend the kernel or the band"}}};
  const Wording& wording = wordings.at(fault);
  const report::CaseResult& first = entries.front().result;
  const std::uint64_t seed = entries.front().seed;
  // A command that reaches a further case reaches the default ones too.
  std::string options;
  for (const Entry& entry : entries) {
    if (options.empty()) options = known_.options_for(entry).value_or("");
  }
  const std::vector<std::string> reason = report::lines(first.reason);
  const bool earlier = states_.at(&record).code_changed;
  const std::string where =
      record.device.name + (earlier ? " before the last edit, with no pass since" : "");
  add(fault,
      fmt::format(
          "{} {} on {}; {}", report::counted(entries.size(), "case"), wording.what, where,
          report::join(
              {(entries.size() > 1 ? "the first is " : "it is ") + report::short_title(first),
               reason.empty() ? std::string(to_string(first.code)) : reason.front()},
              ": ")),
      fmt::format(
          "{} and record again{}:\n{}", wording.remedy, earlier ? " on that model of GPU" : "",
          command(report::join({options, seed != 0 ? fmt::format("--seed {}", seed) : ""}, " "))));
}

void OpCheck::report_partial(const Record& record) {
  std::vector<std::string> missing = missing_cases(record, required_);
  for (const Entry& entry : record.entries) {
    const auto skipped = std::ranges::find(missing, entry.result.id);
    if (skipped != missing.end())
      *skipped += fmt::format(" (skipped: {})", to_string(entry.result.code));
  }
  add("evidence-partial",
      fmt::format("the evidence lacks {} of {}: {}", missing.size(),
                  report::counted(required_.size(), "required case"), report::some_of(missing)),
      command());
}

void OpCheck::report_gaps(const Record& record) {
  if (const auto& unseen = states_.at(&record).unseen; !unseen.empty()) {
    add("evidence-unverified",
        fmt::format("the kernel loaded {} that the repository does not hold, and that cannot be "
                    "checked here: {}",
                    report::counted(unseen.size(), "file"), report::some_of(unseen)),
        "commit the file, install it as a package, or name what it is built from in "
        "`check.sources`",
        Severity::warning);
  }
  if (const auto ids = excused_as(record, Code::reference_disagrees); !ids.empty()) {
    add("evidence-skipped",
        fmt::format("the reference refused {} that the spec accepts: {}",
                    report::counted(ids.size(), "generated case"), report::some_of(ids)),
        "`validate --reference` shows where the spec's rules are too loose", Severity::warning);
  }
  if (const auto ids = excused_as(record, Code::waived); !ids.empty()) {
    add("evidence-waived",
        fmt::format("the spec waives {}: {}", report::counted(ids.size(), "generated case"),
                    report::some_of(ids)),
        "", Severity::note);
  }
  if (const auto ids = excused_as(record, Code::vacuous); !ids.empty()) {
    add("evidence-vacuous",
        fmt::format("{} could not tell a right kernel from a wrong one: {}",
                    report::counted(ids.size(), "generated case"), report::some_of(ids)),
        "", Severity::note);
  }
  const auto uncounted = std::ranges::count_if(record.entries, [&](const Entry& entry) {
    const cost::Assessment& judged = entry.result.assessment;
    const bool band_unchecked = op_.check.flop_band && !judged.flops_in_band.has_value();
    return entry.result.workload && report::passed(entry.result) &&
           (!judged.bytes || band_unchecked);
  });
  if (uncounted > 0) {
    add("evidence-uncounted",
        fmt::format("the cost of {} is not held to the spec, for lack of counters or of a formula",
                    report::counted(uncounted, "declared case")),
        command("--require-counters"), Severity::note);
  }
}

}  // namespace poolcheck::evidence
