// The two promises: all that commit 93abc5a offered still works, and all that it stored still
// opens.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "base/json.hpp"
#include "evidence/evidence.hpp"
#include "spec/load.hpp"
#include "support/support.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

fs::path data(const std::string& name) { return source_dir() / "tests/promises/data" / name; }

std::vector<Words> lines_of(const std::string& name) {
  std::vector<Words> lines;
  std::istringstream text(read_file(data(name)));
  for (std::string line; std::getline(text, line);) {
    std::istringstream words(line);
    if (!line.starts_with('#'))
      lines.emplace_back(std::istream_iterator<std::string>(words),
                         std::istream_iterator<std::string>());
  }
  return lines;
}

/// A copy of data/project, in which commands run.
class OldProject : public TempDir {
 public:
  OldProject() { fs::copy(data("project"), path(), fs::copy_options::recursive); }

  /// What the command printed, once it has ended with this status.
  std::string poolcheck(Words words, int status = 0) const {
    CAPTURE(words);
    words.insert(words.begin(),
                 {"env", "-C", path(), "CUDA_VISIBLE_DEVICES=-1", poolcheck_program()});
    const ProgramResult result = run_program(words);
    INFO(result.err << result.out.substr(0, 3000));
    CHECK(result.status == status);
    return result.out;
  }
};

using Kinds = std::map<std::string, std::set<std::string>>;

/// The kinds of value under each path of keys. A list's items share one path.
void collect_kinds(const Json& json, const std::string& path, Kinds& kinds) {
  kinds[path].insert(json.type_name());
  if (!json.is_structured()) return;
  for (const auto& [key, value] : json.items()) {
    collect_kinds(value, json.is_array() ? path + "[]" : (path + '/').append(key), kinds);
  }
}

void check_keys_are_kept(const Json& then, const Json& now) {
  Kinds promised;
  Kinds given;
  collect_kinds(then, "", promised);
  collect_kinds(now, "", given);
  for (const auto& [path, kinds] : promised) {
    CAPTURE(path, kinds, given[path]);
    // Whether a reading or a reason is null depends on the machine.
    const auto is_kept = [&](const std::string& kind) {
      return kind == "null" || given[path].contains(kind);
    };
    CHECK((!given[path].empty() &&
           (path.ends_with("/reason") || std::ranges::all_of(kinds, is_kept))));
  }
}

void check_values_are_kept(const Json& then, const Json& now) {
  for (const Json& change : Json::diff(then, now)) {
    INFO(dump(change));
    // A merged report is no shard.
    CHECK((change["op"] == "add" || change["path"] == "/shard"));
  }
}

TEST_CASE("every command still has its flags") {
  for (const Words& line : lines_of("flags.txt")) {
    const ProgramResult help = run_poolcheck({line.front(), "--help"});
    CHECK(help.status == 0);
    for (const std::string& word : line) CHECK_THAT(help.out, ContainsSubstring(' ' + word + ' '));
  }
}

TEST_CASE("commands on the old specs, kernels and case files give their exit statuses and JSON") {
  const OldProject project;
  for (const Words& line : lines_of("commands.txt")) {
    CAPTURE(line);
    const std::string& answer = line.at(1);
    Words command(line.begin() + 2, line.end());
    if (answer != "-") command.insert(command.end(), {"--format", "json"});
    const std::string out = project.poolcheck(command, std::stoi(line.front()));
    if (answer == "-") continue;
    const Json then = Json::parse(read_file(data("answers/" + answer.substr(5) + ".json")));
    (answer.starts_with("same:") ? check_values_are_kept : check_keys_are_kept)(then,
                                                                                Json::parse(out));
  }
}

TEST_CASE("a library built on the old header passes") {
  const OldProject project;
  const char* command =
      "${CXX:-c++} -std=c++20 -shared -fPIC -Iinclude -I\"$0\" specs/softmax.cpp fields.cpp -o "
      "old.so";
  const ProgramResult built =
      run_program({"env", "-C", project.path(), "sh", "-c", command, build_dir() / "include"});
  INFO(built.err);
  REQUIRE(built.status == 0);
  CHECK_THAT(project.poolcheck({"run", "--op", "SoftmaxFwdOp", "--kernel", "old.so:fields",
                                "--device", "cpu", "--format", "json"}),
             ContainsSubstring(R"("path":"every field")"));
}

TEST_CASE("a Python kernel's NotImplementedError still fails a workload") {
  const OldProject project;
  CHECK_THAT(project.poolcheck(
                 {"run", "--op", "AdaptiveAvg*", "--device", "cpu", "--kernel", "convention.py",
                  "--shape", "input=1,2,5,1", "--param", "output_size=1", "--no-shrink"},
                 1),
             ContainsSubstring("unsupported"));
}

TEST_CASE("old reports open with every value") {
  const OldProject project;
  for (const fs::path& file : {data("project/saved/h100.json"), data("answers/run.json"),
                               data("answers/failure.json"), data("answers/replay.json"),
                               data("answers/validate.json"), data("answers/predicted-time.json"),
                               data("answers/gate.json"), data("answers/compare.json")}) {
    CAPTURE(file);
    const Json then = Json::parse(read_file(file));
    const int status = then.at("passed") == true ? 0 : 1;
    check_values_are_kept(
        then, Json::parse(project.poolcheck({"report", file, "--format", "json"}, status)));
  }
}

TEST_CASE("old reports can still be replaced, in every format") {
  const OldProject project;
  for (const fs::directory_entry& file : fs::directory_iterator(project.path() / "saved")) {
    project.poolcheck({"report", "reports", "--output", file.path()});
  }
}

TEST_CASE("old evidence opens with every value, and its spec's fingerprint still holds") {
  const OldProject project;
  const spec::SpecSet specs = spec::load({project.path() / "specs", project.path() / "keys.yaml"});
  for (const char* folder : {"reports", "recorded"}) {
    for (const fs::directory_entry& file : fs::directory_iterator(project.path() / folder)) {
      CAPTURE(file.path());
      const Json then = Json::parse(read_file(file));
      const Json& record = then.at("records").back();
      const Json now = Json::parse(project.poolcheck({"report", file.path(), "--format", "json"}));
      check_values_are_kept(record.at("device"), now.at("device"));
      Json cases = record.at("cases");
      // A report has no place for the run's seed.
      for (Json& item : cases) item.erase("seed");
      check_values_are_kept(cases, now.at("cases"));
      CHECK(record.at("fingerprints").at("spec") ==
            specs.find(then.at("op").get<std::string>())->fingerprint);
    }
  }
}

TEST_CASE("old evidence is stale at the gate, and a run records over it") {
  const OldProject project;
  CHECK_THAT(project.poolcheck({"gate", "--op", "AdaptiveAvg*"}, 1),
             ContainsSubstring("[evidence-stale]"));
  project.poolcheck(
      {"run", "--op", "Soft*", "--device", "cpu", "--cases", "declared", "--record", "recorded"});
  const evidence::Evidence evidence =
      evidence::read_evidence(project.path() / "recorded", "SoftmaxFwdOp");
  CHECK(evidence.records.back().digest == evidence::Digest::matches);
}

}  // namespace
}  // namespace poolcheck::test
