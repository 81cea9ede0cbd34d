// Random edits, records and real git merges, held against a model of what has run.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "library.hpp"

namespace poolcheck::test {
namespace {

/// Far apart in the evidence, so that git merges their lines without a conflict.
const std::array<std::string, 3> kEdited{"kernels/max.cu", "kernels/larger.cuh", "kernels/z.cuh"};
const std::vector<std::string> kLoads{"kernels/larger.cuh", "kernels/m.cuh", "kernels/n.cuh",
                                      "kernels/z.cuh"};

class Project : public Library {
 public:
  explicit Project(unsigned seed) : random_(seed) {
    for (const std::string& name : kLoads) write(name, "// 0\n");
    git({"init", "-q", "-b", "main"});
    run_cases(Part::all);
    commit();
  }

  enum class Part : std::uint8_t { declared, generated, all };

  unsigned draw(unsigned count) { return random_() % count; }

  ProgramResult git(std::vector<std::string> words) const {
    words.insert(words.begin(), {"GIT_CONFIG_GLOBAL=/dev/null", "git", "-c", "user.name=test", "-c",
                                 "user.email=test@example.invalid"});
    return shell(words);
  }

  void commit() const {
    git({"add", "-A"});
    REQUIRE(git({"commit", "-q", "--allow-empty", "-m", "step"}).status == 0);
  }

  /// Few contents, so that an earlier one comes back.
  void edit_a_source() { write(kEdited.at(draw(3)), fmt::format("// {}\n", draw(3))); }

  void run_cases(Part part, bool fails = false) {
    record({.loads = kLoads,
            .only =
                [&](const auto& item) {
                  return part == Part::all || is_declared(item) == (part == Part::declared);
                },
            .alter = on(kRow, [&](auto& result) {
              if (fails) make_wrong(result);
            })});
    if (part != Part::generated && !fails) passed_[sources()].insert(Part::declared);
    if (part != Part::declared) passed_[sources()].insert(Part::generated);
    written_[sources()].insert(newest_record());
  }

  /// Every case has passed on these very sources, and one run on them left a record that is here.
  bool is_covered() {
    const std::string evidence = read_file(path(kMaxEvidence));
    return passed_[sources()].size() == 2 &&
           std::ranges::any_of(written_[sources()], [&](const std::string& record) {
             return evidence.find(record) != std::string::npos;
           });
  }

  /// Takes one side of each conflict, or both, as a hurried person would.
  void resolve(const std::string& name) {
    std::istringstream lines(read_file(path(name)));
    std::string text;
    bool keep = true;
    unsigned choice = 0;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("<<<<<<<")) {
        choice = draw(5);
        keep = choice != 1 && choice != 2;
      } else if (line == "=======") {
        keep = choice < 3;
      } else if (line.starts_with(">>>>>>>")) {
        keep = true;
      } else if (keep) {
        text += line + '\n';
      }
    }
    write(name, text);
  }

  [[nodiscard]] bool passes() const { return gate({"--op", "Max"}).status == 0; }

 private:
  [[nodiscard]] std::string sources() const {
    std::string all;
    for (const std::string& name : kEdited) all += read_file(path(name));
    return all;
  }

  [[nodiscard]] std::string newest_record() const {
    const std::string text = read_file(path(kMaxEvidence));
    const std::size_t begin = text.rfind("\n  {\n");
    return text.substr(begin, text.rfind("\n  }") - begin);
  }

  std::mt19937 random_;
  std::map<std::string, std::set<Part>> passed_;
  std::map<std::string, std::set<std::string>> written_;
};

TEST_CASE("two branches that each edit and record do not merge into a pass") {
  Project project(0);
  for (const auto& [branch, file] : {std::pair{"one", kEdited[0]}, {"other", kEdited[2]}}) {
    project.git({"checkout", "-q", "-b", branch, "main"});
    project.write(file, "// edited\n");
    project.run_cases(Project::Part::all);
    project.commit();
    REQUIRE(project.passes());
  }
  CHECK(project.git({"merge", "one"}).status == 1);
  CHECK(project.verdict({"--op", "Max"}) == "Max: evidence-unreadable; exit 1");
  project.git({"merge", "--abort"});
  project.git({"merge", "-X", GENERATE("ours", "theirs"), "-m", "merge", "one"});
  CHECK(project.verdict({"--op", "Max", "--allow-stale"}) == "Max: evidence-mixed; exit 1");
  project.run_cases(Project::Part::all);
  CHECK(project.passes());
}

TEST_CASE("whatever is edited, recorded and merged, the gate passes only what one record covers") {
  const unsigned seed = GENERATE(1, 2, 3, 4);
  Project project(seed);
  for (int round = 0; round < 6; ++round) {
    CAPTURE(seed, round);
    for (const char* branch : {"one", "other"}) {
      project.git({"checkout", "-q", "-B", branch, "main"});
      for (unsigned steps = 1 + project.draw(2); steps > 0; --steps) {
        if (project.draw(4) > 0) project.edit_a_source();
        const unsigned run = project.draw(8);
        if (run < 7) project.run_cases(static_cast<Project::Part>(std::min(run, 2U)), run == 6);
      }
      project.commit();
    }
    project.git({"merge", "-m", "merge", "one"});
    for (const std::string& name : kEdited) project.resolve(name);
    project.resolve(kMaxEvidence);
    if (project.passes()) REQUIRE(project.is_covered());

    // One whole run mends any merge, once the file can be read.
    if (project.verdict({"--op", "Max"}).starts_with("Max: evidence-unreadable")) {
      project.git({"checkout", "one", "--", kMaxEvidence});
    }
    project.run_cases(Project::Part::all);
    REQUIRE(project.passes());
    project.commit();
    project.git({"checkout", "-q", "-B", "main"});
  }
}

TEST_CASE(
    "through any edits and records, the gate fails while some seed's failure has not passed") {
  const unsigned seed = GENERATE(1, 2);
  std::mt19937 random(seed);
  const Library library;
  std::set<std::uint64_t> failing;
  for (int step = 0; step < 15; ++step) {
    CAPTURE(seed, step);
    if (random() % 2 == 0) library.write("kernels/larger.cuh", fmt::format("// {}\n", step));
    const std::uint64_t values = random() % 3;
    const bool fails = random() % 4 == 0;
    library.record({.seed = values, .alter = on(kRow, [&](auto& result) {
                                      if (fails) make_wrong(result);
                                    })});
    failing.erase(values);
    if (fails) failing.insert(values);
    REQUIRE(library.gate({"--op", "Max"}).status == (failing.empty() ? 0 : 1));
  }
}

}  // namespace
}  // namespace poolcheck::test
