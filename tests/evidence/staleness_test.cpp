// What makes evidence stale, and what does not.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <chrono>

#include "base/files.hpp"
#include "base/json.hpp"
#include "evidence/evidence.hpp"
#include "library.hpp"

namespace poolcheck::test {
namespace {

namespace fs = std::filesystem;

const std::string kMinStale = "Min: evidence-stale; exit 1";

/// As another release of poolcheck would have recorded it.
void restamp(const Library& library, const std::function<void(evidence::Stamp&)>& change) {
  evidence::Evidence evidence = evidence::read_evidence(library.path(kMaxEvidence));
  change(evidence.records.back().stamp);
  evidence::write_evidence(library.path("reports"), evidence);
}

/// The gate in a copy of the library that lies deeper, less the files in `without`.
ProgramResult gate_in_clone(const Library& library, const std::vector<std::string>& without = {}) {
  const TempDir elsewhere;
  const fs::path clone = elsewhere.path() / "a clone";
  fs::copy(library.path(""), clone, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  for (const std::string& name : without) fs::remove_all(clone / name);
  return run_program({"env", "-C", clone, poolcheck_program(), "gate", "--format", "json"});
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
    restamp(library, [](evidence::Stamp& stamp) { --stamp.rules; });
    cause = "poolcheck's judging rules changed";
  }
  SECTION("the generated cases") {
    restamp(library, [](evidence::Stamp& stamp) { stamp.suite = "other"; });
    cause = "poolcheck's generated cases changed";
  }
  CHECK(library.verdict() == verdict);
  const ProgramResult lenient = library.gate({"--allow-stale"});
  CHECK(lenient.status == 0);
  CHECK_THAT(lenient.out, has("warning: ") && has(cause));
  library.record({.op = verdict.substr(0, 3)});
  CHECK(library.verdict() == kPassed);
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
  SECTION("evidence that a formatter has rewritten") {
    const nlohmann::json sorted = nlohmann::json::parse(read_file(library.path(kMaxEvidence)));
    library.write(kMaxEvidence, sorted.dump(2));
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

  CHECK(gate_in_clone(library).status == 0);
}

TEST_CASE("the built-in kernels have their sources, though a spec names none") {
  const Library library;
  if (!fs::exists(build_dir() / "lib/libpoolcheck_kernels.so")) SKIP("this build has no kernels");
  library.edit_spec("../kernels/max.cu", "builtin");
  library.record();
  CHECK(library.verdict({"--op", "Max"}) == kPassed);
  restamp(library, [](evidence::Stamp& stamp) {
    stamp.sources.begin()->second = "other";
    stamp.options = "other";
  });
  CHECK_THAT(library.gate({"--format", "json"}).out,
             has("the kernel's sources (../src/kernels/") && has("NVRTC's options"));
}

TEST_CASE("a library with no sources named is its own source") {
  const Proven library;
  library.edit_spec("max.cu", "max.so");
  library.write("kernels/max.so", "one build");
  library.record();
  library.write("kernels/max.so", "another");
  CHECK(library.verdict() == kMaxStale);
}

TEST_CASE("the files of check.inputs and of the op that gradient_of names are sources") {
  const Library library;
  library.write("kernels/inputs.py", "def make(input, other): return input, other\n");
  library.write("specs/backward.yaml", R"yaml(MaxBwd:
  ref_api: none
  family: elementwise
  status: implemented
  signature:
    inputs:
      input: {dtype: float32}
      other: {dtype: float32}
      grad_output: {dtype: float32}
    outputs:
      grad_input: {dtype: float32}
    shape_rules: ["other.shape == input.shape", "grad_output.shape == input.shape",
                  "grad_input.shape == input.shape"]
  workloads:
    - {input_shape: [4], other_shape: [4], grad_output_shape: [4], dtypes: [float32]}
    - {input_shape: [9], other_shape: [9], grad_output_shape: [9], dtypes: [float32]}
  roofline: {vars: {size: "product(input.shape)"}, flops: size, bytes: "16 * size"}
  check: {kernel: ../kernels/max.cu, gradient_of: Max, inputs: "../kernels/inputs.py:make",
          build: {flags: [-DFAST]}}
)yaml");
  library.edit_spec("flop_band:", "reference: '../kernels/min.py:smaller', flop_band:");
  library.record({.op = "MaxBwd"});
  REQUIRE(library.verdict({"--op", "MaxBwd"}) == kPassed);
  SECTION("the inputs") { library.edit("kernels/inputs.py", "return input", "return -input"); }
  SECTION("the flags") { library.edit("specs/backward.yaml", "FAST", "SLOW"); }
  SECTION("the forward's entry") { library.edit_spec("torch.maximum", "torch.fmax"); }
  SECTION("the forward's reference") { library.edit("kernels/min.py", "minimum", "maximum"); }
  CHECK(library.verdict({"--op", "MaxBwd"}) == "MaxBwd: evidence-stale; exit 1");
}

TEST_CASE("a new file that would be loaded makes evidence stale, and its neighbours do not") {
  const Proven library;
  library.write("lib/tiles.py", "");
  library.write("include/cfg/sizes.h", "");
  library.edit("kernels/min.py", "import torch", "import torch\ntry: import fast\nexcept: pass");
  library.record({.loads = {"kernels/larger.cuh", "include/cfg/sizes.h"}});
  library.record(
      {.op = "Min", .loads = {"lib/tiles.py"}, .used = {.packages = {{"triton", "3.0"}}}});
  for (const std::string name : {"other.py", "other.h", "tiles.h", "tiles/notes.txt"}) {
    library.write("kernels/" + name, "");
  }
  REQUIRE(library.verdict() == kPassed);
  const std::string name =
      GENERATE("kernels/tiles.py", "lib/tiles/__init__.py", "kernels/triton.py", "kernels/fast.py",
               "kernels/sizes.h", "kernels/cfg/sizes.h");
  library.write(name, "");
  CHECK(library.verdict() == (name.ends_with(".py") ? kMinStale : kMaxStale));
  CHECK_THAT(library.gate({"--format", "json"}).out, has("../" + name + " is new"));
}

TEST_CASE("a file outside the repository is checked where it is, and told of where it is not") {
  const Proven library;
  REQUIRE(library.shell({"git", "init", "-q"}).status == 0);
  const TempDir outside;
  library.record({.loads = {outside.write("sdk/config.h", "#define TILE 8\n")}});
  CHECK(library.verdict() == kPassed);
  CHECK_THAT(gate_in_clone(library).out, has(R"("diagnostics": [])"));
  outside.write("sdk/config.h", "#define TILE 9\n");
  CHECK(gate_in_clone(library).status == 1);
  fs::remove(outside.path() / "sdk/config.h");
  CHECK(library.verdict() == kMaxStale);
  fs::remove(outside.path() / "sdk");
  CHECK(library.verdict() == "Max: evidence-unverified; exit 0");
}

TEST_CASE("a clone may lack a file that git ignores, and no other") {
  const Proven library;
  REQUIRE(library.shell({"git", "init", "-q"}).status == 0);
  library.write(".gitignore", "build/\n");
  library.write("build/config.h", "#define TILE 8\n");
  library.record({.loads = {"kernels/larger.cuh", "build/config.h"}});
  const ProgramResult unbuilt = gate_in_clone(library, {"build"});
  CHECK(unbuilt.status == 0);
  CHECK_THAT(unbuilt.out, has("evidence-unverified") && has("../build/config.h"));
  CHECK(gate_in_clone(library, {"kernels/larger.cuh"}).status == 1);
  library.edit("build/config.h", "8", "9");
  CHECK(library.verdict() == kMaxStale);
}

TEST_CASE("a link that is turned to another file makes evidence stale") {
  const Proven library;
  library.write("v1/tile.h", "1");
  library.write("v2/tile.h", "2");
  fs::create_directory_symlink("v1", library.path("current"));
  library.record({.loads = {"current/tile.h"}});
  fs::remove(library.path("current"));
  fs::create_directory_symlink("v2", library.path("current"));
  CHECK(library.verdict() == kMaxStale);
}

TEST_CASE("a library that was not built from its sources is not recorded") {
  const Proven library;
  library.edit_spec("../kernels/max.cu", "../max.so, sources: [../kernels/max.cu]");
  library.write("max.so", "built");
  REQUIRE(library.record().empty());
  // The file system's clock ticks every few milliseconds.
  library.shell({"sleep", "0.05"});
  library.edit("kernels/larger.cuh", "a > b", "a < b");
  SECTION("after an edit") {}
  SECTION("after an old file was moved into place") {
    const std::string source = library.path("kernels/larger.cuh");
    fs::last_write_time(source, fs::last_write_time(source) - std::chrono::hours(1));
  }
  CHECK_THAT(library.record(),
             has("error: not recorded: ../kernels/larger.cuh changed after max.so"));
  CHECK(library.verdict() == kMaxStale);
  library.write("max.so", "built");
  CHECK_THAT(library.record(), has("warning: ") && has("max.so has the same bytes"));
  CHECK(library.verdict() == kPassed);
}

TEST_CASE("an extension that Python loads stands for its sources, if they are named") {
  const Proven library;
  library.edit_spec("../kernels/tables", "../kernels/max.cu");
  library.write("kernels/ext.abi3.so", "built");
  const Recording recording{.op = "Min", .loads = {"kernels/ext.abi3.so"}};
  REQUIRE(library.record(recording).empty());
  CHECK(gate_in_clone(library, {"kernels/ext.abi3.so"}).status == 0);
  library.shell({"sleep", "0.05"});
  library.edit("kernels/max.cu", "\n", "\nint more;\n");
  CHECK_THAT(library.record(recording), has("error: not recorded"));
}

}  // namespace
}  // namespace poolcheck::test
