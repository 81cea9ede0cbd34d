// A default run passes each pair's right kernel, and finds wrong values from its twin.

#include <filesystem>

#include "base/files.hpp"
#include "check/results.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;

fs::path pairs_dir() { return source_dir() / "tests/pairs"; }

std::set<std::string> pair_folders() {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(pairs_dir())) {
    if (entry.is_directory()) names.insert(entry.path().filename());
  }
  return names;
}

/// The kernel's report, whatever its verdict, so that one pair's failure does not hide the others.
Json report_on(const std::string& pair, const std::string& kernel, int status) {
  const fs::path folder = pairs_dir() / pair;
  const ProgramResult run = run_poolcheck({"run", folder / "spec.yaml", "--kernel", folder / kernel,
                                           "--device", "cpu", "--no-shrink", "--format", "json"});
  INFO(run.err);
  CHECK(run.status == status);
  return Json::parse(run.out);
}

TEST_CASE("each right kernel passes") {
  for (const std::string& pair : pair_folders()) {
    INFO(pair);
    CHECK(outcomes(report_on(pair, "right.py", 0).at("cases")) == Codes{"pass"});
  }
}

TEST_CASE("each wrong twin fails by its values") {
  for (const std::string& pair : pair_folders()) {
    INFO(pair);
    CHECK(outcomes(report_on(pair, "wrong.py", 1).at("cases")).contains("wrong-values"));
  }
}

TEST_CASE("the README has a row for each pair") {
  const std::string text = read_file(pairs_dir() / "README.md");
  REQUIRE(pair_folders().size() >= 28);
  for (const std::string& pair : pair_folders()) {
    CHECK_THAT(text, ContainsSubstring("| `" + pair + "` |"));
  }
}

}  // namespace
}  // namespace poolcheck::test
