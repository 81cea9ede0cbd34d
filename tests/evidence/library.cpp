#include "library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "base/files.hpp"
#include "evidence/evidence.hpp"
#include "report/saved.hpp"
#include "report/verdict.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;
using report::CaseResult;

CaseResult passing(const spec::OpSpec& op, const cases::Case& item) {
  const spec::Binding binding = spec::bind(op, item.call);
  return {.op = op.name,
          .id = item.id,
          .workload = item.workload,
          .label = item.label,
          .dtype = item.dtype,
          .status = Status::pass,
          .call = item.call,
          .outputs = {{binding.outputs.at(0)}},
          .predicted = binding.predicted,
          .cost = cost::not_measured("not asked for")};
}

}  // namespace

Library::Library(const std::string& data) {
  fs::copy(source_dir() / "tests/evidence/data" / data, folder_.path(),
           fs::copy_options::recursive);
}

void Library::write(const std::string& name, const std::string& content) const {
  folder_.write(name, content);
}

void Library::edit(const std::string& name, const std::string& from, const std::string& to) const {
  std::string text = read_file(path(name));
  REQUIRE_THAT(text, has(from));
  write(name, text.replace(text.find(from), from.size(), to));
}

void Library::edit_spec(const std::string& from, const std::string& to) const {
  edit("specs/ops.yaml", from, to);
}

// It asserts nothing, since forked children call it.
std::string Library::record(const Recording& recording) const {
  const spec::SpecSet specs = spec::load({path("specs")});
  const spec::OpSpec& op = *specs.find(recording.op);
  evidence::Subject subject = recording.subject;
  if (subject.kernel.empty()) subject.kernel = op.check.kernel;
  if (subject.reference.empty()) subject.reference = op.check.reference;
  evidence::Recorder recorder(path("reports"), recording.seed);
  recorder.begin(op, subject);
  report::Provenance used = recording.used;
  const fs::path file = evidence::file_of(subject.kernel);
  if (evidence::names_a_file(subject.kernel) && file.extension() != ".so") {
    used.files.push_back(file);
    for (const std::string& name : recording.loads) used.files.push_back(path(name));
  }
  for (const cases::Case& item : evidence::required_cases(op)) {
    if (!recording.only(item)) continue;
    CaseResult result = passing(op, item);
    if (item.workload && recording.measured) measure(result, 10);
    result.loaded = used;
    recording.alter(result);
    report::hold_to_spec(result, op.check, /*strict=*/false);
    recorder.add(item, result);
  }
  std::string findings;
  for (const Diagnostic& found : recorder.save(recording.device)) {
    findings += fmt::format("{}: {}", report::name(found.severity), found.message);
  }
  return findings;
}

ProgramResult Library::gate(std::vector<std::string> options) const {
  if (std::ranges::count(options, "--reports") == 0) {
    options.insert(options.begin(), {"--reports", path("reports")});
  }
  options.insert(options.begin(), {"gate", path("specs")});
  return run_poolcheck(options);
}

std::string Library::verdict(std::vector<std::string> options) const {
  const TempDir scratch;
  options.insert(options.end(), {"--output", scratch.path() / "gate.json"});
  const ProgramResult result = gate(options);
  if (!fs::exists(options.back())) return result.err;
  std::string text;
  for (const Diagnostic& found : report::read_report(options.back()).diagnostics) {
    if (!found.op.empty()) text += fmt::format("{}: {}; ", found.op, found.code);
  }
  return fmt::format("{}exit {}", text, result.status);
}

ProgramResult Library::shell(std::vector<std::string> command) const {
  command.insert(command.begin(), {"env", "-C", folder_.path()});
  return run_program(command);
}

ProgramResult Library::run(std::vector<std::string> options,
                           std::vector<std::string> variables) const {
  if (!fs::exists(build_dir() / "bin/poolcheck-worker")) SKIP("this build runs no kernels");
  variables.insert(variables.end(), {poolcheck_program(), "run", "--device", "cpu", "--no-shrink",
                                     "--record", "reports"});
  options.insert(options.begin(), variables.begin(), variables.end());
  return shell(options);
}

std::string Library::verdict_as_if_gpu() const {
  const TempDir copy;
  for (const fs::directory_entry& file : fs::directory_iterator(path("reports"))) {
    evidence::Evidence evidence = evidence::read_evidence(file.path());
    for (evidence::Record& record : evidence.records) record.device.kind = "cuda";
    evidence::write_evidence(copy.path(), evidence);
  }
  const TempDir scratch;
  const std::string saved = scratch.path() / "gate.json";
  const ProgramResult result = gate({"--reports", copy.path(), "--output", saved});
  std::string text;
  for (const Diagnostic& found : report::read_report(saved).diagnostics) {
    if (found.severity != Severity::note)
      text += fmt::format("{}: {}; ", found.code, found.message);
  }
  return fmt::format("{}exit {}", text, result.status);
}

}  // namespace poolcheck::test
