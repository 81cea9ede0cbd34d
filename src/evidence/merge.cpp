#include "evidence/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "evidence/evidence.hpp"
#include "report/format.hpp"
#include "report/saved.hpp"
#include "report/verdict.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;

std::string device_name(const report::Report& report) {
  return report.device ? fmt::format("{} ({})", report.device->name, report.device->kind) : "";
}

/// Why two reports cannot be parts of one; empty if they can.
std::string why_unrelated(const report::Report& one, const report::Report& other) {
  if (one.command != other.command) {
    return fmt::format("one is from `{}` and one from `{}`", one.command, other.command);
  }
  if (one.device && other.device && device_name(one) != device_name(other)) {
    return fmt::format("one ran on {} and one on {}", device_name(one), device_name(other));
  }
  if (one.shard.has_value() != other.shard.has_value()) return "only one of them is a shard";
  if (one.shard &&
      (one.shard->count != other.shard->count || one.shard->plan != other.shard->plan)) {
    return "they are shards of different runs";
  }
  return "";
}

[[noreturn]] void refuse(const Part& one, const Part& other, const std::string& why) {
  throw UsageError(
      fmt::format("cannot merge {} and {}: {}", one.source, other.source, report::printable(why)));
}

void require_related(const std::vector<Part>& parts) {
  // A part that ran nothing may have no device, so the measure is one that has.
  const auto with_device =
      std::ranges::find_if(parts, [](const Part& part) { return part.report.device.has_value(); });
  const Part& first = with_device == parts.end() ? parts.front() : *with_device;
  std::map<std::pair<std::string, std::string>, const Part*> holder;
  std::map<std::string, const Part*> first_to_load;
  for (const Part& part : parts) {
    if (const auto why = why_unrelated(first.report, part.report); !why.empty()) {
      refuse(first, part, why);
    }
    if (part.report.shard) {
      for (const auto& [file, content] : part.report.shard->loaded) {
        const Part* other = first_to_load.try_emplace(file, &part).first->second;
        if (other->report.shard->loaded.at(file) == content) continue;
        refuse(*other, part,
               fmt::format("they are shards from before and after an edit ({})", file));
      }
      continue;
    }
    for (const report::CaseResult& result : part.report.cases) {
      const Part* other = holder.try_emplace({result.op, result.id}, &part).first->second;
      if (other == &part) continue;
      refuse(*other, part,
             fmt::format("both have the case {} of {}; `poolcheck compare` compares two runs",
                         result.id, result.op));
    }
  }
}

/// Leaves each shard once, and gives errors for those doubled and missing.
std::vector<Diagnostic> check_shards(std::vector<Part>& parts) {
  const int count = parts.front().report.shard->count;
  std::vector<Diagnostic> errors;
  std::map<int, Part> by_index;
  for (Part& part : parts) {
    const int index = part.report.shard->index;
    if (const auto earlier = by_index.find(index); earlier != by_index.end()) {
      errors.push_back({.code = "shard-doubled",
                        .message = fmt::format("shard {}/{} is given twice: {} and {}", index,
                                               count, earlier->second.source, part.source),
                        .fix = "leave one of them out"});
    } else {
      by_index.emplace(index, std::move(part));
    }
  }
  constexpr std::size_t kMostNamed = 32;
  const std::size_t absent = count - by_index.size();
  std::vector<std::string> missing;
  for (int index = 1; missing.size() < std::min(absent, kMostNamed); ++index) {
    if (!by_index.contains(index)) missing.push_back(fmt::format("{}/{}", index, count));
  }
  if (absent > 0) {
    errors.push_back(
        {.code = "shard-missing",
         .message = fmt::format("missing {}: {}{}", report::counted(absent, "shard"),
                                report::join(missing, ", "), absent > kMostNamed ? ", ..." : ""),
         .fix = fmt::format("repeat the run with --shard {}, and give its report too",
                            missing.front())});
  }
  parts.clear();
  for (auto& [index, part] : by_index) parts.push_back(std::move(part));
  return errors;
}

/// The newest record, with a word on what it leaves out.
report::Report report_of(Evidence evidence) {
  report::Report report{.command = "run"};
  if (evidence.records.empty()) return report;
  Record& record = evidence.records.back();
  report.device = record.device;
  for (Entry& entry : record.entries) {
    entry.result.position = static_cast<int>(report.cases.size());
    report.cases.push_back(std::move(entry.result));
  }
  if (record.digest == Digest::differs) {
    report.diagnostics.push_back(
        {Severity::warning,
         "evidence-mixed",
         {},
         evidence.op,
         "this evidence was changed after it was recorded, as by a merge"});
  }
  if (!record.complete) {
    report.diagnostics.push_back({Severity::warning,
                                  "evidence-partial",
                                  {},
                                  evidence.op,
                                  "this evidence lacks some of the required cases"});
  }
  if (evidence.records.size() > 1) {
    report.diagnostics.push_back({Severity::note,
                                  "evidence-older",
                                  {},
                                  evidence.op,
                                  fmt::format("only the newest of {} is shown",
                                              report::counted(evidence.records.size(), "record"))});
  }
  return report;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::set<fs::path> evidence;
  std::set<fs::path> reports;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() != ".json" || entry.path().filename().string().starts_with('.')) {
      continue;
    }
    (is_evidence_file(entry) ? evidence : reports).insert(entry);
  }
  if (error || (evidence.empty() && reports.empty())) {
    throw UsageError(
        fmt::format("cannot read {}: {}", folder.string(),
                    error ? error.message() : "it has no evidence and no saved report"));
  }
  const std::set<fs::path>& chosen = evidence.empty() ? reports : evidence;
  return {chosen.begin(), chosen.end()};
}

}  // namespace

report::Report merge(std::vector<Part> parts) {
  require_related(parts);
  const bool sharded = parts.front().report.shard.has_value();
  if (!sharded && parts.size() == 1) return std::move(parts.front().report);
  const std::vector<Diagnostic> errors = sharded ? check_shards(parts) : std::vector<Diagnostic>{};

  report::Report whole{.command = parts.front().report.command};
  for (auto& [source, part] : parts) {
    if (!whole.device || (!whole.device->ceilings && part.device && part.device->ceilings)) {
      whole.device = part.device;
    }
    whole.interrupted |= part.interrupted;
    whole.strict |= part.strict;
    whole.ops_checked = part.ops_checked + (sharded ? 0 : whole.ops_checked);
    whole.cases_compared += part.cases_compared;
    whole.cases_not_reached += part.cases_not_reached;
    // Every shard reads the same specs, and so finds the same in them.
    for (Diagnostic& found : part.diagnostics) {
      if (std::ranges::count(whole.diagnostics, found) == 0) {
        whole.diagnostics.push_back(std::move(found));
      }
    }
    for (report::CaseResult& result : part.cases) {
      if (!sharded) result.position = static_cast<int>(whole.cases.size());
      whole.cases.push_back(std::move(result));
    }
    std::ranges::move(part.ops, std::back_inserter(whole.ops));
    std::ranges::move(part.changes, std::back_inserter(whole.changes));
  }
  std::ranges::stable_sort(whole.cases, {}, &report::CaseResult::position);
  std::ranges::copy(errors, std::back_inserter(whole.diagnostics));
  return whole;
}

report::Report read_results(const std::vector<fs::path>& paths) {
  std::vector<Part> parts;
  for (const fs::path& path : paths) {
    std::error_code unreadable;
    for (const fs::path& file :
         fs::is_directory(path, unreadable) ? files_in(path) : std::vector{path}) {
      parts.push_back({file.string(), is_evidence_file(file) ? report_of(read_evidence(file))
                                                             : report::read_report(file)});
    }
  }
  if (parts.empty()) throw UsageError("name a saved report or a folder of evidence");
  return merge(std::move(parts));
}

}  // namespace poolcheck::evidence
