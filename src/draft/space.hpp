#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "draft/problem.hpp"

namespace poolcheck::draft {

/// A size that the draft leaves open, and the values that it may take.
struct Symbol {
  std::string name;
  Shape examples;         ///< Its value in each example.
  std::int64_t step = 1;  ///< It is a multiple of this.
  std::int64_t low = 1;
  std::optional<std::int64_t> high;
  bool loops = false;   ///< The reference makes more calls as it grows, so large values are slow.
  bool listed = false;  ///< It takes only its examples' values.

  [[nodiscard]] bool varies() const;
};

/// A value for each symbol, and the example that gives the dtypes and params.
struct Point {
  Shape values;
  std::size_t example = 0;

  [[nodiscard]] Point with(std::size_t symbol, std::int64_t value) const;
};

/// The calls of a problem, as a function of its symbols.
class Space {
 public:
  /// Where the problem does not name its sizes, each axis starts as a symbol of its own.
  Space(const Problem& problem, const Source& source);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Point example(std::size_t index) const;
  /// The example with the fewest elements.
  [[nodiscard]] Point smallest_example() const;
  [[nodiscard]] std::int64_t evaluate(const std::string& expression, const Point& point) const;
  [[nodiscard]] Call call_at(const Point& point) const;
  /// Whether the problem's own rules allow the point, and no input is empty.
  [[nodiscard]] bool allows(const Point& point) const;
  /// Whether tracing it with real tensors costs little.
  [[nodiscard]] bool is_small(const Point& point) const;

  /// Each call is traced once. The result lives as long as this object.
  const Trace& trace(const Point& point, bool real, const Params& changed = {});
  const Trace& trace(const Point& point) { return trace(point, is_small(point)); }
  /// Whether the reference takes it, and gives outputs of the examples' ranks.
  bool accepts(const Point& point);

  /// Removes a symbol, and puts the expression in its place.
  void replace(const std::string& name, const std::string& expression);
  void rename(Symbol& symbol, const std::string& name);

  std::vector<Symbol> symbols;
  std::vector<std::vector<std::string>> shapes;  ///< An expression for each axis of each input.
  std::map<std::size_t, std::string> offsets;    ///< Inputs that hold offsets, and their ends.
  std::vector<std::string> rules;

 private:
  void add_axes(std::size_t input);
  void find_offsets(std::size_t input);
  void substitute(const std::string& name, const std::string& expression);

  const Problem& problem_;
  const Source& source_;
  std::map<std::string, Trace> traces_;
};

/// The expression, in parentheses if it has an operator, which is written between spaces.
std::string as_factor(const std::string& expression);

}  // namespace poolcheck::draft
