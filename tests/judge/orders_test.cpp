// What depends on a right kernel's order of evaluation is allowed, and no more.

#include <ATen/ops/conv_transpose1d.h>
#include <ATen/ops/leaky_relu.h>

#include <cmath>

#include "judge/rounding.hpp"
#include "one_call.hpp"

namespace poolcheck::judge {
namespace {

at::Tensor one_row(const std::vector<float>& values) { return at::tensor(values).view({1, -1}); }

TEST_CASE(
    "what follows an overflow or an underflow is not judged, but a result's own overflow is") {
  const auto by = [&](ref::Function function, const at::Tensor& input) {
    return OneCall("none", matrices(), {input}, std::move(function));
  };
  const OneCall doubled =
      by([](const Tensors& x, const Params&) { return Tensors{x[0] * 2}; }, one_row({3e38, 1}));
  CHECK(doubled.judge({one_row({INFINITY, 2})}).passed());
  CHECK_FALSE(doubled.judge({one_row({NAN, 2})}).passed());

  const OneCall cubed =
      by([](const Tensors& x, const Params&) { return Tensors{x[0] * x[0] * x[0] - x[0] * x[0]}; },
         one_row({1e30, 2}));
  CHECK(cubed.judge({one_row({NAN, 4})}).passed());
  CHECK_FALSE(cubed.judge({one_row({NAN, 5})}).passed());

  const auto times_ones = [](const Tensors& x, const Params&) {
    return Tensors{x[0].mm(x[0].new_ones({3, 3}))};
  };
  const at::Tensor infinite = one_row({INFINITY, INFINITY, INFINITY});
  CHECK(by(times_ones, one_row({3e38, 3e38, -3e38})).judge({infinite}).passed());
  CHECK_FALSE(by(times_ones, one_row({1e38, 1e38, -1e38})).judge({infinite}).passed());

  const OneCall running("torch.cumprod", matrices(", params: {dim: {type: int, default: 1}}"),
                        {one_row({1e-30, 1e-30, 1e38})});
  CHECK(running.judge({one_row({1e-30, 0, 0})}).passed());
  CHECK_FALSE(running.judge({one_row({0, 0, 0})}).passed());
}

TEST_CASE("a masked score may stay masked beside a NaN, and the others may not drop it") {
  const OneCall call("torch.softmax", matrices(", params: {dim: {type: int, default: 1}}"),
                     {one_row({NAN, 1, -INFINITY})});
  CHECK(call.judge({one_row({NAN, NAN, NAN})}).passed());
  CHECK(call.judge({one_row({NAN, NAN, 0})}).passed());
  CHECK_FALSE(call.judge({one_row({NAN, 1, 0})}).passed());
}

TEST_CASE("a minimum may err as any of the values that could take its place") {
  // Both differences are 0. The first is exact, and a fused multiply-add moves the second by 0.02.
  const auto least = [](const Tensors& x, const Params&) {
    return Tensors{std::get<0>((x[0] * 1.1 - x[0] * 1.1).min(1, true)).expand_as(x[0])};
  };
  const OneCall call("none", matrices(), {one_row({0, 1000003})}, least);
  CHECK(call.judge({one_row({-0.02, -0.02})}).passed());
  CHECK_FALSE(call.judge({one_row({-20, -20})}).passed());
}

TEST_CASE("an error may cross to the steep side of a leaky kink") {
  // Each difference is a hair below 0, and some lie further below than any noisy run reaches.
  const at::Tensor input = (wave({1, 4096}) + 2).mul(1000);
  const auto leaky = [](const Tensors& x, const Params&) {
    return Tensors{at::leaky_relu(x[0] * 1.1 - x[0] * (1.1 + 3e-7), 1e-4)};
  };
  const OneCall call("none", matrices(), {input}, leaky);
  at::Tensor result = call.answers().front();
  result[0][0] = input[0][0] * 1e-7;
  CHECK(call.judge({result}).passed());
  result[0][0] = input[0][0] * 1e-4;
  CHECK_FALSE(call.judge({result}).passed());
}

TEST_CASE("a NaN weight may meet the zeros between a transposed convolution's inputs") {
  // The second channel's filter is [1, NaN], so exactly every other output of it is NaN.
  const auto spread_out = [](const Tensors& x, const Params&) {
    const at::Tensor weight = x[0].slice(1, 0, 4).reshape({1, 2, 2});
    return Tensors{at::conv_transpose1d(x[0].new_ones({1, 1, 2}), weight, {}, 2).reshape({1, 8})};
  };
  const OneCall call("none", matrices(), {one_row({1, 2, 1, NAN, 0, 0, 0, 0})}, spread_out);
  CHECK(call.judge({one_row({1, 2, 1, 2, 1, NAN, 1, NAN})}).passed());
  CHECK(call.judge({one_row({1, 2, 1, 2, NAN, NAN, NAN, NAN})}).passed());
  CHECK_FALSE(call.judge({one_row({NAN, 2, 1, 2, NAN, NAN, NAN, NAN})}).passed());
  CHECK_FALSE(call.judge({one_row({1, 2, 1, 2, 1, 0, 1, 0})}).passed());
}

TEST_CASE("GELU may overflow before it halves, and no sooner") {
  const OneCall call("torch.nn.functional.gelu", matrices(), {one_row({3e38, 1e38})});
  CHECK(call.judge({one_row({3e38, 1e38})}).passed());
  CHECK(call.judge({one_row({INFINITY, 1e38})}).passed());
  CHECK_FALSE(call.judge({one_row({INFINITY, INFINITY})}).passed());
}

TEST_CASE("rounding to decimals may go either way only where 16 bits cannot tell") {
  // Ten times 0.451 rounds to 4.5 in bfloat16.
  const auto halves = [](const std::vector<float>& values) {
    return one_row(values).to(at::kBFloat16);
  };
  const OneCall call(
      "torch.round",
      R"({inputs: {input: &m {dtype: bfloat16, shape: "[M, N]"}}, outputs: {output: *m},
                         params: {decimals: {type: int, default: 1}}})",
      {halves({0.451, 0.02})});
  CHECK(call.judge({halves({0.5, 0})}).passed());
  CHECK(call.judge({halves({0.4, 0})}).passed());
  CHECK_FALSE(call.judge({halves({0.5, 0.1})}).passed());
}

TEST_CASE("noise that is broadcast over a large tensor is the noise that is written out") {
  const at::Tensor ones = at::ones({600'000}, at::kDouble);
  const at::Tensor noise = RoundingErrors(7).noise(ones);
  const at::Tensor relative = ones.clone();
  RoundingErrors(7).add_relative(relative, 0.5);
  CHECK(relative.equal(noise.mul(0.5).add(1)));
  const at::Tensor scaled = ones.clone();
  RoundingErrors(7).add_scaled(scaled, ones.mul(4), 0.5);
  CHECK(scaled.equal(noise.mul(2).add(1)));
}

}  // namespace
}  // namespace poolcheck::judge
