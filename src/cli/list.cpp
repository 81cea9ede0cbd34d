#include "cli/list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "base/json.hpp"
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

Json as_json(const spec::OpSpec& op) {
  Json workloads = Json::array();
  for (const spec::Workload& workload : op.workloads) {
    workloads.push_back({{"label", workload.label}, {"dtypes", workload.dtypes}});
  }
  return {{"op", op.name},
          {"status", status_name(op)},
          {"ref_api", op.ref_api},
          {"file", op.location.file},
          {"line", op.location.line},
          {"inputs", names_of(op.inputs)},
          {"params", names_of(op.params)},
          {"workloads", workloads}};
}

/// What `--shape`, `--param`, `--workload` and `--dtype` may name.
std::string details(const spec::OpSpec& op) {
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
  std::string text;
  for (const std::string& line : lines) text += "  " + report::printable(line) + "\n";
  return text;
}

std::string as_text(const run::Specs& specs, bool detailed) {
  std::size_t width = 0;
  for (const spec::OpSpec* op : specs.selected) width = std::max(width, op->name.size());
  std::string text;
  for (const spec::OpSpec* op : specs.selected) {
    text += report::printable(
        fmt::format("{:{}}  {:11}  {}", op->name, width, status_name(*op), op->ref_api));
    text += "\n" + (detailed ? details(*op) : "");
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
    for (const spec::OpSpec* op : specs.selected) ops.push_back(as_json(*op));
    print(report::dump_by_lines(all));
  } else {
    print(as_text(specs, /*detailed=*/!options.specs.ops.empty()));
  }
  if (errors.empty()) return ExitStatus::passed;
  std::cerr << "The specs have errors, which `poolcheck validate` shows.\n";
  return ExitStatus::check_failed;
}

Flags flags_of(ListOptions& options) {
  return spec_flags(options.specs) + Flags{text_or_json_flag(options.format)};
}

}  // namespace poolcheck::cli
