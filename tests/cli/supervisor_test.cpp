#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <fstream>
#include <map>
#include <set>
#include <thread>

#include "base/files.hpp"
#include "cli/staged.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;

/// The second case starts a child in a session of its own, signals the program, and hangs.
std::string signalling(int signal) {
  return R"(on_run() { [ "$label" = second ] || { result pass; return; }
            setsid sleep 600 & echo $! >>"$here/pids"; kill -)" +
         std::to_string(signal) + " $program; wait; }";
}

TEST_CASE("an interrupted run prints and saves what was finished, and leaves no process") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  const Staged staged(signalling(signal));
  const Json report = json_of(
      staged.run({"--cases", "declared", "--output", staged.file("out.json")}), 128 + signal);
  CHECK(report["interrupted"] == true);
  CHECK(column(report["cases"], "status") == Words{"pass"});
  CHECK(Json::parse(std::ifstream(staged.file("out.json"))) == report);
  CHECK(staged.survivors().empty());
}

TEST_CASE("killing the program ends its worker and the worker's children") {
  const Staged staged(signalling(SIGKILL));
  CHECK(staged.run().status == 128 + SIGKILL);
  for (int tries = 0; tries < 3000 && !staged.survivors().empty(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  CHECK(staged.survivors().empty());
}

TEST_CASE("a lost worker costs one case, however it is lost") {
  const auto [deed, code, words] = GENERATE(table<std::string, std::string, std::string>({
      {"echo last words; exit 0", "crash", "exited with status 0\nIts last output:\nlast words"},
      {R"(setsid sleep 600 & echo $! >>"$here/pids"; kill -SEGV $$)", "crash", "signal 11"},
      {"reply 'not JSON'", "crash", "garbled"},
      {"reply '{}'", "crash", "garbled"},
      {R"(reply '{"error":"illegal address","status":1,"replace":true}'; sleep 600)",
       "worker-error", "illegal address"},
  }));
  const Staged staged(R"(on_run() { if [ "$label" = second ]; then )" + deed +
                      "; else result pass; fi; }");
  const Json report = json_of(staged.run(), 1);
  CHECK(column(report["cases"], "status") == Words{"pass", "error", "pass", "pass"});
  CHECK(report["cases"][1]["code"] == code);
  CHECK_THAT(report["cases"][1]["reason"], ContainsSubstring(words));
  CHECK(staged.survivors().empty());
}

TEST_CASE("a worker that has grown is replaced before the next op, and no other is") {
  const Staged staged(R"(on_run() {
    [ "$op $label" != "B second" ] || ballast=$(head -c 300000000 /dev/zero | tr '\0' x)
    device=$$; result pass; })");
  const TempDir folder;
  const fs::path specs =
      folder.write("ops.yaml", read_file(cli_data("negate.yaml")) + "\nB: *negate\nC: *negate\n");
  const Json cases = json_of(run_program({staged.file("poolcheck"), "run", specs, "--cases",
                                          "declared", "--format", "json"}),
                             0)["cases"];
  std::map<std::string, std::set<std::string>> workers;
  for (const Json& item : cases) workers[item["op"]].insert(item["path"].dump());
  REQUIRE(workers["B"].size() == 1);
  CHECK(workers["Negate"] == workers["B"]);
  REQUIRE(workers["C"].size() == 1);
  CHECK(workers["C"] != workers["B"]);
}

TEST_CASE("an op is given up only if its kernel has never returned") {
  const Words codes = column(json_of(Staged("on_run() { exit 1; }").run({}), 1)["cases"], "code");
  REQUIRE(codes.size() > 9);
  Words expected(codes.size(), "not-run");
  std::fill_n(expected.begin(), 8, "crash");
  CHECK(codes == expected);

  const Staged once(R"(on_run() { [ "$label" = first ] || exit 1; result pass; })");
  const Words later = column(json_of(once.run({}), 1)["cases"], "code");
  CHECK(std::ranges::count(later, "crash") > 8);
  CHECK(std::ranges::count(later, "not-run") == 0);
}

TEST_CASE("a kernel that does not load is one error, with the worker's exit status") {
  const int status = GENERATE(1, 2, 3);
  const Staged staged(R"(on_load() { reply '{"error":"no compiler","status":)" +
                      std::to_string(status) + "}'; }");
  const Json rows = json_of(staged.run(), status)["cases"];
  CHECK(column(rows, "code") == Words{"load-failed", "not-run", "not-run", "not-run"});
  CHECK(rows[0]["reason"] == "no compiler");
}

TEST_CASE("a GPU that is gone is not replaced by the CPU") {
  const Staged staged(
      R"(on_start() { if [ -e "$here/gone" ]; then started cpu Slow; else started cuda Staged; fi; }
                         on_run() { [ -e "$here/gone" ] && result pass || { : >"$here/gone"; exit 1; }; })");
  CHECK(column(json_of(staged.run(), 1)["cases"], "code") ==
        Words{"crash", "load-failed", "not-run", "not-run"});
}

TEST_CASE("each GPU gets a worker and its share of the cases") {
  const Words two = {"--cases", "declared", "--device", "cuda:0,2"};
  const Json rows = json_of(Staged("").run(two), 0)["cases"];
  CHECK(column(rows, "path") == Words{"cuda:0", "cuda:2", "cuda:0", "cuda:2"});

  CHECK(Staged("").run({"--device", "cuda:0,0", "--measure", "none"}).status == 0);

  const ProgramResult unlike = Staged(R"(on_start() { started cuda "$device"; })").run(two);
  CHECK(unlike.status == 2);
  CHECK_THAT(unlike.err, ContainsSubstring("one kind of GPU"));
}

TEST_CASE("refused counters are named, and exit 3 only where they are required") {
  const Words required = {"--cases", "declared", "--require-counters"};
  const Staged refusing("on_start() { started cuda Staged 'ask the administrator'; }");
  for (const auto& [result, status] : {std::pair{refusing.run(), 0}, {refusing.run(required), 3}}) {
    CHECK(result.status == status);
    CHECK_THAT(result.err, ContainsSubstring("ask the administrator"));
  }

  const Json late = json_of(Staged("").run(required), 3);
  CHECK(column(late["diagnostics"], "code") == Words{"counters-refused"});
  CHECK(late["cases"].size() == 4);
}

TEST_CASE("an interrupted or narrowed recording is partial until the rest is recorded") {
  const TempDir folder;
  const std::string spec =
      folder.write("ops.yaml", read_file(cli_data("negate.yaml")) +
                                   "\nProven: {<<: *negate, check: {kernel: torch}}\n");
  const auto record = [&](const Staged& staged, const Words& more) {
    run_program(
        Words{staged.file("poolcheck"), "run", spec, "--op", "Proven", "--record", folder.path()} +
        more);
    const Words gate = {"gate",      spec,          "--op",         "Proven",
                        "--reports", folder.path(), "--format=json"};
    return Json::parse(run_poolcheck(gate).out)["ops"][0];
  };
  const Json interrupted = record(Staged(signalling(SIGINT)), {});
  CHECK(interrupted["verdict"] == "evidence-partial");
  CHECK(interrupted["cases"] == 1);
  CHECK(record(Staged(""), {"--cases", "generated"})["verdict"] == "evidence-partial");
  CHECK(record(Staged(signalling(SIGKILL)), {})["verdict"] == "evidence-partial");
  CHECK(record(Staged(""), {"--cases", "declared", "--shard", "1/2"})["verdict"] ==
        "evidence-partial");
  CHECK(record(Staged(""), {"--cases", "declared", "--shard", "2/2"})["verdict"] == "pass");
  CHECK(record(Staged(""), {"--thorough"})["verdict"] == "pass");
}

TEST_CASE("evidence of the built-in kernels holds in any checkout, until their sources change") {
  const Words ops = {"--op", "AdaptiveAvgPool2dFwdOp", "--op", "MulFwdOp"};
  const TempDir clone;
  const fs::path reports = clone.path() / "reports";
  json_of(run_program(Words{Staged("").file("poolcheck"), "run", source_dir() / "specs", "--record",
                            reports, "--format", "json"} +
                      ops),
          0);
  CHECK_THAT(read_file(reports / "MulFwdOp.evidence.json"), !ContainsSubstring("\"/"));
  const auto verdicts = [&](int status) {
    const Words gate = {"env",  "-C",           clone.path(), build_dir() / "bin/poolcheck",
                        "gate", "--format=json"};
    return column(json_of(run_program(gate + ops), status)["ops"], "verdict");
  };
  fs::copy(source_dir() / "specs", clone.path() / "specs");
  CHECK(verdicts(0) == Words{"pass", "pass"});
  fs::create_directory(clone.path() / "src");
  fs::copy(source_dir() / "src/kernels", clone.path() / "src/kernels", fs::copy_options::recursive);
  CHECK(verdicts(0) == Words{"pass", "pass"});
  clone.write("src/kernels/binary/more.hpp", "int more;\n");
  CHECK(verdicts(1) == Words{"pass", "evidence-stale"});
}

TEST_CASE("shards from before and after an edit of the kernel do not merge") {
  const Staged staged("");
  const TempDir folder;
  const auto shard = [&](const std::string& index, const std::string& source) {
    const std::string saved = folder.path() / (index + ".json");
    json_of(staged.run({"--cases", "declared", "--shard", index + "/2", "--output", saved,
                        "--kernel", folder.write("kernel.cu", source)}),
            0);
    return saved;
  };
  const std::string first = shard("1", "int before;");
  CHECK(run_poolcheck({"report", first, shard("2", "int before;")}).status == 0);
  CHECK(run_poolcheck({"report", first, shard("2", "int after;")}).status == 2);
}

TEST_CASE("without a worker that starts, run exits 3 with the remedy") {
  const Staged staged("echo 'libtorch_cpu.so: cannot open shared object file' >&2; exit 127");
  ProgramResult result = staged.run();
  CHECK(result.status == 3);
  CHECK_THAT(result.err,
             ContainsSubstring("libtorch_cpu.so") && ContainsSubstring("LD_LIBRARY_PATH"));

  fs::remove(staged.file("poolcheck-worker"));
  result = staged.run();
  CHECK(result.status == 3);
  CHECK_THAT(result.err, ContainsSubstring("make build"));
}

}  // namespace
}  // namespace poolcheck::test
