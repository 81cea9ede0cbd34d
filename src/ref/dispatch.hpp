#pragma once

#include <ATen/core/function_schema.h>

#include "base/params.hpp"
#include "ref/tensors.hpp"

namespace poolcheck::ref {

/// The schemas of `aten::<name>` that return tensors, numbers or nothing, and take no `out=`, in a
/// fixed order.
std::vector<const c10::FunctionSchema*> schemas_of(const std::string& name);

/// Whether some overload has a place for every input and param, lacks no argument, and returns at
/// least `output_count` tensors.
bool takes(const std::string& name, const std::vector<std::string>& input_names,
           const std::vector<std::string>& param_names, std::size_t output_count);

/// Whether it is a `Tensor` or a `Tensor?`.
bool is_tensor(const c10::Argument& argument);

bool is_tagged_pointwise(const std::string& name);

/// Calls the first overload that takes these values, as Python's argument parser would. Inputs are
/// matched by name, else in order; params by name. Throws Refused if none takes them.
Tensors dispatch(const std::string& name, const std::vector<std::string>& input_names,
                 const Tensors& inputs, const Params& params);

/// The value that torch.nn.functional gives an argument whose schema has no default, or None.
Literal python_default(std::string_view argument);

}  // namespace poolcheck::ref
