// Commands that need LibTorch, through the real program. Each run starts it, so a test puts all
// its specs in one folder.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <set>

#include "author/spec_check/crashes.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "spec/samples.hpp"
#include "support/support.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// One line for each of the op's findings: "SEVERITY CODE: MESSAGE".
std::string findings_on(const Json& report, const std::string& op) {
  std::string lines;
  for (const Json& one : report.at("diagnostics")) {
    if (one.at("op") != op) continue;
    lines += fmt::format("{} {}: {}\n", one.at("severity").get<std::string>(),
                         one.at("code").get<std::string>(), one.at("message").get<std::string>());
  }
  return lines;
}

/// An op of one input whose output is like it.
std::string unary(std::string_view name, std::string_view ref_api, std::string_view dtype,
                  std::string_view params, std::string_view rule) {
  return fmt::format(R"({}:
  ref_api: {}
  status: spec-only
  signature:
    inputs: {{input: {{dtype: {}}}}}
    outputs: {{output: {{dtype: same_as(input), shape: same_as(input)}}}}
    params: {{{}}}
    shape_rules: ["{}"]
  workloads: [{{input_shape: [4, 8], dtypes: [{}]}}]
  roofline: {{vars: {{n: input.numel()}}, flops: n, bytes: 2 * n * elem_bytes}}
)",
                     name, ref_api, dtype, params, rule, dtype);
}

}  // namespace

TEST_CASE("our specs and sound specs of other families agree with LibTorch") {
  const Json report = report_of({"validate", source_dir() / "specs",
                                 sample_path("other_families.yaml"), "--reference", "--strict"},
                                0);
  CHECK(report.at("diagnostics").dump() == "[]");
}

TEST_CASE("each way in which a pooling spec can differ from LibTorch is one finding") {
  struct Mistake {
    std::string op, from, to, finding;
  };
  const std::vector<Mistake> mistakes{
      {"DilatedPadding", "<= kernel_size // 2", "<= _span // 2",
       "error reference-disagrees: the spec accepts (input float16 [1, 1, 1], kernel_size=3, "
       "stride=1, padding=2, dilation=2), but torch.nn.functional.max_pool1d refuses it"},
      {"TooStrict", "<= kernel_size // 2", "< max(1, kernel_size - 1)",
       "error reference-disagrees: torch.nn.functional.max_pool1d accepts (input float16 [1, 1, "
       "1], kernel_size=2, stride=1, padding=1, dilation=1), but the spec refuses it"},
      {"EmptyOutput", "L_out > 0", "L_out >= 0",
       "error reference-disagrees: the spec accepts (input float16 [1, 1, 1], kernel_size=2, "
       "stride=1, padding=0, dilation=1), but"},
      {"NoChannels", "dilation, C, L_in", "dilation, L_in",
       "error reference-disagrees: the spec accepts (input float16 [2, 0, 7],"},
      {"Unbatched", "ndim == 2", "ndim == 9",
       "warning reference-disagrees: torch.nn.functional.max_pool1d accepts (input float16 [2, "
       "7],"},
      {"Comparisons", "windows * kernel_size", "windows * (kernel_size - 1)",
       "error formula-mismatch: 'flops' gives 1024 for workload 'halve', where the windows of "
       "torch.nn.functional.max_pool1d hold 2048 taps in bounds"},
      {"UndilatedFormula", "dilation * (kernel_size - 1) - 1)", "kernel_size)",
       "error formula-mismatch: 'flops' gives 4 for (input float16 [1, 1, 1], kernel_size=2, "
       "stride=1, padding=1, dilation=2)"},
      {"EmptyBatch", "* kernel_size\"", "* kernel_size * rows // rows\"",
       "error formula-error: for (input float16 [0, 2, 7],"},
      {"Misspelt", "max_pool1d", "max_pol1d", "note not-checked: not held against LibTorch"},
  };
  const std::string batched =
      pool() + "  check: {deliberate: [{when: input.ndim == 2, reason: no unbatched form}]}\n";
  const TempDir folder;
  for (const auto& [op, from, to, finding] : mistakes) {
    folder.write(op + ".yaml", edited(edited(batched, from, to), "MaxPool1dFwdOp", op));
  }
  const Json report = report_of({"validate", folder.path(), "--reference"}, 1);
  for (const Mistake& mistake : mistakes) {
    const std::string found = findings_on(report, mistake.op);
    CHECK_THAT(found, Catch::Matchers::StartsWith(mistake.finding));
    CHECK(std::ranges::count(found, '\n') == 1);
  }
  CHECK(with_code(report, "not-checked").at(0).at("fix") == "did you mean 'max_pool1d'?");
}

TEST_CASE("mistakes in the specs of other families are found") {
  struct Mistake {
    const char *op, *from, *to, *finding;
  };
  const std::vector<Mistake> mistakes{
      {"Conv2dFwdOp", " and C_out % groups == 0", "", "refuses it: Given groups="},
      {"Conv2dFwdOp", " and padding >= 0", "", "padding=-1"},
      {"Conv2dFwdOp", ", shape: \"[C_out]\"", "", "expected bias"},
      {"Conv2dFwdOp", "dilation * (kW - 1)", "dilation * (kH - 1)", "gives 'output' the shape"},
      {"BmmFwdOp", "[B, K, N]", "[B, J, N]", "torch.bmm refuses"},
      {"BmmFwdOp", "mat2: {dtype: \"same_as(input)\"", "mat2: {dtype: *float", "mat2 bfloat16"},
      {"SumFwdOp", " and dim_uniqueness(x, dim)", "", "multiple times"},
      {"SumFwdOp", "x: {dtype: *float", "x: {dtype: float16 | float32 | int32", "gives int64"},
      {"LayerNormFwdOp", "input.shape[-len(normalized_shape):] == tuple(normalized_shape)",
       "input.shape[-1] == normalized_shape[-1]", "normalized_shape=[4, 4]"},
      {"AttentionFwdOp", "[B, H, L, V]", "[B, H, L, E]", "gives 'output' the shape"}};
  const std::string sound = read_file(sample_path("other_families.yaml"));
  const TempDir folder;
  for (std::size_t i = 0; i < mistakes.size(); ++i) {
    const std::size_t start = sound.find(mistakes[i].op);
    const std::string entry = sound.substr(start, sound.find("\n\n", start) - start);
    folder.write(fmt::format("{}.yaml", i),
                 fmt::format("{}\nNo{}{}", sound.substr(0, sound.find("\n\n")), i,
                             edited(entry, mistakes[i].from, mistakes[i].to)));
  }
  const Json report = report_of({"validate", folder.path(), "--reference"}, 1);
  for (std::size_t i = 0; i < mistakes.size(); ++i) {
    CHECK_THAT(findings_on(report, fmt::format("No{}{}", i, mistakes[i].op)),
               ContainsSubstring(mistakes[i].finding));
  }
}

TEST_CASE("a spec is not blamed for what LibTorch's own layer lacks") {
  const TempDir folder;
  folder.write("unary.yaml",
               unary("Hardtanh", "torch.nn.functional.hardtanh", "float32",
                     "min_val: {type: float, default: -1}, max_val: {type: float, default: 1}",
                     "min_val <= max_val") +
                   unary("Round", "torch.round", "int32", "decimals: {type: int, default: 0}",
                         "decimals == 0"));
  const Json report = report_of({"validate", folder.path(), "--reference"}, 0);
  CHECK(findings_on(report, "Hardtanh").empty());
  CHECK(findings_on(report, "Round").empty());
}

TEST_CASE("a call that crashes costs only itself") {
  const auto crashes = author::find_crashes(5, [](std::size_t step) {
    if (step == 1 || step == 4) std::raise(SIGKILL);
  });
  CHECK(crashes == std::map<std::size_t, int>{{1, SIGKILL}, {4, SIGKILL}});
}

TEST_CASE("the adaptive pool's history: a wrong formula and a missing rule, then neither") {
  const std::string op = "AdaptiveAvgPool2dFwdOp";
  const auto history = tileops_dir() / "history";
  const auto findings_in = [&](const char* file) {
    return findings_on(
        report_of({"validate", history / file, "--op", op, "--reference", "--bind-shape-symbols"},
                  1),
        op);
  };
  CHECK_THAT(findings_in("pool_1_first_push.yaml"),
             ContainsSubstring("error formula-mismatch: 'flops' gives 451584 for workload "
                               "'nondiv-7x7', where the windows of "
                               "torch.nn.functional.adaptive_avg_pool2d hold 491904 taps") &&
                 ContainsSubstring("output_size=[6]"));
  CHECK_THAT(findings_in("pool_2_exact_bins.yaml"),
             !ContainsSubstring("formula-mismatch") && !ContainsSubstring("output_size=[6]"));
}

TEST_CASE("the adapter gives a library's constructor the params, and its call the inputs") {
  const Json report =
      report_of({"run", source_dir() / "specs", "--op", "MaxPool2dFwdOp", "--kernel",
                 source_dir() / "examples/adapter.py", "--case", "overhang-*", "--device", "cpu"},
                0);
  REQUIRE_FALSE(report.at("cases").empty());
  for (const Json& one : report.at("cases")) CHECK(one.at("status") == "pass");
}

TEST_CASE("PyTorch's kernels pass the parametric manifest's norms, with our overlay") {
  const Json report = report_of({"run", tileops_dir() / "parametric/manifest/norm.yaml",
                                 source_dir() / "overlays/tileops/parametric.yaml", "--kernel",
                                 "torch", "--case", "values-*-normal", "--device", "cpu"},
                                0);
  std::set<std::string> passed;
  for (const Json& one : report.at("cases")) {
    if (one.at("status") == "pass") passed.insert(one.at("op").get<std::string>());
  }
  CHECK(passed.size() == 10);
}

TEST_CASE("a drafted spec is sound, and is never written over another file") {
  const TempDir folder;
  for (const char* ref_api : {"torch.softmax", "torch.atan2", "torch.nn.functional.layer_norm",
                              "torch.nn.functional.max_pool2d"}) {
    const std::string file = folder.path() / fmt::format("{}.yaml", ref_api);
    REQUIRE(run_poolcheck({"init", "--ref-api", ref_api, "--output", file}).status == 0);
  }
  const Json report = report_of({"validate", folder.path(), "--reference", "--strict"}, 0);
  CHECK(report.at("diagnostics").dump() == "[]");

  const std::string mine = folder.write("mine.yaml", "kept");
  CHECK(run_poolcheck({"init", "--ref-api", "torch.softmax", "--output", mine}).status == 2);
  CHECK(read_file(mine) == "kept");
}

}  // namespace poolcheck::test
