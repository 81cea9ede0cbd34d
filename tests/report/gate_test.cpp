// The real program, on evidence that the recorder writes from made-up results.

#include <catch2/catch_test_macros.hpp>

#include "base/files.hpp"
#include "samples.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;
using report::CaseResult;

const std::string kPassed = "exit 0";
const std::string kMaxStale = "Max: evidence-stale; exit 1";
const std::string kMinStale = "Min: evidence-stale; exit 1";

/// Max and Min have passing evidence.
struct Proven : Library {
  Proven() {
    record({.op = "Max"});
    record({.op = "Min"});
  }
};

/// Alters the results of one case.
auto on(const std::string& id, const std::function<void(CaseResult&)>& alter) {
  return [=](CaseResult& result) {
    if (result.id == id) alter(result);
  };
}

auto on_generated(const std::function<void(CaseResult&)>& alter) {
  return [=](CaseResult& result) {
    if (!result.workload) alter(result);
  };
}

bool is_declared(const cases::Case& item) { return item.workload.has_value(); }

const std::string kRow = "workload-1-float16";
bool is_row(const cases::Case& item) { return item.id == kRow; }

TEST_CASE("the gate passes on whole, fresh GPU evidence, whatever else its folder holds") {
  const Proven library;
  library.write("reports/h100.json", "{}");
  library.write("reports/README.md", "Evidence.");
  library.write("reports/Max.evidence.json.77.tmp", "{\"schema\": 1, \"op\": \"Ma");
  library.write("reports/Gone.evidence.json", "");
  CHECK(library.verdict() == kPassed);
  const ProgramResult result = library.gate();
  CHECK_THAT(result.out, has("Test GPU") && has("2 ops implemented, 1 spec-only"));
  CHECK(result.err.empty());
}

TEST_CASE("implemented needs a kernel, evidence, two workloads and a valid spec") {
  const Proven library;
  SECTION("flipped, with no kernel") {
    library.edit_spec("status: spec-only", "status: implemented");
    CHECK(library.verdict() == "Next: no-kernel; Next: evidence-missing; exit 1");
  }
  SECTION("flipped, with no evidence") {
    library.edit_spec("status: spec-only", "status: implemented\n  check: {kernel: builtin}");
    CHECK(library.verdict() == "Next: evidence-missing; exit 1");
    CHECK(library.verdict({"--allow-stale"}) == "Next: evidence-missing; exit 1");
    CHECK(library.verdict({"--op", "M*"}) == kPassed);
    CHECK_THAT(library.gate().out,
               has("poolcheck run " + library.path("specs") + " --op Next --device cuda --record " +
                   library.path("reports") + "\n"));
  }
  SECTION("the kernel's file is gone") {
    fs::remove(library.path("kernels/max.cu"));
    CHECK(library.verdict({"--allow-stale"}) == "Max: no-kernel; exit 1");
  }
  SECTION("one workload") {
    library.edit_spec("- {label: row", "# {label: row");
    library.record();
    CHECK(library.verdict() == "Max: too-few-workloads; exit 1");
  }
  SECTION("even a spec-only op needs its names bound") {
    library.edit_spec("roofline: *roofline", "roofline: {flops: N, bytes: '1'}");
    CHECK(library.verdict() == "Next: unbound-name; exit 1");
  }
  SECTION("no specs") {
    library.write("specs/ops.yaml", "# Nothing.\n");
    CHECK(library.gate().status == 1);
  }
}

TEST_CASE("an edit makes stale the ops that it touches, and no others") {
  const Proven library;
  std::string verdict = kMaxStale;
  std::string cause;
  SECTION("a formula") {
    library.edit_spec(R"(flops: "size")", R"(flops: "2 * size")");
    cause = "the spec entry changed";
  }
  SECTION("a tolerance") {
    library.edit_spec("flop_band:", "tolerance: {rtol: 0.001}, flop_band:");
    cause = "the spec entry changed";
  }
  SECTION("the kernel") {
    library.edit("kernels/max.cu", "\n", "\nint more;\n");
    cause = "the kernel's sources (../kernels/max.cu) changed";
  }
  SECTION("a header that the spec does not name") {
    library.edit("kernels/larger.cuh", "a > b", "a >= b");
    cause = "(../kernels/larger.cuh)";
  }
  SECTION("a file in a named folder") {
    fs::rename(library.path("kernels/tables/tiles.txt"), library.path("kernels/tables/new.txt"));
    verdict = kMinStale;
    cause = "(../kernels/tables/new.txt is new, ../kernels/tables/tiles.txt is gone)";
  }
  SECTION("the judging rules") {
    library.edit("reports/Max.evidence.json", "\"rules\": ", "\"rules\": 99");
    cause = "poolcheck's judging rules changed";
  }
  SECTION("the generated cases") {
    library.edit("reports/Max.evidence.json", R"("suite":")", R"("suite":"0)");
    cause = "poolcheck's generated cases changed";
  }
  CHECK(library.verdict() == verdict);
  const ProgramResult lenient = library.gate({"--allow-stale"});
  CHECK(lenient.status == 0);
  CHECK_THAT(lenient.out, has("warning: ") && has(cause));
  library.record({.op = verdict.substr(0, 3)});
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("a Python kernel's own modules are its sources") {
  const Proven library;
  library.edit("kernels/min.py", "import torch\n",
               "import torch, tiles as unused\nfrom ops import (  # Two.\n  a,\n  b as c,\n)\n");
  const std::vector<std::string> modules{"tiles", "ops/__init__", "ops/b", "ops/deep/near"};
  for (const std::string name : {"tiles", "unused", "ops/__init__", "ops/c", "ops/deep/near"}) {
    library.write("kernels/" + name + ".py", "\n");
  }
  library.write("kernels/ops/b.py", "def f():\n    from .deep import near\n");
  library.record({.op = "Min"});
  library.edit("kernels/unused.py", "\n", "x = 1\n");
  library.edit("kernels/ops/c.py", "\n", "x = 1\n");
  CHECK(library.verdict() == kPassed);
  for (const std::string& name : modules) {
    library.edit("kernels/" + name + ".py", "\n", "\n\n");
    CHECK_THAT(library.gate().out, has("(../kernels/" + name + ".py) changed"));
    library.edit("kernels/" + name + ".py", "\n\n", "\n");
  }
}

TEST_CASE("what changes neither the spec nor the kernel leaves the evidence fresh") {
  const Proven library;
  SECTION("comments and formatting") {
    library.edit_spec("Min:", "# Smaller.\n\nMin:  # Of two.");
    library.edit_spec("\"3 * size * elem_bytes\"", "'3*size  *elem_bytes'");
    library.edit_spec("[float16]}", "[ \"float16\" ] }");
  }
  SECTION("CRLF") {
    for (const char* name : {"specs/ops.yaml", "kernels/max.cu", "kernels/larger.cuh",
                             "kernels/tables/tiles.txt", "reports/Max.evidence.json"}) {
      std::string text;
      for (const char byte : read_file(library.path(name))) {
        text += byte == '\n' ? "\r\n" : std::string(1, byte);
      }
      library.write(name, text);
    }
  }
  SECTION("litter in a named folder") {
    for (const std::string name : {"tiles.txt~", ".tiles.swp", "__pycache__/a.pyc", "tiles.o"}) {
      library.write("kernels/tables/" + name, "litter");
    }
  }
  SECTION("the kernel given by another path") {
    fs::create_directory_symlink("kernels", library.path("link"));
    fs::remove(library.path("reports/Max.evidence.json"));
    library.record({.subject = {library.path("link/./max.cu")}});
  }
  SECTION("a library from another compiler, or none") {
    library.edit_spec("../kernels/max.cu", "../build/max.so, sources: [../kernels/max.cu]");
    library.write("build/max.so", "one build");
    library.record();
    fs::remove(library.path("build/max.so"));
  }
  SECTION("the evidence inside a named folder") {
    library.edit_spec("../kernels/tables", "..");
    library.record({.op = "Min"});
    library.write("reports/run.json", "{}");
  }
  CHECK(library.verdict() == kPassed);

  const TempDir elsewhere;
  const fs::path moved = elsewhere.path() / "a clone";
  fs::copy(library.path(""), moved, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  CHECK(run_program({"env", "-C", moved, build_dir() / "bin/poolcheck", "gate"}).status == 0);
}

TEST_CASE("the built-in kernels have their sources, though a spec names none") {
  const Library library;
  library.edit_spec("../kernels/max.cu", "builtin");
  library.record();
  CHECK(library.verdict({"--op", "Max"}) == kPassed);
  library.edit("reports/Max.evidence.json", R"("fingerprint":")", R"("fingerprint":"0)");
  CHECK_THAT(library.gate().out, has("the kernel's sources (../src/kernels/"));
}

TEST_CASE("a library with no sources named is its own source") {
  const Proven library;
  library.edit_spec("max.cu", "max.so");
  library.write("kernels/max.so", "one build");
  library.record();
  library.write("kernels/max.so", "another");
  CHECK(library.verdict() == kMaxStale);
}

TEST_CASE("each flaw in the evidence has its own finding, stale or not") {
  const Library library;
  library.record({.op = "Min"});
  std::string code;
  std::string message;
  SECTION("failing") {
    library.record({.alter = on(kRow, make_wrong)});
    code = "evidence-failing";
    message = "1 case failed on Test GPU; it is row float16: 3 of 64 elements are wrong";
  }
  SECTION("only declared cases") {
    library.record({.only = is_declared});
    code = "evidence-partial";
    message = "the evidence lacks";
  }
  SECTION("one dtype of one workload missing") {
    library.record({.only = [](const auto& item) { return item.id != "workload-0-float32"; }});
    code = "evidence-partial";
    message = "required cases: workload-0-float32 [";
  }
  SECTION("a declared case that the reference refused") {
    library.record(
        {.alter = on(kRow, [](auto& r) { make_skipped(r, Code::reference_disagrees); })});
    code = "evidence-partial";
    message = kRow + " (skipped: reference-disagrees)";
  }
  SECTION("generated cases too large for the machine") {
    library.record({.alter = on_generated([](auto& r) { make_skipped(r, Code::too_large); })});
    code = "evidence-partial";
    message = "(skipped: too-large)";
  }
  SECTION("unsupported") {
    library.record({.alter = on_generated([](auto& r) { make_skipped(r, Code::unsupported); })});
    code = "evidence-unsupported";
    message = "went unsupported";
  }
  SECTION("from a CPU") {
    library.record({.device = {"cpu", "Test CPU"}});
    code = "evidence-cpu";
    message = "from a CPU";
  }
  SECTION("of another kernel") {
    library.record({.subject = {"torch"}});
    code = "evidence-other-kernel";
    message = "of kernel torch, but the spec names kernel ../kernels/max.cu";
  }
  SECTION("of another function in the kernel's file") {
    library.record({.subject = {library.path("kernels/max.cu:slow")}});
    code = "evidence-other-kernel";
    message = "max.cu:slow";
  }
  SECTION("against another reference") {
    library.record({.subject = {"", library.path("kernels/min.py:smaller")}});
    code = "evidence-other-kernel";
    message = "against the reference ../kernels/min.py:smaller";
  }
  SECTION("bytes") {
    library.record({.alter = on(kRow, [](auto& r) { measure(r, 10, 5); })});
    code = "evidence-bytes";
    message = "wrote 9990 (over)";
  }
  SECTION("FLOPs") {
    library.record({.alter = on(kRow, [](auto& r) { measure(r, 10, 1, 3); })});
    code = "evidence-flops";
    message = "executed 2997, predicted 999";
  }
  SECTION("a merge conflict") {
    library.record();
    library.edit("reports/Max.evidence.json", "\n", "\n<<<<<<< HEAD\n");
    code = "evidence-unreadable";
    message = "line 2";
  }
  SECTION("another op's file") {
    fs::copy(library.path("reports/Min.evidence.json"), library.path("reports/Max.evidence.json"));
    code = "evidence-unreadable";
    message = "holds the evidence of Min";
  }
  CHECK(library.verdict() == "Max: " + code + "; exit 1");
  CHECK_THAT(library.gate().out, has(message) && has(" --op Max --device cuda --record "));

  library.edit("kernels/max.cu", "\n", "\nint more;\n");
  CHECK_THAT(library.verdict({"--allow-stale"}), has("Max: " + code + "; exit 1"));
}

TEST_CASE("a reason in the spec excuses the cost, with no new run") {
  const Proven library;
  library.record({.alter = on(kRow, [](auto& r) { measure(r, 10, 5, 3); })});
  library.edit_spec("flop_band:", "flops_reason: It compares thrice., flop_band:");
  CHECK(library.verdict() == "Max: evidence-bytes; exit 1");
  library.edit_spec("flop_band:", "bytes_reason: It writes indices., flop_band:");
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("gaps that no run could fill are told, and pass") {
  const Library library;
  library.record({.measured = false});
  library.record({.op = "Min", .alter = on_generated([](auto& r) {
                                 make_skipped(r, Code::reference_disagrees);
                               })});
  CHECK(library.verdict() == "Max: evidence-uncounted; Min: evidence-skipped; exit 0");
}

TEST_CASE("counters that had no formula to meet do not pass in silence") {
  const Proven library;
  library.record({.alter = [](CaseResult& result) { result.assessment = {}; }});
  CHECK(library.verdict() == "Max: evidence-uncounted; exit 0");
}

TEST_CASE("a newer failure outweighs older passing evidence") {
  const Proven library;
  const std::string failing = "Max: evidence-failing; exit 1";
  Recording again{.only = is_row};
  SECTION("from a narrowed run") {}
  SECTION("from another GPU") { again.device = test_gpu("Other GPU"); }
  SECTION("from another seed") { again.seed = 7; }
  Recording wrong = again;
  wrong.alter = make_wrong;
  library.record(wrong);
  CHECK(library.verdict() == failing);
  if (again.seed != 0) CHECK_THAT(library.gate().out, has("--op Max --seed 7 "));

  // Only a run that could have failed again clears it.
  library.record({.seed = 1});
  library.record({.device = test_gpu("Third GPU"), .seed = again.seed});
  library.record({.device = {"cpu", "Test CPU"}, .seed = again.seed});
  library.record({.device = again.device, .subject = {"torch"}, .seed = again.seed});
  Recording untried = again;
  untried.alter = [](CaseResult& result) { make_skipped(result, Code::not_run); };
  library.record(untried);
  CHECK(library.verdict() == failing);
  library.record(again);
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("a failure that another release found in the same kernel counts") {
  const Library library;
  library.record({.op = "Min"});
  library.record({.alter = on(kRow, make_wrong)});
  library.edit("reports/Max.evidence.json", "\"rules\": ", "\"rules\": 99");
  const std::string later = read_file(library.path("reports/Max.evidence.json"));
  library.record();
  const std::size_t begin = later.find("  {\n");
  library.edit("reports/Max.evidence.json", "  {\n",
               later.substr(begin, later.rfind("\n ]") - begin) + ",\n  {\n");
  CHECK(library.verdict() == "Max: evidence-failing; exit 1");
}

TEST_CASE("measuring less clears no finding") {
  const Proven library;
  std::string verdict;
  SECTION("of bytes") {
    library.record({.alter = on(kRow, [](auto& r) { measure(r, 10, 5); })});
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

TEST_CASE("a spec-only op with passing evidence is ready to promote") {
  const Proven library;
  const evidence::Subject kernel{library.path("kernels/max.cu")};
  library.record({.op = "Next", .subject = {"torch"}});
  library.record({.op = "Next", .subject = kernel, .alter = make_wrong});
  CHECK(library.verdict() == kPassed);
  library.record({.op = "Next", .subject = kernel});
  CHECK(library.verdict() == "Next: ready-to-promote; exit 0");
  CHECK_THAT(library.gate().out, has("`check: {kernel: ../kernels/max.cu}`"));
  library.edit_spec("status: spec-only",
                    "status: implemented\n  check: {kernel: ../kernels/max.cu}");
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("gate --base reports what the specs promised and no longer do") {
  const Proven library;
  fs::copy(library.path("specs"), library.path("base"));
  const std::vector<std::string> base{"--base", library.path("base"), "--allow-stale"};
  CHECK(library.verdict(base) == kPassed);
  SECTION("demoted") {
    library.edit_spec("status: implemented", "status: spec-only");
    CHECK(library.verdict(base) == "Max: ready-to-promote; Max: op-demoted; exit 0");
  }
  SECTION("removed") {
    library.edit_spec("Next:", "Other:");
    CHECK(library.verdict(base) == "Next: op-removed; exit 0");
  }
  SECTION("a dtype dropped and a shape shrunk") {
    library.edit_spec("[float16, float32]", "[float16]");
    library.edit_spec("[1, 999], other_shape: [1, 999]", "[1, 9], other_shape: [1, 9]");
    CHECK_THAT(library.gate(base).out, has("'square' (float32)") && has("'row' (float16)"));
  }
  SECTION("a new label loses nothing") {
    library.edit_spec("label: row", "label: line");
    CHECK(library.verdict(base) == "Max: evidence-stale; exit 0");
  }
  SECTION("no such base") { CHECK(library.gate({"--base", library.path("none")}).status == 2); }
}

}  // namespace
}  // namespace poolcheck::test
