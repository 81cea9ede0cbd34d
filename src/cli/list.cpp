#include "cli/list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "base/json.hpp"
#include "cases/coverage.hpp"
#include "cases/generate.hpp"
#include "cli/common_flags.hpp"
#include "cli/output.hpp"
#include "report/format.hpp"
#include "report/saved.hpp"

namespace poolcheck::cli {
namespace {

std::string_view status_name(const spec::OpSpec& op) {
  return op.status == spec::Status::implemented ? "implemented" : "spec-only";
}

template <class Declared>
std::vector<std::string> names_of(const std::vector<Declared>& declared) {
  std::vector<std::string> names;
  names.reserve(declared.size());
  for (const Declared& one : declared) names.push_back(one.name);
  return names;
}

/// Those of a default run.
std::vector<cases::Case> cases_of(const spec::OpSpec& op) {
  std::vector<cases::Case> all = cases::declared(op, 0);
  std::ranges::move(cases::generated(op, cases::Depth::quick, 0), std::back_inserter(all));
  return all;
}

using ValuesGroup = std::pair<const char*, const std::vector<cases::Coverage::Values>&>;

std::vector<ValuesGroup> groups_of(const cases::Coverage& coverage) {
  return {{"sizes", coverage.sizes},
          {"ranks", coverage.ranks},
          {"dtypes", coverage.dtypes},
          {"params", coverage.params}};
}

Json as_json(const cases::Coverage& coverage) {
  Json json = {{"cases", coverage.cases}, {"waived", coverage.waived}};
  for (const auto& [title, group] : groups_of(coverage)) {
    json[title] = Json::object();
    for (const auto& [name, values] : group) json[title][name] = values;
  }
  json["branches"] = coverage.branches;
  json["unreached"] = Json::array();
  for (const auto& [text, location] : coverage.unreached) {
    json["unreached"].push_back(
        {{"branch", text}, {"file", location.file}, {"line", location.line}});
  }
  return json;
}

std::vector<std::string> lines_of(const cases::Coverage& coverage) {
  std::vector<std::string> lines = {fmt::format("cases     {}", coverage.cases)};
  if (coverage.waived > 0) lines.back() += fmt::format(", of which {} are waived", coverage.waived);
  for (const auto& [title, group] : groups_of(coverage)) {
    for (const auto& [name, values] : group) {
      std::vector<std::string> words;
      words.reserve(values.size());
      for (const Literal& value : values) {
        words.push_back(value.get<std::string>() ? *value.get<std::string>() : to_string(value));
      }
      lines.push_back(fmt::format("{:9} {}: {}", title, name, fmt::join(words, ", ")));
    }
  }
  lines.push_back(fmt::format("branches  {} of {} reached",
                              coverage.branches - coverage.unreached.size(), coverage.branches));
  for (const auto& [text, location] : coverage.unreached) {
    lines.push_back(fmt::format("unreached {} (line {})", text, location.line));
  }
  return lines;
}

Json as_json(const spec::OpSpec& op, const ListOptions& options) {
  Json workloads = Json::array();
  for (const spec::Workload& workload : op.workloads) {
    workloads.push_back({{"label", workload.label}, {"dtypes", workload.dtypes}});
  }
  Json json = {{"op", op.name},
               {"status", status_name(op)},
               {"ref_api", op.ref_api},
               {"file", op.location.file},
               {"line", op.location.line},
               {"inputs", names_of(op.inputs)},
               {"params", names_of(op.params)},
               {"workloads", workloads}};
  if (options.cases) {
    json["cases"] = Json::array();
    for (const cases::Case& item : cases_of(op)) json["cases"].push_back(item.id);
  }
  if (options.coverage) json["coverage"] = as_json(cases::coverage_of(op, cases_of(op)));
  return json;
}

/// What `--shape`, `--param`, `--workload` and `--dtype` may name.
std::vector<std::string> details(const spec::OpSpec& op) {
  std::vector<std::string> lines = {
      fmt::format("inputs    {}", fmt::join(names_of(op.inputs), ", "))};
  for (const spec::ParamSpec& param : op.params) {
    lines.push_back(
        fmt::format("param     {}: {}{}", param.name, param.type.text,
                    param.default_value ? " = " + to_string(*param.default_value) : ""));
  }
  for (const spec::Workload& workload : op.workloads) {
    std::vector<std::string_view> dtypes;
    dtypes.reserve(workload.dtypes.size());
    for (const Dtype dtype : workload.dtypes) dtypes.push_back(info(dtype).name);
    lines.push_back(fmt::format("workload  {} ({})", workload.label, fmt::join(dtypes, ", ")));
  }
  return lines;
}

std::vector<std::string> lines_of(const spec::OpSpec& op, const ListOptions& options) {
  if (!options.cases && !options.coverage)
    return options.specs.ops.empty() ? std::vector<std::string>() : details(op);
  const std::vector<cases::Case> all = cases_of(op);
  std::vector<std::string> lines;
  if (options.coverage) lines = lines_of(cases::coverage_of(op, all));
  for (const cases::Case& item : all) {
    if (options.cases) lines.push_back(fmt::format("{}  {}", item.id, cases::describe(item.call)));
  }
  return lines;
}

std::string as_text(const run::Specs& specs, const ListOptions& options) {
  std::size_t width = 0;
  for (const spec::OpSpec* op : specs.selected) width = std::max(width, op->name.size());
  std::string text;
  for (const spec::OpSpec* op : specs.selected) {
    text += report::printable(
        fmt::format("{:{}}  {:11}  {}", op->name, width, status_name(*op), op->ref_api));
    text += "\n";
    for (const std::string& line : lines_of(*op, options))
      text += "  " + report::printable(line) + "\n";
  }
  return text;
}

}  // namespace

ExitStatus list(const ListOptions& options) {
  const run::Specs specs = run::load_specs(options.specs);
  const std::vector<Diagnostic> errors = specs.errors();
  if (options.format == "json") {
    Json all = report::Report{.command = "list", .diagnostics = errors};
    Json& ops = all["ops"] = Json::array();
    for (const spec::OpSpec* op : specs.selected) ops.push_back(as_json(*op, options));
    print(report::dump_by_lines(all));
  } else {
    print(as_text(specs, options));
  }
  if (errors.empty()) return ExitStatus::passed;
  std::cerr << "The specs have errors, which `poolcheck validate` shows.\n";
  return ExitStatus::check_failed;
}

Flags flags_of(ListOptions& options) {
  return spec_flags(options.specs) +
         Flags{text_or_json_flag(options.format),
               {"--cases", "", &options.cases, "Show the cases of a default run"},
               {"--coverage", "", &options.coverage,
                "Show the sizes, params and rules' branches that those cases reach"}};
}

}  // namespace poolcheck::cli
