// What CI services and pre-commit are given.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "base/files.hpp"
#include "library.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;

/// The text between `before` and the next `after`.
std::string between(const std::string& text, const std::string& before, const std::string& after) {
  REQUIRE_THAT(text, has(before));
  const std::size_t begin = text.find(before) + before.size();
  return text.substr(begin, text.find(after, begin) - begin);
}

TEST_CASE("ops that one edit made stale share one annotation") {
  const Library library;
  library.record();
  library.record({.op = "Min"});
  library.edit("kernels/larger.cuh", "a > b", "a >= b");
  const std::string out = library.gate({"--format", "github"}).out;
  CHECK(occurrences(out, "::error ") == 1);
  CHECK_THAT(out, has("title=evidence-stale::Max, Min: ") && has("fix, for Max: "));
}

TEST_CASE("GitHub gets no more annotations than it shows, and the log has the rest") {
  const Library library;
  std::string specs;
  for (int i = 0; i < 14; ++i) specs += fmt::format("Op{}: 1\n", i);
  library.write("specs/ops.yaml", specs);
  const std::string out =
      library.shell({poolcheck_program(), "validate", "--format", "github"}).out;
  CHECK(occurrences(out, "::error ") == 10);
  CHECK_THAT(out, has("::5 more are in this step's log\n") && has("\nerror: specs/ops.yaml:14:"));
}

TEST_CASE("JUnit's root has only the attributes that Jenkins' schema allows") {
  const Proven library;
  const std::string xml = library.gate({"--format", "junit"}).out;
  CHECK(between(xml, "<testsuites ", ">") ==
        R"(name="poolcheck gate" tests="3" failures="0" errors="0")");
  CHECK_THAT(between(xml, "<testsuite ", ">"), has(R"(skipped="0")"));
}

TEST_CASE("the pre-commit hook checks the whole folder, but for its hidden files") {
  const Library library;
  const std::string hook = read_file(source_dir() / ".pre-commit-hooks.yaml");
  REQUIRE_THAT(hook, has("pass_filenames: false"));
  const auto run_hook = [&] {
    return library.shell({poolcheck_program(), between(hook, "entry: poolcheck ", "\n"),
                          between(hook, "args: [", "]")});
  };
  library.write("specs/.yamllint.yaml", "extends: default\n");
  CHECK(run_hook().status == 0);
  fs::copy(library.path("specs/ops.yaml"), library.path("specs/copy.yaml"));
  CHECK(run_hook().status == 1);
}

TEST_CASE("the documented workflow gates the pull request that first adds specs, and later ones") {
  const Proven library;
  const std::string step = between(
      between(read_file(source_dir() / "docs/ci.md"), "name: Gate a pull request", "- name:"),
      "run: |\n", "- name:");
  const TempDir scratch;
  const auto gate_against = [&](const std::string& committed) {
    const std::string set_up = fmt::format(
        "git init -q; git add {}; git -c user.name=test -c user.email=test@example.invalid commit "
        "-qm base\n"
        "git update-ref refs/remotes/origin/main HEAD\n",
        committed);
    return library.shell({"GIT_CONFIG_GLOBAL=/dev/null", "GITHUB_BASE_REF=main",
                          "RUNNER_TEMP=" + scratch.path().string(), "bash", "-e", "-c",
                          "PATH=$0:$PATH\n" + set_up + step, build_dir() / "bin"});
  };
  CHECK(gate_against("kernels").status == 0);
  CHECK(gate_against("specs").status == 0);
  library.edit_spec("Next:", "Other:");
  CHECK_THAT(gate_against("reports").out, has("op-removed"));
}

}  // namespace
}  // namespace poolcheck::test
