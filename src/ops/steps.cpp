#include "ops/steps.hpp"

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

struct Names {
  StepKind kind;
  std::string_view names;
};

// Composite ops, such as matmul and linear, are taken apart before they get here.
constexpr auto kSteps = std::to_array<Names>({
    {StepKind::move,
     "_local_scalar_dense _unsafe_view abs adaptive_max_pool2d adaptive_max_pool3d all amax amin "
     "aminmax any arange "
     "as_strided_scatter cat clone constant_pad_nd copysign cummax cummin diag_embed "
     "diagonal_backward diagonal_scatter embedding empty empty_like empty_strided eye fill flip "
     "full full_like gather im2col index index_copy index_fill index_select isinf isnan "
     "isneginf isposinf masked_scatter masked_select max_pool2d_with_indices "
     "max_pool3d_with_indices nan_to_num neg "
     "new_empty new_empty_strided new_full new_ones new_zeros nonzero ones ones_like pixel_shuffle "
     "pixel_unshuffle reflection_pad1d reflection_pad2d reflection_pad3d repeat repeat_interleave "
     "replication_pad1d replication_pad2d replication_pad3d roll scalar_tensor scatter "
     "select_backward select_scatter slice_backward slice_scatter stack take tril triu "
     "unsafe_split upsample_nearest1d upsample_nearest2d upsample_nearest3d zero zeros zeros_like"},
    {StepKind::mask, "masked_fill where"},
    {StepKind::cast, "_to_copy copy"},
    {StepKind::arithmetic, "add sub rsub nll_loss_backward nll_loss2d_backward"},
    {StepKind::multiply, "mul"},
    {StepKind::power, "pow"},
    {StepKind::divide, "div"},
    {StepKind::function,
     "acos acosh asin asinh atan atan2 atanh erf erfinv hypot log1p reciprocal rsqrt sqrt tan"},
    {StepKind::exponential, "cosh erfc exp exp2 expm1 sigmoid sinh"},
    {StepKind::absolute, "cos log log10 log2 sin tanh"},
    {StepKind::kink,
     "_prelu_kernel clamp clamp_max clamp_min fmax fmin hardtanh leaky_relu maximum minimum relu "
     "softshrink"},
    {StepKind::jump,
     "bucketize ceil floor fmod frac ge gt hardshrink heaviside le lt remainder round searchsorted "
     "sgn sign signbit threshold trunc"},
    {StepKind::equality, "eq ne"},
    {StepKind::gate, "hardtanh_backward leaky_relu_backward threshold_backward"},
    {StepKind::ranking, "argmax argmin max min sort topk"},
    {StepKind::random,
     "bernoulli exponential multinomial native_dropout normal rand rand_like randint randn "
     "randn_like randperm uniform"},
    {StepKind::sum,
     "col2im cumsum embedding_dense_backward index_add index_put _index_put_impl scatter_add sum "
     "trace unfold_backward"},
    {StepKind::product, "bmm convolution convolution_backward dot mm mv"},
});

}  // namespace

StepKind step_kind(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kSteps, [&](const Names& row) { return is_among(name, row.names); });
  return found == kSteps.end() ? StepKind::unknown : found->kind;
}

bool is_long_product(std::string_view name) { return is_among(name, "cumprod prod"); }

}  // namespace poolcheck::ops
