#include "faults/fault_list.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <catch2/catch_test_macros.hpp>
#include <map>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "spec/load.hpp"

namespace poolcheck::test {
namespace {

bool has_failed(const Json& result) {
  return result.at("status") == "fail" || result.at("status") == "error";
}

bool matches(const std::string& glob, const Json& text) {
  return fnmatch(glob.c_str(), text.get<std::string>().c_str(), 0) == 0;
}

std::string shown(const Json& result) {
  return fmt::format("{} {}: {} {}", dump(result.at("op")), dump(result.at("id")),
                     dump(result.at("status")), dump(result.at("reason")));
}

/// Turns a file's ops into `x-` entries, which are only there to be merged. Gives each one's
/// anchor.
std::map<std::string, std::string> hide_ops(std::string& text) {
  std::map<std::string, std::string> anchors;
  std::istringstream lines(std::exchange(text, ""));
  for (std::string line; std::getline(lines, line); text += line + "\n") {
    if (line.empty() || std::isupper(line.front()) == 0) continue;
    const std::string op = line.substr(0, line.find(':'));
    if (line.find(": &") != op.size()) line.insert(op.size() + 1, " &" + op);
    std::istringstream(line.substr(op.size() + 3)) >> anchors[op];
    line.insert(0, "x-");
  }
  return anchors;
}

}  // namespace

std::string Fault::library() const { return build_dir() / "tests/faults" / (file + ".so"); }

std::vector<Fault> read_faults() {
  std::vector<Fault> faults;
  std::istringstream lines(read_file(source_dir() / "tests/faults/faults.txt"));
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#') || line.starts_with('[')) continue;
    Fault& row = faults.emplace_back();
    std::istringstream words(line);
    REQUIRE(words >> row.file >> row.kernel >> row.op >> row.code >> row.caught_by);
  }
  REQUIRE_FALSE(faults.empty());
  return faults;
}

FaultList::FaultList(std::vector<Fault> faults, std::string device)
    : faults_(std::move(faults)), device_(std::move(device)) {}

std::string FaultList::write_specs(Kernels kernels) const {
  const std::string folder = fmt::format("specs-{}", static_cast<int>(kernels));
  const spec::SpecSet specs =
      spec::load({source_dir() / "specs", source_dir() / "tests/faults/other_ops.yaml"});
  std::map<std::string, Fault> copies;
  for (const Fault& fault : faults_) {
    const Fault twin{fault.file, "right", fault.op};
    if (kernels == Kernels::wrong_and_twins) copies[fault.op_copy()] = fault;
    if (kernels == Kernels::all_made_right) copies[fault.op_copy()] = twin;
    copies[twin.op_copy()] = twin;
  }
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> anchors;
  for (const auto& [name, copy] : copies) {
    const spec::OpSpec* op = specs.find(copy.op);
    REQUIRE(op != nullptr);
    std::string& text = texts[op->location.file];
    if (text.empty()) anchors.merge(hide_ops(text = read_file(op->location.file)));
    text += fmt::format("{}: {{<<: *{}, check: {{kernel: {}{}{}}}}}\n", name, anchors.at(copy.op),
                        dump(copy.library() + ":" + copy.kernel),
                        op->check.any_strides ? ", layouts: [strided]" : "",
                        op->check.any_offset ? ", alignment: element" : "");
  }
  for (const auto& [file, text] : texts) {
    folder_.write(folder / std::filesystem::path(file).filename(), text);
  }
  return folder_.path() / folder;
}

Json FaultList::poolcheck(std::vector<std::string> arguments, int status) const {
  arguments.insert(arguments.end(), {"--device", device_, "--format", "json"});
  const ProgramResult result = run_poolcheck(arguments);
  INFO(result.err);
  CHECK(result.status == status);
  Json report = Json::parse(result.out);
  CHECK(report.at("diagnostics") == Json::array());
  return std::move(report.at("cases"));
}

void FaultList::catch_each(std::vector<std::string> flags) {
  flags.emplace_back("--no-shrink");
  run(flags);
}

void FaultList::run(const std::vector<std::string>& flags) {
  std::vector<std::string> arguments{"run", write_specs(Kernels::wrong_and_twins), "--failures",
                                     folder_.path() / "failures"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  for (const Fault& fault : faults_) arguments.insert(arguments.end(), {"--case", fault.caught_by});
  results_ = poolcheck(arguments, 1);

  std::set<std::string> passing_twins;
  for (const Json& result : results_) {
    const auto op = result.at("op").get<std::string>();
    if (!op.ends_with("_right")) continue;
    if (result.at("status") == "pass") {
      passing_twins.insert(op);
    } else if (result.at("code") != "vacuous") {
      FAIL_CHECK("a right kernel did not pass: " << shown(result));
    }
  }
  for (const Fault& fault : faults_) {
    std::string seen;
    bool caught = false;
    for (const Json& result : results_) {
      if (result.at("op") != fault.op_copy() || !has_failed(result)) continue;
      seen += shown(result) + "\n";
      caught = caught || (matches(fault.code, result.at("code")) &&
                          matches(fault.caught_by, result.at("id")));
    }
    INFO(fault.kernel << " must give " << fault.code << " on " << fault.caught_by << "\n" << seen);
    CHECK(caught);
    CHECK(passing_twins.contains(fault.op + "_right"));
  }
}

void FaultList::pass_twins() {
  // All but `workload-*`: the declared shapes take minutes on a CPU.
  const Json results = poolcheck({"run", write_specs(Kernels::twins), "--case", "[!w]*", "--case",
                                  "w[!o]*", "--failures", folder_.path() / "failures"},
                                 0);
  for (const Json& result : results) {
    INFO(shown(result));
    CHECK((result.at("status") == "pass" || result.at("code") == "vacuous"));
  }
}

const Json& FaultList::first_failure(const Fault& fault) const {
  const auto found = std::ranges::find_if(results_, [&](const Json& result) {
    return result.at("op") == fault.op_copy() && result.at("code") == fault.code;
  });
  INFO(fault.kernel);
  REQUIRE(found != results_.end());
  return *found;
}

void FaultList::replay() {
  run({});
  std::vector<std::string> arguments{"replay"};
  for (const Fault& fault : faults_) {
    arguments.push_back(first_failure(fault).at("replay_file"));
  }
  for (const bool all_right : {false, true}) {
    std::vector<std::string> command = arguments;
    command.insert(command.end(), {"--specs", write_specs(all_right ? Kernels::all_made_right
                                                                    : Kernels::wrong_and_twins)});
    const Json results = poolcheck(command, all_right ? 0 : 1);
    REQUIRE(results.size() == faults_.size());
    for (std::size_t row = 0; row < faults_.size(); ++row) {
      INFO(shown(results[row]));
      CHECK(results[row].at("code") == (all_right ? Json() : Json(faults_[row].code)));
    }
  }
}

}  // namespace poolcheck::test
