#include "spec/expr/evaluate.hpp"

#include "spec/expr/functions.hpp"
#include "spec/expr/operators.hpp"

namespace poolcheck::spec::expr {
namespace {

class Evaluator {
 public:
  Evaluator(const Slots& slots, Budget& budget) : slots_(slots), budget_(budget) {}

  Value value(const Node& node) {
    try {
      budget_.spend(1);
      return compute(node);
    } catch (const Fault& fault) {
      // Only the innermost node sees the Fault, so the error points at the operation itself.
      throw Error(fault.what(), node.span, {}, fault.past_limit);
    }
  }

 private:
  Value compute(const Node& node) {
    const std::vector<Node>& parts = node.children;
    switch (node.kind) {
      case Kind::name:
        if (!slots_[node.slot]) throw Unknown(node.slot);
        return *slots_[node.slot];
      case Kind::local:
        return locals_[node.slot];
      case Kind::unary:
        return apply_unary(node.text, value(parts[0]));
      case Kind::binary: {
        const Value left = value(parts[0]);
        return apply_binary(node.text, left, value(parts[1]), budget_);
      }
      case Kind::logical_and:
      case Kind::logical_or:
        return first_deciding(node);
      case Kind::compare:
        return Value(chain_holds(node));
      case Kind::conditional:
        return value(parts[value(parts[1]).truthy() ? 0 : 2]);
      case Kind::attribute:
        if (parts[0].kind == Kind::name && is_pending(slots_[parts[0].slot]))
          throw Unknown(parts[0].slot);
        return attributes()[node.slot].of(value(parts[0]));
      case Kind::call:
        return call(node);
      case Kind::index: {
        const Value sequence = value(parts[0]);
        return item_at(sequence, value(parts[1]));
      }
      case Kind::slice: {
        const std::vector<Value> given = values(node);
        return slice_of(given[0], given[1], given[2], given[3]);
      }
      case Kind::display:
        return collection(node, values(node));
      case Kind::comprehension:
        return comprehension(node, std::nullopt);
      default:
        return node.constant;
    }
  }

  std::vector<Value> values(const Node& node) {
    std::vector<Value> result;
    result.reserve(node.children.size());
    for (const Node& child : node.children)
      budget_.spend(result.emplace_back(value(child)).weight());
    return result;
  }

  Value collection(const Node& node, std::vector<Value> items) {
    if (node.collection == Type::set) return make_set(items, budget_);
    return {node.collection, std::move(items)};
  }

  Value first_deciding(const Node& node) {
    for (std::size_t i = 0; i + 1 < node.children.size(); ++i) {
      Value operand = value(node.children[i]);
      if (operand.truthy() == (node.kind == Kind::logical_or)) return operand;
    }
    return value(node.children.back());
  }

  bool chain_holds(const Node& node) {
    Value left = value(node.children[0]);
    for (std::size_t i = 0; i < node.relations.size(); ++i) {
      Value right = value(node.children[i + 1]);
      if (!holds(node.relations[i], left, right, budget_)) return false;
      left = std::move(right);
    }
    return true;
  }

  Value call(const Node& node) {
    const Function& function = functions()[node.slot];
    // `all` and `any` stop a generator at the deciding item; the next one might be an error.
    if ((node.text == "all" || node.text == "any") &&
        node.children[0].kind == Kind::comprehension &&
        node.children[0].collection == Type::generator) {
      return function.call({comprehension(node.children[0], node.text == "any")}, budget_);
    }
    return function.call(values(node), budget_);
  }

  Value comprehension(const Node& node, std::optional<bool> stop_at) {
    std::vector<Value> items;
    run_clauses(node, 1, stop_at, items);
    return collection(node, std::move(items));
  }

  /// False once an item's truth is `stop_at`.
  bool run_clauses(const Node& node, std::size_t next, std::optional<bool> stop_at,
                   std::vector<Value>& items) {
    if (next == node.children.size()) {
      const Value& item = items.emplace_back(value(node.children[0]));
      budget_.spend(item.weight());
      return !stop_at || item.truthy() != *stop_at;
    }
    const Node& clause = node.children[next];
    const Value operand = value(clause.children[0]);
    if (clause.kind == Kind::if_clause) {
      return !operand.truthy() || run_clauses(node, next + 1, stop_at, items);
    }
    for (const Value& item : operand.items()) {
      locals_.push_back(item);
      const bool go_on = run_clauses(node, next + 1, stop_at, items);
      locals_.pop_back();
      if (!go_on) return false;
    }
    return true;
  }

  const Slots& slots_;
  Budget& budget_;
  std::vector<Value> locals_;
};

}  // namespace

bool is_pending(const std::optional<Value>& slot) {
  return !slot || (slot->type() == Type::type && slot->as_type() == Type::tensor);
}

Value evaluate(const Node& root, const Slots& slots, Budget& budget) {
  return Evaluator(slots, budget).value(root);
}

}  // namespace poolcheck::spec::expr
