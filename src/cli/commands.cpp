#include "cli/commands.hpp"

#include <memory>

#include "cli/common_flags.hpp"
#include "cli/compare.hpp"
#include "cli/completion.hpp"
#include "cli/doctor.hpp"
#include "cli/gate.hpp"
#include "cli/init.hpp"
#include "cli/list.hpp"
#include "cli/replay.hpp"
#include "cli/report.hpp"
#include "cli/roofline.hpp"
#include "cli/run.hpp"
#include "cli/validate.hpp"

namespace poolcheck::cli {
namespace {

struct DoctorFlags {
  std::string device = "auto";
  std::string format = "text";
};

Flags flags_of(DoctorFlags& options) {
  return {{"--device", "DEVICE", &options.device, "auto (default), cpu, cuda or cuda:N"},
          text_or_json_flag(options.format)};
}

ExitStatus run_doctor(const DoctorFlags& options) {
  return doctor({.device = options.device, .json = options.format == "json"});
}

struct CompletionOptions {
  std::string shell;
};

Flags flags_of(CompletionOptions& options) {
  return {{"SHELL", "SHELL", &options.shell, "bash, fish or zsh", shells(), true}};
}

ExitStatus completion(const CompletionOptions& options) {
  print(completion_script(options.shell, commands()));
  return ExitStatus::passed;
}

template <class Options>
Command command(std::string name, ExitStatus (*function)(const Options&), std::string help) {
  const auto options = std::make_shared<Options>();
  return {std::move(name), std::move(help), flags_of(*options), [=] { return function(*options); }};
}

}  // namespace

std::vector<Command> commands() {
  return {
      command("validate", validate, "Check that specs are sound"),
      command("roofline", roofline, "Predict FLOPs, bytes and output shapes"),
      command("run", run, "Check kernels' values, and measure their time, bytes and FLOPs"),
      command("replay", replay, "Run literal cases, such as those that a failing run saves"),
      command("gate", gate, "Hold each op's status against recorded GPU evidence"),
      command("report", show_report, "Merge saved results, and render them in any format"),
      command("compare", compare, "Find new failures, lost cases and slowdowns between two runs"),
      command("init", init, "Write a starter kernel, or draft a spec"),
      command("doctor", run_doctor, "Say what this machine can do"),
      command("list", list, "List the ops; with --op, their params and workloads too"),
      command("completion", completion, "Print a shell's completion script"),
  };
}

}  // namespace poolcheck::cli
