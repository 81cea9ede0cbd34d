// `report` and `compare`, on saved results.

#include "report/saved.hpp"

#include <catch2/catch_test_macros.hpp>

#include "base/files.hpp"
#include "base/json.hpp"
#include "evidence/merge.hpp"
#include "samples.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;
using report::Report;

Report sample_run() {
  return run_of({timed_case("Max", 0, "small", 2), timed_case("Max", 1, "large", 100),
                 generated_case("Max", "workload-1-float16-mixed"), generated_case("Max", "ties"),
                 timed_case("Min", 0, "only", 30)});
}

Report shard_of(Report run, int index, int count) {
  std::erase_if(run.cases, [&](const auto& c) { return c.position % count != index - 1; });
  run.shard = {index, count, "one plan"};
  return run;
}

ProgramResult run_on(std::vector<std::string> arguments, const std::vector<Report>& reports) {
  const TempDir folder;
  for (const Report& report : reports) {
    arguments.push_back(
        folder.write(std::to_string(arguments.size()) + ".json", report::render_json(report)));
  }
  return run_poolcheck(arguments);
}

void check_ends(const ProgramResult& result, int status, const std::string& text) {
  INFO(result.out << result.err);
  CHECK(result.status == status);
  CHECK_THAT(result.out + result.err, has(text));
}

TEST_CASE("merged shards are the whole run, in any order") {
  Report whole = sample_run();
  make_wrong(whole.cases[3]);
  whole.diagnostics.push_back({Severity::warning, "some-code", {}, "Max", "every shard says it"});
  const ProgramResult merged =
      run_on({"report", "--format", "json"},
             {shard_of(whole, 3, 3), shard_of(whole, 1, 3), shard_of(whole, 2, 3)});
  CHECK(merged.out == report::render_json(whole));
  CHECK(merged.status == 1);
}

TEST_CASE("a merge that is not one whole run says so") {
  const Report whole = sample_run();
  const Report first = shard_of(whole, 1, 2);
  Report second = shard_of(whole, 2, 2);
  check_ends(run_on({"report"}, {first, second}), 0, "5 cases passed");
  check_ends(run_on({"report"}, {shard_of(whole, 2, 4), shard_of(whole, 3, 4)}), 1,
             "missing 2 shards: 1/4, 4/4");
  check_ends(run_on({"report", "--format", "junit"}, {first}), 1, "<failure message=\"missing 1");
  check_ends(run_on({"report"}, {first, first, second}), 1, "shard 1/2 is given twice");
  check_ends(run_on({"report"}, {first, whole}), 2, "only one of them is a shard");
  check_ends(run_on({"report"}, {whole, whole}), 2, "both have the case");
  second.interrupted = true;
  check_ends(run_on({"report"}, {first, second}), 1, "Interrupted");
  second.shard->plan = "another plan";
  check_ends(run_on({"report"}, {first, second}), 2, "shards of different runs");
  second.device = test_gpu("Other GPU");
  check_ends(run_on({"report"}, {first, second}), 2, "Other GPU");
}

TEST_CASE("a file that is no report is refused, with its name and the cause") {
  const TempDir folder;
  const std::string good = report::render_json(sample_run());
  const auto read = [&](const std::string& text) {
    return run_poolcheck({"report", folder.write("run.json", text)});
  };
  check_ends(read(""), 2, "run.json as a report saved with --format json: the file is empty");
  check_ends(read(good.substr(0, good.size() / 2)), 2, "cut short");
  check_ends(read("Running on cuda\n" + good), 2, "not JSON");
  check_ends(read("[1]"), 2, "no `schema` key");
  check_ends(read(R"({"schema": 2, "cases": []})"), 2, "it has schema 2");
  check_ends(read(R"({"schema": 1, "cases": [{"op": "A", "status": "fine"}]})"), 2, "\"fine\"");
  check_ends(read(R"({"schema": 1, "cases": []})"), 1, "No case was executed");
  check_ends(read("\xEF\xBB\xBF{\"later\": 1,\r\n" + good.substr(1)), 0, "5 cases passed");
  check_ends(run_poolcheck({"report", folder.path() / "none.json"}), 2, "No such file");
}

// Every later release must read these files: never regenerate them. Their readings are made up.
const fs::path kFormat1 = source_dir() / "tests/report/data/format-1";

TEST_CASE("a run saved in format 1 keeps every key and value") {
  const ProgramResult again = run_poolcheck({"report", kFormat1 / "run.json", "--format", "json"});
  CHECK(again.status == 1);
  const Json now = Json::parse(again.out);
  const Json then = Json::parse(read_file(kFormat1 / "run.json"));
  for (const Json& change : Json::diff(then, now)) {
    INFO(dump(change));
    CHECK(change["op"] == "add");
  }
}

TEST_CASE("compare fails on a new failure, a lost case or a slowdown, and on nothing else") {
  Report before = sample_run();
  Report after = before;
  const auto ends = [&](int status, const std::string& text) {
    check_ends(run_on({"compare"}, {before, after}), status, text);
  };
  SECTION("within the noise") {
    measure(after.cases[0], 2.2);
    measure(after.cases[1], 102);
    measure(after.cases[4], 20);
    ends(0, "5 cases in both runs; 3 times compared, 0 slower, 1 faster");
  }
  SECTION("slower") {
    measure(after.cases[1], 106);
    ends(1, "large float16 (100 to 106 µs) [slower]");
    after.cases[1].cost.time->spread_us = 15;
    ends(0, "0 slower");
  }
  SECTION("failing") {
    make_wrong(after.cases[3]);
    ends(1, "ties (wrong-values) [new-failure]");
    make_wrong(before.cases[3]);
    ends(0, "[still-failing]");
    after = sample_run();
    ends(0, "[fixed]");
  }
  SECTION("missing") {
    after.cases.pop_back();
    ends(1, "only float16 [lost-case]");
  }
  SECTION("a generated case that is gone") {
    after.cases[3].id = "other-ties";
    ends(0, "ties [case-replaced]");
    after.cases.push_back(before.cases[3]);
    make_skipped(after.cases.back(), Code::unsupported);
    ends(1, "ties [lost-case]");
    after = before;
    after.cases.erase(after.cases.begin() + 3);
    ends(1, "ties [lost-case]");
  }
  SECTION("two calls given by --shape") {
    before = run_of({timed_case("Max", 0, "large", 100)});
    after = run_of({timed_case("Max", 0, "small", 2)});
    before.cases[0].workload = after.cases[0].workload = std::nullopt;
    ends(1, "no times compared");
    after = before;
    ends(0, "1 time compared");
  }
  SECTION("skipped") {
    make_skipped(after.cases[3], Code::unsupported);
    ends(1, "ties [lost-case]");
  }
  SECTION("a smaller shape under the same label") {
    after.cases[1].call->inputs[0].shape = {1};
    ends(1, "large float16");
  }
  SECTION("a new workload above the others") {
    after = run_of({timed_case("Max", 0, "new", 500), timed_case("Max", 1, "small", 2),
                    timed_case("Max", 2, "large", 100), after.cases[3], after.cases[4],
                    generated_case("Max", "workload-2-float16-mixed")});
    ends(0, "3 times compared, 0 slower");
    measure(after.cases[2], 200);
    ends(1, "1 slower");
  }
  SECTION("a new label and a new param") {
    after.cases[1].label = "big";
    after.cases[1].call->params.push_back({"alpha", {1.0}});
    ends(0, "3 times compared");
  }
  SECTION("more bytes, and no time") {
    measure(after.cases[0], 2, 5);
    after.cases[1].cost = {};
    ends(0, "[bytes-changed]");
    ends(0, "[time-not-compared]");
  }
  SECTION("interrupted") {
    after.interrupted = true;
    ends(1, "Interrupted");
  }
  SECTION("another device") {
    after.device = test_gpu("Other GPU");
    measure(after.cases[1], 500);
    ends(2, "times are not compared across devices");
    ends(2, "no times compared");
    make_wrong(after.cases[3]);
    ends(1, "[new-failure]");
  }
  SECTION("not a run") {
    before.command = "validate";
    ends(2, "nothing to compare");
  }
}

}  // namespace
}  // namespace poolcheck::test
