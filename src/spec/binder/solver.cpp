#include "spec/binder/solver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spec/expr/operators.hpp"

namespace poolcheck::spec {
namespace {

using expr::Kind;
using expr::Node;
using expr::Type;
using expr::Value;

/// Unwinding costs about this many steps of evaluation.
constexpr std::int64_t kStepsToWait = 100;

/// A rule on one line, and no longer than a message can bear.
std::string excerpt(const std::string& rule) {
  constexpr std::size_t kLongest = 100;
  std::string line;
  for (const char c : rule) {
    const bool space = c == ' ' || c == '\n' || c == '\t';
    if (!space || (!line.empty() && line.back() != ' ')) line += space ? ' ' : c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return line.size() > kLongest ? line.substr(0, kLongest) + "..." : line;
}

/// The values that an expression reads, as `x.shape = (2, 3)`, and the names that have them.
struct Evidence {
  std::vector<std::string> values;
  std::vector<std::string> names;

  void gather(const Node& node, const expr::Slots& slots) {
    const bool attribute = node.kind == Kind::attribute && node.children[0].kind == Kind::name;
    if (!attribute && node.kind != Kind::name) {
      for (const Node& child : node.children) gather(child, slots);
      return;
    }
    const Node& name = attribute ? node.children[0] : node;
    if (expr::is_pending(slots[name.slot])) return;
    const Value& held = *slots[name.slot];
    std::string shown = fmt::format("{} = {}", name.text, repr(held));
    if (attribute && held.type() == Type::tensor) {
      shown = node.text == "dtype"
                  ? fmt::format("{}.dtype = {}", name.text, info(held.tensor_dtype()).name)
                  : fmt::format("{}.shape = {}", name.text, repr(held.tensor_shape()));
    }
    if (std::ranges::count(values, shown) > 0) return;
    values.push_back(std::move(shown));
    names.push_back(name.text);
  }

  [[nodiscard]] std::string clause() const {
    return values.empty() ? "" : fmt::format(", with {}", fmt::join(values, ", "));
  }
};

}  // namespace

Solver::Solver(const OpSpec& op, const Dtypes& dtypes, expr::Slots& slots, expr::Budget& budget)
    : op_(op), program_(*op.program), dtypes_(dtypes), slots_(slots), budget_(budget) {}

std::optional<Objection> Solver::solve() {
  const auto add_shapes = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const bool absent = slots_[i] && slots_[i]->type() == Type::none;
      if (program_.tensors[i].shape && !absent) tasks_.push_back({.tensor = i});
    }
  };
  for (std::size_t i = 0; i < program_.tensors.size(); ++i) {
    if (const std::optional<Expression>& condition = program_.tensors[i].present)
      tasks_.push_back({.tensor = i, .rule = &*condition, .presence = true});
  }
  add_shapes(0, op_.inputs.size());
  for (const Expression& rule : program_.rules) tasks_.push_back({.rule = &rule});
  add_shapes(op_.inputs.size(), program_.tensors.size());
  do {
    changed_ = false;
    undecided_.reset();
    std::erase_if(tasks_, [&](const Goal& task) { return attempt(task); });
    if (!changed_ || tasks_.empty()) drop_unshaped_outputs();
  } while (changed_ && !tasks_.empty());
  return objection_ || !undecided_ ? objection_ : failed_definition_;
}

std::optional<int> Solver::awaited_index() const {
  std::optional<int> found;
  const auto look = [&](const Node& node) {
    if (!found && is_open_symbol(node) && node.slot < program_.end_of_indices) found = node.slot;
  };
  for (const bool definitions : {false, true}) {
    for (const Goal& task : tasks_) {
      if (task.rule && task.rule->is_definition == definitions) expr::walk(task.rule->root, look);
      if (task.rule) continue;
      for (const Expression& size : program_.tensors[task.tensor].shape->sizes)
        expr::walk(size.root, look);
    }
  }
  return found;
}

void Solver::drop_unshaped_outputs() {
  for (std::size_t i = op_.inputs.size(); i < program_.tensors.size(); ++i) {
    const TensorForm& form = program_.tensors[i];
    if (!slots_[i] && tensor_at(op_, i).optional && !form.present && !form.shape && !form.shapeless)
      define(static_cast<int>(i), Value());
  }
}

bool Solver::attempt(const Goal& task) {
  try {
    try {
      const bool met = task.presence ? fit_presence(task.tensor, task.rule->root)
                       : task.rule   ? satisfy(task.rule->root)
                                     : fit_shape(task.tensor);
      if (!met) object(task, nullptr);
    } catch (const expr::Unknown& unknown) {
      budget_.spend(kStepsToWait);
      if (!undecided_ && !(task.rule && task.rule->is_definition)) {
        undecided_ = {
            "not-checked",
            task.rule ? task.rule->location : program_.tensors[task.tensor].shape->location,
            fmt::format("nothing determines '{}'", program_.names[unknown.slot])};
      }
      return false;
    }
  } catch (const expr::Error& error) {
    object(task, &error);
  } catch (const expr::Fault& fault) {
    const expr::Error error(fault.what(), task.rule ? task.rule->root.span : expr::Span{}, "",
                            fault.past_limit);
    object(task, &error);
  }
  return true;
}

void Solver::object(const Goal& task, const expr::Error* error) {
  const bool may_pass = error && !error->past_limit && task.rule && task.rule->is_definition;
  std::optional<Objection>& first = may_pass ? failed_definition_ : objection_;
  if (first) return;
  const bool of_shape = !task.rule || task.rule->shape_of;
  first = of_shape ? shape_objection(task.rule ? *task.rule->shape_of : task.tensor, task)
                   : rule_objection(task, error);
  if (error) first->reason += fmt::format(": {}", error->what());
  if (error && error->past_limit) first->code = "limit-exceeded";
}

Objection Solver::rule_objection(const Goal& task, const expr::Error* error) const {
  const Expression& rule = *task.rule;
  Evidence evidence;
  evidence.gather(rule.root, slots_);
  std::string text = excerpt(rule.text.value);
  if (rule.is_definition && !rule.generated) text.insert(0, rule.root.children[0].text + " == ");
  return {"rule-violated", error ? rule.locate(*op_.source, error->span) : rule.location,
          task.presence
              ? fmt::format("'{}' must be given exactly when `{}`{}", program_.names[task.tensor],
                            text, evidence.clause())
              : fmt::format("the rule `{}` {}{}", text, error ? "cannot be evaluated" : "is false",
                            evidence.clause()),
          evidence.names};
}

Objection Solver::shape_objection(std::size_t tensor, const Goal& task) const {
  const TensorForm& form = program_.tensors[tensor];
  const bool held = !expr::is_pending(slots_[tensor]) && slots_[tensor]->type() == Type::tensor;
  const Shape shape = held ? slots_[tensor]->tensor_shape().as_shape() : Shape();
  Evidence evidence;
  if (task.rule) {
    expr::walk(task.rule->root, [&](const Node& node) {
      if (node.kind == Kind::name && node.slot >= program_.first_param())
        evidence.gather(node, slots_);
    });
  } else if (!held || shape.size() == form.shape->sizes.size()) {
    for (const Expression& size : form.shape->sizes) evidence.gather(size.root, slots_);
  }
  evidence.names.insert(evidence.names.begin(), form.name);
  return {"shape-mismatch", task.rule ? task.rule->location : form.shape->location,
          fmt::format(
              "'{}' {} {}{}", form.name,
              held ? fmt::format("has the shape [{}], which does not fit", fmt::join(shape, ", "))
                   : "cannot have the shape",
              task.rule ? form.shape_text : form.shape->text, evidence.clause()),
          evidence.names};
}

bool Solver::satisfy(const Node& rule) {
  const std::vector<Node>& parts = rule.children;
  if (rule.is_equation()) return equate(parts[0], parts[1]);
  if (rule.kind == Kind::logical_and) {
    return std::ranges::all_of(parts, [&](const Node& part) { return satisfy(part); });
  }
  if (rule.kind == Kind::logical_or) {
    const bool guarded = std::any_of(parts.begin(), parts.end() - 1,
                                     [&](const Node& guard) { return value(guard).truthy(); });
    return guarded || satisfy(parts.back());
  }
  if (rule.kind == Kind::conditional) return satisfy(parts[value(parts[1]).truthy() ? 0 : 2]);
  return value(rule).truthy();
}

bool Solver::equate(const Node& left, const Node& right) {
  const auto is_open_shape = [&](const Node& node) {
    return node.is_shape_of_name() && node.children[0].slot < program_.first_param() &&
           is_open(node);
  };
  if (is_open_symbol(left) || is_open_symbol(right)) {
    const bool forwards = is_open_symbol(left);
    define((forwards ? left : right).slot, value(forwards ? right : left));
    return true;
  }
  if (is_open_shape(left)) return define_tensor(left.children[0].slot, value(right));
  if (left.kind == Kind::display && right.is_shape_of_name()) return equate(right, left);
  const Value known = value(left);
  if (is_open_shape(right)) return define_tensor(right.children[0].slot, known);
  if (left.is_shape_of_name() && right.kind == Kind::display && is_open(right)) {
    std::vector<const Node*> sizes;
    sizes.reserve(right.children.size());
    for (const Node& size : right.children) sizes.push_back(&size);
    return fit_sizes(sizes, known.items());
  }
  return expr::holds(expr::Relation::eq, known, value(right), budget_);
}

bool Solver::fit_presence(std::size_t tensor, const Node& condition) {
  const bool wanted = value(condition).truthy();
  if (!slots_[tensor])
    define(static_cast<int>(tensor), wanted ? expr::shapeless_tensor() : Value());
  return (slots_[tensor]->type() != Type::none) == wanted;
}

bool Solver::fit_shape(std::size_t tensor) {
  const DeclaredShape& declared = *program_.tensors[tensor].shape;
  if (slots_[tensor] && slots_[tensor]->type() == Type::none) return true;
  const auto known = [&](std::size_t slot) -> const Value& {
    if (expr::is_pending(slots_[slot])) throw expr::Unknown(static_cast<int>(slot));
    return *slots_[slot];
  };
  if (declared.same_as) {
    const std::size_t other = *declared.same_as;
    if (!slots_[tensor] && tensor_at(op_, tensor).optional && known(other).type() == Type::none) {
      define(static_cast<int>(tensor), Value());
      return true;
    }
    if (expr::is_pending(slots_[tensor])) return define_tensor(tensor, known(other).tensor_shape());
    if (expr::is_pending(slots_[other])) return define_tensor(other, known(tensor).tensor_shape());
    return known(other).type() == Type::none ||
           equal(known(tensor).tensor_shape(), known(other).tensor_shape());
  }
  if (expr::is_pending(slots_[tensor])) {
    std::vector<Value> sizes =
        declared.any_leading ? known(program_.leading_slot).items() : std::vector<Value>();
    for (const Expression& size : declared.sizes) sizes.push_back(value(size.root));
    return define_tensor(tensor, {Type::tuple, std::move(sizes)});
  }
  const Value shape = known(tensor).tensor_shape();
  std::span<const Value> values = shape.items();
  if (declared.any_leading && values.size() >= declared.sizes.size()) {
    const auto rest = values.end() - std::ssize(declared.sizes);
    const Value leading(Type::tuple, {values.begin(), rest});
    if (!slots_[program_.leading_slot]) define(program_.leading_slot, leading);
    if (!equal(known(program_.leading_slot), leading)) return false;
    values = {rest, values.end()};
  }
  std::vector<const Node*> sizes;
  sizes.reserve(declared.sizes.size());
  for (const Expression& size : declared.sizes) sizes.push_back(&size.root);
  return fit_sizes(sizes, values);
}

bool Solver::fit_sizes(const std::vector<const Node*>& sizes, std::span<const Value> values) {
  if (sizes.size() != values.size()) return false;
  // One size that must wait does not keep the others from binding their symbols.
  std::optional<int> awaited;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    try {
      if (!fit_size(*sizes[axis], values[axis].as_int())) return false;
    } catch (const expr::Unknown& unknown) {
      budget_.spend(kStepsToWait);
      awaited = awaited.value_or(unknown.slot);
    }
  }
  if (awaited) throw expr::Unknown(*awaited);
  return true;
}

/// Solves `size == wanted` for its one open symbol, through `+`, `-` and `*`.
bool Solver::fit_size(const Node& size, std::int64_t wanted) {
  if (is_open_symbol(size)) {
    if (wanted >= 0) define(size.slot, Value(wanted));
    return wanted >= 0;
  }
  const bool linear =
      size.kind == Kind::binary && (size.text == "+" || size.text == "-" || size.text == "*");
  if (!linear || is_open(size.children[0]) == is_open(size.children[1]))
    return equal(value(size), Value(wanted));
  const bool left_open = is_open(size.children[0]);
  const Node& open = size.children[left_open ? 0 : 1];
  const Value other(value(size.children[left_open ? 1 : 0]).as_int());
  const auto apply = [&](std::string_view mark, const Value& a, const Value& b) {
    return expr::apply_binary(mark, a, b, budget_).as_int();
  };
  if (size.text == "+") return fit_size(open, apply("-", Value(wanted), other));
  if (size.text == "-") return fit_size(open, apply(left_open ? "+" : "-", other, Value(wanted)));
  if (other.as_int() == 0) return wanted == 0;
  return apply("%", Value(wanted), other) == 0 && fit_size(open, apply("//", Value(wanted), other));
}

bool Solver::define_tensor(std::size_t tensor, const Value& shape) {
  if (shape.type() != Type::tuple)
    throw expr::Fault(fmt::format("a shape is a tuple, not {}", repr(shape)));
  const Shape sizes = shape.as_shape();
  if (std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0; })) {
    throw expr::Fault(fmt::format("the shape {} has a negative size", repr(shape)));
  }
  if (!slots_[tensor] && program_.tensors[tensor].present)
    throw expr::Unknown(static_cast<int>(tensor));
  define(static_cast<int>(tensor), Value::tensor(sizes, *dtypes_[tensor]));
  return true;
}

void Solver::define(int slot, Value value) {
  slots_[slot] = std::move(value);
  changed_ = true;
}

bool Solver::is_open_symbol(const Node& node) const {
  return node.kind == Kind::name && node.slot >= program_.first_symbol && is_open(node);
}

bool Solver::is_open(const Node& node) const {
  if (node.kind == Kind::name) return expr::is_pending(slots_[node.slot]);
  return std::ranges::any_of(node.children, [&](const Node& child) { return is_open(child); });
}

}  // namespace poolcheck::spec
