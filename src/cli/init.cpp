#include "cli/init.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "cli/common_flags.hpp"
#include "cli/init_starter.hpp"
#include "cli/output.hpp"
#include "cli/rerun.hpp"
#include "run/name_match.hpp"
#include "run/worker.hpp"

namespace poolcheck::cli {
namespace {

namespace fs = std::filesystem;

ExitStatus announce(const fs::path& file, std::string_view advice, const CommandLine& next) {
  print(fmt::format("Wrote {}. {}:\n  {}\n", file.string(), advice, next.text()));
  return ExitStatus::passed;
}

ExitStatus draft_from_file(const InitOptions& options) {
  const fs::path file = draft_from(options.from, options.file);
  return announce(file, "Look over its guesses, then check a kernel",
                  CommandLine("run").path(file).option("--kernel", "FILE"));
}

ExitStatus draft_from_api(const InitOptions& options) {
  const std::string function = options.ref_api.substr(options.ref_api.rfind('.') + 1);
  const fs::path file =
      options.file.empty() ? fs::path(file_stem(function) + ".yaml") : options.file;
  write_new_file(file,
                 run::Worker({.device = {DeviceChoice::Kind::cpu}}).draft_spec(options.ref_api));
  return announce(file, "Look over its guesses, then check it",
                  CommandLine("validate").path(file).flag("--reference", true));
}

const Language& language_named(const std::string& name) {
  std::vector<std::string> known;
  for (const Language& language : languages()) {
    if (language.name == name) return language;
    known.emplace_back(language.name);
  }
  throw UsageError(run::unknown_name("language", name, known));
}

ExitStatus start_kernel(const InitOptions& options) {
  if (options.specs.ops.empty() || options.lang.empty()) {
    throw UsageError(
        "give --from FILE or --ref-api NAME for a spec, or --op NAME --lang cuda|triton|cpp|python "
        "for a kernel");
  }
  const Language& language = language_named(options.lang);
  const run::Specs specs = run::load_specs(options.specs);
  if (specs.selected.size() != 1) {
    throw UsageError(
        fmt::format("a starter is for one op, and --op matches {}", specs.selected.size()));
  }
  const spec::OpSpec& op = *specs.selected.front();
  if (op.outputs.empty()) throw UsageError(op.name + " has no outputs; see `poolcheck validate`");
  const fs::path file = options.file.empty()
                            ? fs::path(file_stem(op.name) + std::string(language.suffix))
                            : options.file;
  write_new_file(file, language.starter(op));

  CommandLine check("run");
  for (const fs::path& path : options.specs.paths) check.path(path);
  check.option("--op", op.name)
      .option("--kernel", file)
      .option("--device", language.name == "cpp" ? "cpu" : "")
      .flag("--bind-shape-symbols", options.specs.bind_shape_symbols);
  return announce(file, "Fill it in, then check it", check);
}

}  // namespace

ExitStatus init(const InitOptions& options) {
  const bool from_file = !options.from.source.empty();
  const bool from_api = !options.ref_api.empty();
  const bool starter = !options.specs.ops.empty() || !options.lang.empty();
  if (from_file ? from_api || starter : from_api && starter) {
    throw UsageError(
        "--from and --ref-api each draft a spec, and --op with --lang a kernel: give one of them");
  }
  if (!from_file && (!options.from.workloads.empty() || options.from.most_elements > 0)) {
    throw UsageError("--workloads and --max-elements go with --from");
  }
  if (from_file) return draft_from_file(options);
  return from_api ? draft_from_api(options) : start_kernel(options);
}

Flags flags_of(InitOptions& options) {
  return {path_flag(options.specs),
          {"--op", "OP", &options.specs.ops, "Write a starter kernel for this op"},
          {"--lang",
           "LANGUAGE",
           &options.lang,
           "The starter's: cuda, triton, cpp or python",
           {"cuda", "triton", "cpp", "python"}},
          {"--from", "FILE", &options.from.source,
           "Draft a spec from FILE.py[:function], a KernelBench problem or a definition.json"},
          {"--workloads", "FILE", &options.from.workloads,
           "The definition's workloads (default: the .jsonl file beside it)"},
          {"--max-elements", "N", &options.from.most_elements,
           "Halve the problem's sizes until no tensor has more elements"},
          {"--ref-api", "NAME", &options.ref_api,
           "Draft a spec for this function, as in torch.softmax"},
          {"--output", "FILE", &options.file, "The file to write (default: named after the op)"},
          bind_flag(options.specs)};
}

}  // namespace poolcheck::cli
