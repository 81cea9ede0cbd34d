// No command replaces a file that it did not write.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "base/files.hpp"
#include "library.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("the flag --output leaves alone whatever is no report") {
  const Proven library;
  library.write("README.md", "## poolcheck in our CI\n\npassed: 3 reviews\n");
  library.write("notes.txt", "FAILED: ask the vendor\n");
  library.write("index.html", "<!doctype html>\n<title>Ours</title>\n");
  library.write("case.json", R"({"schema": 1, "op": "Max", "inputs": {}})");
  library.write("sizes.csv", "op,id\n");
  fs::create_symlink("kernels/max.cu", library.path("link.json"));
  for (const std::string name :
       {"specs/ops.yaml", "kernels/max.cu", "reports/Max.evidence.json", "README.md", "notes.txt",
        "index.html", "case.json", "sizes.csv", "link.json"}) {
    const std::string before = read_file(library.path(name));
    const ProgramResult result = library.shell({poolcheck_program(), "validate", "--output", name});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has("cannot write " + name));
    CHECK(read_file(library.path(name)) == before);
  }
  CHECK(library.gate({"--output", library.path("reports/New.evidence.json")}).status == 2);
}

TEST_CASE("every command that saves a report spares a spec") {
  const Proven library;
  const std::string before = read_file(library.path("specs/ops.yaml"));
  for (const char* command : {"roofline", "gate", "report reports", "compare reports reports",
                              "run", "init --op Max --lang cpp"}) {
    CAPTURE(command);
    CHECK(
        library.shell({"sh", "-c", "\"$0\" $1 --output specs/*.yaml", poolcheck_program(), command})
            .status == 2);
    REQUIRE(read_file(library.path("specs/ops.yaml")) == before);
  }
  CHECK(library.shell({poolcheck_program(), "run", "--record", "specs/ops.yaml"}).status == 2);
  CHECK(read_file(library.path("specs/ops.yaml")) == before);
}

TEST_CASE("the flag --output replaces an earlier report of any format, and fills an empty file") {
  const Proven library;
  const std::string name = GENERATE("r.json", "r.html", "r.md", "r.xml", "r.csv", "r.svg", "r.txt");
  library.write(name, "");
  const auto save = [&](const char* command, const char* path) {
    return library.shell({poolcheck_program(), command, path, "--output", name}).status;
  };
  CHECK(save("report", "reports") == 0);
  CHECK(save("report", "reports") == 0);
  if (name == "r.svg") return;
  library.edit_spec("flop_band", "flop_bnad");
  for (const char* command : {"validate", "gate", "roofline", "validate"}) {
    CHECK(save(command, "specs") == 1);
  }
  CHECK_THAT(read_file(library.path(name)), has("flop_bnad"));
}

TEST_CASE("a saved failing case that was edited is kept") {
  const Library library("runnable");
  if (!fs::exists(build_dir() / "bin/poolcheck-worker")) SKIP("this build runs no kernels");
  const auto run = [&] {
    return library.shell({poolcheck_program(), "run", "--device", "cpu", "--workload", "short",
                          "--failures", "saved"});
  };
  REQUIRE(run().status == 1);
  const fs::path file = fs::directory_iterator(library.path("saved"))->path();
  library.write(file, "edited");
  CHECK_THAT(run().out, has("[failure-not-saved]"));
  CHECK(read_file(file) == "edited");
}

TEST_CASE("a flag is never taken for a value") {
  const Library library;
  for (const char* flag : {"--output", "--output=", "--op", "--format"}) {
    const ProgramResult result = library.shell({poolcheck_program(), "validate", flag, "--strict"});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has("needs a value, but the flag --strict follows") || has("is empty"));
  }
  CHECK_FALSE(fs::exists(library.path("--strict")));
  CHECK(library.shell({poolcheck_program(), "validate", "--output=--odd"}).status == 0);
  CHECK(fs::exists(library.path("--odd")));
}

TEST_CASE("past `ulimit -f` the report is printed, and no draft or half a file is left") {
  const Proven library;
  fs::create_directory(library.path("out"));
  // The limit does not hold for a pipe.
  const ProgramResult result = library.shell(
      {"bash", "-c",
       "set -o pipefail; (ulimit -f 1; \"$0\" report reports --output out/r.html) 2>&1 | cat",
       poolcheck_program()});
  CHECK(result.status == 2);
  CHECK_THAT(result.out, has("cannot write ") && has("File too large") && has("passed: "));
  CHECK(fs::is_empty(library.path("out")));
}

TEST_CASE("past `ulimit -f` a run that records ends with a message, and leaves no draft") {
  const Library library("runnable");
  library.edit_spec("../kernels/negate.cpp", "torch");
  if (!fs::exists(build_dir() / "bin/poolcheck-worker")) SKIP("this build runs no kernels");
  const ProgramResult result = library.shell(
      {"bash", "-c",
       "set -o pipefail; (ulimit -f 1; \"$0\" run --device cpu --record reports) 2>&1 | cat",
       poolcheck_program()});
  CHECK((result.status == 1 || result.status == 3));
  CHECK_THAT(result.out, has("File too large") || has("ulimit -f"));
  CHECK(fs::is_empty(library.path("reports")));
}

}  // namespace
}  // namespace poolcheck::test
