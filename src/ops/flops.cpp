#include "ops/flops.hpp"

#include <algorithm>
#include <array>

namespace poolcheck::ops {
namespace {

/// A product of two matrices, or of stacks of them, by the names of its operands.
struct MatrixProduct {
  std::string_view op;
  std::string_view left;
  std::string_view right;
};

constexpr auto kMatrixProducts = std::to_array<MatrixProduct>({
    {"mm", "self", "mat2"},
    {"bmm", "self", "mat2"},
    {"_int_mm", "self", "mat2"},
    {"_scaled_mm", "self", "mat2"},
    {"addmm", "mat1", "mat2"},
    {"baddbmm", "batch1", "batch2"},
    {"addbmm", "batch1", "batch2"},
    {"mv", "self", "vec"},
    {"addmv", "mat", "vec"},
    {"dot", "self", "tensor"},
    {"vdot", "self", "other"},
});

/// FLOPs for each input element, by a part of the op's name. The first row that fits counts.
constexpr auto kFlopsPerElement = std::to_array<std::pair<std::string_view, std::int64_t>>({
    {"softmax", 5},
    {"vector_norm", 2},
    {"_norm", 5},
    {"logsumexp", 4},
    {"nll_loss", 0},
    {"loss", 3},
    {"cross_entropy", 5},
    {"var", 3},
    {"std", 3},
    {"sum", 1},
    {"mean", 1},
    {"prod", 1},
    {"max", 1},
    {"min", 1},
    {"pool", 1},
    // Activations that ATen does not tag as pointwise.
    {"elu", 1},
    {"hard", 1},
    {"sigmoid", 1},
    {"softplus", 1},
    {"mish", 1},
    {"glu", 1},
});

/// Formulas count a bias with its scale, or an exponential, as several FLOPs.
constexpr double kMostPerEstimate = 4;

/// A kernel may skip the part of a product that these mask.
constexpr auto kMaskingOps =
    std::to_array<std::string_view>({"masked_fill", "where", "tril", "triu"});

bool mentions(std::string_view op, std::string_view part) {
  return op.find(part) != std::string_view::npos;
}

bool is_attention(std::string_view op) { return mentions(op, "scaled_dot_product"); }
bool is_convolution(std::string_view op) {
  return op == "convolution" || op == "convolution_backward";
}

Shape shape_of(const Primitive& call, std::string_view name) {
  const Operand* operand = call.find(name);
  return operand == nullptr ? Shape{} : operand->shape;
}

Shape joined(Shape first, const Shape& second, std::size_t skipped = 0) {
  first.insert(first.end(), second.begin() + std::min(skipped, second.size()), second.end());
  return first;
}

/// The shape of a convolution's output, which its backward op is given.
Shape convolved_shape(const Primitive& call) {
  return call.op == "convolution" ? call.results.at(0) : shape_of(call, "grad_output");
}

/// The filters are applied once at each place of this tensor.
Shape filtered_shape(const Primitive& call) {
  return is_true(param(call.options, "transposed")) ? shape_of(call, "input")
                                                    : convolved_shape(call);
}

Term convolution_flops(const Primitive& call) {
  const Literal::List wanted = items(param(call.options, "output_mask"), 3);
  const int passes = call.op == "convolution" ? 1 : is_true(wanted[0]) + is_true(wanted[1]);
  return {2LL * passes, joined(filtered_shape(call), shape_of(call, "weight"), 1)};
}

/// The share of a convolution's taps that meet no padding.
double share_in_bounds(const Primitive& call) {
  const Shape taps = shape_of(call, "weight");
  const Shape places = filtered_shape(call);
  const Shape sizes =
      is_true(param(call.options, "transposed")) ? convolved_shape(call) : shape_of(call, "input");
  double share = 1;
  for (std::size_t axis = 2; axis < taps.size(); ++axis) {
    const auto option = [&](std::string_view name) {
      const Literal::List values = items(param(call.options, name), 1);
      return static_cast<std::int64_t>(number(values.at((axis - 2) % values.size())).value_or(1));
    };
    const std::int64_t stride = option("stride");
    std::int64_t inside = 0;
    for (std::int64_t tap = 0; tap < taps[axis]; ++tap) {
      const std::int64_t start = tap * option("dilation") - option("padding");
      // How many places put this tap before position `end`.
      const auto before = [&](std::int64_t end) {
        return std::clamp<std::int64_t>((end - start + stride - 1) / stride, 0, places[axis]);
      };
      inside += before(sizes[axis]) - before(0);
    }
    share *= static_cast<double>(inside) / std::max<double>(1, places[axis] * taps[axis]);
  }
  return share;
}

/// The shape of attention's scores.
Shape scores_shape(const Primitive& call) {
  Shape scores = shape_of(call, "query");
  scores.back() = shape_of(call, "key").end()[-2];
  return scores;
}

std::vector<Term> attention_flops(const Primitive& call) {
  // The backward pass computes the scores again, and then two products for each forward one.
  const bool backward = mentions(call.op, "backward");
  return {{backward ? 6 : 2, joined(scores_shape(call), {shape_of(call, "query").back()})},
          {backward ? 4 : 2, joined(scores_shape(call), {shape_of(call, "value").back()})}};
}

double share_unmasked(const Primitive& call) {
  if (call.find("attn_mask") != nullptr) return 0;
  if (!is_true(param(call.options, "is_causal"))) return 1;
  const Shape scores = scores_shape(call);
  return 0.5 * std::min(1.0, scores.end()[-2] / std::max<double>(1, scores.back()));
}

double least_product_flops(const Primitive& call) {
  double flops = total(product_flops(call));
  if (is_convolution(call.op)) flops *= share_in_bounds(call);
  if (is_attention(call.op))
    flops = flops * share_unmasked(call) - total({{1, scores_shape(call)}});
  for (const Shape& result : call.results) flops -= total({{1, result}});
  return std::max(0.0, flops);
}

}  // namespace

double total(const std::vector<Term>& terms) {
  double sum = 0;
  for (const auto& [coefficient, factors] : terms) {
    auto product = static_cast<double>(coefficient);
    for (const std::int64_t factor : factors) product *= static_cast<double>(factor);
    sum += product;
  }
  return sum;
}

bool is_product(std::string_view op) {
  return is_attention(op) || is_convolution(op) ||
         std::ranges::count(kMatrixProducts, op, &MatrixProduct::op) > 0;
}

std::vector<Term> product_flops(const Primitive& call) {
  if (is_attention(call.op)) return attention_flops(call);
  if (is_convolution(call.op)) return {convolution_flops(call)};
  const auto* product = std::ranges::find(kMatrixProducts, call.op, &MatrixProduct::op);
  if (product == kMatrixProducts.end()) return {};
  Term term{2, shape_of(call, product->left)};
  if (const Shape right = shape_of(call, product->right); right.size() > 1) {
    term.factors.push_back(right.back());
  }
  return {term};
}

std::vector<Term> other_flops(const Primitive& call) {
  if (call.operands.empty() || call.results.empty() || call.op == "clone") return {};
  if (is_attention(call.op)) return {{5, scores_shape(call)}};
  if (call.pointwise || is_product(call.op)) return {{1, call.results.front()}};
  const Shape& input = call.operands.front().shape;
  if (const Literal& window = param(call.options, "kernel_size"); !window.is_none()) {
    const std::size_t axes = mentions(call.op, "3d") ? 3 : 2;
    return {{product_over_axes(window, axes), call.results.front()}};
  }
  const auto* row = std::ranges::find_if(
      kFlopsPerElement, [&](const auto& each) { return mentions(call.op, each.first); });
  if (row == kFlopsPerElement.end() || row->second == 0) return {};
  return {{row->second, input}};
}

FlopRange flop_range(const std::vector<Primitive>& calls) {
  FlopRange range;
  bool masked = false;
  for (const Primitive& call : calls) {
    const double products = total(product_flops(call));
    range.products += products;
    range.least += least_product_flops(call);
    range.most += products + kMostPerEstimate * total(other_flops(call));
    masked = masked || std::ranges::count(kMaskingOps, call.op) > 0;
  }
  if (masked) range.least = 0;
  return range;
}

}  // namespace poolcheck::ops
