// Evaluates a spec's expressions for one call, and remembers where each value came from.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <optional>
#include <string_view>
#include <vector>

#include "cases/solver/place.hpp"
#include "spec/expr/syntax.hpp"

namespace poolcheck::cases {

/// A value, and the operation on other terms that gave it.
struct Term {
  enum class Op : std::uint8_t {
    leaf,  ///< A constant, or what the call holds at `place`.
    add,
    subtract,
    multiply,
    floor_divide,
    modulo,
    extreme,   ///< The least or the greatest of its parts.
    sequence,  ///< Its parts are its items. A shape or a list param has a `place` too.
    tensor,    ///< Its parts are its shape and its dtype.
    length,
    compare,  ///< By `relation`.
    all,
    any,  ///< Its parts end with the first that holds.
    negation,
    opaque,  ///< Any other function of its parts.
  };
  using Parts = std::vector<const Term*>;

  Op op = Op::leaf;
  spec::expr::Value value;
  Parts parts;
  std::optional<Place> place;
  spec::expr::Relation relation = spec::expr::Relation::eq;

  [[nodiscard]] bool holds() const { return value.truthy(); }
  [[nodiscard]] bool is_integer() const { return value.type() == spec::expr::Type::integer; }
  /// A lone number or word that the call holds.
  [[nodiscard]] bool is_place() const { return op == Op::leaf && place; }
  /// The terms at or below this one that have a place.
  [[nodiscard]] Parts sources() const;
};

/// The way that one `or`, conditional or link of a comparison went.
struct Decision {
  const spec::expr::Node* node = nullptr;
  std::size_t link = 0;
  const Term* term = nullptr;  ///< The `any`, the condition, or the comparison.
};

class TermBuilder {
 public:
  /// Evaluation reached a name that has no term yet.
  struct Open : std::exception {};
  /// An operation failed, as an index out of range does. `term` is false, and has its operands.
  struct Failed : std::exception {
    explicit Failed(const Term* operation) : term(operation) {}
    const Term* term;
  };

  explicit TermBuilder(std::size_t slots) : names(slots) {}

  /// Throws Open or Failed.
  const Term* evaluate(const spec::expr::Node& node);

  const Term* constant(spec::expr::Value value);
  const Term* placed(const Literal& value, Place place);
  const Term* sequence(spec::expr::Type type, Term::Parts items, std::optional<Place> place = {});
  const Term* tensor(const Term* shape, const Term* dtype, std::optional<Place> presence = {});
  const Term* binary(std::string_view mark, const Term* left, const Term* right);
  const Term* compare(spec::expr::Relation relation, const Term* left, const Term* right);
  const Term* all(Term::Parts parts);
  const Term* any(Term::Parts parts);
  const Term* negation(const Term* part);
  /// Throws Failed if it is no sequence.
  Term::Parts items(const Term* term);
  /// Throws Failed if it is no tensor.
  const Term* shape(const Term* term);
  [[nodiscard]] bool is_open(const spec::expr::Node& node) const;

  std::vector<const Term*> names;  ///< By slot; null while open.
  std::vector<Decision> decisions;
  /// For each pair of sizes above 1 that broadcast against each other, their equation.
  Term::Parts broadcasts;
  /// The sizes among those that may be 1 instead.
  Term::Parts may_be_one;

 private:
  const Term* keep(Term term) { return &terms_.emplace_back(std::move(term)); }
  /// The term that `compute` gives the value of. Turns a fault of evaluation into Failed.
  template <class Compute>
  const Term* computed(Term::Op op, Term::Parts parts, const Compute& compute);
  [[noreturn]] void fail(Term::Parts parts);

  Term::Parts evaluate_children(const spec::expr::Node& node);
  const Term* logical(const spec::expr::Node& node);
  const Term* chain(const spec::expr::Node& node);
  const Term* attribute(const spec::expr::Node& node);
  const Term* call(const spec::expr::Node& node);
  const Term* fold(std::string_view mark, std::int64_t start, const Term::Parts& items);
  const Term* index(const spec::expr::Node& node);
  const Term* slice(const spec::expr::Node& node);
  void note_broadcast(const Term* source, const Term* target, bool both_ways);
  void run_clauses(const spec::expr::Node& node, std::size_t next, Term::Parts& items);

  std::deque<Term> terms_;
  Term::Parts locals_;
  spec::expr::Budget budget_;
};

}  // namespace poolcheck::cases
