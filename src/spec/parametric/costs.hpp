#pragma once

#include <string_view>

#include "spec/bind.hpp"
#include "spec/program.hpp"

/// The FLOPs and bytes that TileOPs' parametric dialect leaves out of the YAML.
namespace poolcheck::spec::parametric {

/// What a roofline without `bytes` gives: tensor_bytes, less the inputs that others determine.
std::int64_t derived_bytes(const OpSpec& op, const Binding& binding);

/// The formula that a roofline's `func` names, or an empty function if poolcheck does not know it.
CostFunction cost_function(std::string_view dotted_name);

}  // namespace poolcheck::spec::parametric
