// Several workers, several kernels and sweeps, on a staged GPU.

#include <fmt/format.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "cli/staged.hpp"

namespace poolcheck::test {
namespace {

/// `timed US` passes the case with that time. `log` notes an event with the worker's level.
constexpr std::string_view kTools = R"sh(
timed() { field op; op=$value; field id
  reply "{\"files\":null,\"result\":{\"op\":\"$op\",\"id\":\"$value\",\"label\":\"$label\",
    \"status\":\"pass\",\"predicted\":{\"flops\":1000,\"bytes\":8000},\"measured\":{\"time_us\":$1}}}"; }
reply() { printf '%s\n' "$1" | tr -d '\n' >&3; echo >&3; }
log() { echo "$$ $level $1" >>"$here/log"; }
is_declared() { case $request in *'"workload":'[0-9]*) return 0;; esac; return 1; }
await() { until grep -q "$1" "$here/log"; do sleep 0.05; done; }
note_level() { case $request in *'"level":0'*) level=none;; *) level=measuring;; esac; }
on_start() { note_level; started cuda Staged; }
: >>"$here/log"
)sh";

struct Event {
  std::string worker;
  std::string level;
  std::string what;
};

std::vector<Event> log_of(const Staged& staged) {
  std::vector<Event> events;
  std::istringstream lines(read_file(staged.file("log")));
  for (Event event; lines >> event.worker >> event.level >> event.what;) events.push_back(event);
  return events;
}

Staged stage(const std::string& script) { return Staged(std::string(kTools) + script); }

/// Without the fake worker's note of its device, which is no part of a verdict.
Json cases_of(const ProgramResult& result, int status) {
  Json rows = json_of(result, status)["cases"];
  for (Json& row : rows) {
    for (const char* key : {"path", "measured", "rerun"}) row.erase(key);
  }
  return rows;
}

TEST_CASE("helpers check values, and have ended before the main worker measures") {
  const Staged staged = stage(R"(on_run() {
    if is_declared; then
      for pid in $(cat "$here/pids"); do [ $pid = $$ ] || [ ! -e /proc/$pid ] || log crowded; done
      log measure
    else log check; await 'none check'; await 'measuring check'; fi
    result pass; })");
  const Json rows = json_of(staged.run({"--jobs", "2"}), 0)["cases"];
  const std::vector<Event> events = log_of(staged);
  REQUIRE(events.size() == rows.size());
  for (std::size_t index = 0; index < events.size(); ++index) {
    const bool measured = index + 4 >= events.size();
    CHECK(events[index].what == (measured ? "measure" : "check"));
    if (measured) CHECK(events[index].level == "measuring");
    CHECK(rows[index]["position"] == index);
  }
}

TEST_CASE(
    "on a GPU, one worker is told of the built-in calls, measures them first, and does it all") {
  const Staged staged = stage(
      R"(on_start() { printf '%s' "$request" >"$here/start"; note_level; started cuda Staged; }
    on_run() { if is_declared; then log measure; else log check; fi; result pass; })");
  const Json rows =
      json_of(run_program({staged.file("poolcheck"), "run", source_dir() / "specs", "--op",
                           "L?FwdOp", "--op", "G?FwdOp", "--dtype", "float16", "--format", "json"}),
              0)["cases"];
  CHECK(column(rows, "status") == Words(rows.size(), "pass"));
  const std::vector<Event> events = log_of(staged);
  const auto first_check = std::ranges::find(events, "check", &Event::what);
  REQUIRE(first_check != events.end());
  CHECK(std::ranges::count(first_check, events.end(), "measure", &Event::what) == 0);
  for (const Event& event : events) CHECK(event.level == "measuring");
  CHECK(std::ranges::count(read_file(staged.file("pids")), '\n') == 1);
  const Json calls = Json::parse(read_file(staged.file("start"))).at("builtin_calls");
  REQUIRE(calls.size() == events.size());
  for (std::size_t index = 0; index < calls.size(); ++index) {
    CHECK(calls[index].at("measured") == (events[index].what == "measure"));
  }
}

TEST_CASE("results do not depend on the number of workers") {
  const std::string script = GENERATE(
      std::string(R"(on_run() { case $label in second|*s) result fail;; *) result pass;; esac; })"),
      std::string(R"(on_load() { reply '{"error":"no compiler","status":1}'; })"),
      std::string("on_start() { note_level; started cpu Staged; }; on_run() { exit 1; }"));
  const Staged staged = stage(script);
  const Json alone = cases_of(staged.run({"--jobs", "1", "--no-shrink"}), 1);
  CHECK(cases_of(staged.run({"--jobs", "2", "--no-shrink"}), 1) == alone);
}

TEST_CASE("what a helper cannot do is left to the main worker") {
  const std::string script = GENERATE(
      std::string(
          R"(on_start() { note_level; [ $level != none ] || { log tried; exit 1; }; started cuda Staged; })"),
      std::string(R"(on_load() { if [ $level = none ]; then log tried
                       reply '{"error":"no memory","status":1}'; else reply '{}'; fi; })"),
      std::string(R"(on_run() { [ $level = none ] || { await tried; result pass; return; }
                       log tried; result 'skipped","code":"too-large'; })"));
  const Staged staged = stage("on_run() { await tried; result pass; }\n" + script);
  const Json rows = json_of(staged.run({"--jobs", "2"}), 0)["cases"];
  CHECK(column(rows, "status") == Words(rows.size(), "pass"));
}

TEST_CASE("a Python kernel's declared cases are compiled side by side before they are measured") {
  const Staged staged = stage(R"(on_warm_up() { log warm; reply '{}'; }
                                 on_run() { ! is_declared || log measure; result pass; })");
  const TempDir folder;
  json_of(staged.run({"--jobs", "2", "--cases", "declared", "--kernel", folder.write("k.py", "")}),
          0);
  Words deeds;
  for (const Event& event : log_of(staged)) deeds.push_back(event.what);
  CHECK(deeds == Words{"warm", "warm", "warm", "warm", "measure", "measure", "measure", "measure"});
}

TEST_CASE("a declared workload that cannot be bound fails the run") {
  const Staged staged = stage(R"(on_run() {
    if [ "$label" = second ]; then result 'skipped","code":"unbound'; else result pass; fi; })");
  const Json rows = json_of(staged.run({"--cases", "declared", "--no-shrink"}), 1)["cases"];
  CHECK(column(rows, "status") == Words{"pass", "error", "pass", "pass"});
}

TEST_CASE("a timeout names the flag that raises it") {
  const Staged staged = stage("on_run() { sleep 600; }");
  const Json row = json_of(staged.run({"--workload", "first", "--timeout", "0.1", "--no-shrink"}),
                           1)["cases"][0];
  CHECK_THAT(row["reason"], ContainsSubstring("raise --timeout"));
}

TEST_CASE("phase times are in a report only on request") {
  const Staged staged = stage("");
  CHECK_FALSE(json_of(staged.run(), 0)["cases"][0].contains("phase_seconds"));
  const Json phases =
      json_of(staged.run({"--cases", "declared", "--phase-times"}), 0)["cases"][0]["phase_seconds"];
  CHECK(phases.at("start") > 0);
  CHECK(phases.at("load") > 0);
}

TEST_CASE("the flag --changed runs only the ops whose evidence is missing or stale") {
  const Staged staged = stage("");
  const TempDir folder;
  const auto run = [&](const std::string& check_of_b) {
    const std::string spec =
        folder.write("ops.yaml", fmt::format("{}\nA: {{<<: *negate, check: {{kernel: torch}}}}\n"
                                             "B: {{<<: *negate, check: {{kernel: torch{}}}}}\n",
                                             read_file(cli_data("negate.yaml")), check_of_b));
    const Json report =
        json_of(run_program({staged.file("poolcheck"), "run", spec, "--op", "?", "--changed",
                             "--record", folder.path() / "reports", "--format", "json"}),
                0);
    const Words ops = column(report["cases"], "op");
    return std::set(ops.begin(), ops.end());
  };
  CHECK(run("") == std::set<std::string>{"A", "B"});
  CHECK(run("").empty());
  CHECK(run(", precision: native") == std::set<std::string>{"B"});
}

/// A kernel's symbol is its time in microseconds. Each sample is a little slower than the last one
/// of any worker, as on a GPU that warms up.
constexpr std::string_view kTimedKernels = R"sh(
on_load() { field symbol; us=$value; reply '{}'; }
on_run() { timed $us; }
on_sample() { log "$us"; drift=$(wc -l <"$here/log"); samples=
  for jitter in 0 1 2 3 4 5 6; do
    samples="$samples${samples:+,}$(sample $((us + drift + jitter)))"; done
  reply "{\"samples\":[$samples],\"code\":null,\"reason\":\"\"}"; }
sample() { echo "{\"us\":$1,\"launches\":1}"; }
)sh";

Words kernels(const TempDir& folder, const Words& times) {
  Words words;
  for (const std::string& time : times) {
    words = words + Words{"--kernel", folder.write("k.cu", "") + ":" + time};
  }
  return words;
}

TEST_CASE("several kernels are timed in turns, and only a gap beyond the noise is a verdict") {
  const Staged staged = stage(std::string(kTimedKernels));
  const TempDir folder;
  const std::string table = folder.path() / "run.txt";
  const Json rows = json_of(staged.run(Words{"--workload", "first", "--output", table} +
                                       kernels(folder, {"1000", "970", "1000", "1002", "2000"})),
                            0)["cases"];
  Words verdicts;
  for (const Json& row : rows) {
    CHECK(row["kernel_index"] == verdicts.size());
    verdicts.push_back(row["comparison"]["verdict"]);
  }
  CHECK(verdicts == Words{"baseline", "faster", "same", "same", "slower"});
  CHECK_THAT(read_file(table), ContainsSubstring("1.03× faster"));

  // Every round has each kernel's worker once, and another of them goes first.
  const std::vector<Event> events = log_of(staged);
  REQUIRE(events.size() >= 15);
  for (std::size_t first = 0; first < events.size(); first += 5) {
    std::set<std::string> workers;
    for (std::size_t step = 0; step < 5; ++step) workers.insert(events.at(first + step).worker);
    CHECK(workers.size() == 5);
  }
  CHECK(events[0].worker != events[5].worker);
}

TEST_CASE("a kernel that goes wrong in its turn fails, and the others are still compared") {
  const Staged staged = stage(std::string(kTimedKernels) + R"(
    sample() { [ $us != 500 ] || kill -SEGV $$; echo "{\"us\":$1,\"launches\":1}"; })");
  const TempDir folder;
  const Json rows =
      json_of(staged.run(Words{"--workload", "first"} + kernels(folder, {"1000", "500", "800"})),
              1)["cases"];
  CHECK(column(rows, "code") == Words{"", "crash", ""});
  CHECK_FALSE(rows[1].contains("comparison"));
  CHECK_THAT(rows[1]["rerun"], ContainsSubstring("k.cu:500") && !ContainsSubstring("k.cu:1000"));
  CHECK(rows[2]["comparison"]["verdict"] == "faster");
}

}  // namespace
}  // namespace poolcheck::test
