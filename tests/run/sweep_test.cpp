#include "run/sweep.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "cases/case.hpp"
#include "spec/load.hpp"

namespace poolcheck::run {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kSpecs = R"yaml(
Gemm:
  ref_api: torch.matmul
  family: matmul
  status: implemented
  signature:
    inputs:
      a: {dtype: "float32 | float16", shape: "[M, K]"}
      b: {dtype: "same_as(a)", shape: "[K, N]"}
    outputs:
      c: {dtype: "same_as(a)", shape: "[M, N]"}
  workloads:
    - {label: plain, a_shape: [4, 6], b_shape: [6, 8], dtypes: [float32]}
    - {label: strided, a_shape: [4, 6], a_strides: [10, 1], b_shape: [6, 8], b_strides: [1, 6],
       dtypes: [float32]}
  roofline: {flops: "1", bytes: "1"}
Lerp:
  ref_api: torch.lerp
  family: elementwise
  status: implemented
  signature:
    inputs:
      input: {dtype: "float32"}
      end: {dtype: "same_as(input)"}
    outputs:
      output: {dtype: "same_as(input)"}
    params:
      weight: {type: float, default: 0.5}
    shape_rules:
      - "end.shape == input.shape"
      - "output.shape == input.shape"
      - "weight <= 1"
  workloads:
    - {label: rows, input_shape: [2, 3], end_shape: [2, 3], dtypes: [float32]}
  roofline: {flops: "1", bytes: "1"}
)yaml";

const spec::OpSpec& op_named(const std::string& name) {
  static const spec::SpecSet specs = spec::load_text("ops.yaml", kSpecs);
  return *specs.find(name);
}

std::vector<Task> sweep_of(const std::string& op, const std::string& text,
                           const CaseFilter& filter = {}) {
  return sweep_tasks(op_named(op), text, {}, filter, 0);
}

std::vector<Shape> shapes_of(const Task& task) {
  std::vector<Shape> shapes;
  shapes.reserve(task.item.call.inputs.size());
  for (const TensorDesc& input : task.item.call.inputs) shapes.push_back(input.shape);
  return shapes;
}

TEST_CASE("a sweep's values are a list or a range") {
  const auto [text, values] = GENERATE(table<std::string, std::string>({
      {"N=7", "[7]"},
      {"N=64, 100,128", "[64, 100, 128]"},
      {"N=1:4", "[1, 2, 3, 4]"},
      {"N=0:25:10", "[0, 10, 20]"},
      {"N=256:2048:x2", "[256, 512, 1024, 2048]"},
      {"N=1:9223372036854775807:x4294967296", "[1, 4294967296]"},
      {"size=[3,3],[5,1]", "[[3, 3], [5, 1]]"},
      {"mode=floor,None,0.5", "['floor', None, 0.5]"},
  }));
  CHECK(to_string(Literal{parse_sweep(text).values}) == values);
}

TEST_CASE("a sweep that cannot be run is refused with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"M", "NAME=VALUES"},
      {"M=", "NAME=VALUES"},
      {"=1,2", "NAME=VALUES"},
      {"M=1:2:3:4", "NAME=VALUES"},
      {"M=8:4", "past its end"},
      {"M=1:4:0", "never reaches"},
      {"M=0:4:x2", "never reaches"},
      {"M=1:1000000000000", "at most 256 values"},
      {"M=2,3,2", "2 is given twice"},
      {"M=1.5", "M is a size"},
      {"M=-1", "M is a size"},
      {"rows=1,2", "there are M, K, N"},
      {"a.2=1,2", "no param, shape symbol or axis 'a.2'"},
  }));
  CHECK_THROWS_WITH(sweep_of("Gemm", text), ContainsSubstring(cause));
}

TEST_CASE("a swept symbol changes every axis that has it") {
  const std::string name = GENERATE("K", "a.1", "b.-2");
  const std::vector<Task> tasks = sweep_of("Gemm", name + "=16,32");
  REQUIRE(tasks.size() == 2);
  CHECK(shapes_of(tasks[1]) == std::vector<Shape>{{4, 32}, {32, 8}});
  CHECK(tasks[1].item.id == name + "=32-float32");
  CHECK(tasks[1].measured());
}

TEST_CASE("several symbols are swept together, in each dtype") {
  const auto tasks = sweep_of("Gemm", "M,N,K=2:4:x2", {.dtypes = {"float16", "float32"}});
  REQUIRE(tasks.size() == 4);
  CHECK(shapes_of(tasks[3]) == std::vector<Shape>{{4, 4}, {4, 4}});
  CHECK(tasks[0].item.dtype != tasks[3].item.dtype);
}

TEST_CASE("a swept input keeps its order in memory and its gaps") {
  const Call call = sweep_of("Gemm", "K=20", {.workloads = {"strided"}}).at(0).item.call;
  CHECK(call.inputs[0].strides == Shape{24, 1});
  CHECK(call.inputs[1].strides == Shape{1, 20});
}

TEST_CASE("an input that the rules tie to a swept axis follows it") {
  CHECK(shapes_of(sweep_of("Lerp", "input.0=9").at(0)) == std::vector<Shape>{{9, 3}, {9, 3}});
}

TEST_CASE("a swept param's value is kept even where the spec refuses it, and can be rerun") {
  const std::vector<Task> tasks = sweep_of("Lerp", "weight=0.25,2.0");
  REQUIRE(tasks.size() == 2);
  CHECK(spec::bind(op_named("Lerp"), tasks[0].item.call).outcome == spec::Outcome::accepted);
  CHECK(spec::bind(op_named("Lerp"), tasks[1].item.call).outcome == spec::Outcome::rejected);
  for (const Task& task : tasks) {
    const std::string argument = sweep_argument(task.sweep.value_or(report::SweepPoint{}));
    CHECK(sweep_of("Lerp", argument).at(0).item.call == task.item.call);
  }
}

}  // namespace
}  // namespace poolcheck::run
