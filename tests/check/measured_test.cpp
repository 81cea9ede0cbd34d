// Users' kernels and LibTorch's on a GPU, with time and counters.

#include "base/tools.hpp"
#include "check/results.hpp"

namespace poolcheck::test {
namespace {

Json run_builtin_spec(const std::string& op, const Words& more) {
  return cases_of_run(Words{source_dir() / "specs", "--op", op} + more, "cuda", 0);
}

Json measure_torch(const std::string& op, const std::string& label, const std::string& dtype) {
  return run_builtin_spec(op, {"--kernel", "torch", "--workload", label, "--dtype", dtype}).at(0);
}

double number(const Json& row, const std::string& pointer) {
  return row.at(Json::json_pointer(pointer));
}

/// Values on every case, and readings on one: counters are slow.
void check_pooling_example(const Words& arguments) {
  const Words pooling = arguments + Words{"--op", "MaxPool2dFwdOp"};
  CHECK(outcomes(cases_of_run(pooling + Words{"--measure", "none"}, "cuda", 0)) == Codes{"pass"});
  const Json row = cases_of_run(pooling + Words{"--case", "workload-0-float16"}, "cuda", 0).at(0);
  INFO(dump(row));
  CHECK(number(row, "/measured/time_us") > number(row, "/floor_us"));
  CHECK(number(row, "/measured/flops") > 0.9 * number(row, "/predicted/flops"));
  CHECK(row.at("bytes_verdict") == "match");
}

TEST_CASE("the CUDA example passes and is measured", "[gpu]") {
  require_gpu();
  check_pooling_example({source_dir() / "specs", "--kernel", example("max_pool2d.cu")});
}

TEST_CASE("the CUDA example passes against TileOPs' own manifest", "[gpu]") {
  require_gpu();
  check_pooling_example({tileops_dir() / "manifest/pool.yaml", "--bind-shape-symbols", "--kernel",
                         example("max_pool2d.cu")});
}

TEST_CASE("the Triton example passes and is measured", "[gpu]") {
  require_gpu();
  if (run_program({python_program(), "-c", "import triton"}).status != 0)
    SKIP("Python has no Triton");
  check_pooling_example({source_dir() / "specs", "--kernel", example("max_pool2d_triton.py")});
}

TEST_CASE("LibTorch's adaptive average executes exactly the formula's additions", "[gpu]") {
  require_gpu();
  const Json row = measure_torch("AdaptiveAvgPool2dFwdOp", "nondiv-7x7", "bfloat16");
  CHECK(number(row, "/measured/flops_by_class/add") == 491904);
}

TEST_CASE("LibTorch's max pooling is flagged for the indices that nobody asked for", "[gpu]") {
  require_gpu();
  const Json row = measure_torch("MaxPool2dFwdOp", "resnet-stem", "float16");
  CHECK(number(row, "/measured/written_bytes") == 5 * 32 * 64 * 56 * 56 * 2);
  CHECK(row.at("bytes_verdict") == "over");
  CHECK_THAT(row.at("analysis").at("why"), ContainsSubstring("writes 5.0x the predicted bytes"));
}

TEST_CASE("LibTorch's float16 add counts no conversion as a FLOP", "[gpu]") {
  require_gpu();
  const Json row = measure_torch("AddFwdOp", "hidden-state-prefill", "float16");
  // One fused multiply-add an element, for alpha.
  CHECK(row.at("measured").at("flops_by_class") == Json{{"fma", 2 * 2048 * 4096}});
  CHECK(number(row, "/measured/other_instructions/conversion") >= 2 * 2048 * 4096);
}

TEST_CASE("a detour through scratch is over, and work on another stream or thread is timed",
          "[gpu]") {
  require_gpu();
  const Json cases = cases_of_run({test_kernel("detours.yaml"), "--workload", "large"}, "cuda", 0);
  REQUIRE(cases.size() == 6);
  for (const Json& row : cases) {
    INFO(dump(row));
    const int passes = row.at("op") == "ThroughScratch" ? 2 : 1;
    CHECK(row.at("bytes_verdict") == (passes == 2 ? "over" : "match"));
    CHECK(number(row, "/measured/written_bytes") == passes * 8192 * 4096 * 4);
    // Unseen work would leave a few microseconds of about ninety.
    CHECK(number(row, "/measured/time_us") > 0.5 * passes * number(row, "/floor_us"));
  }
}

Json run_on_gpu(const std::string& op, int status) {
  return cases_of_run(
             {test_kernel("on_gpu.yaml"), "--op", op, "--cases", "declared", "--no-shrink"}, "cuda",
             status)
      .at(0);
}

TEST_CASE("a product that the environment turns into TF32 does not pass as float32", "[gpu]") {
  require_gpu();
  CHECK(run_on_gpu("matmul", 0).at("precision") == "float32");
  const Variable allowed("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "1");
  CHECK(run_on_gpu("matmul", 1).at("precision") == "tf32");
}

TEST_CASE("a kernel with atomics is measured, and each measured call is judged", "[gpu]") {
  require_gpu();
  const Json row = run_on_gpu("atomics", 0);
  CHECK(number(row, "/measured/time_us") > 0);
  CHECK(number(row, "/baseline_us") > 0);
  CHECK(run_on_gpu("wrong_when_timed", 1).at("code") == "wrong-when-timed");
}

TEST_CASE("a written input counts as read and as written", "[gpu]") {
  require_gpu();
  const Json row = run_on_gpu("state", 0);
  CHECK(number(row, "/measured/written_bytes") == 4 << 24);
  CHECK(row.at("bytes_verdict") == "match");
}

TEST_CASE("a run with --backward counts the backward pass alone", "[gpu]") {
  require_gpu();
  const Json row = cases_of_run({test_kernel("gradients.yaml"), "--op", "softmax", "--cases",
                                 "declared", "--backward"},
                                "cuda", 0)
                       .at(0);
  CHECK_THAT(dump(row.at("measured")),
             ContainsSubstring("backward") && !ContainsSubstring("forward"));
  CHECK(number(row, "/baseline_us") > 0);
}

}  // namespace
}  // namespace poolcheck::test
