// Drafts from references that are written here as functions of shapes, so no Python runs.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "draft/from_problem.hpp"
#include "ops/flops.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Shapes = std::vector<Shape>;
/// The output's shape, or nothing for a call that is refused.
using Reference = std::function<std::optional<Shape>(const Shapes&)>;

Call call_of(const Shapes& shapes) {
  Call call;
  for (const Shape& shape : shapes) {
    call.inputs.push_back({.name = fmt::format("x{}", call.inputs.size()), .shape = shape});
  }
  return call;
}

std::string drafted(const std::vector<Shapes>& examples, const Reference& reference) {
  draft::Problem problem{.name = "f", .symbol = "f"};
  problem.inputs.resize(examples.front().size());
  for (const Shapes& shapes : examples) problem.examples.push_back({call_of(shapes)});
  const auto trace = [&](const draft::TraceRequest& request) {
    Shapes shapes;
    for (const TensorDesc& input : request.call.inputs) shapes.push_back(input.shape);
    const std::optional<Shape> output = reference(shapes);
    if (!output) return draft::Trace{.refusal = "refused"};
    return draft::Trace{.outputs = {{.shape = *output}}};
  };
  const draft::Source source{[&](const draft::NamedSizes&) { return problem; }, trace};
  return draft::draft_spec(draft::read_problem(source, 0), source, "f.py");
}

/// What the spec gives for a call, in the form of a Reference.
std::optional<Shape> output_of(const spec::SpecSet& specs, const Shapes& shapes) {
  const spec::Binding binding = spec::bind(specs.ops.at(0), call_of(shapes));
  if (binding.outcome != spec::Outcome::accepted) return std::nullopt;
  return binding.outputs.at(0).shape;
}

std::optional<Shape> product(const Shapes& x) {
  if (x[0][1] != x[1][0]) return std::nullopt;
  return Shape{x[0][0], x[1][1]};
}

TEST_CASE("a draft of chained windows agrees with its reference at sizes that were never traced") {
  std::mt19937 random(7);
  const auto draw = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  for (int round = 0; round < 25; ++round) {
    const std::array taps{draw(1, 5), draw(1, 3)};
    const std::array strides{draw(1, 4), draw(1, 4)};
    const int padding = draw(0, 2);
    const int scale = draw(1, 3);
    const Reference reference = [&](const Shapes& x) -> std::optional<Shape> {
      std::int64_t size = x[0][1] + 2LL * padding;
      for (const int layer : {0, 1}) {
        if (size < taps.at(layer)) return std::nullopt;
        size = (size - taps.at(layer)) / strides.at(layer) + 1;
      }
      return Shape{x[0][0] * scale * size};
    };
    const std::string text = drafted({{{4, draw(30, 90)}}}, reference);
    const spec::SpecSet specs = spec::load_text("f.yaml", text);
    for (int trial = 0; trial < 40; ++trial) {
      const Shapes shapes{{draw(1, 300), trial < 20 ? trial + 1 : draw(1, 5000)}};
      CAPTURE(text, shapes);
      REQUIRE(output_of(specs, shapes) == reference(shapes));
    }
  }
}

TEST_CASE("sizes that are equal by chance come apart, and tied ones do not") {
  const spec::SpecSet specs = spec::load_text("f.yaml", drafted({{{64, 64}, {64, 64}}}, product));
  CHECK(output_of(specs, {{3, 5}, {5, 7}}) == Shape{3, 7});
  CHECK(!output_of(specs, {{3, 5}, {6, 7}}));
}

TEST_CASE("inputs of one shape keep one shape until an example shows otherwise") {
  const Reference first = [](const Shapes& x) { return x[0]; };
  const Shapes unlike{{3, 5}, {4, 5}};
  CHECK(!output_of(spec::load_text("f.yaml", drafted({{{8, 9}, {8, 9}}}, first)), unlike));
  const std::string text = drafted({{{8, 9}, {8, 9}}, {{8, 9}, {6, 9}}}, first);
  CHECK(output_of(spec::load_text("f.yaml", text), unlike) == Shape{3, 5});
}

TEST_CASE("a draft states multiples, ratios, differences, bounds and constants") {
  const Reference reference = [](const Shapes& x) -> std::optional<Shape> {
    const bool fits = x[0][0] % 4 == 0 && x[0][1] == 2 * x[1][0] && x[1][1] == x[0][2] + 1 &&
                      x[0][3] <= 50 && x[1][2] == 3;
    return fits ? std::optional(Shape{x[0][0] / 4, x[0][2] + x[0][3]}) : std::nullopt;
  };
  CHECK_THAT(drafted({{{16, 20, 7, 30}, {10, 8, 3}}}, reference),
             ContainsSubstring("[M, 2 * L, N, K]") && ContainsSubstring("[L, N + 1, 3]") &&
                 ContainsSubstring("[M // 4, N + K]") && ContainsSubstring("M % 4 == 0") &&
                 ContainsSubstring("K <= 50"));
}

TEST_CASE("a size that no formula follows is held to its example") {
  const Reference reference = [](const Shapes& x) {
    return Shape{x[0][0], x[0][1] * x[0][1] % 11 + 1};
  };
  const spec::SpecSet specs = spec::load_text("f.yaml", drafted({{{4, 6}}}, reference));
  CHECK(output_of(specs, {{9, 6}}) == Shape{9, 4});
  CHECK(!output_of(specs, {{9, 7}}));
}

TEST_CASE("a reference that fails on its own example is an error") {
  CHECK_THROWS_WITH(drafted({{{4, 5}, {6, 7}}}, product),
                    ContainsSubstring("the reference fails on the example (x0 float32 [4, 5]"));
}

TEST_CASE("a reduced draft names each size that it changed, and a limit that it missed") {
  const auto read = [](const draft::NamedSizes& changed) {
    const std::int64_t rows = changed.empty() ? 64 : changed.at("rows");
    draft::Problem problem{.name = "f", .symbol = "f", .sizes = {{"rows", rows}}};
    problem.inputs.resize(1);
    problem.examples.push_back({call_of({{rows, 10}})});
    return problem;
  };
  const draft::Source source{
      read, [](const draft::TraceRequest& request) {
        return draft::Trace{.outputs = {{.shape = request.call.inputs[0].shape}}};
      }};
  const auto reduced = [&](double most) {
    return draft::draft_spec(draft::read_problem(source, most), source, "f.py");
  };
  CHECK_THAT(reduced(200), ContainsSubstring("# Reduced: rows from 64 to 16.\n\n"));
  CHECK_THAT(reduced(5), ContainsSubstring("# A tensor still has 20 elements"));
}

TEST_CASE("a convolution's formula may count its padding or leave it out") {
  const auto sizes = [](std::int64_t size) { return Literal{Literal::List{{size}}}; };
  const ops::Primitive call{
      .op = "convolution",
      .operands = {{.name = "input", .shape = {1, 100, 4}},
                   {.name = "weight", .shape = {1, 100, 3}}},
      .options = {{"stride", sizes(1)}, {"padding", sizes(1)}, {"dilation", sizes(1)}},
      .results = {{1, 1, 4}}};
  const ops::FlopRange range = ops::flop_range({call});
  CHECK(range.products == 2 * 100 * 12);
  CHECK(range.least == 2 * 100 * 10 - 4);
  CHECK(range.most < 1.01 * range.products);
}

}  // namespace
}  // namespace poolcheck::test
