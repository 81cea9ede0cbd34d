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
  REQUIRE_FALSE(names.empty());
  return names;
}

/// The glob in the pair's row of the README.
std::string catching_cases(const std::string& pair) {
  const std::string text = read_file(pairs_dir() / "README.md");
  const std::string row = "| `" + pair + "` | `";
  REQUIRE_THAT(text, ContainsSubstring(row));
  const std::size_t start = text.find(row) + row.size();
  return text.substr(start, text.find('`', start) - start);
}

/// A wrong status does not end the test, so that one pair does not hide the others.
Codes outcomes_of(const std::string& pair, const std::string& kernel, const Words& more,
                  int status) {
  const fs::path folder = pairs_dir() / pair;
  const ProgramResult run =
      run_poolcheck(Words{"run", folder / "spec.yaml", "--kernel", folder / kernel, "--device",
                          "cpu", "--no-shrink", "--format", "json"} +
                    more);
  INFO(run.err);
  CHECK(run.status == status);
  return outcomes(Json::parse(run.out).at("cases"));
}

TEST_CASE("each right kernel passes") {
  for (const std::string& pair : pair_folders()) {
    INFO(pair);
    CHECK(outcomes_of(pair, "right.py", {}, 0) == Codes{"pass"});
  }
}

TEST_CASE("each wrong twin fails by its values, on the cases that are listed for it") {
  for (const std::string& pair : pair_folders()) {
    INFO(pair);
    CHECK(outcomes_of(pair, "wrong.py", {"--case", catching_cases(pair)}, 1)
              .contains("wrong-values"));
  }
}

}  // namespace
}  // namespace poolcheck::test
