#include "cli/init.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cli/common_flags.hpp"
#include "cli/init_starter.hpp"
#include "cli/output.hpp"
#include "cli/rerun.hpp"
#include "run/name_match.hpp"
#include "run/worker.hpp"

namespace poolcheck::cli {
namespace {

namespace fs = std::filesystem;

/// `MaxPool2dFwdOp` gives `max_pool2d`.
std::string file_stem(std::string_view name) {
  if (name.size() > 5 && name.ends_with("FwdOp")) name.remove_suffix(5);
  std::string stem;
  unsigned char previous = 'A';
  for (const unsigned char letter : name) {
    if (std::isupper(letter) != 0 && std::islower(previous) != 0) stem += '_';
    stem += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '_';
    previous = letter;
  }
  return stem;
}

void create_file(const fs::path& path, std::string_view text) {
  std::error_code ignored;  // fopen gives the cause.
  fs::create_directories(path.parent_path(), ignored);
  std::FILE* file = std::fopen(path.c_str(), "wx");
  if (file == nullptr && errno == EEXIST) {
    throw UsageError(
        fmt::format("{} exists already; name another file with --output", path.string()));
  }
  const bool written =
      file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file == nullptr || std::fclose(file) != 0 || !written) {
    throw UsageError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  }
}

ExitStatus announce(const fs::path& file, const CommandLine& check) {
  print(fmt::format("Wrote {}. Fill it in, then check it:\n  {}\n", file.string(), check.text()));
  return ExitStatus::passed;
}

ExitStatus draft_spec(const InitOptions& options) {
  if (!options.specs.ops.empty() || !options.lang.empty()) {
    throw UsageError(
        "--ref-api drafts a spec, and --op with --lang a kernel: give one or the other");
  }
  const std::string function = options.ref_api.substr(options.ref_api.rfind('.') + 1);
  const fs::path file =
      options.file.empty() ? fs::path(file_stem(function) + ".yaml") : options.file;
  create_file(file, run::Worker({.device = "cpu"}).draft_spec(options.ref_api));
  return announce(file, CommandLine("validate").path(file).flag("--reference", true));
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
        "give --op NAME --lang cuda|triton|cpp|python for a kernel, or --ref-api NAME for a spec");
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
  create_file(file, language.starter(op));

  CommandLine check("run");
  for (const fs::path& path : options.specs.paths) check.path(path);
  check.option("--op", op.name)
      .option("--kernel", file)
      .option("--device", language.name == "cpp" ? "cpu" : "")
      .flag("--bind-shape-symbols", options.specs.bind_shape_symbols);
  return announce(file, check);
}

}  // namespace

ExitStatus init(const InitOptions& options) {
  return options.ref_api.empty() ? start_kernel(options) : draft_spec(options);
}

Flags flags_of(InitOptions& options) {
  return {path_flag(options.specs),
          {"--op", "OP", &options.specs.ops, "Write a starter kernel for this op"},
          {"--lang",
           "LANGUAGE",
           &options.lang,
           "The starter's: cuda, triton, cpp or python",
           {"cuda", "triton", "cpp", "python"}},
          {"--ref-api", "NAME", &options.ref_api,
           "Draft a spec for this function, as in torch.softmax"},
          {"--output", "FILE", &options.file, "The file to write (default: named after the op)"},
          bind_flag(options.specs)};
}

}  // namespace poolcheck::cli
