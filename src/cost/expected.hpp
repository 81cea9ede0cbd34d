// What a case should cost, from its spec and its tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "base/call.hpp"
#include "cost/ceilings.hpp"

namespace poolcheck::cost {

struct Expected {
  Prediction predicted;
  std::int64_t output_bytes = 0;
  std::int64_t output_elements = 0;
  std::optional<std::pair<double, double>> flop_band;
  std::optional<ArithmeticKind> arithmetic;  ///< As the spec names it.
  std::int64_t updated_bytes = 0;            ///< Of the inputs that are written, in part or whole.
  std::int64_t input_bytes = 0;              ///< Of all the memory that the inputs' elements touch.
  std::int64_t layout_bytes = 0;    ///< Read beyond the formula's, between strided elements.
  std::int64_t gather_bytes = 0;    ///< Read beyond the formula's, around gathered elements.
  std::int64_t repeated_bytes = 0;  ///< Of the formula's reads, those that may repeat an address.
  bool has_float64 = false;
  bool has_ragged_rows = false;  ///< Some rows of a written tensor start within a sector.
};

struct Input {
  TensorDesc tensor;
  bool written = false;
  /// For a tensor of indices into another input: how many different values it holds.
  std::optional<std::int64_t> distinct_indices;
};

/// `outputs` leaves out those that are inputs too. With no formula, each tensor is expected to move
/// once. `flop_band` and `arithmetic` are left for the caller to set.
Expected expected_cost(const std::optional<Prediction>& formula, std::span<const Input> inputs,
                       std::span<const TensorDesc> outputs);

/// The bytes that DRAM must deliver for all of a tensor's elements, given its strides.
std::int64_t touched_bytes(const TensorDesc& tensor);

struct StreamBytes {
  std::int64_t read = 0;
  std::int64_t written = 0;
};

/// What the streaming floor moves for this case.
StreamBytes floor_bytes(const Expected& expected);

}  // namespace poolcheck::cost
