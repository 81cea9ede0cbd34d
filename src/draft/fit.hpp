#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::draft {

/// A whole number times some expressions.
struct Product {
  std::int64_t coefficient = 1;
  std::vector<std::string> factors;

  [[nodiscard]] std::string text() const;
};

/// Values of some symbols at which a size was seen. The first is the base, and most others differ
/// from it in one symbol.
struct Samples {
  std::vector<std::string> names;
  std::vector<Shape> points;
};

/// An expression that gives `sizes[i]` at `samples.points[i]`, for every i. It is a product of
/// factors `k * ((x + c) // s) + d`, each in one symbol x, or else `(a * x + b * y + ... + c) //
/// s`. Slicing, padding, windows, joins and reshapes all give such sizes.
std::optional<Product> fit_size(const Samples& samples, const Shape& sizes);

/// The sum of the products, with like ones added up. "0" for none.
std::string sum_text(const std::vector<Product>& products);

}  // namespace poolcheck::draft
