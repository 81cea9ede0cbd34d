// Each bound, from both sides: float32 arithmetic passes, and a few units more do not.

#include <ATen/TensorOperators.h>
#include <ATen/ops/ones.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "inputs/draw.hpp"
#include "judge/expected.hpp"
#include "spec/load.hpp"
#include "support/support.hpp"

namespace poolcheck::judge {
namespace {

using inputs::draw_inputs;
using ref::Reference;
using ref::Refused;
using ref::Unresolved;

using cases::Fill;
using Params = std::vector<Param>;

constexpr double kInf = INFINITY;
constexpr double kNan = NAN;

const spec::OpSpec& op_named(const std::string& name) {
  static const spec::SpecSet specs = spec::load(
      {test::source_dir() / "specs", test::source_dir() / "tests/check/kernels/aten.yaml"});
  const spec::OpSpec* op = specs.find(name);
  REQUIRE(op != nullptr);
  return *op;
}

Literal whole(std::int64_t value) { return {value}; }

template <class T>
at::Tensor tensor_of(const std::vector<T>& values, Dtype dtype, const Shape& shape) {
  Literal::List literals;
  for (const T value : values) literals.push_back({value});
  return from_literals(literals, dtype, shape.empty() ? Shape{std::ssize(values)} : shape);
}

at::Tensor floats(const std::vector<double>& values, const Shape& shape = {}) {
  return tensor_of(values, Dtype::float32, shape);
}

at::Tensor longs(const std::vector<std::int64_t>& values, const Shape& shape = {}) {
  return tensor_of(values, Dtype::int64, shape);
}

/// Each element this many units in the last place further from zero.
at::Tensor off_by(const at::Tensor& values, int units) {
  const at::ScalarType bits = values.element_size() == 2 ? at::kShort : at::kInt;
  return (values.view(bits) + units).view(values.scalar_type());
}

Tensors drawn(const std::string& name, const std::vector<Shape>& shapes,
              Dtype dtype = Dtype::float32, Fill fill = Fill::normal, std::uint64_t seed = 1) {
  cases::Case item{.fill = fill, .seed = seed};
  for (const Shape& shape : shapes) {
    item.call.inputs.push_back({op_named(name).inputs[item.call.inputs.size()].name, dtype, shape});
  }
  return draw_inputs(op_named(name), item, at::kCPU);
}

class Judge {
 public:
  Judge(const std::string& name, Tensors inputs, const Params& params = {})
      : inputs_(std::move(inputs)),
        binding_(bind(op_named(name), params)),
        reference_(op_named(name)),
        expected_(reference_, op_named(name), binding_, inputs_, Precision::float32) {}

  [[nodiscard]] Verdict verdict(const Tensors& outputs) const { return expected_.judge(outputs); }
  [[nodiscard]] bool passes(const at::Tensor& output) const { return verdict({output}).passed(); }
  [[nodiscard]] double share_wrong(const at::Tensor& output) const {
    return static_cast<double>(verdict({output}).outputs.front().wrong_elements) / output.numel();
  }
  /// The float64 answer, rounded once.
  [[nodiscard]] at::Tensor best() const { return expected_.outputs().front(); }
  /// LibTorch's own kernel for the inputs' dtype.
  [[nodiscard]] at::Tensor native() const {
    return reference_.call(inputs_, binding_.call.params).front();
  }

 private:
  [[nodiscard]] spec::Binding bind(const spec::OpSpec& op, const Params& params) const {
    Call call{.op = op.name, .params = params};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      call.inputs.push_back({op.inputs[i].name, dtype_of(inputs_[i]), inputs_[i].sizes().vec()});
    }
    spec::Binding binding = spec::bind(op, call);
    INFO(binding.reason);
    REQUIRE(binding.outcome == spec::Outcome::accepted);
    return binding;
  }

  Tensors inputs_;
  spec::Binding binding_;
  Reference reference_;
  Expected expected_;
};

struct Sample {
  std::string op;
  std::vector<Shape> shapes;
  Params params;
  int refused_units;  ///< An error of this size fails in most elements of normal values.
};

const std::vector<Sample>& samples() {
  const std::vector<Shape> pair{{4000}, {4000}};
  const std::vector<Shape> image{{2, 8, 12, 13}};
  static const std::vector<Sample> all{
      {"MaxPool2dFwdOp", image, {{"kernel_size", whole(3)}}, 1},
      {"MaximumFwdOp", pair, {}, 1},
      {"AddFwdOp", pair, {}, 1},
      {"FloorDivideFwdOp", pair, {}, 1},
      {"MulFwdOp", pair, {}, 6},
      {"DivFwdOp", pair, {}, 6},
      {"SubFwdOp", pair, {{"alpha", {0.3}}}, 6},
      {"LerpFwdOp", pair, {{"weight", {0.3}}}, 16},
      {"AvgPool2dFwdOp", image, {{"kernel_size", whole(2)}}, 24},
      {"AdaptiveAvgPool2dFwdOp", image, {{"output_size", whole(7)}}, 48},
      {"UpsampleBilinear2dFwdOp", image, {{"scale_factor", {1.7}}}, 400},
      {"Exp", {{4000}}, {}, 24},
      {"Softmax", {{60, 64}}, {}, 128},
  };
  return all;
}

TEST_CASE("LibTorch's float32 kernels pass on every fill") {
  for (const Sample& sample : samples()) {
    for (const Fill fill : cases::all_fills()) {
      INFO(sample.op << " " << to_string(fill));
      const Judge judge(sample.op, drawn(sample.op, sample.shapes, Dtype::float32, fill),
                        sample.params);
      CHECK(judge.passes(judge.native()));
    }
  }
}

TEST_CASE("float32 results fail once they are further off than their arithmetic explains") {
  for (const Sample& sample : samples()) {
    INFO(sample.op);
    const Judge judge(sample.op, drawn(sample.op, sample.shapes), sample.params);
    CHECK(judge.passes(judge.best()));
    CHECK(judge.share_wrong(off_by(judge.best(), sample.refused_units)) > 0.5);
  }
}

TEST_CASE("16-bit results have one rounding, or one unit more for a product or quotient") {
  for (const Sample& sample : samples()) {
    for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16}) {
      // The ops of aten.yaml take no float16.
      if (dtype == Dtype::float16 && !sample.op.ends_with("FwdOp")) continue;
      INFO(sample.op << " " << info(dtype).name);
      const Judge judge(sample.op, drawn(sample.op, sample.shapes, dtype), sample.params);
      const int units = sample.op == "MulFwdOp" || sample.op == "DivFwdOp" ? 2 : 1;
      CHECK(judge.passes(judge.best()));
      CHECK(judge.share_wrong(off_by(judge.best(), units)) > 0.75);
    }
  }
}

TEST_CASE("NaN matches by position, an infinity by sign, and the zeros each other") {
  const Judge judge("MulFwdOp", {floats({kNan, kInf, 0, 2}), floats({1, -1, -1, 3})});
  CHECK(judge.passes(floats({kNan, -kInf, 0, 6})));
  CHECK_FALSE(judge.passes(floats({0, -kInf, 0, 6})));
  CHECK_FALSE(judge.passes(floats({kNan, kInf, 0, 6})));
  CHECK_FALSE(judge.passes(floats({kNan, -3.4e38, 0, 6})));
  CHECK_FALSE(judge.passes(floats({kNan, -kInf, 1e-45, 6})));
  CHECK_FALSE(judge.passes(floats({kNan, -kInf, 0, kNan})));
}

TEST_CASE("integers are exact past 2^53") {
  constexpr std::int64_t kOdd = (std::int64_t{1} << 60) + 1;
  const Judge judge("AddFwdOp", {longs({kOdd}), longs({2})});
  CHECK(judge.passes(longs({kOdd + 2})));
  CHECK_FALSE(judge.passes(longs({kOdd + 1})));
}

TEST_CASE("a window's index is its first maximum, or its last NaN") {
  const Judge judge("MaxPool1dIndicesFwdOp",
                    {floats({5, 5, 1, kNan, 9, kNan, -kInf, -kInf, -kInf}, {1, 9})},
                    {{"kernel_size", whole(3)}});
  const auto passes = [&](const std::vector<std::int64_t>& indices) {
    return judge.verdict({judge.best(), longs(indices, {1, 3})}).passed();
  };
  CHECK(passes({0, 5, 6}));
  CHECK_FALSE(passes({1, 5, 6}));
  CHECK_FALSE(passes({0, 3, 6}));
  CHECK_FALSE(passes({0, 5, 0}));
}

TEST_CASE("topk may take any of equal elements, but each only once") {
  const Judge judge("Topk", {floats({7, 3, 7, 9, 7})}, {{"k", whole(3)}});
  const auto passes = [&](const std::vector<std::int64_t>& indices) {
    return judge.verdict({floats({9, 7, 7}), longs(indices)}).passed();
  };
  CHECK(passes({3, 0, 2}));
  CHECK(passes({3, 4, 0}));
  CHECK_FALSE(passes({3, 0, 0}));
  CHECK_FALSE(passes({3, 4, 4}));
  CHECK_FALSE(passes({3, 0, 1}));
  CHECK_FALSE(passes({3, 0, 5}));
}

TEST_CASE("lerp is exact at its ends") {
  const Judge judge("LerpFwdOp", {floats({1e9}), floats({1.5})}, {{"weight", {1.0}}});
  CHECK(judge.passes(floats({1.5})));
  CHECK_FALSE(judge.passes(off_by(floats({1.5}), 1)));
}

TEST_CASE("a long sum of whole numbers may not lose one of them") {
  const Judge judge(
      "PoolNdFwdOp", {at::ones({1, 1, 6400})},
      {{"mode", {std::string("sum")}}, {"kernel_shape", {Literal::List{whole(6400)}}}});
  CHECK(judge.passes(floats({6400}, {1, 1, 1})));
  CHECK_FALSE(judge.passes(floats({6399}, {1, 1, 1})));
}

TEST_CASE("where PyTorch's CPU and CUDA kernels disagree, either answer is right") {
  const Judge division("FloorDivideFwdOp", {longs({7, INT64_MIN, -7}), longs({0, -1, 2})});
  CHECK(division.passes(longs({123, 456, -4})));
  CHECK_FALSE(division.passes(longs({123, 456, -3})));

  const Shape row{1, 1, 1, 2};
  const Judge copy("UpsampleBilinear2dFwdOp", {floats({kInf, 1}, row)}, {{"scale_factor", {1.0}}});
  CHECK(copy.passes(floats({kInf, 1}, row)));
  CHECK(copy.passes(floats({kNan, 1}, row)));
  CHECK_FALSE(copy.passes(floats({kInf, kNan}, row)));

  // A factor of 1.25 leaves a width of 2 as it is. CUDA then reads at 0 and at 0.7.
  const Judge resize("UpsampleBilinear2dFwdOp", {floats({0, 10}, row)},
                     {{"scale_factor", {Literal::List{{2.0}, {1.25}}}}});
  CHECK(resize.passes(floats({0, 10, 0, 10}, {1, 1, 2, 2})));
  CHECK(resize.passes(floats({0, 7, 0, 7}, {1, 1, 2, 2})));
  CHECK_FALSE(resize.passes(floats({0, 8, 0, 8}, {1, 1, 2, 2})));
}

TEST_CASE("one wrong element is found, and placed, in a case that is judged in slices") {
  for (const Sample& sample : {Sample{"AddFwdOp", {{12, 300, 200}, {300, 1}}},
                               Sample{"Softmax", {{12, 300, 200}}, {{"dim", whole(1)}}},
                               Sample{"Softmax", {{12, 300, 200}}, {{"dim", whole(0)}}}}) {
    const Judge judge(sample.op, drawn(sample.op, sample.shapes), sample.params);
    const at::Tensor output = judge.native();
    output[11][170][5] = 99;
    const report::OutputResult found = judge.verdict({output}).outputs.front();
    REQUIRE(found.wrong_elements == 1);
    CHECK(found.examples.front().index == Shape{11, 170, 5});
    CHECK(found.examples.front().actual == Literal{99.0});
  }
}

TEST_CASE("an output of another shape or dtype is malformed, though it would broadcast") {
  const Judge judge("AddFwdOp", {floats({1, 1}), floats({1, 1})});
  CHECK(judge.verdict({floats({2})}).malformed ==
        "output is float32 [1], but the spec has float32 [2]");
  CHECK_FALSE(judge.passes(floats({2, 2}).to(at::kDouble)));
}

TEST_CASE("values follow from the seed alone") {
  const auto draw = [](std::uint64_t seed) {
    return drawn("AddFwdOp", {{99}, {99}}, Dtype::float32, Fill::normal, seed);
  };
  CHECK(draw(1)[0].equal(draw(1)[0]));
  CHECK_FALSE(draw(1)[0].equal(draw(2)[0]));
  CHECK_FALSE(draw(1)[0].equal(draw(1)[1]));
}

TEST_CASE("drawn integers never divide by zero or overflow their quotient") {
  for (const Fill fill : cases::all_fills()) {
    const Tensors operands = drawn("FloorDivideFwdOp", {{2000}, {2000}}, Dtype::int8, fill);
    const at::Tensor overflows = operands[0].eq(-128).logical_and(operands[1].eq(-1));
    CHECK_FALSE(operands[1].eq(0).logical_or(overflows).any().item<bool>());
  }
}

}  // namespace
}  // namespace poolcheck::judge
