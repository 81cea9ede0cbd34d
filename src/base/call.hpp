#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dtype.hpp"
#include "base/literal.hpp"

namespace poolcheck {

using Shape = std::vector<std::int64_t>;

struct TensorDesc {
  std::string name;
  Dtype dtype = Dtype::float32;
  Shape shape;
  Shape strides;                    ///< In elements. Empty means contiguous.
  std::int64_t storage_offset = 0;  ///< In elements, from an aligned address.
  bool present = true;              ///< False for an optional input that was left out.

  bool operator==(const TensorDesc&) const = default;
};

struct Param {
  std::string name;
  Literal value;

  bool operator==(const Param&) const = default;
};

/// One call of an op, without its data.
struct Call {
  std::string op;
  std::vector<TensorDesc> inputs;
  std::vector<Param> params;
  /// What the inputs and params leave open, under a workload's keys: shape symbols,
  /// `<output>_shape` and `<output>_dtype`. Most calls need none.
  std::vector<Param> symbols;

  /// The named param, or null.
  [[nodiscard]] const Literal* param(std::string_view name) const;
  bool operator==(const Call&) const = default;
};

/// What a spec's roofline gives for a call.
struct Prediction {
  std::int64_t flops = 0;
  std::int64_t bytes = 0;

  bool operator==(const Prediction&) const = default;
};

/// Throws std::overflow_error past 64 bits.
std::int64_t element_count(const Shape& shape);
/// The bytes of the tensor's elements, whatever its strides; 0 if it is absent.
std::int64_t byte_count(const TensorDesc& tensor);
Shape contiguous_strides(const Shape& shape);
/// Axis 1 innermost. Contiguous below rank 3.
Shape channels_last_strides(const Shape& shape);
/// The tensor's strides, also where it leaves them empty.
Shape strides_of(const TensorDesc& tensor);

}  // namespace poolcheck
