#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/files.hpp"
#include "evidence/evidence.hpp"
#include "evidence/merge.hpp"
#include "library.hpp"
#include "report/saved.hpp"
#include "report/verdict.hpp"
#include "spec/load.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;

pid_t in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child > 0) return child;
  try {
    work();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

int wait_for(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("shards that record at once leave the file of one whole run") {
  const Library whole;
  whole.record();
  const Library sharded;
  constexpr int kShards = 12;
  std::vector<pid_t> children;
  children.reserve(kShards);
  for (int shard = 0; shard < kShards; ++shard) {
    children.push_back(in_child([&] {
      int position = 0;
      sharded.record({.only = [&](const auto&) { return position++ % kShards == shard; }});
    }));
  }
  for (const pid_t child : children) CHECK(wait_for(child) == 0);
  CHECK(read_file(sharded.path(kMaxEvidence)) == read_file(whole.path(kMaxEvidence)));
  CHECK(std::distance(fs::directory_iterator(sharded.path("reports")), {}) == 1);
}

TEST_CASE("shards from nodes with different drivers make one record") {
  const Library library;
  report::Device newer = test_gpu();
  newer.versions["driver"] = "2.0";
  library.record({.only = [](const auto& item) { return item.workload.has_value(); }});
  library.record({.device = newer, .only = [](const auto& item) { return !item.workload; }});
  CHECK(library.verdict({"--op", "Max"}) == "exit 0");
}

TEST_CASE("a killed, narrowed or CPU run leaves earlier evidence as it was") {
  const Library library;
  library.record();
  const std::string before = read_file(library.path(kMaxEvidence));
  for (int round = 1; round <= 12; ++round) {
    const pid_t child = in_child([&] {
      for (;;) library.record({.only = [](const auto& item) { return item.workload == 1; }});
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(7 * round));
    kill(child, SIGKILL);
    CHECK(WIFSIGNALED(wait_for(child)));
    REQUIRE(read_file(library.path(kMaxEvidence)) == before);
  }
  library.record({.device = {"cpu", "Test CPU"}, .alter = make_wrong});
  CHECK(read_file(library.path(kMaxEvidence)) == before);
}

TEST_CASE("a whole run of an edited kernel leaves only its own record, a short line a case") {
  const Library library;
  library.record({.device = {"cpu", "Test CPU"}});
  library.record({.subject = {"torch"}});
  library.record({.device = test_gpu("Other GPU")});
  library.edit("kernels/larger.cuh", "a > b", "a >= b");
  library.record();
  const evidence::Evidence evidence = evidence::read_evidence(library.path(kMaxEvidence));
  REQUIRE(evidence.records.size() == 1);
  const std::string text = read_file(library.path(kMaxEvidence));
  const std::size_t cases = evidence.records[0].entries.size();
  CHECK(occurrences(text, "\n    {\"id\":") == cases);
  CHECK(text.size() < 5000 + 100 * cases);
  CHECK_THAT(text, !has(library.path("")));
}

TEST_CASE("the recorder refuses what would not be true of the kernel") {
  const Library library;
  const spec::SpecSet specs = spec::load({library.path("specs")});
  const spec::OpSpec& op = *specs.find("Max");
  cases::Case item = evidence::required_cases(op).front();
  report::CaseResult result = timed_case("Max", 0, "square", 10);
  result.loaded = {.files = {library.path("kernels/larger.cuh")}};
  evidence::Recorder recorder(library.path("reports"), 0);
  recorder.begin(op, evidence::subject_of(op));
  const auto finding = [&] {
    recorder.add(item, result);
    const std::vector<Diagnostic> found = recorder.save(test_gpu());
    return found.empty() ? ""
                         : std::string(report::name(found[0].severity)) + ": " + found[0].message;
  };

  SECTION("nothing") { CHECK(finding().empty()); }
  SECTION("another call under a required id") {
    item.call.inputs[0].shape = {1};
    CHECK_THROWS(recorder.add(item, result));
  }
  SECTION("sources edited during the run") {
    // The file system's clock ticks every few milliseconds.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    library.edit("kernels/larger.cuh", "a > b", "a >= b");
    CHECK_THAT(finding(), has("changed during the run"));
    CHECK_FALSE(fs::exists(library.path(kMaxEvidence)));
  }
  SECTION("a pass with no word of what was loaded") {
    result.loaded.reset();
    CHECK_THAT(finding(), has("error: not recorded"));
  }
  SECTION("a damaged file, which it keeps") {
    library.write(kMaxEvidence, "{");
    CHECK_THAT(finding(), has("error: not recorded") && has("cut short"));
    CHECK_THROWS_AS(recorder.begin(op, evidence::subject_of(op)), UsageError);
    CHECK(read_file(library.path(kMaxEvidence)) == "{");
  }
}

TEST_CASE("evidence in format 1 is read, and its spec and sources are still known") {
  const Library library;
  // Every later release must read these files: never regenerate them. Their readings are made up.
  fs::copy(source_dir() / "tests/evidence/data/format-1", library.path("reports"));
  const ProgramResult gate = library.gate({"--allow-stale"});
  CHECK(gate.status == 0);
  CHECK_THAT(gate.out, has("Test GPU") && !has("the spec entry") && !has("the kernel's sources"));
  CHECK(library.verdict({"--op", "Max"}) == kMaxStale);
  CHECK_THAT(run_poolcheck({"report", library.path("reports")}).out, has("5 of 5 measured cases"));
  library.record();
  CHECK(library.verdict({"--op", "Max"}) == kPassed);
}

TEST_CASE("a folder gives its evidence, though the run's JSON lies beside it") {
  const Proven library;
  library.write("reports/run.json",
                report::render_json(run_of({timed_case("Max", 0, "other", 2)})));
  const std::string folder = library.path("reports");
  CHECK_THAT(run_poolcheck({"report", folder}).out, has("square") && !has("other"));
  fs::copy(folder, library.path("before"));
  const auto compare = [&] { return run_poolcheck({"compare", library.path("before"), folder}); };
  CHECK_THAT(compare().out, has("passed: ") && has("5 times compared"));
  library.record({.only = is_row, .alter = [](auto& result) { measure(result, 20); }});
  CHECK_THAT(compare().out, has("FAILED: ") && has("row float16 (10.0 to"));
}

TEST_CASE("an op's name cannot lead its evidence out of the folder") {
  CHECK(evidence::evidence_file("reports", "../a b") == "reports/%2E%2E%2Fa%20b.evidence.json");
}

/// A result without what differs from run to run.
std::string results_of(const std::vector<fs::path>& files) {
  report::Report run = evidence::read_results(files);
  for (report::CaseResult& result : run.cases) {
    result.cost = {};
    result.assessment = {};
    result.phase_seconds.clear();
    result.loaded.reset();
  }
  return report::render_json(run);
}

TEST_CASE("real shards merge into the whole run, and their evidence is a CPU's") {
  if (!fs::exists(build_dir() / "bin/poolcheck-worker")) SKIP("this build runs no kernels");
  const Library library;
  library.edit_spec("../kernels/max.cu", "torch");
  library.edit_spec("label: row", R"(label: '=1+1 <b>|"')");
  const auto run = [&](const std::string& name, std::vector<std::string> options) {
    options.insert(options.begin(), {"run", library.path("specs"), "--op", "Max", "--device", "cpu",
                                     "--output", library.path(name + ".json"), "--record",
                                     library.path(name == "whole" ? "whole" : "reports")});
    const ProgramResult result = run_poolcheck(options);
    INFO(result.out << result.err);
    REQUIRE(result.status == 0);
    return library.path(name + ".json");
  };
  const std::string whole = run("whole", {});
  const std::string second = run("second", {"--shard", "2/2"});
  const std::string first = run("first", {"--shard", "1/2"});
  CHECK(results_of({second, first}) == results_of({whole}));
  CHECK_THAT(run_poolcheck({"report", first, second}).out, has(R"(=1+1 <b>|")"));
  CHECK(read_file(library.path(kMaxEvidence)) ==
        read_file(library.path("whole/Max.evidence.json")));
  CHECK(library.verdict({"--op", "Max"}) == "Max: evidence-cpu; exit 1");

  // The run gave the very cases that the gate asks for: only the device is amiss.
  library.edit(kMaxEvidence, R"("kind":"cpu")", R"("kind":"cuda")");
  CHECK(library.verdict({"--op", "Max"}) == "Max: evidence-uncounted; exit 0");
}

}  // namespace
}  // namespace poolcheck::test
