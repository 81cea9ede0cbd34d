// How kernels and references are built and loaded, and that none sees another.

#include <fmt/format.h>

#include "base/tools.hpp"
#include "check/results.hpp"
#include "run/worker.hpp"

namespace poolcheck::test {
namespace {

/// A spec of negation, with an op for each `check:`. They are named Op0, Op1 and so on.
std::string negations(const TempDir& folder, const Words& checks,
                      const std::string& name = "ops.yaml") {
  std::string text;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    text += fmt::format(R"(Op{}:
  ref_api: torch.neg
  status: spec-only
  signature:
    inputs: {{input: {{dtype: float32, shape: "[N]"}}}}
    outputs: {{output: {{dtype: float32, shape: "[N]"}}}}
  workloads: [{{label: short, input_shape: [33], dtypes: [float32]}}]
  roofline: {{vars: {{n: "input.shape[0]"}}, flops: n, bytes: "8 * n"}}
  check: {{{}}}
)",
                        i, checks[i]);
  }
  return folder.write(name, text);
}

Json run_declared(const std::string& spec, int status) {
  return cases_of_run({spec, "--cases", "declared", "--no-shrink"}, "cpu", status);
}

/// A C++ kernel that multiplies by `factor`.
std::string scaling_kernel(const std::string& preamble, const std::string& factor) {
  return fmt::format(R"(#include <poolcheck/kernel.h>
{}
PC_EXPORT pc_status poolcheck_kernel(const pc_call* call) {{
  for (int i = 0; i < pc_numel(call->inputs); ++i)
    ((float*)call->outputs->data)[i] = {} * ((float*)call->inputs->data)[i];
  return PC_OK;
}})",
                     preamble, factor);
}

constexpr run::Seconds kLimit{120};

run::WorkerOptions on_cpu(const std::string& spec) {
  return {.device = {DeviceChoice::Kind::cpu}, .specs = {spec}};
}

cases::Case negation_of(std::int64_t length) {
  return {.id = "negation", .call = {"Op0", {{"input", Dtype::float32, {length}}}}};
}

/// What the first result lists as loaded. The kernel must pass.
report::Provenance loaded_by(run::Worker& worker, const std::string& kernel,
                             const std::string& reference = "") {
  worker.load({"Op0", kernel, reference}, {}, kLimit);
  const report::CaseResult result = worker.run(negation_of(33), {}, kLimit);
  INFO(result.reason);
  REQUIRE(result.status == Status::pass);
  return result.loaded.value();
}

Codes files_within(const TempDir& folder, const report::Provenance& loaded) {
  Codes files;
  for (const std::string& file : loaded.files)
    files.insert(std::filesystem::relative(file, folder.path()));
  return files;
}

TEST_CASE("Python kernels and references that each import their own impl.py get their own") {
  const TempDir folder;
  for (const std::string name : {"right", "wrong"}) {
    folder.write(name + "/k.py", "import impl\ndef run(input): return impl.SIGN * input\n");
    folder.write(name + "/impl.py", name == "right" ? "SIGN = -1\n" : "SIGN = 1\n");
  }
  const Json cases = run_declared(
      negations(folder, {"kernel: right/k.py", "kernel: wrong/k.py", "kernel: right/k.py",
                         "kernel: wrong/k.py, reference: right/k.py",
                         "kernel: torch, reference: right/k.py"}),
      1);
  CHECK(column(cases, "status") == Words{"pass", "fail", "pass", "fail", "pass"});
}

TEST_CASE("two native kernels share no inline variable, compiled or prebuilt") {
  const TempDir folder;
  for (const std::string name : {"right", "wrong"}) {
    const std::string source = folder.write(
        name + ".cpp",
        scaling_kernel(name == "right" ? "inline float sign = -1;" : "inline float sign = 1;",
                       "sign"));
    REQUIRE(run_program({cpp_compiler(), "-std=c++17", "-shared", "-fPIC", "-I",
                         build_dir() / "include", source, "-o", folder.path() / (name + ".so")})
                .status == 0);
  }
  folder.write("either.cpp", scaling_kernel("inline float sign = SIGN;", "sign"));
  const Json cases = run_declared(
      negations(folder, {"kernel: right.cpp", "kernel: wrong.cpp", "kernel: right.so",
                         "kernel: wrong.so", "kernel: either.cpp, build: {flags: [-DSIGN=-1]}",
                         "kernel: either.cpp, build: {flags: [-DSIGN=1]}"}),
      1);
  CHECK(column(cases, "status") == Words{"pass", "fail", "pass", "fail", "pass", "fail"});
  run::Worker worker(on_cpu(negations(folder, {""})));
  CHECK(files_within(folder, loaded_by(worker, folder.path() / "right.so")) == Codes{"right.so"});
}

TEST_CASE("the environment's looser arithmetic reaches the kernel, and not the reference") {
  const Variable torch_override("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "1");
  const Variable nvidia_override("NVIDIA_TF32_OVERRIDE", "1");
  const TempDir folder;
  folder.write("k.py", R"(import os, torch
def run(input):
    assert os.environ["NVIDIA_TF32_OVERRIDE"] == "1"
    torch.set_float32_matmul_precision("medium")
    torch.set_default_dtype(torch.float16)
    return -input
def reference(input):
    assert "NVIDIA_TF32_OVERRIDE" not in os.environ
    assert torch.get_float32_matmul_precision() == "highest"
    assert torch.get_default_dtype() != torch.float16
    return -input
)");
  const std::string check = "kernel: k.py, reference: 'k.py:reference'";
  CHECK(outcomes(run_declared(negations(folder, {check, check}), 0)) == Codes{"pass"});
}

TEST_CASE("a kernel in a package has its relative imports, and all that it used is listed") {
  const TempDir folder;
  folder.write("lib/__init__.py", "from .ops.negate import run\n");
  folder.write("lib/signs.py", "SIGN = -1\n");
  folder.write("lib/unused.py", "");
  folder.write("lib/ops/one.txt", "1\n");
  folder.write("elsewhere/late.py", "");
  folder.write("lib/ops/negate.py", R"(import importlib, pathlib
from ..signs import SIGN
def run(input):
    if len(input) == 7: importlib.import_module("late")
    return SIGN * int(pathlib.Path(__file__).with_name("one.txt").read_text()) * input
)");
  folder.write("same.py", "from lib import run\n");
  const Variable path("PYTHONPATH", folder.path() / "elsewhere");
  const std::string kernel = folder.path() / "lib/ops/negate.py";
  run::Worker worker(on_cpu(negations(folder, {""})));
  const report::Provenance first = loaded_by(worker, kernel);
  Codes files{"lib/__init__.py", "lib/signs.py", "lib/ops/negate.py", "lib/ops/one.txt"};
  CHECK(files_within(folder, first) == files);
  CHECK(first.packages.contains("torch"));
  CHECK_FALSE(first.kernel_is_reference);

  CHECK_FALSE(worker.run(negation_of(8), {}, kLimit).loaded);
  files.insert("elsewhere/late.py");
  CHECK(files_within(folder, worker.run(negation_of(7), {}, kLimit).loaded.value()) == files);
  CHECK(loaded_by(worker, kernel, folder.path() / "same.py").kernel_is_reference);
}

TEST_CASE("a warm-up judges nothing, and a wrong kernel is not timed") {
  const TempDir folder;
  const std::string kernel = folder.write("k.py", R"(import pathlib
def run(input):
    pathlib.Path(__file__).with_name("called").touch()
    return input + 1
)");
  run::Worker worker(on_cpu(negations(folder, {""})));
  worker.load({"Op0", kernel}, {}, kLimit);
  worker.warm_up(negation_of(33), kLimit);
  CHECK(std::filesystem::exists(folder.path() / "called"));
  CHECK_THROWS_AS(worker.sample(negation_of(33), 1, kLimit), run::SampleFailed);
}

TEST_CASE("a function is not held against itself") {
  const TempDir folder;
  folder.write("k.py", "def run(input): return input\n");
  CHECK_THAT(
      first_reason(run_declared(negations(folder, {"kernel: k.py, reference: './k.py:run'"}), 2)),
      ContainsSubstring("the kernel and the reference are the same function"));
}

TEST_CASE("check.build and a CXX with flags reach the compiler, and what it read is listed") {
  const TempDir folder;
  folder.write("include/sign.h", "#include HALF\n");
  folder.write("found/half.h", "extern \"C\" float half();\n");
  REQUIRE(run_program({cpp_compiler(), "-shared", "-fPIC",
                       folder.write("half.cpp", "extern \"C\" float half() { return 0.5F; }\n"),
                       "-o", folder.path() / "include/libhalf.so"})
              .status == 0);
  folder.write("k.cpp", scaling_kernel("#include <cmath>\n#include <sign.h>", "FACTOR * half()"));
  const Variable compiler("CXX", cpp_compiler() + " -O1 -DFACTOR=-2");
  const Variable path("CPATH", folder.path() / "found");
  run::Worker worker(
      on_cpu(negations(folder, {"build: {include: [include], flags: ['-DHALF=<half.h>'], "
                                "libraries: [include/libhalf.so]}"})));
  const report::Provenance loaded = loaded_by(worker, folder.path() / "k.cpp");
  CHECK(files_within(folder, loaded) ==
        Codes{"k.cpp", "include/sign.h", "found/half.h", "include/libhalf.so"});
  const Codes flags(loaded.flags.begin(), loaded.flags.end());
  CHECK(flags.contains("-O1"));
  CHECK_FALSE(flags.contains("-O2"));
}

TEST_CASE("a spec and a kernel are found in a folder whose name is not UTF-8") {
  const TempDir folder;
  folder.write("caf\xe9/k.py", "def run(input): return -input\n");
  CHECK(outcomes(run_declared(negations(folder, {"kernel: k.py"}, "caf\xe9/ops.yaml"), 0)) ==
        Codes{"pass"});
}

TEST_CASE("a limit on file sizes that stops tensors from reaching Python is named") {
  const TempDir folder;
  const ProgramResult result =
      run_program({"sh", "-c", R"(ulimit -f 64; "$@")", "sh", build_dir() / "bin/poolcheck", "run",
                   example("swiglu.yaml"), "--workload", "decode", "--device", "cpu", "--no-shrink",
                   "--failures", folder.path()});
  CHECK(result.status != 0);
  CHECK_THAT(result.out, ContainsSubstring("`ulimit -f`"));
}

}  // namespace
}  // namespace poolcheck::test
