#include "cases/solver/inversion.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace poolcheck::cases {
namespace {

namespace expr = spec::expr;
using expr::Relation;
using expr::Type;
using expr::Value;
using Op = Term::Op;

/// No case has such a size, and the product of two of them still fits in 64 bits.
constexpr std::int64_t kLargest = std::int64_t{1} << 31;
constexpr std::int64_t kMaxRank = 8;

Relation opposite(Relation relation) {
  constexpr auto kPairs = std::to_array<std::pair<Relation, Relation>>({
      {Relation::eq, Relation::ne},
      {Relation::lt, Relation::ge},
      {Relation::le, Relation::gt},
      {Relation::is, Relation::is_not},
      {Relation::in, Relation::not_in},
  });
  for (const auto& [one, other] : kPairs) {
    if (relation == one || relation == other) return relation == one ? other : one;
  }
  return relation;
}

bool is_small(const Term* term) {
  return term->is_integer() && std::abs(term->value.as_int()) <= kLargest;
}

/// The divisors of `number` that lie next to `near`, the nearer by ratio first.
std::vector<std::int64_t> divisors_around(std::int64_t number, std::int64_t near) {
  std::int64_t below = 1;
  std::int64_t above = number;
  for (std::int64_t small = 1; small * small <= number; ++small) {
    if (number % small != 0) continue;
    for (const std::int64_t divisor : {small, number / small}) {
      if (divisor <= near) below = std::max(below, divisor);
      if (divisor >= near) above = std::min(above, divisor);
    }
  }
  if (near * near > below * above) std::swap(below, above);
  return {below, above};
}

}  // namespace

void Inversion::add(Place place, Literal value, bool is_guess) {
  const auto* size = value.get<std::int64_t>();
  if (place.is_axis() && (size == nullptr || *size < 1)) return;
  repairs_.push_back({{place, std::move(value)}, is_guess});
}

void Inversion::guess(const Term* term) {
  for (const Term* source : term->sources()) {
    const Place place = *source->place;
    if (place.item == Place::kPresence) {
      add(place, {source->op != Op::tensor}, /*is_guess=*/true);
    } else if (is_small(source)) {
      const std::int64_t now = source->value.as_int();
      const auto power = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::abs(now)));
      for (const std::int64_t other : {power, 2 * now + 1, now / 2, 4 * now + 7, std::int64_t{1}}) {
        if (other != now) add(place, integer(other), /*is_guess=*/true);
      }
    } else if (place.owner == Place::Owner::input && place.item == Place::kWhole) {
      Shape longer = source->value.as_shape();
      longer.insert(longer.begin(), 2);
      add(place, integers(longer), /*is_guess=*/true);
    }
    if (place.owner != Place::Owner::param || place.item != Place::kWhole) continue;
    for (const Literal& value : values_[place.index]) add(place, value, /*is_guess=*/true);
  }
}

void Inversion::make_truth(const Term* term, bool wanted) {
  if (term->holds() == wanted) return;
  if (term->op == Op::negation) return make_truth(term->parts[0], !wanted);
  if (term->op == Op::compare) {
    return make_relation(term->parts[0], wanted ? term->relation : opposite(term->relation),
                         term->parts[1]);
  }
  if (term->op == Op::all || term->op == Op::any) {
    // Where every part must change, the first goes now and the others in later steps.
    const bool needs_each = (term->op == Op::all) == wanted;
    for (const Term* part : term->parts) {
      make_truth(part, wanted);
      if (needs_each && part->holds() != wanted) return;
    }
  } else if (term->is_place() && term->value.type() == Type::boolean) {
    add(*term->place, {wanted});
  } else if (term->is_integer()) {
    make_integer(term, wanted ? 1 : 0);
  } else {
    guess(term);
  }
}

void Inversion::make_relation(const Term* left, Relation relation, const Term* right) {
  switch (relation) {
    case Relation::eq:
    case Relation::is:
      make_equal(left, right->value);
      return make_equal(right, left->value);
    case Relation::ne:
    case Relation::is_not:
      make_different(left, right->value);
      return make_different(right, left->value);
    case Relation::lt:
    case Relation::le:
      return make_ordered(left, right, relation == Relation::lt);
    case Relation::gt:
    case Relation::ge:
      return make_ordered(right, left, relation == Relation::gt);
    case Relation::in:
      return make_member(left, right);
    case Relation::not_in:
      return guess(left);
  }
}

void Inversion::make_equal(const Term* term, const Value& wanted) {
  if (equal(term->value, wanted)) return;
  if (term->place && term->place->item == Place::kPresence) {
    if (wanted.type() == Type::none) add(*term->place, {false});
  } else if (term->is_integer() && wanted.type() == Type::integer) {
    make_integer(term, wanted.as_int());
  } else if (term->op == Op::sequence && wanted.is_sequence()) {
    make_sequence(term, wanted);
  } else if (term->place) {
    const bool is_shape = term->place->owner == Place::Owner::input && term->op == Op::sequence;
    const std::optional<Literal> value = expr::to_literal(wanted);
    const bool is_dtype = term->place->item == Place::kDtype;
    if (value && !is_shape && (!is_dtype || wanted.type() == Type::string)) {
      add(*term->place, *value);
    }
  } else if (term->value.type() == Type::boolean) {
    make_truth(term, wanted.truthy());
  } else {
    guess(term);
  }
}

void Inversion::make_sequence(const Term* term, const Value& wanted) {
  const std::vector<Value>& items = wanted.items();
  if (items.size() != term->parts.size()) {
    const std::optional<Literal> value = expr::to_literal(wanted);
    if (term->place && value) add(*term->place, *value);
    if (!term->place) guess(term);
    return;
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!equal(term->parts[i]->value, items[i])) return make_equal(term->parts[i], items[i]);
  }
}

void Inversion::make_length(const Term* sequence, std::int64_t wanted) {
  if (sequence->op != Op::sequence || !sequence->place) return guess(sequence);
  if (wanted < 0 || wanted > kMaxRank) return;
  Literal value = *expr::to_literal(sequence->value);
  auto& items = std::get<Literal::List>(value.value);
  const bool is_shape = sequence->place->owner == Place::Owner::input;
  while (std::ssize(items) > wanted) items.erase(items.begin());
  while (std::ssize(items) < wanted) {
    items.insert(items.begin(), is_shape || items.empty() ? integer(2) : items.front());
  }
  add(*sequence->place, std::move(value));
}

void Inversion::make_integer(const Term* term, std::int64_t wanted) {
  if (!is_small(term) || std::abs(wanted) > kLargest || term->value.as_int() == wanted) return;
  if (term->op == Op::leaf) {
    if (term->place) add(*term->place, integer(wanted));
    return;
  }
  if (term->op == Op::length) return make_length(term->parts[0], wanted);
  if (term->op == Op::extreme) {
    for (const Term* part : term->parts) {
      if (equal(part->value, term->value)) make_integer(part, wanted);
    }
    return;
  }
  if (term->op == Op::opaque || !std::ranges::all_of(term->parts, is_small)) return guess(term);
  if (term->op == Op::modulo) return make_remainder(term, wanted);
  const Term* left = term->parts[0];
  const Term* right = term->parts[1];
  const std::int64_t a = left->value.as_int();
  const std::int64_t b = right->value.as_int();
  if (term->op == Op::add) {
    make_integer(left, wanted - b);
    make_integer(right, wanted - a);
  } else if (term->op == Op::subtract) {
    make_integer(left, wanted + b);
    make_integer(right, a - wanted);
  } else if (term->op == Op::multiply) {
    // Rounded away from the present product, so that it crosses a bound that it cannot meet.
    const std::int64_t up = wanted > a * b ? 1 : 0;
    if (b > 0) make_integer(left, (wanted + up * (b - 1)) / b);
    if (a > 0) make_integer(right, (wanted + up * (a - 1)) / a);
  } else {
    make_integer(left, wanted * b);
    if (wanted > 0 && a >= wanted && a / (a / wanted) == wanted) make_integer(right, a / wanted);
  }
}

void Inversion::make_remainder(const Term* term, std::int64_t wanted) {
  const std::int64_t a = term->parts[0]->value.as_int();
  const std::int64_t b = term->parts[1]->value.as_int();
  if (b <= 0 || wanted >= b) return guess(term);
  const std::int64_t above = a + ((wanted - a) % b + b) % b;
  make_integer(term->parts[0], above);
  if (above > b) make_integer(term->parts[0], above - b);
  if (wanted != 0 || a <= 0) return;
  for (const std::int64_t divisor : divisors_around(a, b)) make_integer(term->parts[1], divisor);
}

void Inversion::make_different(const Term* term, const Value& other) {
  if (term->place && term->place->item == Place::kPresence) return add(*term->place, {true});
  if (term->value.type() == Type::boolean) return make_truth(term, !term->holds());
  if (is_small(term)) {
    make_integer(term, term->value.as_int() + 1);
    make_integer(term, term->value.as_int() - 1);
  }
  if (term->place && term->place->owner == Place::Owner::param) {
    for (const Literal& value : values_[term->place->index]) {
      if (!equal(Value(value), other)) add(*term->place, value);
    }
  } else if (term->op == Op::sequence) {
    for (const Term* part : term->parts) make_different(part, part->value);
  } else if (!is_small(term)) {
    guess(term);
  }
}

void Inversion::make_ordered(const Term* lesser, const Term* greater, bool strictly) {
  if (!lesser->value.is_number() || !greater->value.is_number()) return;
  if (!is_small(lesser) || !is_small(greater)) {
    const double low = lesser->value.as_real();
    const double high = greater->value.as_real();
    const auto gap = [&](double bound) {
      return strictly ? std::max(std::abs(bound), 1.0) / 8 : 0;
    };
    make_equal(lesser, Value(high - gap(high)));
    return make_equal(greater, Value(low + gap(low)));
  }
  const std::int64_t low = lesser->value.as_int();
  const std::int64_t high = greater->value.as_int();
  // Two sizes that both vary are kept apart: equal ones hide a kernel that confuses them.
  if (lesser->is_place() && greater->is_place()) {
    if (high > 1) make_integer(lesser, high - 1 - high / 3);
    make_integer(greater, low + 2 + low / 3);
  }
  make_integer(lesser, high - (strictly ? 1 : 0));
  make_integer(greater, low + (strictly ? 1 : 0));
}

void Inversion::make_member(const Term* item, const Term* collection) {
  if (collection->value.type() == Type::string) return guess(item);
  std::vector<Value> members = collection->value.items();
  if (item->is_integer() && std::ranges::all_of(members, &Value::is_int)) {
    std::ranges::stable_sort(members, {}, [&](const Value& member) {
      return std::abs(member.as_real() - item->value.as_real());
    });
  }
  for (const Value& member : members) make_equal(item, member);
  if (collection->op != Op::sequence) return;
  for (const Term* member : collection->parts) make_equal(member, item->value);
}

}  // namespace poolcheck::cases
