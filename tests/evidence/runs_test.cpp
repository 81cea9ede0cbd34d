// The real `run --record` on the CPU, then the real gate.

#include <catch2/catch_test_macros.hpp>

#include "base/files.hpp"
#include "library.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;

const std::string kEvidence = "reports/Negate.evidence.json";

void require_status(const ProgramResult& result, int status) {
  INFO(result.out << result.err);
  REQUIRE(result.status == status);
}

void check_each_edit_is_found(const Library& library, const std::vector<std::string>& files) {
  REQUIRE(library.verdict_as_if_gpu() == kPassed);
  CHECK_THAT(read_file(library.path(kEvidence)), !has(library.path("")) && !has(source_dir()));
  for (const std::string& name : files) {
    const std::string before = read_file(library.path(name));
    library.write(name, before + "\n");
    CHECK_THAT(library.verdict_as_if_gpu(), has("(../" + name + ") changed") && has("exit 1"));
    library.write(name, before);
  }
}

TEST_CASE("evidence holds every header that the compiler read") {
  const Library library("runnable");
  require_status(library.run({}, {"CPATH=include"}), 0);
  check_each_edit_is_found(library, {"kernels/negate.cpp", "kernels/sign.h", "include/scale.h"});
  CHECK_THAT(read_file(library.path(kEvidence)),
             has("-std=c++20") && has(R"("precision_allowed":)"));

  CHECK_THAT(library.run({"--changed"}, {"CPATH=include"}).out, !has("short"));
  library.edit("include/scale.h", "= 1", "= 2");
  require_status(library.run({"--changed"}, {"CPATH=include"}), 1);
}

TEST_CASE("evidence holds every module that Python imported") {
  const Library library("runnable");
  library.edit_spec("negate.cpp", "negate.py");
  require_status(library.run({}, {"PYTHONPATH=path"}), 0);
  check_each_edit_is_found(library,
                           {"kernels/negate.py", "kernels/optional.py", "kernels/by_name.py",
                            "path/from_pythonpath.py", "lib/late.py"});
  CHECK_THAT(read_file(library.path(kEvidence)), has(R"("packages": {)") && has(R"("torch":")"));
  library.write("kernels/late.py", "ONE = 2\n");
  CHECK_THAT(library.verdict_as_if_gpu(), has("../kernels/late.py is new"));
}

TEST_CASE("a run with a looser --precision is no evidence") {
  const Library library("runnable");
  require_status(library.run({"--precision", "native"}, {"CPATH=include"}), 0);
  CHECK_THAT(library.verdict_as_if_gpu(), has("evidence-precision") && has("exit 1"));
}

TEST_CASE("a reference that imports the kernel is no reference") {
  const Library library("runnable");
  library.write("kernels/k.py", "def run(input):\n    return input\n");
  library.write("kernels/ref.py", "from k import run\n");
  library.edit_spec("negate.cpp", "k.py, reference: ../kernels/ref.py");
  CHECK_THAT(library.run().out, has("[kernel-is-reference]"));
  CHECK_THAT(library.verdict_as_if_gpu(), has("kernel-is-reference") && has("exit 1"));
}

TEST_CASE("a reference that breaks on generated cases fails the run and the gate") {
  const Library library("runnable");
  library.write("kernels/ref.py",
                "def run(input):\n    return -input if len(input) in (11, 19) else -inptu\n");
  library.edit_spec("negate.cpp", "negate.cpp, reference: ../kernels/ref.py");
  const ProgramResult result = library.run({}, {"CPATH=include"});
  require_status(result, 1);
  CHECK_THAT(result.out, has("reference-error") && has("inptu"));
  CHECK_THAT(library.verdict_as_if_gpu(), has("evidence-failing") && has("exit 1"));
}

TEST_CASE("a library that was not built again does not pass") {
  const Library library("runnable");
  library.edit_spec("../kernels/negate.cpp", "../negate.so, sources: [../kernels, ../include]");
  require_status(
      library.shell({"sh", "-c",
                     "${CXX:-c++} -shared -fPIC -Iinclude -I\"$0\" kernels/negate.cpp -o negate.so",
                     build_dir() / "include"}),
      0);
  require_status(library.run(), 0);
  CHECK(library.verdict_as_if_gpu() == kPassed);
  library.edit("kernels/sign.h", "-1", "1");
  const ProgramResult unbuilt = library.run();
  require_status(unbuilt, 1);
  CHECK_THAT(unbuilt.out, has("[library-outdated]"));
  CHECK_THAT(library.verdict_as_if_gpu(), has("evidence-stale") && has("exit 1"));
}

TEST_CASE("shards from before and after a header's edit do not merge") {
  const Library library("runnable");
  require_status(library.run({"--shard", "1/2", "--output", "1.json"}, {"CPATH=include"}), 0);
  library.edit("kernels/sign.h", "-1", "-1.0");
  require_status(library.run({"--shard", "2/2", "--output", "2.json"}, {"CPATH=include"}), 0);
  const ProgramResult merged = library.shell({poolcheck_program(), "report", "1.json", "2.json"});
  require_status(merged, 2);
  CHECK_THAT(merged.err, has("../kernels/sign.h"));
  CHECK_THAT(library.verdict_as_if_gpu(), has("evidence-partial"));
}

}  // namespace
}  // namespace poolcheck::test
