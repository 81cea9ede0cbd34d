#pragma once

#include "base/params.hpp"
#include "ref/tensors.hpp"

/// The references that are no single op of the dispatcher.
namespace poolcheck::ref {

/// `torch.nn.functional.interpolate`.
at::Tensor interpolate(const at::Tensor& input, const Params& params);
/// Its `mode`. A spec with `align_corners` and no mode means the linear one of the input's rank.
std::string interpolation_mode(const Params& params, std::int64_t rank);

/// `poolcheck.pool_nd`, which specs/pool_nd.yaml describes.
at::Tensor pool_nd(const at::Tensor& input, const Params& params);

}  // namespace poolcheck::ref
