#pragma once

#include <string>
#include <vector>

#include "cases/solver/term.hpp"
#include "spec/bind.hpp"

namespace poolcheck::spec {
struct DeclaredShape;
}

namespace poolcheck::cases {

/// A spec's shapes and rules, evaluated for one call. `spec::bind` alone decides whether the call
/// is accepted; a trace says which parts of the call that depends on, and how.
class Trace {
 public:
  /// The binding's call has every input and param. It may have been rejected.
  Trace(const spec::OpSpec& op, const spec::Binding& binding);

  /// The first requirement that the call fails, or null.
  [[nodiscard]] const Term* violation() const;
  /// How many requirements come before that one.
  [[nodiscard]] std::size_t progress() const;
  [[nodiscard]] const std::vector<Decision>& decisions() const { return terms_.decisions; }

  /// Each axis of each input, with the axes and params that must equal it. Then each param or
  /// symbol that is an output's size.
  [[nodiscard]] std::vector<Tie> ties() const;
  /// Whether the rules leave it one value, once the other places have theirs.
  [[nodiscard]] bool is_determined(const Tie& tie) const;
  /// The shape symbol that stands for it, or "".
  [[nodiscard]] std::string symbol_of(const Tie& tie) const;
  /// Whether an output's size is computed from it.
  [[nodiscard]] bool reaches_output(const Tie& tie) const;
  /// Whether a shape or a rule reads its size.
  [[nodiscard]] bool is_read(const Place& axis) const;
  /// The axes that may also be 1, because they broadcast.
  [[nodiscard]] std::vector<Place> broadcast_axes() const;

 private:
  struct Goal;
  void name_call(const Call& call);
  /// Null if it must wait for a name.
  const Term* attempt(const Goal& goal);
  const Term* satisfy(const spec::expr::Node& rule);
  const Term* equate(const spec::expr::Node& left, const spec::expr::Node& right);
  const Term* fit_presence(std::size_t tensor, const spec::expr::Node& condition);
  const Term* fit_shape(std::size_t tensor, const spec::DeclaredShape& declared);
  const Term* fit_sizes(const std::vector<const spec::expr::Node*>& sizes, const Term* shape,
                        std::size_t skipped);
  void solve_size(const spec::expr::Node& size, const Term* wanted, Term::Parts& conditions);
  const Term* define_tensor(std::size_t tensor, const Term* shape);
  const Term* define(int slot, const Term* term);

  const spec::OpSpec& op_;
  TermBuilder terms_;
  std::vector<TensorDesc> tensors_;  ///< The inputs, then the outputs.
  Term::Parts requirements_;
  Term::Parts equations_;  ///< Those between two sizes that hold and are required.
};

}  // namespace poolcheck::cases
