// GitHub Actions' annotations.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "report/format.hpp"
#include "report/printers.hpp"
#include "report/summary.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

/// GitHub shows this many annotations of each severity for a step, and drops the rest unsaid.
constexpr std::ptrdiff_t kMostShown = 10;

struct Annotation {
  Severity severity;
  Location at;
  std::string title;
  std::string message;
};

/// A workflow command's message escapes `%` and line breaks; a property, `:` and `,` too.
std::string percent_escape(std::string_view text, std::string_view special) {
  std::string result;
  for (const char byte : fmt::to_string(fmt::join(lines(text), "\n"))) {
    const bool escaped = special.find(byte) != std::string::npos;
    result += escaped ? fmt::format("%{:02X}", static_cast<int>(byte)) : std::string(1, byte);
  }
  return result;
}

std::string workflow_command(const Annotation& annotation) {
  const auto& [severity, at, title, message] = annotation;
  constexpr std::string_view kInProperty = "%\n:,";
  std::vector<std::string> properties;
  if (!at.file.empty()) properties.push_back("file=" + percent_escape(at.file, kInProperty));
  if (at.line > 0) properties.push_back(fmt::format("line={}", at.line));
  if (at.line > 0 && at.column > 0) {
    properties.push_back(
        fmt::format("col={},endColumn={}", at.column, at.column + std::max(at.length, 1) - 1));
  }
  properties.push_back("title=" + percent_escape(title, kInProperty));
  return fmt::format("::{} {}::{}\n", severity == Severity::note ? "notice" : name(severity),
                     join(properties, ","), percent_escape(message, "%\n"));
}

std::string log_line(const Annotation& annotation) {
  const auto& [severity, at, title, message] = annotation;
  return join({std::string(name(severity)), printable(place_of(at)), printable(title),
               join(lines(message), " ")},
              ": ") +
         '\n';
}

/// One edit of a shared file makes many ops stale alike, and they get one annotation.
std::vector<Annotation> annotate_findings(const Report& report) {
  std::vector<std::vector<const Diagnostic*>> groups;
  std::map<std::string, std::size_t> group_of;
  for (const Diagnostic& found : report.diagnostics) {
    // A finding that quotes its line belongs on that line.
    const std::string place = found.source_line.empty() ? "" : place_of(found.location);
    const auto [known, is_new] = group_of.try_emplace(
        fmt::format("{} {} {} {}", name(found.severity), found.code, place, found.message),
        groups.size());
    if (is_new) groups.emplace_back();
    groups[known->second].push_back(&found);
  }
  std::vector<Annotation> annotations;
  for (const auto& group : groups) {
    Diagnostic all = *group.front();
    std::string label = "\nfix: ";
    for (const Diagnostic* other : std::span(group).subspan(1)) {
      all.op = join({all.op, other->op}, ", ");
      if (other->fix != all.fix) label = fmt::format("\nfix, for {}: ", group.front()->op);
    }
    annotations.push_back({fails(all, report) ? Severity::error : all.severity, all.location,
                           all.code, join({message_of(all), all.fix}, label)});
  }
  return annotations;
}

std::vector<Annotation> annotate(const Report& report) {
  std::vector<Annotation> annotations = annotate_findings(report);
  for (const FailureKind& kind : failure_kinds(report)) {
    for (const CaseResult* result : kind.explained) {
      annotations.push_back({Severity::error,
                             {},
                             case_title(*result),
                             join({case_outcome(*result), explanation(*result)}, "\n")});
    }
    if (!kind.others.empty())
      annotations.push_back({Severity::error, {}, "poolcheck", kind.others});
  }
  for (const std::string& remark : remarks(report)) {
    annotations.push_back({Severity::note, {}, "poolcheck", remark});
  }
  return annotations;
}

}  // namespace

std::string render_github(const Report& report) {
  const std::vector<Annotation> annotations = annotate(report);
  std::map<Severity, std::ptrdiff_t> total;
  for (const Annotation& annotation : annotations) ++total[annotation.severity];
  std::map<Severity, std::ptrdiff_t> printed;
  std::string out;
  for (const Annotation& annotation : annotations) {
    const Severity severity = annotation.severity;
    const std::ptrdiff_t number = ++printed[severity];
    if (number < kMostShown || total[severity] == kMostShown) {
      out += workflow_command(annotation);
      continue;
    }
    if (number == kMostShown) {
      out += workflow_command(
          {severity,
           {},
           "poolcheck",
           fmt::format("{} more are in this step's log", total[severity] - number + 1)});
    }
    out += log_line(annotation);
  }
  return out + summary(report) + '\n';
}

}  // namespace poolcheck::report
