#include "cases/solver/trace.hpp"

#include <algorithm>
#include <utility>

#include "spec/program.hpp"

namespace poolcheck::cases {
namespace {

namespace expr = spec::expr;
using expr::Kind;
using expr::Node;
using expr::Relation;
using expr::Type;
using expr::Value;
using Op = Term::Op;

/// For a size that only an input of the wrong rank has.
constexpr std::int64_t kAnySize = 3;

bool holds_place(const Tie& tie, const Term* term) {
  return term->is_place() && std::ranges::count(tie, *term->place) > 0;
}

bool depends_on(const Term* term, const Tie& tie) {
  return std::ranges::any_of(term->sources(),
                             [&](const Term* source) { return holds_place(tie, source); });
}

}  // namespace

/// A tensor's presence or declared shape, or a rule.
struct Trace::Goal {
  std::size_t tensor = 0;
  const Node* rule = nullptr;
  bool is_presence = false;
};

Trace::Trace(const spec::OpSpec& op, const spec::Binding& binding)
    : op_(op), terms_(op.program->names.size()), tensors_(binding.call.inputs) {
  const spec::Program& program = *op.program;
  for (const spec::TensorSpec& output : op.outputs) {
    const auto found = std::ranges::find(binding.outputs, output.name, &TensorDesc::name);
    tensors_.push_back(found == binding.outputs.end() ? TensorDesc{} : *found);
  }
  name_call(binding.call);

  std::vector<Goal> goals;
  const auto add_shapes = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const spec::TensorForm& form = program.tensors[i];
      if (form.present) goals.push_back({i, &form.present->root, /*is_presence=*/true});
      if (form.shape) goals.push_back({i});
    }
  };
  add_shapes(0, op.inputs.size());
  for (const spec::Expression& rule : program.rules) goals.push_back({.rule = &rule.root});
  add_shapes(op.inputs.size(), program.tensors.size());
  const auto open_names = [&] { return std::ranges::count(terms_.names, nullptr); };
  for (std::int64_t before = -1; !goals.empty() && before != open_names();) {
    before = open_names();
    std::erase_if(goals, [&](const Goal& goal) {
      const Term* requirement = attempt(goal);
      if (requirement == nullptr) return false;
      std::ranges::copy(std::exchange(terms_.broadcasts, {}), std::back_inserter(requirements_));
      requirements_.push_back(requirement);
      return true;
    });
  }

  for (Term::Parts left = requirements_; !left.empty();) {
    const Term* term = left.back();
    left.pop_back();
    if (!term->holds()) continue;
    if (term->op == Op::all) std::ranges::copy(term->parts, std::back_inserter(left));
    if (term->op == Op::any) left.push_back(*std::ranges::find_if(term->parts, &Term::holds));
    if (term->op != Op::compare || term->relation != Relation::eq) continue;
    const Term* first = term->parts[0];
    const Term* second = term->parts[1];
    if (first->is_integer()) equations_.push_back(term);
    if (!first->value.is_sequence()) continue;
    const Term::Parts others = terms_.items(second);
    std::size_t item = 0;
    for (const Term* own : terms_.items(first)) {
      left.push_back(terms_.compare(Relation::eq, own, others[item++]));
    }
  }
}

void Trace::name_call(const Call& call) {
  const spec::Program& program = *op_.program;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const auto held = [&](int item) {
      return terms_.placed(value_at(call, Place::of_input(i, item)), Place::of_input(i, item));
    };
    const Place presence = Place::of_input(i, Place::kPresence);
    terms_.names[i] = !call.inputs[i].present
                          ? terms_.placed({}, presence)
                          : terms_.tensor(held(Place::kWhole), held(Place::kDtype), presence);
  }
  for (std::size_t i = 0; i < call.params.size(); ++i) {
    define(*program.param_slot(call.params[i].name),
           terms_.placed(call.params[i].value, Place::of_param(i)));
  }
  for (std::size_t i = 0; i < call.symbols.size(); ++i) {
    if (const std::optional<int> slot = program.symbol_slot(call.symbols[i].name)) {
      define(*slot, terms_.placed(call.symbols[i].value, {Place::Owner::symbol, i}));
    }
  }
}

const Term* Trace::attempt(const Goal& goal) try {
  if (goal.is_presence) return fit_presence(goal.tensor, *goal.rule);
  if (goal.rule != nullptr) return satisfy(*goal.rule);
  return fit_shape(goal.tensor, *op_.program->tensors[goal.tensor].shape);
} catch (const TermBuilder::Open&) {
  return nullptr;
} catch (const TermBuilder::Failed& failed) {
  return failed.term;
}

const Term* Trace::satisfy(const Node& rule) {
  const std::vector<Node>& parts = rule.children;
  if (rule.is_equation()) {
    const Term* equation = equate(parts[0], parts[1]);
    terms_.decisions.push_back({&rule, 0, equation});
    return equation;
  }
  if (rule.kind == Kind::conditional) {
    const Term* condition = terms_.evaluate(parts[1]);
    terms_.decisions.push_back({&rule, 0, condition});
    const Term* taken = satisfy(parts[condition->holds() ? 0 : 2]);
    // The other branch might hold.
    return terms_.any({taken, condition->holds() ? terms_.negation(condition) : condition});
  }
  if (rule.kind != Kind::logical_and && rule.kind != Kind::logical_or) return terms_.evaluate(rule);
  const bool is_or = rule.kind == Kind::logical_or;
  Term::Parts done;
  for (const Node& part : parts) {
    const bool is_guard = is_or && &part != &parts.back();
    try {
      done.push_back(is_guard ? terms_.evaluate(part) : satisfy(part));
    } catch (const TermBuilder::Failed& failed) {
      done.push_back(failed.term);
      break;
    }
    if (done.back()->holds() == is_or) break;
  }
  if (!is_or) return terms_.all(std::move(done));
  terms_.decisions.push_back({&rule, 0, terms_.any(std::move(done))});
  return terms_.decisions.back().term;
}

const Term* Trace::equate(const Node& left, const Node& right) {
  for (const auto& [own, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
    if (!terms_.is_open(*own)) continue;
    if (own->kind == Kind::name) return define(own->slot, terms_.evaluate(*other));
    if (own->is_shape_of_name()) {
      return define_tensor(own->children[0].slot, terms_.evaluate(*other));
    }
    if (own->kind != Kind::display || !other->is_shape_of_name()) continue;
    std::vector<const Node*> sizes;
    sizes.reserve(own->children.size());
    for (const Node& size : own->children) sizes.push_back(&size);
    return fit_sizes(sizes, terms_.evaluate(*other), 0);
  }
  const Term* first = terms_.evaluate(left);
  return terms_.compare(Relation::eq, first, terms_.evaluate(right));
}

const Term* Trace::fit_presence(std::size_t tensor, const Node& condition) {
  const Term* wanted = terms_.evaluate(condition);
  const Term* none = terms_.constant({});
  if (tensor >= op_.inputs.size()) {
    return wanted->holds() ? wanted : define(static_cast<int>(tensor), none);
  }
  const Term* given = terms_.compare(Relation::is_not, terms_.names[tensor], none);
  return terms_.any(
      {terms_.all({given, wanted}), terms_.all({terms_.negation(given), terms_.negation(wanted)})});
}

const Term* Trace::fit_shape(std::size_t tensor, const spec::DeclaredShape& declared) {
  const auto known = [&](std::size_t slot) {
    if (terms_.names[slot] == nullptr) throw TermBuilder::Open();
    return terms_.names[slot];
  };
  const Term* held = terms_.names[tensor];
  const bool absent = (held != nullptr && held->op != Op::tensor) ||
                      (declared.same_as && known(*declared.same_as)->op != Op::tensor);
  if (absent) return terms_.all({});
  if (declared.same_as) {
    const Term* other = terms_.shape(known(*declared.same_as));
    return held == nullptr ? define_tensor(tensor, other)
                           : terms_.compare(Relation::eq, terms_.shape(held), other);
  }
  const int leading = op_.program->leading_slot;
  if (held == nullptr) {
    Term::Parts sizes = declared.any_leading ? known(leading)->parts : Term::Parts();
    for (const spec::Expression& size : declared.sizes) sizes.push_back(terms_.evaluate(size.root));
    return define_tensor(tensor, terms_.sequence(Type::tuple, std::move(sizes)));
  }
  const Term::Parts& given = terms_.shape(held)->parts;
  if (declared.any_leading && terms_.names[leading] == nullptr) {
    const auto count = std::max<std::int64_t>(std::ssize(given) - std::ssize(declared.sizes), 0);
    define(leading, terms_.sequence(Type::tuple, {given.begin(), given.begin() + count}));
  }
  std::vector<const Node*> sizes;
  sizes.reserve(declared.sizes.size());
  for (const spec::Expression& size : declared.sizes) sizes.push_back(&size.root);
  return fit_sizes(sizes, terms_.shape(held),
                   declared.any_leading ? known(leading)->parts.size() : 0);
}

/// `skipped` is the number of axes that `...` stands for.
const Term* Trace::fit_sizes(const std::vector<const Node*>& sizes, const Term* shape,
                             std::size_t skipped) {
  const Term::Parts given = terms_.items(shape);
  const bool same_rank = given.size() == skipped + sizes.size();
  Term::Parts conditions;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    solve_size(*sizes[axis], same_rank ? given[skipped + axis] : terms_.constant(Value(kAnySize)),
               conditions);
  }
  Term::Parts wanted = skipped > 0 ? terms_.names[op_.program->leading_slot]->parts : Term::Parts();
  for (const Node* size : sizes) wanted.push_back(terms_.evaluate(*size));
  conditions.push_back(
      terms_.compare(Relation::eq, shape, terms_.sequence(Type::tuple, std::move(wanted))));
  return terms_.all(std::move(conditions));
}

/// Defines the one open symbol of `size` by undoing `+`, `-` and `*`.
void Trace::solve_size(const Node& size, const Term* wanted, Term::Parts& conditions) {
  if (!terms_.is_open(size)) return;
  const Term* zero = terms_.constant(Value(std::int64_t{0}));
  if (size.kind == Kind::name) {
    define(size.slot, wanted);
    if (!wanted->is_place()) conditions.push_back(terms_.compare(Relation::ge, wanted, zero));
    return;
  }
  if (size.kind != Kind::binary) return;
  const bool left_is_open = terms_.is_open(size.children[0]);
  if (left_is_open == terms_.is_open(size.children[1])) return;
  const Node& open = size.children[left_is_open ? 0 : 1];
  const Term* other = terms_.evaluate(size.children[left_is_open ? 1 : 0]);
  if (size.text == "+") solve_size(open, terms_.binary("-", wanted, other), conditions);
  if (size.text == "-") {
    solve_size(open, terms_.binary(left_is_open ? "+" : "-", other, wanted), conditions);
  }
  if (size.text != "*") return;
  conditions.push_back(terms_.compare(Relation::eq, terms_.binary("%", wanted, other), zero));
  solve_size(open, terms_.binary("//", wanted, other), conditions);
}

/// No kernel need handle a window that does not fit, so each computed size must be at least 1.
const Term* Trace::define_tensor(std::size_t tensor, const Term* shape) {
  const Term* dtype = terms_.constant(Value(std::string(info(tensors_[tensor].dtype).name)));
  const Term::Parts sizes = terms_.items(shape);
  define(static_cast<int>(tensor), terms_.tensor(terms_.sequence(Type::tuple, sizes), dtype));
  const Term* zero = terms_.constant(Value(std::int64_t{0}));
  Term::Parts conditions;
  for (const Term* size : sizes) {
    if (!size->is_place()) conditions.push_back(terms_.compare(Relation::gt, size, zero));
  }
  return terms_.all(std::move(conditions));
}

const Term* Trace::define(int slot, const Term* term) {
  terms_.names[slot] = term;
  return terms_.all({});
}

std::size_t Trace::progress() const {
  return std::ranges::find_if_not(requirements_, &Term::holds) - requirements_.begin();
}

const Term* Trace::violation() const {
  return progress() < requirements_.size() ? requirements_[progress()] : nullptr;
}

std::vector<Tie> Trace::ties() const {
  std::vector<Tie> ties;
  const auto tie_of = [&](const Place& place) {
    if (const Tie* found = tie_with(ties, place)) return found - ties.data();
    ties.push_back({place});
    return std::ssize(ties) - 1;
  };
  for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
    const Term* held = terms_.names[tensor];
    if (held == nullptr || held->op != Op::tensor) continue;
    for (const Term* size : held->parts[0]->parts) {
      if (size->is_place()) tie_of(*size->place);
    }
  }
  for (const Term* equation : equations_) {
    if (!std::ranges::all_of(equation->parts, &Term::is_place)) continue;
    const auto [kept, merged] =
        std::minmax({tie_of(*equation->parts[0]->place), tie_of(*equation->parts[1]->place)});
    if (kept == merged) continue;
    std::ranges::copy(ties[merged], std::back_inserter(ties[kept]));
    std::ranges::sort(ties[kept]);
    ties.erase(ties.begin() + merged);
  }
  return ties;
}

bool Trace::is_determined(const Tie& tie) const {
  return std::ranges::any_of(equations_, [&](const Term* equation) {
    const Term* left = equation->parts[0];
    const Term* right = equation->parts[1];
    if (holds_place(tie, right)) std::swap(left, right);
    return holds_place(tie, left) && !depends_on(right, tie);
  });
}

std::string Trace::symbol_of(const Tie& tie) const {
  const spec::Program& program = *op_.program;
  for (int slot = program.first_symbol; slot < program.end_of_symbols; ++slot) {
    const Term* term = terms_.names[slot];
    if (term != nullptr && holds_place(tie, term) && !program.names[slot].starts_with('_')) {
      return program.names[slot];
    }
  }
  return "";
}

bool Trace::reaches_output(const Tie& tie) const {
  for (std::size_t tensor = op_.inputs.size(); tensor < tensors_.size(); ++tensor) {
    if (terms_.names[tensor] != nullptr && depends_on(terms_.names[tensor], tie)) return true;
  }
  return false;
}

bool Trace::is_read(const Place& axis) const {
  const auto reads = [&](const Term* term) {
    return std::ranges::any_of(term->parts,
                               [&](const Term* part) { return holds_place({axis}, part); });
  };
  return reaches_output({axis}) || std::ranges::any_of(equations_, reads) ||
         std::ranges::any_of(terms_.decisions, reads, &Decision::term);
}

std::vector<Place> Trace::broadcast_axes() const {
  std::vector<Place> axes;
  for (const Term* size : terms_.may_be_one) {
    if (size->is_place() && std::ranges::count(axes, *size->place) == 0) {
      axes.push_back(*size->place);
    }
  }
  return axes;
}

}  // namespace poolcheck::cases
