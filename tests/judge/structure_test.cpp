// References of every form: written inputs, absent outputs, lists, numbers and Python's defaults.

#include <catch2/matchers/catch_matchers_string.hpp>

#include "one_call.hpp"

namespace poolcheck::judge {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("an op whose rows depend on their place is not judged in slices") {
  const at::Tensor input = wave({1024, 1024});
  const OneCall tril("torch.tril", matrices(", params: {diagonal: {type: int, default: -8}}"),
                     {input});
  CHECK(tril.judge({input.tril(-8)}).passed());
  CHECK_FALSE(tril.judge({input.tril(-7)}).passed());
}

TEST_CASE("Python's defaults hold where ATen's differ") {
  const at::Tensor input = wave({4, 3});
  CHECK(
      OneCall("torch.nn.functional.alpha_dropout", matrices(), {input}).answers()[0].equal(input));

  const OneCall bags(
      "torch.nn.functional.embedding_bag",
      R"({inputs: {input: {dtype: int64, shape: "[B, L]"}, weight: {dtype: float32, shape: "[V, D]"}},
                      outputs: {output: {dtype: float32, shape: "[B, D]"}}})",
      {at::arange(4).view({2, 2}), input});
  CHECK(bags.judge({input.view({2, 2, 3}).mean(1)}).passed());
  CHECK_FALSE(bags.judge({input.view({2, 2, 3}).sum(1)}).passed());

  const OneCall poisson("torch.nn.functional.poisson_nll_loss",
                        R"({inputs: {input: &m {dtype: float32, shape: "[M, N]"}, target: *m},
                         outputs: {output: {dtype: float32, shape: "[]"}}})",
                        {input, input.abs()});
  CHECK(poisson.judge({(input.exp() - input.abs() * input).mean()}).passed());

  const OneCall stft("torch.stft", R"({inputs: {input: {dtype: float32, shape: "[N]"}},
                                    outputs: {output: {dtype: complex64, shape: "[5, N // 2 + 1]"}},
                                    params: {n_fft: {type: int, default: 8}, return_complex: {type: bool, default: true}}})",
                     {wave({32})});
  CHECK(stft.answers()[0].sizes() == Shape{5, 17});
}

TEST_CASE("an op that returns a list, a number or nothing can be a reference") {
  const at::Tensor input = wave({4, 3});
  const OneCall halves("torch.chunk", R"({inputs: {input: {dtype: float32, shape: "[4, N]"}},
                                       outputs: {top: &half {dtype: float32, shape: "[2, N]"}, bottom: *half},
                                       params: {chunks: {type: int, default: 2}}})",
                       {input});
  CHECK(halves.judge(input.chunk(2)).passed());

  const OneCall rank("torch.ops.aten.dense_dim",
                     R"({inputs: {input: {dtype: float32, shape: "[M, N]"}},
                                      outputs: {output: {dtype: int64, shape: "[]"}}})",
                     {input});
  CHECK(rank.answers()[0].item<std::int64_t>() == 2);

  const OneCall negate(
      "torch._foreach_neg_",
      R"({inputs: {input: {dtype: float32, shape: "[M, N]", mutated: true}}, outputs: {}})",
      {input});
  CHECK(negate.judge({-wave({4, 3})}).passed());
  CHECK_FALSE(negate.judge({wave({4, 3})}).passed());
  CHECK(input.equal(wave({4, 3})));
}

TEST_CASE("a reference that is given inplace=True writes its input") {
  const OneCall relu("torch.nn.functional.relu",
                     R"({inputs: {input: {dtype: float32, shape: "[M, N]", mutated: inplace}},
                         outputs: {output: {dtype: float32, shape: "[M, N]"}},
                         params: {inplace: {type: bool, default: true}}})",
                     {wave({4, 3})});
  const at::Tensor answer = wave({4, 3}).relu();
  CHECK(relu.judge({answer, answer}).passed());
  CHECK_FALSE(relu.judge({answer, wave({4, 3})}).passed());
}

TEST_CASE("an absent output does not shift the later ones") {
  const at::Tensor input = wave({4, 3});
  const OneCall call("none", R"({inputs: {input: &m {dtype: float32, shape: "[M, N]"}},
                              outputs: {first: {<<: *m, present: "M > 9"}, second: *m}})",
                     {input},
                     [](const Tensors& x, const Params&) { return Tensors{{}, x[0] * 2}; });
  CHECK(call.judge({{}, input * 2}).passed());
  CHECK(call.judge({{}, input}).outputs[1].wrong_elements == 11);
}

TEST_CASE("a failure while bounding is an error, and not the reference refusing the call") {
  const OneCall call("none", matrices(), {wave({4, 3})},
                     [calls = std::make_shared<int>()](const Tensors& x, const Params&) {
                       return Tensors{(*calls)++ == 0 ? x[0].exp() : x[0].view({5})};
                     });
  try {
    static_cast<void>(call.judge({wave({4, 3})}));
    FAIL("it was judged");
  } catch (const std::runtime_error& error) {
    CHECK(dynamic_cast<const ref::Refused*>(&error) == nullptr);
    CHECK_THAT(error.what(), ContainsSubstring("cannot bound"));
  }
}

TEST_CASE("a failure says its kind, its worst elements and where they lie") {
  const at::Tensor input = wave({1024, 72});
  const OneCall call("torch.exp", matrices(), {input});
  const auto spoiled = [&](std::int64_t dim, std::int64_t start, double value) {
    const at::Tensor output = input.exp();
    output.slice(dim, start).fill_(value);
    output[1000][70] = 100 * value;
    return call.judge({output});
  };
  const Verdict columns = spoiled(1, 64, 9);
  CHECK(columns.kind == report::ErrorKind::wrong);
  CHECK(columns.outputs[0].where == "the last 8 columns");
  CHECK(columns.outputs[0].examples.front().index == Shape{1000, 70});
  CHECK(columns.outputs[0].map->percent_wrong.front() == 0);
  CHECK(columns.outputs[0].map->percent_wrong.back() == 100);

  const Verdict rows = spoiled(0, 60, NAN);
  CHECK(rows.kind == report::ErrorKind::non_finite);
  CHECK(rows.outputs[0].where == "rows from 60");

  const Verdict right = call.judge({input.exp()});
  CHECK(right.precision == Precision::float32);
  CHECK(right.outputs[0].max_ulps <= 1.0);
}

TEST_CASE("non-finite inputs require only what every order of evaluation gives") {
  const auto row = [](const std::vector<double>& values) {
    Literal::List literals;
    for (const double value : values) literals.push_back({value});
    return from_literals(literals, Dtype::float32, {1, std::ssize(values)});
  };
  const OneCall norm("torch.nn.functional.rms_norm",
                     matrices(", params: {normalized_shape: {type: 'list[int]', default: [4]}}"),
                     {row({1, -INFINITY, 2, 3})});
  CHECK(norm.judge({row({0, NAN, 0, 0})}).passed());
  CHECK(norm.judge({row({NAN, NAN, NAN, NAN})}).passed());
  CHECK_FALSE(norm.judge({row({1, NAN, 2, 3})}).passed());

  const std::string last_axis = matrices(", params: {dim: {type: int, default: -1}}");
  const OneCall masked("torch.softmax", last_axis, {row({-INFINITY, 0, 0})});
  CHECK(masked.judge({row({0, 0.5, 0.5})}).passed());
  CHECK_FALSE(masked.judge({row({NAN, NAN, NAN})}).passed());

  const OneCall spoiled("torch.softmax", last_axis, {row({NAN, 0, 0})});
  CHECK(spoiled.judge({row({NAN, NAN, NAN})}).vacuous);
  CHECK_FALSE(spoiled.judge({row({0, 0.5, 0.5})}).passed());

  const OneCall offset("torch.log_softmax", last_axis, {row({-1e7, -1e7, -1e7})});
  CHECK_FALSE(offset.judge({row({-1, -1, -1})}).passed());
}

TEST_CASE(
    "a reference that draws random numbers is refused, not given a bound that passes anything") {
  const OneCall call("torch.nn.functional.dropout", matrices(), {wave({8, 8})});
  CHECK_THROWS_WITH(call.judge({wave({8, 8})}), ContainsSubstring("check.random"));
}

}  // namespace
}  // namespace poolcheck::judge
