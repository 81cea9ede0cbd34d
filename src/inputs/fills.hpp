#pragma once

#include <cstdint>
#include <vector>

#include "cases/case.hpp"
#include "ops/description.hpp"

namespace poolcheck::inputs {

/// A stretch of one input's elements, drawn with one fill other than `mixed`.
struct Run {
  cases::Fill fill = cases::Fill::normal;
  std::uint64_t seed = 0;
  Dtype dtype = Dtype::float32;
  std::int64_t length = 0;
  std::size_t input = 0;        ///< Which of the call's inputs it belongs to.
  std::size_t input_count = 1;  ///< Of the inputs that have this fill.
  bool same_shapes = true;      ///< Element i of one input meets element i of the others.
  const ops::Domain* domain = nullptr;
  bool finite = false;
  /// As in ops::Description.
  bool sums_products = false;
  bool multiplies_many = false;
};

/// For a floating or complex dtype. The caller rounds to it.
std::vector<double> draw_floats(const Run& run);
/// For an integer dtype or bool. The caller keeps the low bits.
std::vector<std::int64_t> draw_integers(const Run& run);

}  // namespace poolcheck::inputs
