#pragma once

#include "base/params.hpp"
#include "ref/tensors.hpp"

/// The references that are no single op of the dispatcher.
namespace poolcheck::ref {

/// `torch.nn.functional.interpolate`.
at::Tensor interpolate(const at::Tensor& input, const Params& params);
/// `torch.nn.functional.embedding_bag`, whose inputs have these names. Rows of indices are bags.
at::Tensor embedding_bag(std::vector<std::string> names, Tensors inputs, const Params& params);

/// `poolcheck.pool_nd`, which specs/pool_nd.yaml describes.
at::Tensor pool_nd(const at::Tensor& input, const Params& params);

}  // namespace poolcheck::ref
