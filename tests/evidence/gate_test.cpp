// The real program, on evidence that the recorder writes from made-up results.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "base/files.hpp"
#include "library.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;
using report::CaseResult;

auto on_generated(const std::function<void(CaseResult&)>& alter) {
  return [=](CaseResult& result) {
    if (!result.workload) alter(result);
  };
}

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

TEST_CASE("each flaw in the evidence has its own finding, stale or not") {
  const Library library;
  library.record({.op = "Min", .loads = {}});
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
  SECTION("with a looser --precision than the spec's") {
    library.edit_spec("flop_band:", "precision: mixed, flop_band:");
    library.record({.subject = {.precision = Precision::native}});
    code = "evidence-precision";
    message = "recorded with --precision native";
  }
  SECTION("a broken reference") {
    library.record(
        {.alter = on_generated([](auto& r) { make_skipped(r, Code::reference_error); })});
    code = "evidence-failing";
    message = "reference-error";
  }
  SECTION("a declared case that is waived") {
    library.record({.alter = on(kRow, [](auto& r) { make_skipped(r, Code::waived); })});
    code = "evidence-partial";
    message = kRow + " (skipped: waived)";
  }
  SECTION("a failure edited away") {
    library.record({.alter = on(kRow, make_wrong)});
    library.edit(kMaxEvidence, R"("status":"fail")", R"("status":"pass")");
    code = "evidence-mixed";
    message = "not as any run recorded it";
  }
  SECTION("bytes") {
    library.record({.alter = on(kRow, [](auto& r) { measure(r, 10, 9); })});
    code = "evidence-bytes";
    message = "wrote 17982 (over)";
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
  library.record({.alter = on(kRow, [](auto& r) { measure(r, 10, 9, 3); })});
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

TEST_CASE("generated cases that were waived or could show nothing pass, and are told") {
  const Library library;
  library.record({.alter = on_generated([](auto& r) { make_skipped(r, Code::vacuous); })});
  library.edit_spec("sources:", "waive: [{cases: '*', reason: Aligned sizes only.}], sources:");
  library.record({.op = "Min", .loads = {}, .alter = on_generated([](auto& r) {
                                              make_skipped(r, Code::waived);
                                            })});
  const ProgramResult result = library.gate({"--format", "json"});
  CHECK(result.status == 0);
  CHECK_THAT(result.out,
             has("evidence-vacuous") && has("evidence-waived") && has("Aligned sizes only."));
}

TEST_CASE("a --precision that the spec allows counts") {
  const Library library;
  library.edit_spec("flop_band:", "precision: mixed, flop_band:");
  library.record({.subject = {.precision = GENERATE(Precision::float32, Precision::mixed)}});
  CHECK(library.verdict({"--op", "Max"}) == kPassed);
}

TEST_CASE("a kernel that is its own reference does not pass") {
  const Proven library;
  library.write("kernels/copy.py", read_file(library.path("kernels/min.py")));
  fs::create_symlink("min.py", library.path("kernels/link.py"));
  Recording recording{.op = "Min", .loads = {}};
  std::string names;
  SECTION("by default") { names = "kernel: ../kernels/min.py, reference: ../kernels/min.py"; }
  SECTION("by name") { names = "kernel: ../kernels/min.py, reference: '../kernels/./min.py:run'"; }
  SECTION("by a link") { names = "kernel: ../kernels/min.py, reference: ../kernels/link.py"; }
  SECTION("as a copy") { names = "kernel: ../kernels/min.py, reference: ../kernels/copy.py"; }
  SECTION("as `torch`, where PyTorch has no such op") {
    library.edit_spec("torch.minimum", "none");
    names = "kernel: torch, reference: ../kernels/min.py";
  }
  SECTION("by an import, as the worker finds") {
    names = "kernel: ../kernels/min.py, reference: '../kernels/copy.py:imported'";
    recording.used.kernel_is_reference = true;
  }
  library.edit_spec(R"(kernel: "../kernels/min.py:smaller")", names);
  CHECK_THAT(library.record(recording), has("warning: the kernel and its reference are the same"));
  CHECK(library.verdict({"--allow-stale"}) == "Min: kernel-is-reference; exit 1");
}

TEST_CASE("counters that had no formula to meet do not pass in silence") {
  const Proven library;
  library.record({.alter = [](CaseResult& result) { result.assessment = {}; }});
  CHECK(library.verdict() == "Max: evidence-uncounted; exit 0");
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
