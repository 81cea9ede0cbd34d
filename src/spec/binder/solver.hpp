#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spec/dtype_rules.hpp"
#include "spec/expr/evaluate.hpp"
#include "spec/program.hpp"

namespace poolcheck::spec {

/// Why a call is refused, or cannot be judged.
struct Objection {
  std::string_view code;
  Location location;
  std::string reason;
  std::vector<std::string> subjects;
};

/// Holds shapes and rules against the known slots, and fills in those that they define. A rule that
/// waits for a name is tried again until nothing changes.
class Solver {
 public:
  Solver(const OpSpec& op, const Dtypes& dtypes, expr::Slots& slots, expr::Budget& budget);

  /// Gives the first objection. It goes on after one, since formulas may need the later names.
  std::optional<Objection> solve();
  /// After `solve`: the first shape or rule that still waits.
  [[nodiscard]] const std::optional<Objection>& undecided() const { return undecided_; }
  /// After `solve`: an index of `forall` that has no value, and that a shape or a rule waits for.
  [[nodiscard]] std::optional<int> awaited_index() const;

 private:
  /// Each is false if its condition fails, and throws expr::Unknown if it must wait.
  bool satisfy(const expr::Node& rule);
  bool equate(const expr::Node& left, const expr::Node& right);
  bool fit_presence(std::size_t tensor, const expr::Node& condition);
  bool fit_shape(std::size_t tensor);
  bool fit_sizes(const std::vector<const expr::Node*>& sizes, std::span<const expr::Value> values);
  bool fit_size(const expr::Node& size, std::int64_t wanted);
  bool define_tensor(std::size_t tensor, const expr::Value& shape);
  void define(int slot, expr::Value value);
  [[nodiscard]] bool is_open_symbol(const expr::Node& node) const;
  [[nodiscard]] bool is_open(const expr::Node& node) const;
  expr::Value value(const expr::Node& node) { return expr::evaluate(node, slots_, budget_); }

  /// A tensor's declared shape, or a rule.
  struct Goal {
    std::size_t tensor = 0;
    const Expression* rule = nullptr;
    bool presence = false;  ///< `rule` is the condition on which `tensor` exists.
  };
  /// An `optional` output is absent if no rule has given it a shape.
  void drop_unshaped_outputs();
  /// False if the task must wait.
  bool attempt(const Goal& task);
  void object(const Goal& task, const expr::Error* error);
  [[nodiscard]] Objection rule_objection(const Goal& task, const expr::Error* error) const;
  [[nodiscard]] Objection shape_objection(std::size_t tensor, const Goal& task) const;

  const OpSpec& op_;
  const Program& program_;
  const Dtypes& dtypes_;
  expr::Slots& slots_;
  expr::Budget& budget_;
  std::vector<Goal> tasks_;
  bool changed_ = false;
  std::optional<Objection> objection_;
  std::optional<Objection> failed_definition_;
  std::optional<Objection> undecided_;
};

}  // namespace poolcheck::spec
