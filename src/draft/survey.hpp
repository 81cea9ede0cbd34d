#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "draft/fit.hpp"
#include "draft/space.hpp"

namespace poolcheck::draft {

/// Traces of a reference at many sizes, and the shapes of its outputs that fit them all.
class Survey {
 public:
  /// Narrows the space's symbols until the reference takes every point tried, and gives the fitted
  /// shapes at each. Throws UsageError if no shapes fit the examples themselves.
  explicit Survey(Space& space);

  /// A size for each axis of each output.
  [[nodiscard]] const std::vector<std::vector<Product>>& output_shapes() const { return outputs_; }
  [[nodiscard]] const Trace& base() const { return *traces_.front(); }
  /// The points that were fitted to, and then the ones that the fit was only checked at.
  [[nodiscard]] const std::vector<Point>& fitted_points() const { return points_; }
  [[nodiscard]] const std::vector<Point>& checked_points() const { return checked_; }
  [[nodiscard]] const std::vector<const Trace*>& traces() const { return traces_; }

  using Reader = std::function<std::int64_t(const Trace&)>;
  /// Fits a number that every trace has.
  [[nodiscard]] std::optional<Product> fit(const Reader& read) const;
  /// Fits a number of the traces that make the same ATen calls as `base()`.
  [[nodiscard]] std::optional<Product> fit_alike(const Reader& read) const;

 private:
  /// Each of these gives false after it has narrowed a symbol.
  bool sample();
  bool sweep(std::size_t index);
  bool fit_outputs();
  bool check_edges();

  bool add(const Point& point);
  bool agrees(const Point& point);
  void narrow(Point point);
  [[nodiscard]] std::vector<Point> edges() const;
  [[nodiscard]] std::optional<Product> fit_where(
      const Reader& read, const std::function<bool(std::size_t)>& counts) const;

  Space& space_;
  bool real_ = false;  ///< Real and meta tensors take different paths, so the fit uses one kind.
  std::vector<Point> points_;
  std::vector<const Trace*> traces_;
  std::vector<bool> alike_;
  std::vector<Point> checked_;
  std::vector<std::vector<Product>> outputs_;
};

}  // namespace poolcheck::draft
