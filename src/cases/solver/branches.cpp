#include "cases/solver/branches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "spec/program.hpp"

namespace poolcheck::cases {
namespace {

using spec::expr::Kind;
using spec::expr::Node;
using spec::expr::Relation;

enum Inequality : std::uint8_t { kEdge, kInside };
enum Multiple : std::uint8_t { kOfOne, kOfItself, kProper };

bool is_inequality(Relation relation) {
  return relation == Relation::lt || relation == Relation::le || relation == Relation::gt ||
         relation == Relation::ge;
}

/// `a % b == 0`, where the call decides `b` too.
bool is_divisibility(const Node& node) {
  if (!node.is_equation()) return false;
  const Node& left = node.children[0];
  return left.kind == Kind::binary && left.text == "%" && left.children[1].kind != Kind::constant &&
         node.children[1].kind == Kind::constant && !node.children[1].constant.truthy();
}

bool is_listing(const Node& node, std::size_t link) {
  return node.relations[link] == Relation::in && node.children[link + 1].kind == Kind::display;
}

/// The lesser side of an inequality, then the greater.
std::pair<const Term*, const Term*> sides(const Term* comparison) {
  const bool rising = comparison->relation == Relation::lt || comparison->relation == Relation::le;
  return {comparison->parts[rising ? 0 : 1], comparison->parts[rising ? 1 : 0]};
}

std::int64_t least_gap(const Term* comparison) {
  return comparison->relation == Relation::lt || comparison->relation == Relation::gt ? 1 : 0;
}

std::optional<std::size_t> way_of(const Decision& decision) {
  const Node& node = *decision.node;
  const Term* term = decision.term;
  if (node.kind == Kind::conditional) return term->holds() ? 0 : 1;
  if (!term->holds()) return std::nullopt;
  if (node.kind == Kind::logical_or) return term->parts.size() - 1;
  if (term->op != Term::Op::compare) return std::nullopt;
  if (is_listing(node, decision.link)) {
    const Term::Parts& members = term->parts[1]->parts;
    const auto is_it = [&](const Term* member) {
      return equal(member->value, term->parts[0]->value);
    };
    return std::ranges::find_if(members, is_it) - members.begin();
  }
  if (is_divisibility(node) && term->parts[0]->op == Term::Op::modulo) {
    const std::int64_t divisor = term->parts[0]->parts[1]->value.as_int();
    if (divisor == 1) return kOfOne;
    return term->parts[0]->parts[0]->value.as_int() == divisor ? kOfItself : kProper;
  }
  if (!is_inequality(term->relation)) return std::nullopt;
  const auto [lesser, greater] = sides(term);
  if (!lesser->value.is_number() || !greater->value.is_number()) return std::nullopt;
  const double gap = greater->value.as_real() - lesser->value.as_real();
  // A float has no last value before a strict bound.
  const bool whole = lesser->is_integer() && greater->is_integer();
  return gap == (whole ? least_gap(term) : 0) ? kEdge : kInside;
}

void steer_inequality(const Term* comparison, std::size_t way, Inversion& inversion) {
  const auto [lesser, greater] = sides(comparison);
  if (!lesser->is_integer() || !greater->is_integer()) {
    if (way == kEdge) inversion.make_relation(lesser, Relation::eq, greater);
    return;
  }
  const std::int64_t gap = least_gap(comparison) + (way == kEdge ? 0 : 1);
  inversion.make_integer(lesser, greater->value.as_int() - gap);
  inversion.make_integer(greater, lesser->value.as_int() + gap);
}

void steer_multiple(const Term* remainder, std::size_t way, Inversion& inversion) {
  if (remainder->op != Term::Op::modulo) return;
  const Term* multiple = remainder->parts[0];
  const Term* divisor = remainder->parts[1];
  if (way == kOfOne) return inversion.make_integer(divisor, 1);
  if (way == kOfItself) return inversion.make_relation(divisor, Relation::eq, multiple);
  inversion.make_integer(divisor, 3);
  inversion.make_integer(multiple, 3 * divisor->value.as_int());
}

class Lister {
 public:
  explicit Lister(const spec::OpSpec& op) {
    for (const spec::Expression& rule : op.program->rules) {
      rule_ = &rule;
      ++number_;
      spec::expr::walk(rule.root, [&](const Node& node) { list(node); });
    }
  }

  std::vector<NamedBranch> branches;

 private:
  void add(Branch branch, std::string_view id, const std::string& text) {
    branches.push_back({branch, fmt::format("rule-{}-{}", number_, id), text, rule_->location});
  }

  [[nodiscard]] std::string quoted(const Node& first, const Node& last) const {
    return fmt::format("`{}`", rule_->part({first.span.begin, last.span.end}));
  }

  void list(const Node& node) {
    const std::vector<Node>& parts = node.children;
    for (std::size_t arm = 0; node.kind == Kind::logical_or && arm < parts.size(); ++arm) {
      add({&node, 0, arm}, fmt::format("arm-{}", arm + 1),
          "the arm " + quoted(parts[arm], parts[arm]));
    }
    if (node.kind == Kind::conditional) {
      add({&node, 0, 0}, "if", quoted(parts[1], parts[1]) + " true");
      add({&node, 0, 1}, "else", quoted(parts[1], parts[1]) + " false");
    }
    if (is_divisibility(node)) {
      add({&node, 0, kOfOne}, "divisor-1", quoted(node, node) + " with a divisor of 1");
      add({&node, 0, kOfItself}, "quotient-1", quoted(node, node) + " with a quotient of 1");
      add({&node, 0, kProper}, "multiple", quoted(node, node) + " with a proper divisor");
    }
    for (std::size_t link = 0; link < node.relations.size(); ++link) list_link(node, link);
  }

  void list_link(const Node& node, std::size_t link) {
    const Node& left = node.children[link];
    const Node& right = node.children[link + 1];
    if (is_inequality(node.relations[link])) {
      add({&node, link, kEdge}, "edge", quoted(left, right) + " at its edge");
      add({&node, link, kInside}, "inside", quoted(left, right) + " away from its edge");
    }
    for (std::size_t item = 0; is_listing(node, link) && item < right.children.size(); ++item) {
      const Node& member = right.children[item];
      add({&node, link, item}, fmt::format("item-{}", item + 1),
          quoted(left, left) + " equal to " + quoted(member, member));
      branches.back().is_listed = true;
    }
  }

  const spec::Expression* rule_ = nullptr;
  int number_ = 0;
};

}  // namespace

std::vector<NamedBranch> branches_of(const spec::OpSpec& op) { return Lister(op).branches; }

std::vector<Branch> branches_taken(const Trace& trace) {
  std::vector<Branch> taken;
  for (const Decision& decision : trace.decisions()) {
    if (const auto way = way_of(decision)) taken.push_back({decision.node, decision.link, *way});
  }
  return taken;
}

std::vector<Divisibility> divisibilities(const Trace& trace) {
  std::vector<Divisibility> found;
  for (const Decision& decision : trace.decisions()) {
    if (!is_divisibility(*decision.node) || !way_of(decision)) continue;
    const Term::Parts& operands = decision.term->parts[0]->parts;
    if (std::ranges::all_of(operands, &Term::is_place)) {
      found.push_back({*operands[0]->place, *operands[1]->place});
    }
  }
  return found;
}

void steer(const Trace& trace, const Branch& branch, Inversion& inversion) {
  const auto decision = std::ranges::find_if(trace.decisions(), [&](const Decision& one) {
    return one.node == branch.node && one.link == branch.link;
  });
  if (decision == trace.decisions().end()) return;
  const Node& node = *branch.node;
  const Term* term = decision->term;
  if (node.kind == Kind::conditional) return inversion.make_truth(term, branch.way == 0);
  if (node.kind == Kind::logical_or) {
    // A later arm is reached by failing the one that holds.
    const bool is_earlier = branch.way + 1 < term->parts.size() || !term->holds();
    return inversion.make_truth(term->parts[std::min(branch.way, term->parts.size() - 1)],
                                is_earlier);
  }
  if (term->op != Term::Op::compare) return;
  if (is_divisibility(node)) return steer_multiple(term->parts[0], branch.way, inversion);
  if (is_inequality(term->relation)) return steer_inequality(term, branch.way, inversion);
  const Term::Parts& members = term->parts[1]->parts;
  if (branch.way < members.size())
    inversion.make_relation(term->parts[0], Relation::eq, members[branch.way]);
}

}  // namespace poolcheck::cases
