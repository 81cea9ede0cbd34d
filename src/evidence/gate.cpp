#include "evidence/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "evidence/evidence.hpp"
#include "report/format.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::evidence {
namespace {

using Records = std::vector<const Record*>;

template <class Predicate>
Records keep_if(Records records, Predicate keep) {
  std::erase_if(records, [&](const Record* record) { return !keep(*record); });
  return records;
}

std::string describe(const Subject& subject) {
  return report::join({"kernel " + subject.kernel, subject.reference}, " against the reference ");
}

std::string what_changed(const Stamp& then, const Stamp& now) {
  std::vector<std::string> files;
  for (const auto& [file, content] : now.sources) {
    const auto old = then.sources.find(file);
    if (old == then.sources.end()) {
      files.push_back(file + " is new");
    } else if (old->second != content) {
      files.push_back(file);
    }
  }
  for (const auto& [file, content] : then.sources) {
    if (!now.sources.contains(file)) files.push_back(file + " is gone");
  }
  return report::join(
      {then.spec != now.spec ? "the spec entry" : "",
       files.empty() ? "" : fmt::format("the kernel's sources ({})", report::some_of(files)),
       then.rules != now.rules ? "poolcheck's judging rules" : "",
       then.spec == now.spec && then.suite != now.suite ? "poolcheck's generated cases" : ""},
      " and ");
}

/// What is wrong with a result, as the gate's code; empty if nothing is.
std::string fault_of(const report::CaseResult& result) {
  if (is_unsupported(result)) return "evidence-unsupported";
  if (result.code == Code::bytes_mismatch) return "evidence-bytes";
  if (result.code == Code::flops_out_of_band) return "evidence-flops";
  return report::failed(result) ? "evidence-failing" : "";
}

std::string record_command(const GateSettings& settings, const std::string& options) {
  return report::join({settings.run_command, options, "--device cuda --record",
                       report::shell_word(settings.folder.string())},
                      " ");
}

/// One valid op, held against its evidence as if it were implemented.
class OpCheck {
 public:
  OpCheck(const spec::OpSpec& op, const GateSettings& settings) : op_(op), settings_(settings) {}

  std::vector<Diagnostic> findings;
  int cases = 0;
  std::string device;

  [[nodiscard]] bool passes() const {
    return std::ranges::count(findings, Severity::error, &Diagnostic::severity) == 0;
  }

  /// The evidence must be of `subject`, whose files are as they lie now.
  void hear(const Evidence& evidence, const Subject& subject) {
    Records all;
    for (const Record& record : evidence.records) all.push_back(&record);
    // Finding the required cases takes time, and most spec-only ops have no evidence.
    if (!all.empty()) required_ = required_cases(op_);
    Stamp stamp;
    try {
      stamp = take_stamp(op_, subject, required_, settings_.folder);
    } catch (const UsageError& error) {
      add("no-kernel", error.what(),
          "restore the file, or correct `check.kernel` and `check.sources`");
      return;
    }
    const Records own =
        keep_if(all, [&](const Record& r) { return r.stamp.subject == stamp.subject; });
    const Records gpu = keep_if(own, [](const Record& record) { return record.from_gpu(); });
    if (all.empty()) {
      report_missing();
    } else if (own.empty()) {
      add("evidence-other-kernel",
          fmt::format("the evidence is of {}, but the spec names {}",
                      describe(all.back()->stamp.subject), describe(stamp.subject)),
          command());
    } else if (gpu.empty()) {
      add("evidence-cpu", "the evidence is from a CPU, and only a GPU's counts", command());
    } else {
      hear_gpu(gpu, stamp);
    }
  }

  void add(std::string code, std::string message, std::string fix,
           Severity severity = Severity::error) {
    findings.push_back(
        {severity, std::move(code), op_.location, op_.name, std::move(message), std::move(fix)});
  }

  void report_missing() {
    add("evidence-missing",
        fmt::format("it is implemented, but has no evidence: there is no {}",
                    evidence_file(settings_.folder, op_.name).string()),
        command());
  }

  [[nodiscard]] std::string command(const std::string& options = "") const {
    return record_command(settings_,
                          report::join({"--op", report::shell_word(op_.name), options}, " "));
  }

 private:
  void hear_gpu(const Records& gpu, const Stamp& stamp) {
    const Records fresh = keep_if(gpu, [&](const Record& record) { return record.stamp == stamp; });
    const Records stale = keep_if(gpu, [&](const Record& record) { return record.stamp != stamp; });
    const Records whole = keep_if(
        fresh, [&](const Record& record) { return missing_cases(record, required_).empty(); });
    const Records once_whole = keep_if(stale, [](const Record& record) { return record.complete; });

    // What another release of poolcheck found wrong with this very kernel is still wrong.
    const Records of_this_kernel = keep_if(gpu, [&](const Record& record) {
      return record.stamp.spec == stamp.spec && record.stamp.sources == stamp.sources;
    });

    if (!whole.empty()) {
      report_faults(of_this_kernel);
      report_gaps(*whole.back());
    } else if (!fresh.empty() && (!settings_.allow_stale || once_whole.empty())) {
      report_faults(fresh);
      report_partial(*fresh.back());
    } else {
      const Record& last = once_whole.empty() ? *stale.back() : *once_whole.back();
      cite(last);
      add("evidence-stale",
          fmt::format("the evidence is stale: {} changed since it was recorded",
                      what_changed(last.stamp, stamp)),
          command(), settings_.allow_stale ? Severity::warning : Severity::error);
      if (!settings_.allow_stale) return;
      // An edit must not turn evidence that failed the gate into a mere warning.
      report_faults(gpu);
      if (once_whole.empty()) {
        add("evidence-partial", "the stale evidence never had every required case", command());
      }
    }
  }

  void cite(const Record& record) {
    device = record.device.name;
    cases = static_cast<int>(std::ranges::count_if(
        record.entries, [](const Entry& e) { return report::passed(e.result); }));
  }

  /// A fault on any device counts, even where another device passed.
  void report_faults(const Records& records) {
    for (const Record* record : records) {
      std::map<std::string, std::vector<Entry>> by_fault;
      for (const auto& [result, seed] : record->entries) {
        const report::CaseResult judged = rejudged(result, op_.check, /*strict=*/true);
        if (const std::string fault = fault_of(judged); !fault.empty()) {
          by_fault[fault].push_back({judged, seed});
        }
      }
      for (const auto& [fault, entries] : by_fault) report_fault(fault, entries, record->device);
    }
  }

  void report_fault(const std::string& fault, const std::vector<Entry>& entries,
                    const report::Device& where) {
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
    const auto& [first, seed] = entries.front();
    const bool beyond_quick = std::ranges::any_of(entries, [&](const Entry& entry) {
      return std::ranges::count(required_, entry.result.id, &cases::Case::id) == 0;
    });
    const std::vector<std::string> reason = report::lines(first.reason);
    add(fault,
        fmt::format(
            "{} {} on {}; {}", report::counted(entries.size(), "case"), wording.what, where.name,
            report::join(
                {(entries.size() > 1 ? "the first is " : "it is ") + report::short_title(first),
                 reason.empty() ? std::string(to_string(first.code)) : reason.front()},
                ": ")),
        fmt::format("{} and record again:\n{}", wording.remedy,
                    command(report::join({beyond_quick ? "--thorough" : "",
                                          seed != 0 ? fmt::format("--seed {}", seed) : ""},
                                         " "))));
  }

  void report_partial(const Record& record) {
    cite(record);
    std::vector<std::string> missing = missing_cases(record, required_);
    for (const auto& [result, seed] : record.entries) {
      const auto skipped = std::ranges::find(missing, result.id);
      if (skipped != missing.end())
        *skipped += fmt::format(" (skipped: {})", to_string(result.code));
    }
    add("evidence-partial",
        fmt::format("the evidence lacks {} of {}: {}", missing.size(),
                    report::counted(required_.size(), "required case"), report::some_of(missing)),
        command());
  }

  /// What whole evidence may leave out, and its reader should still know.
  void report_gaps(const Record& record) {
    cite(record);
    std::vector<std::string> excused;
    std::size_t uncounted = 0;
    for (const auto& [result, seed] : record.entries) {
      if (is_excused(result)) excused.push_back(result.id);
      const cost::Assessment& judged = result.assessment;
      const bool band_unchecked = op_.check.flop_band && !judged.flops_in_band.has_value();
      uncounted += result.workload && report::passed(result) && (!judged.bytes || band_unchecked);
    }
    if (!excused.empty()) {
      add("evidence-skipped",
          fmt::format("the reference refused {} that the spec accepts: {}",
                      report::counted(excused.size(), "generated case"), report::some_of(excused)),
          "`validate --reference` shows where the spec's rules are too loose", Severity::warning);
    }
    if (uncounted > 0) {
      add("evidence-uncounted",
          fmt::format(
              "the cost of {} is not held to the spec, for lack of counters or of a formula",
              report::counted(uncounted, "declared case")),
          command("--require-counters"), Severity::note);
    }
  }

  const spec::OpSpec& op_;
  const GateSettings& settings_;
  std::vector<cases::Case> required_;
};

/// The latest kernel of which there is evidence, LibTorch's aside; empty if there is none.
std::string recorded_kernel(const Evidence& evidence) {
  std::string kernel;
  for (const Record& record : evidence.records) {
    if (record.stamp.subject.kernel != "torch") kernel = record.stamp.subject.kernel;
  }
  return kernel;
}

OpCheck hear_implemented(const spec::OpSpec& op, const GateSettings& settings) {
  OpCheck check(op, settings);
  Evidence evidence;
  try {
    evidence = read_evidence(settings.folder, op.name);
  } catch (const UsageError& error) {
    check.add("evidence-unreadable", error.what(),
              "restore the file, or remove it and record again:\n" + check.command());
    return check;
  }
  if (!op.check.kernel.empty()) {
    check.hear(evidence, subject_of(op));
    return check;
  }
  const std::string recorded = recorded_kernel(evidence);
  check.add("no-kernel", "it is implemented, but names no kernel",
            fmt::format("add `check: {{kernel: {}}}` to the entry, or set `status: spec-only`",
                        recorded.empty() ? "FILE" : recorded));
  if (evidence.records.empty()) check.report_missing();
  return check;
}

/// Nothing is asked of a spec-only op's evidence. All that can come of it is good news.
OpCheck hear_spec_only(const spec::OpSpec& op, const GateSettings& settings) {
  OpCheck result(op, settings);
  Evidence evidence;
  try {
    evidence = read_evidence(settings.folder, op.name);
  } catch (const UsageError& error) {
    result.add("evidence-unreadable", error.what(), "restore or remove the file",
               Severity::warning);
  }
  if (evidence.records.empty() || op.workloads.size() < 2) return result;

  Subject subject = subject_of(op);
  std::string fix = "set `status: implemented`";
  if (subject.kernel.empty()) {
    const std::string recorded = recorded_kernel(evidence);
    if (recorded.empty()) return result;
    subject.kernel = located(op, {recorded}).kernel;
    fix += fmt::format(" and `check: {{kernel: {}}}`", recorded);
  }
  GateSettings strict = settings;
  strict.allow_stale = false;
  OpCheck trial(op, strict);
  trial.hear(evidence, subject);
  if (!trial.passes()) return result;
  result.cases = trial.cases;
  result.device = trial.device;
  result.add("ready-to-promote", "its evidence passes, so it is ready to promote", fix,
             Severity::note);
  return result;
}

std::string gravest(const std::vector<Diagnostic>& findings) {
  const auto found = std::ranges::min_element(findings, {}, &Diagnostic::severity);
  return found == findings.end() || found->code == "evidence-uncounted" ? "pass" : found->code;
}

}  // namespace

bool is_current(const spec::OpSpec& op, const Subject& subject, const std::filesystem::path& folder,
                bool cpu_counts) {
  const GateSettings settings{folder};
  Evidence evidence = read_evidence(folder, op.name);
  for (Record& record : evidence.records) {
    if (cpu_counts) record.device.kind = "cuda";
  }
  OpCheck check(op, settings);
  check.hear(evidence, subject);
  return check.passes();
}

report::Report gate(const std::vector<const spec::OpSpec*>& ops,
                    const std::vector<Diagnostic>& errors, const GateSettings& settings) {
  report::Report report{.command = "gate", .diagnostics = errors};
  for (const spec::OpSpec* op : ops) {
    const bool implemented = op->status == spec::Status::implemented;
    report::OpVerdict& verdict = report.ops.emplace_back(
        report::OpVerdict{op->name, implemented ? "implemented" : "spec-only"});
    if (const auto error = std::ranges::find(errors, op->name, &Diagnostic::op);
        error != errors.end()) {
      verdict.verdict = error->code;
      continue;
    }
    const OpCheck check =
        implemented ? hear_implemented(*op, settings) : hear_spec_only(*op, settings);
    verdict.verdict = gravest(check.findings);
    verdict.cases = check.cases;
    verdict.device = check.device;
    std::ranges::copy(check.findings, std::back_inserter(report.diagnostics));
  }
  // One edit of a shared file makes many ops stale.
  const auto stale = std::ranges::count(report.diagnostics, "evidence-stale", &Diagnostic::code) +
                     std::ranges::count(report.diagnostics, "evidence-missing", &Diagnostic::code);
  if (stale > 1) {
    report.diagnostics.push_back({.severity = Severity::note,
                                  .code = "record-all",
                                  .message = fmt::format("{} ops need new evidence", stale),
                                  .fix = record_command(settings, "")});
  }
  return report;
}

}  // namespace poolcheck::evidence
