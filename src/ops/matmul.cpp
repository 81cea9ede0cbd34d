// Matrix products.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(op, "mm bmm matmul addmm baddbmm mv addbmm addmv dot linear _scaled_mm _int_mm");
}

void describe_call(const NamedCall& call, Description& description) {
  const auto is_matrix = [](const TensorDesc& input) { return input.shape.size() >= 2; };
  if (call.is({"bmm", "matmul"}) && std::ranges::all_of(call.inputs(), is_matrix)) {
    description.independent = leading_axes(call.binding, 2);
  }
  if (!call.is({"_scaled_mm"})) return;
  for (const char* scale : {"scale_a", "scale_b"})
    restrict_input(description, call.input_named(scale), positive_values());
}

std::vector<Recipe> recipes(const NamedCall& call) {
  const bool adds = call.is({"addmm", "baddbmm", "addbmm", "addmv"});
  const std::size_t left = adds ? 1 : 0;
  if (!call.has_input(left + 1)) return {};
  // Whichever of the right operand's last two axes is not K is N.
  const auto sizes = [&](std::int64_t m, std::int64_t k, std::int64_t n) {
    return std::vector<Recipe::Axis>{
        {left, -1, k}, {left, -2, m}, {left + 1, -1, n}, {left + 1, -2, n}};
  };
  std::vector<Recipe> all = {
      // Few tiles of outputs and a long K, which kernels split among processors.
      {"split-k", sizes(3, 4160, 24), {}, "exact"},
      {"split-k-evenly", sizes(8, 4096, 16), {}, "exact"},
      {"exact-tiles", sizes(136, 264, 72), {}, "exact"},
      // Kernels take rows of tiles in groups of 8. With tiles of 128, the last group is short.
      {"tile-groups", sizes(1096, 16, 264), {}, "exact"},
  };
  // With a beta of 0 the addend is not read, whatever it holds.
  if (adds) all.push_back({"beta-0", {}, {{"beta", {std::int64_t{0}}}}, "normal", {{0, "nans"}}});
  return all;
}

}  // namespace

const Family kMatmul{"matmul", has, describe_call, recipes};

}  // namespace poolcheck::ops
