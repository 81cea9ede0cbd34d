// Finds the edits of a call that would give a term another value.
#pragma once

#include <vector>

#include "cases/solver/term.hpp"

namespace poolcheck::cases {

struct Repair {
  Edit edit;
  /// It comes from trying likely values, where an operation cannot be undone.
  bool is_guess = false;
};

/// Each repair is an alternative, and changes one place: a term may need several in a row.
class Inversion {
 public:
  /// `values` has, for each param, the values to guess.
  explicit Inversion(const std::vector<std::vector<Literal>>& values) : values_(values) {}

  void make_truth(const Term* term, bool wanted);
  void make_equal(const Term* term, const spec::expr::Value& wanted);
  void make_integer(const Term* term, std::int64_t wanted);
  void make_relation(const Term* left, spec::expr::Relation relation, const Term* right);

  std::vector<Repair> take() { return std::move(repairs_); }

 private:
  void add(Place place, Literal value, bool is_guess = false);
  void guess(const Term* term);
  void make_sequence(const Term* term, const spec::expr::Value& wanted);
  void make_length(const Term* sequence, std::int64_t wanted);
  void make_remainder(const Term* term, std::int64_t wanted);
  void make_different(const Term* term, const spec::expr::Value& other);
  void make_ordered(const Term* lesser, const Term* greater, bool strictly);
  void make_member(const Term* item, const Term* collection);

  const std::vector<std::vector<Literal>>& values_;
  std::vector<Repair> repairs_;
};

}  // namespace poolcheck::cases
