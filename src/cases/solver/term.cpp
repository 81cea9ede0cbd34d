#include "cases/solver/term.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "spec/expr/functions.hpp"
#include "spec/expr/operators.hpp"

namespace poolcheck::cases {
namespace {

namespace expr = spec::expr;
using expr::Kind;
using expr::Node;
using expr::Type;
using expr::Value;
using Op = Term::Op;

std::vector<Value> values_of(const Term::Parts& terms) {
  std::vector<Value> values;
  values.reserve(terms.size());
  for (const Term* term : terms) values.push_back(term->value);
  return values;
}

Op arithmetic(std::string_view mark) {
  if (mark == "+") return Op::add;
  if (mark == "-") return Op::subtract;
  if (mark == "*") return Op::multiply;
  if (mark == "//") return Op::floor_divide;
  return mark == "%" ? Op::modulo : Op::opaque;
}

void gather_sources(const Term* term, Term::Parts& seen, Term::Parts& sources) {
  if (std::ranges::count(seen, term) > 0) return;
  seen.push_back(term);
  if (term->place) sources.push_back(term);
  for (const Term* part : term->parts) gather_sources(part, seen, sources);
}

}  // namespace

Term::Parts Term::sources() const {
  Parts seen;
  Parts found;
  gather_sources(this, seen, found);
  return found;
}

template <class Compute>
const Term* TermBuilder::computed(Op op, Term::Parts parts, const Compute& compute) {
  try {
    Value value = compute();
    return keep({.op = op, .value = std::move(value), .parts = std::move(parts)});
  } catch (const expr::Fault&) {
    fail(std::move(parts));
  }
}

void TermBuilder::fail(Term::Parts parts) {
  locals_.clear();
  throw Failed(keep({.op = Op::opaque, .value = Value(false), .parts = std::move(parts)}));
}

const Term* TermBuilder::constant(Value value) { return keep({.value = std::move(value)}); }

const Term* TermBuilder::placed(const Literal& value, Place place) {
  Term term{.value = Value(value), .place = place};
  if (const auto* list = value.get<Literal::List>(); list && place.item == Place::kWhole) {
    term.op = Op::sequence;
    for (int item = 0; item < std::ssize(*list); ++item) {
      term.parts.push_back(placed((*list)[item], place.with_item(item)));
    }
    if (place.owner == Place::Owner::input) term.value = Value(Type::tuple, values_of(term.parts));
  }
  return keep(std::move(term));
}

const Term* TermBuilder::sequence(Type type, Term::Parts items, std::optional<Place> place) {
  Value value =
      type == Type::set ? expr::make_set(values_of(items), budget_) : Value(type, values_of(items));
  return keep(
      {type == Type::set ? Op::opaque : Op::sequence, std::move(value), std::move(items), place});
}

const Term* TermBuilder::tensor(const Term* shape, const Term* dtype,
                                std::optional<Place> presence) {
  Term term = *computed(Op::tensor, {shape, dtype}, [&] {
    return Value::tensor(shape->value.as_shape(), *parse_dtype(dtype->value.as_string()));
  });
  term.place = presence;
  return keep(std::move(term));
}

const Term* TermBuilder::binary(std::string_view mark, const Term* left, const Term* right) {
  const bool whole = left->is_integer() && right->is_integer();
  const Term* result = computed(whole ? arithmetic(mark) : Op::opaque, {left, right}, [&] {
    return expr::apply_binary(mark, left->value, right->value, budget_);
  });
  if (mark != "+" || !result->value.is_sequence()) return result;
  Term::Parts joined = items(left);
  std::ranges::copy(items(right), std::back_inserter(joined));
  return sequence(result->value.type(), std::move(joined));
}

const Term* TermBuilder::compare(expr::Relation relation, const Term* left, const Term* right) {
  try {
    const Value holds(expr::holds(relation, left->value, right->value, budget_));
    return keep({.op = Op::compare, .value = holds, .parts = {left, right}, .relation = relation});
  } catch (const expr::Fault&) {
    fail({left, right});
  }
}

const Term* TermBuilder::all(Term::Parts parts) {
  const Value holds(std::ranges::all_of(parts, &Term::holds));
  return keep({Op::all, holds, std::move(parts)});
}

const Term* TermBuilder::any(Term::Parts parts) {
  const Value holds(std::ranges::any_of(parts, &Term::holds));
  return keep({Op::any, holds, std::move(parts)});
}

const Term* TermBuilder::negation(const Term* part) {
  return keep({Op::negation, Value(!part->holds()), {part}});
}

Term::Parts TermBuilder::items(const Term* term) {
  if (term->op == Op::sequence) return term->parts;
  try {
    Term::Parts found;
    for (const Value& item : term->value.items()) {
      found.push_back(keep({Op::opaque, item, {term}}));
    }
    return found;
  } catch (const expr::Fault&) {
    fail({term});
  }
}

const Term* TermBuilder::shape(const Term* term) {
  if (term->op != Op::tensor) fail({term});
  return term->parts.front();
}

bool TermBuilder::is_open(const Node& node) const {
  if (node.kind == Kind::name) return names[node.slot] == nullptr;
  return std::ranges::any_of(node.children, [&](const Node& child) { return is_open(child); });
}

const Term* TermBuilder::evaluate(const Node& node) {
  const std::vector<Node>& parts = node.children;
  switch (node.kind) {
    case Kind::name:
      if (names[node.slot] != nullptr) return names[node.slot];
      locals_.clear();
      throw Open();
    case Kind::local:
      return locals_[node.slot];
    case Kind::unary: {
      const Term* operand = evaluate(parts[0]);
      if (node.text == "not") return negation(operand);
      if (node.text == "-" && operand->is_integer() && !operand->sources().empty()) {
        return binary("-", constant(Value(std::int64_t{0})), operand);
      }
      return computed(Op::opaque, {operand},
                      [&] { return expr::apply_unary(node.text, operand->value); });
    }
    case Kind::binary: {
      const Term* left = evaluate(parts[0]);
      return binary(node.text, left, evaluate(parts[1]));
    }
    case Kind::logical_and:
    case Kind::logical_or:
      return logical(node);
    case Kind::compare:
      return chain(node);
    case Kind::conditional: {
      const Term* condition = evaluate(parts[1]);
      decisions.push_back({&node, 0, condition});
      return evaluate(parts[condition->holds() ? 0 : 2]);
    }
    case Kind::attribute:
      return attribute(node);
    case Kind::call:
      return call(node);
    case Kind::index:
      return index(node);
    case Kind::slice:
      return slice(node);
    case Kind::display:
      return sequence(node.collection, evaluate_children(node));
    case Kind::comprehension: {
      Term::Parts found;
      run_clauses(node, 1, found);
      return sequence(node.collection, std::move(found));
    }
    default:
      return constant(node.constant);
  }
}

Term::Parts TermBuilder::evaluate_children(const Node& node) {
  Term::Parts terms;
  terms.reserve(node.children.size());
  for (const Node& child : node.children) terms.push_back(evaluate(child));
  return terms;
}

const Term* TermBuilder::logical(const Node& node) {
  const bool is_or = node.kind == Kind::logical_or;
  Term::Parts parts;
  for (const Node& child : node.children) {
    parts.push_back(evaluate(child));
    if (parts.back()->holds() == is_or) break;
  }
  const Term* last = parts.back();
  const Term* term = is_or ? any(std::move(parts)) : all(std::move(parts));
  if (is_or) decisions.push_back({&node, 0, term});
  // As in Python, `stride or size` is one of the two.
  return last->value.type() == Type::boolean ? term : last;
}

const Term* TermBuilder::chain(const Node& node) {
  Term::Parts links;
  const Term* left = evaluate(node.children[0]);
  for (std::size_t link = 0; link < node.relations.size(); ++link) {
    const Term* right = evaluate(node.children[link + 1]);
    links.push_back(compare(node.relations[link], left, right));
    decisions.push_back({&node, link, links.back()});
    if (!links.back()->holds()) break;
    left = right;
  }
  return links.size() == 1 ? links.front() : all(std::move(links));
}

const Term* TermBuilder::attribute(const Node& node) {
  const Term* owner = evaluate(node.children[0]);
  if (owner->op == Op::tensor) {
    if (node.text == "shape") return owner->parts[0];
    if (node.text == "dtype") return owner->parts[1];
    if (node.text == "numel()") return fold("*", 1, items(owner->parts[0]));
  }
  const bool is_rank = node.text == "ndim" && owner->op == Op::tensor;
  return computed(is_rank ? Op::length : Op::opaque, {is_rank ? owner->parts[0] : owner},
                  [&] { return expr::attributes()[node.slot].of(owner->value); });
}

const Term* TermBuilder::fold(std::string_view mark, std::int64_t start, const Term::Parts& items) {
  const Term* total = items.empty() ? constant(Value(start)) : items.front();
  for (std::size_t i = 1; i < items.size(); ++i) total = binary(mark, total, items[i]);
  return total;
}

void TermBuilder::note_broadcast(const Term* source, const Term* target, bool both_ways) {
  const Term::Parts from = items(source);
  const Term::Parts to = items(target);
  const Value one(std::int64_t{1});
  for (std::size_t back = 1; back <= std::min(from.size(), to.size()); ++back) {
    const Term* left = from[from.size() - back];
    const Term* right = to[to.size() - back];
    if (equal(left->value, one) || (both_ways && equal(right->value, one))) continue;
    broadcasts.push_back(compare(expr::Relation::eq, left, right));
    may_be_one.push_back(left);
    if (both_ways) may_be_one.push_back(right);
  }
}

const Term* TermBuilder::call(const Node& node) {
  const Term::Parts given = evaluate_children(node);
  const std::string& name = node.text;
  if (name == "is_broadcastable_to") note_broadcast(given[0], given[1], /*both_ways=*/false);
  for (std::size_t i = 0; name.starts_with("broadcast") && i < given.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) note_broadcast(given[j], given[i], /*both_ways=*/true);
  }
  const Term* result = computed(name == "len" ? Op::length : Op::opaque, given, [&] {
    return expr::functions()[node.slot].call(values_of(given), budget_);
  });
  if (given.empty()) return result;
  if (name == "min" || name == "max") {
    return keep({Op::extreme, result->value, given.size() == 1 ? items(given[0]) : given});
  }
  if (name == "ceil_div") {
    const Term* slack = binary("-", given[1], constant(Value(std::int64_t{1})));
    return binary("//", binary("+", given[0], slack), given[1]);
  }
  if (given.size() > 1 || given[0]->op != Op::sequence) return result;
  if (name == "all") return all(given[0]->parts);
  if (name == "any") return any(given[0]->parts);
  if (name == "sum") return fold("+", 0, given[0]->parts);
  if (name == "product" || name == "prod") return fold("*", 1, given[0]->parts);
  const bool converts = name == "tuple" || name == "list";
  return converts ? sequence(result->value.type(), given[0]->parts, given[0]->place) : result;
}

const Term* TermBuilder::index(const Node& node) {
  const Term::Parts given = evaluate_children(node);
  const Term* item =
      computed(Op::opaque, given, [&] { return expr::item_at(given[0]->value, given[1]->value); });
  if (given[0]->op != Op::sequence) return item;
  const std::int64_t at = given[1]->value.as_int();
  return given[0]->parts[at < 0 ? at + std::ssize(given[0]->parts) : at];
}

const Term* TermBuilder::slice(const Node& node) {
  const Term::Parts given = evaluate_children(node);
  const auto cut = [&](const Value& whole) {
    return expr::slice_of(whole, given[1]->value, given[2]->value, given[3]->value);
  };
  const Term* result = computed(Op::opaque, given, [&] { return cut(given[0]->value); });
  if (given[0]->op != Op::sequence) return result;
  Shape positions(given[0]->parts.size());
  std::iota(positions.begin(), positions.end(), 0);
  Term::Parts taken;
  for (const std::int64_t at : cut(Value::tuple_of(positions)).as_shape()) {
    taken.push_back(given[0]->parts[at]);
  }
  return sequence(result->value.type(), std::move(taken));
}

void TermBuilder::run_clauses(const Node& node, std::size_t next, Term::Parts& found) {
  if (next == node.children.size()) return found.push_back(evaluate(node.children[0]));
  const Node& clause = node.children[next];
  const Term* operand = evaluate(clause.children[0]);
  if (clause.kind == Kind::if_clause) {
    if (operand->holds()) run_clauses(node, next + 1, found);
    return;
  }
  for (const Term* item : items(operand)) {
    // A rule may loop over a size, which the terms of a large call would not fit.
    computed(Op::opaque, {operand}, [&] {
      budget_.spend(expr::Budget::kSteps / 1000);
      return Value();
    });
    locals_.push_back(item);
    run_clauses(node, next + 1, found);
    locals_.pop_back();
  }
}

}  // namespace poolcheck::cases
