// How later runs add to evidence, and what they leave standing.

#include <catch2/catch_test_macros.hpp>
#include <functional>

#include "base/files.hpp"
#include "evidence/evidence.hpp"
#include "library.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;
using report::CaseResult;

TEST_CASE("a newer failure outweighs older passing evidence") {
  const Proven library;
  Recording again{.only = is_row};
  SECTION("from a narrowed run") {}
  SECTION("from another GPU") { again.device = test_gpu("Other GPU"); }
  SECTION("from another seed") { again.seed = 7; }
  Recording wrong = again;
  wrong.alter = make_wrong;
  library.record(wrong);
  CHECK(library.verdict() == kMaxFailing);
  if (again.seed != 0) CHECK_THAT(library.gate().out, has("--op Max --seed 7 "));

  // Only a run that could have failed again clears it.
  library.record({.seed = 1});
  library.record({.device = test_gpu("Third GPU"), .seed = again.seed});
  library.record({.device = {"cpu", "Test CPU"}, .seed = again.seed});
  library.record({.device = again.device, .subject = {"torch"}, .seed = again.seed});
  Recording untried = again;
  untried.alter = [](CaseResult& result) { make_skipped(result, Code::not_run); };
  library.record(untried);
  CHECK(library.verdict() == kMaxFailing);
  library.record(again);
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("a failure that another release found in the same kernel counts") {
  const Proven library;
  evidence::Evidence evidence = evidence::read_evidence(library.path(kMaxEvidence));
  evidence::Record later = evidence.records.back();
  ++later.stamp.rules;
  make_wrong(later.entries.front().result);
  evidence.records.push_back(later);
  evidence::write_evidence(library.path("reports"), evidence);
  CHECK(library.verdict() == kMaxFailing);
}

TEST_CASE("a failure outlives edits and new records, until its case passes again") {
  const Proven library;
  Recording again{.seed = 7, .only = is_row};
  SECTION("of another seed") {}
  SECTION("of another GPU") { again = {.device = test_gpu("Other GPU"), .only = is_row}; }
  Recording wrong = again;
  wrong.alter = make_wrong;
  library.record(wrong);

  library.edit("kernels/max.cu", "\n", "\n// A comment.\n");
  library.record();
  CHECK(library.verdict() == kMaxFailing);
  CHECK_THAT(library.gate({"--format", "json"}).out, has("before the last edit"));
  fs::rename(library.path("kernels/max.cu"), library.path("kernels/renamed.cu"));
  library.edit_spec("max.cu", "renamed.cu");
  library.edit_spec(R"(flops: "size")", R"(flops: "1 * size")");
  library.record();
  Recording loose = again;
  loose.subject.precision = Precision::native;
  library.record(loose);
  library.record();
  CHECK(library.verdict({"--allow-stale"}) == kMaxFailing);

  library.record(again);
  CHECK(library.verdict() == kPassed);
  library.record();
  CHECK_THAT(read_file(library.path(kMaxEvidence)), !has("wrong-values"));
}

TEST_CASE("a failure comes back with the code that had it") {
  const Proven library;
  library.record({.seed = 7, .only = is_row, .alter = make_wrong});
  library.edit("kernels/larger.cuh", "a > b", "a >= b");
  library.record({.seed = 7, .only = is_row});
  CHECK(library.verdict({"--allow-stale"}) == "Max: evidence-stale; exit 0");
  library.edit("kernels/larger.cuh", "a >= b", "a > b");
  CHECK(library.verdict() == kMaxFailing);
}

TEST_CASE("a failure goes with its case") {
  const Proven library;
  library.record({.seed = 7, .only = is_row, .alter = make_wrong});
  library.edit_spec("999], dtypes: [float16]", "999], dtypes: [float32]");
  library.record();
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("halves of a run make one record only if they ran the same code") {
  const Library library;
  for (const char* name : {"a/tile.h", "b/tile.h", "b/lazy.h"}) library.write(name, "");
  const report::Provenance used{.packages = {{"triton", "3.0"}}, .flags = {"-O2"}};
  library.record({.loads = {"a/tile.h"}, .used = used, .only = is_declared});
  Recording rest{.loads = {"a/tile.h"}, .used = used, .only = std::not_fn(is_declared)};
  std::string verdict = "Max: evidence-partial; exit 1";
  SECTION("one loaded more") {
    rest.loads.emplace_back("b/lazy.h");
    verdict = kPassed;
  }
  SECTION("another file of the same name") { rest.loads = {"b/tile.h"}; }
  SECTION("other flags") { rest.used.flags.emplace_back("-DFAST"); }
  SECTION("another version of a package") { rest.used.packages["triton"] = "3.1"; }
  SECTION("an edit between them") { library.write("a/tile.h", "edited"); }
  library.record(rest);
  CHECK(library.verdict({"--op", "Max"}) == verdict);
}

TEST_CASE("measuring less clears no finding") {
  const Proven library;
  std::string verdict;
  SECTION("of bytes") {
    library.record({.alter = on(kRow, [](auto& r) { measure(r, 10, 9); })});
    verdict = "Max: evidence-bytes; exit 1";
  }
  SECTION("of values that only the timed calls got wrong") {
    library.record({.alter = on(kRow, [](CaseResult& result) {
                      make_wrong(result);
                      result.code = Code::wrong_when_timed;
                    })});
    verdict = "Max: evidence-failing; exit 1";
  }
  report::Device upgraded = test_gpu();
  upgraded.versions["driver"] = "2.0";
  library.record({.device = upgraded, .measured = false});
  CHECK(library.verdict() == verdict);
  library.record();
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("narrowed runs of an edited kernel neither stand for the whole nor lose it") {
  const Proven library;
  library.edit("kernels/larger.cuh", "a > b", "a >= b");
  library.record({.only = is_row});
  CHECK(library.verdict() == "Max: evidence-partial; exit 1");
  CHECK(library.verdict({"--allow-stale"}) == "Max: evidence-stale; exit 0");
  library.record({.only = is_row, .alter = make_wrong});
  CHECK_THAT(library.verdict({"--allow-stale"}), has("evidence-failing; exit 1"));
  library.edit("kernels/larger.cuh", "a >= b", "a > b");
  CHECK(library.verdict() == kPassed);
}

}  // namespace
}  // namespace poolcheck::test
