// Rows that leave shapes unsaid, and the overlay files that say them.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"
#include "spec/samples.hpp"
#include "spec/validate.hpp"
#include "support/support.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::string kManifest = R"(Outer:
  status: spec-only
  signature:
    inputs:
      u: {dtype: float32}
      v: {dtype: float32}
    outputs:
      y: {dtype: float32}
    shape_rules:
      - "u.ndim == 7"
      - "y.shape == u.shape + v.shape"
  workloads:
    - {label: small, rows: 3, right: [5], seed: 1, dtypes: [float32]}
    - {label: large, rows: 30, right: [50], seed: 2, dtypes: [float32]}
  roofline: {func: ours.outer_cost}
)";

const std::string kOverlay = R"yaml(extend:
  Outer:
    remove_rules: ["u.ndim =="]
    rename: {right: v_shape, seed: null}
    rows:
      "*": {u_shape: "[2 * rows]"}
      "l*": {alpha: 2.0}
    signature:
      params: {alpha: {type: float, default: 1.0}}
      shape_rules: ["u.ndim == 1"]
    roofline:
      vars: {n: "u.numel()", m: "v.numel()"}
      flops: "n * m"
      bytes: "4 * (n + m + n * m)"
    check: {kernel: outer.py}
)yaml";

}  // namespace

TEST_CASE("an overlay in another folder completes an entry, and is part of its fingerprint") {
  const TempDir folder;
  const std::filesystem::path manifest = folder.write("theirs/ops.yaml", kManifest);
  const std::filesystem::path kernel = folder.write("ours/outer.py", "");
  const auto load = [&](const std::string& overlay) {
    return spec::load({folder.write("ours/overlay.yaml", overlay), manifest});
  };
  const spec::SpecSet specs = load(kOverlay);
  REQUIRE(listed(spec::validate(specs)).empty());
  const spec::OpSpec& op = specs.ops.at(0);
  const spec::Binding large = spec::bind_workload(op, 1, Dtype::float32);
  CHECK(large.outputs.at(0).shape == Shape{60, 50});
  CHECK(large.predicted->flops == 3000);
  CHECK(*large.call.param("alpha") == Literal{2.0});
  CHECK(*spec::bind_workload(op, 0, Dtype::float32).call.param("alpha") == Literal{1.0});
  CHECK(op.check.kernel == kernel.string());
  CHECK(op.check.folder == kernel.parent_path());
  CHECK(load(edited(kOverlay, "2.0", "3.0")).ops[0].fingerprint != op.fingerprint);
  CHECK(load(edited(kOverlay, "outer.py", "other.py")).ops[0].fingerprint == op.fingerprint);

  const std::vector<Diagnostic> found =
      spec::validate(load(edited(kOverlay, "u.ndim == 1", "w.ndim == 1")));
  REQUIRE(found.size() == 1);
  CHECK(found[0].location == Location{kernel.parent_path() / "overlay.yaml", 10, 22, 1});
  CHECK(found[0].source_line == "      shape_rules: [\"w.ndim == 1\"]");
}

TEST_CASE("an overlay's workloads follow the entry's, and its other values replace the entry's") {
  const std::string text = read_file(sample_path("overlay.yaml"));
  REQUIRE(listed(findings(text)).empty());
  const spec::OpSpec op = spec::load_text("a.yaml", text).ops.at(0);
  CHECK(op.ref_api == "torch.outer");
  CHECK(op.status == spec::Status::implemented);
  CHECK(spec::bind_workload(op, 1, Dtype::float32).domains.at(0)->high == 2.5);
  CHECK(spec::bind_workload(op, 2, Dtype::float32).outputs.at(0).shape == Shape{7, 9});
}

TEST_CASE("an overlay completes a parametric entry too") {
  const std::string text = read_file(sample_path("parametric.yaml")) + R"yaml(
extend:
  LinearFwdOp:
    rows: {plain: {N: 16}}
    signature: {shape_rules: ["N < 20"]}
    check: {values: {x: {range: [0, depth]}}}
)yaml";
  REQUIRE(listed(findings(text)).empty());
  const spec::Binding plain =
      spec::bind_workload(spec::load_text("a.yaml", text).ops.at(0), 0, Dtype::float16);
  CHECK(plain.outputs.at(0).shape == Shape{2, 3, 16});
  CHECK(plain.domains.at(0)->high == 16);
  CHECK_THAT(listed(findings(edited(text, "N < 20", "N < 10"))),
             ContainsSubstring("`N < 10` is false"));
}

TEST_CASE("an empty key in an overlay removes nothing, and a repeated one fails the whole file") {
  const std::string empty = edited(edited(kOverlay, " [\"u.ndim == 1\"]", ""), "outer.py", "torch");
  CHECK(listed(findings(kManifest + empty)).empty());
  // With an op's name on it, `--op` could hide the finding.
  const std::vector<Diagnostic> twice = findings(kManifest + kOverlay + "    check: {}\n");
  REQUIRE(twice.size() == 1);
  CHECK(twice[0].code == "duplicate-key");
  CHECK(twice[0].op.empty());
}

TEST_CASE("a part of an overlay that applies to nothing is reported") {
  const auto with = [](const char* from, const char* to) {
    return listed(findings(kManifest + edited(kOverlay, from, to)));
  };
  CHECK_THAT(with("Outer:", "Outter:"),
             ContainsSubstring("lack what this file extends: Outter | did you mean 'Outer'?"));
  CHECK_THAT(with("\"u.ndim ==\"", "\"v.ndim\""),
             ContainsSubstring("no rule of the entry starts with this text"));
  CHECK_THAT(with("seed: null", "sed: null"), ContainsSubstring("no workload has the key 'sed'"));
  CHECK_THAT(with("\"l*\"", "huge"), ContainsSubstring("no workload's label matches 'huge'"));
  CHECK_THAT(with("2 * rows", "2 * cols"), ContainsSubstring("the workload has no key 'cols'"));
  CHECK_THAT(with("check:", "chek:"), ContainsSubstring("did you mean 'check'?"));
}

TEST_CASE("rows that give m, n and k, or one shape for several inputs, need no overlay") {
  const spec::SpecSet specs = spec::load_text("a.yaml", R"yaml(
x-rest: &rest {status: spec-only, roofline: {flops: 0, bytes: 0}}
Product:
  <<: *rest
  signature:
    inputs: {a: {dtype: float32}, b: {dtype: float32}}
    outputs: {d: {dtype: float32, shape: [1]}}
    params: {trans_a: {type: bool, default: false}, trans_b: {type: bool, default: true}}
  workloads: [{m: 2, n: 3, k: 4, dtypes: [float32]}]
Batched:
  <<: *rest
  signature:
    inputs: {a: {dtype: float32, shape: [B, M]}, b: {dtype: float32, shape: [B, N]}}
    outputs: {d: {dtype: float32, shape: [B, M, N]}}
  workloads: [{b: 5, m: 2, n: 3, dtypes: [float32]}]
Blend:
  <<: *rest
  signature:
    inputs: {mask: {dtype: bool}, x: {dtype: float32}}
    outputs: {y: {dtype: float32}}
    shape_rules: ["y.shape == broadcast_shapes(mask.shape, x.shape)"]
  workloads: [{x_shape: [6, 7], dtypes: [float32]}]
)yaml");
  REQUIRE(listed(specs.diagnostics).empty());
  std::vector<Shape> shapes;
  for (const spec::OpSpec& op : specs.ops) {
    const spec::Binding binding = spec::bind_workload(op, 0, Dtype::float32);
    CHECK(binding.outcome == spec::Outcome::accepted);
    for (const TensorDesc& input : binding.call.inputs) shapes.push_back(input.shape);
  }
  CHECK(shapes == std::vector<Shape>{{2, 4}, {3, 4}, {5, 2}, {5, 3}, {6, 7}, {6, 7}});
}

}  // namespace poolcheck::test
