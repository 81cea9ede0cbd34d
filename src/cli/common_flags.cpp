#include "cli/common_flags.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "run/arguments.hpp"
#include "spec/codes.hpp"

namespace poolcheck::cli {
namespace {

template <class Rows>
std::vector<std::string> names_in(const Rows& rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

}  // namespace

Flags operator+(Flags left, const Flags& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Flag bind_flag(run::SpecOptions& specs) {
  return {"--bind-shape-symbols", "", &specs.bind_shape_symbols,
          "Let rooflines use shape symbols and output shapes"};
}

Flag ignore_flag(run::SpecOptions& specs) {
  return {"--ignore", "CODE", &specs.ignored_codes,
          "Drop the spec's findings with this code; repeats", names_in(spec::all_codes())};
}

Flag path_flag(run::SpecOptions& specs) {
  return {"PATH", "PATH", &specs.paths,
          "Spec files or folders (default: ./specs, else the installed specs)"};
}

Flag text_or_json_flag(std::string& format) {
  return {"--format", "FORMAT", &format, "text (default) or json", {"text", "json"}};
}

Flags spec_flags(run::SpecOptions& specs) {
  return {path_flag(specs),
          {"--op", "OP", &specs.ops, "Only this op; repeats, and takes globs"},
          bind_flag(specs)};
}

Flags filter_flags(run::CaseFilter& filter) {
  return {
      {"--workload", "LABEL", &filter.workloads, "Only this workload; repeats, and takes globs"},
      {"--dtype", "DTYPE", &filter.dtypes, "Only this dtype; repeats", names_in(all_dtypes())}};
}

Flags output_flags(OutputOptions& output) {
  std::vector<std::string> names;
  for (const auto& [name, format] : report::formats()) names.push_back(name);
  return {{"--format", "FORMAT", &output.format,
           "What to print: text (default), json, github, markdown, junit, csv, html or svg", names},
          {"--output", "FILE", &output.files,
           "Also save it, as .json, .html, .md, .xml, .csv, .svg or .txt; repeats"}};
}

Flags kernel_flags(run::KernelOptions& kernel) {
  return {
      {"--kernel", "FILE[:SYMBOL]", &kernel.kernels,
       "A .cu, .cpp, .so or .py kernel, torch, torch.compile or builtin (default: the spec's); in "
       "run it repeats, to compare kernels"},
      {"--reference", "FILE.py:FN", &kernel.reference, "A Python reference, in place of ref_api"},
      {"--precision",
       "LEVEL",
       &kernel.precision,
       "The loosest arithmetic to accept: float32, tf32, mixed, native or fp8",
       {kPrecisionNames.begin(), kPrecisionNames.end()}},
      {"--backward", "", &kernel.backward,
       "Also check a Python kernel's gradients, and time its backward pass"},
      {"--device", "DEVICE", &kernel.device, "auto (default), cpu, cuda, cuda:N or cuda:N,M"},
      {"--timeout", "SECONDS", &kernel.timeout,
       "When a case counts as hung (default: 60); large cases get more"},
      {"--jobs", "N", &kernel.workers,
       "How many workers check values at once (default: as the work and the cores call for)"}};
}

run::KernelOptions with_environment(run::KernelOptions kernel) {
  // Each worker holds a copy of LibTorch, so a slip of the finger could exhaust the machine.
  constexpr std::uint64_t kMostWorkers = 256;
  const char* text = std::getenv("POOLCHECK_JOBS");
  if (kernel.workers == 0 && text != nullptr && *text != '\0') {
    const auto count = run::parse_count(text);
    if (!count)
      throw UsageError(fmt::format("POOLCHECK_JOBS takes a whole number, not '{}'", text));
    kernel.workers = *count;
  }
  if (kernel.workers > kMostWorkers) {
    throw UsageError(fmt::format("--jobs and POOLCHECK_JOBS take at most {}", kMostWorkers));
  }
  return kernel;
}

}  // namespace poolcheck::cli
