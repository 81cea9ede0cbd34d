// Scaled dot-product attention.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return op == "scaled_dot_product_attention"; }

void describe_call(const NamedCall& call, Description& description) {
  if (!call.has_input(2) || call.shape(0).size() < 2 || call.shape(1).size() < 2) return;
  description.independent = leading_axes(call.binding, 2);
  const auto rows =
      static_cast<double>(element_count(call.shape(0))) / std::max<double>(call.shape(0).back(), 1);
  description.intermediate_elements = rows * call.shape(1).end()[-2];
}

std::vector<Recipe> recipes(const NamedCall& call) {
  if (!call.has_input(2) || call.shape(0).size() < 2 || call.shape(1).size() < 2) return {};
  const auto lengths = [&](std::int64_t queries, std::int64_t keys) {
    return std::vector<Recipe::Axis>{{0, sequence_axis(call.shape(0)), queries},
                                     {1, sequence_axis(call.shape(1)), keys}};
  };
  std::vector<Recipe> all = {
      {"decode", lengths(1, 777)},
      {"more-queries", lengths(200, 70)},
      // Every score is 0 and every sum is exact, so one key too many or too few shows.
      {"equal-scores", lengths(70, 136), {}, "exact", {{0, "zeros"}}},
      // The greatest score comes in any block of keys, and earlier sums must be rescaled.
      {"steep-scores", lengths(35, 270), {}, "normal", {{0, "steep"}}},
      // A maximum from the first 512 keys is then far too low.
      {"late-maximum", lengths(600, 600), {}, "normal", {{1, "outlier"}}},
      // Far below a finite stand-in for minus infinity.
      {"low-scores", lengths(35, 70), {}, "normal", {{0, "offset"}, {1, "negative"}}},
  };
  if (const auto mask = call.input_named("mask attn_mask attention_mask bias attn_bias")) {
    all.push_back({"masked-blocks", lengths(35, 270), {}, "normal", {{*mask, "masked"}}});
  }
  return all;
}

}  // namespace

int sequence_axis(const Shape& shape) {
  return static_cast<int>(std::max_element(shape.begin(), shape.end() - 1) - shape.begin());
}

const Family kAttention{"attention", has, describe_call, recipes};

}  // namespace poolcheck::ops
