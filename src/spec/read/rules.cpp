#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "spec/expr/evaluate.hpp"
#include "spec/expr/functions.hpp"
#include "spec/read/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

using expr::Kind;
using expr::Node;

/// Calls `visit(name)` on each name that stands for a number, not on `x` in `x.shape`.
template <class Visit>
void each_bare_name(const Node& node, const Visit& visit) {
  if (node.kind == Kind::name) visit(node);
  if (node.kind == Kind::attribute || node.kind == Kind::compare) return;
  for (const Node& child : node.children) each_bare_name(child, visit);
}

/// Calls `visit(equation)` on each equation of a rule that is in a place to define something.
template <class Visit>
void each_equation(const Node& rule, const Visit& visit) {
  if (rule.is_equation()) visit(rule);
  if (rule.kind == Kind::logical_or) each_equation(rule.children.back(), visit);
  if (rule.kind == Kind::conditional) {
    each_equation(rule.children[0], visit);
    each_equation(rule.children[2], visit);
  }
  if (rule.kind != Kind::logical_and) return;
  for (const Node& part : rule.children) each_equation(part, visit);
}

/// The names of rules and shapes: which there are, and whether each is well used.
class Scope {
 public:
  explicit Scope(Reader& reader) : reader_(reader), program_(reader.program) {}

  /// The sizes of `shape`s, the names in an input's shape equation, and `name == ...`.
  void declare_symbols() {
    for (const TensorForm& tensor : program_.tensors) {
      if (!tensor.shape) continue;
      for (const Expression& size : tensor.shape->sizes) declare_sizes(size, size.root);
    }
    for (const Expression& rule : program_.rules) {
      each_equation(rule.root, [&](const Node& equation) {
        const Node& left = equation.children[0];
        if (left.is_shape_of_name() && is_input(left.children[0].text) &&
            equation.children[1].kind == Kind::display) {
          declare_sizes(rule, equation.children[1]);
        }
      });
    }
    for (const Expression& rule : program_.rules) {
      each_equation(rule.root, [&](const Node& equation) {
        const Node& left = equation.children[0];
        if (left.kind != Kind::name || lookup(left, false)) return;
        if (declare(left.text))
          definitions_.emplace_back(left.text, rule.locate(reader_.source, left.span));
      });
    }
  }

  /// Reports each unknown name once. False if the expression cannot be evaluated.
  bool resolve(Expression& expression) {
    const expr::Unresolved unresolved =
        resolve_names(reader_, expression, [&](const Node& name, bool as_tensor) {
          const std::optional<int> slot = lookup(name, as_tensor);
          if (slot) ++uses_[*slot];
          return slot;
        });
    for (const Node* name : unresolved.names) {
      if (!reported_.insert(name->text).second || reader_.may_be_lost(name->text)) continue;
      reader_.report(
          "unbound-name", expression.locate(reader_.source, name->span),
          fmt::format("'{}' is not a tensor, a param or a shape symbol", name->text),
          unbound_fix(
              name->text, program_.names,
              reader_.op.dialect == Dialect::parametric
                  ? "declare it in 'forall', 'params' or 'let'"
                  : fmt::format("declare it, or define it with a rule \"{} == ...\"", name->text)));
    }
    return unresolved.names.empty() && unresolved.misuses.empty();
  }

  /// `kernel_sise == 3` reads as a condition, but defines a name that nothing uses.
  bool check_definitions(const Fields& entry) {
    bool clean = true;
    for (const auto& [name, where] : definitions_) {
      if (uses_[*program_.symbol_slot(name)] > 1 || reader_.may_be_lost(name) ||
          mentions(entry["check"], name))
        continue;
      if (reader_.options.bind_shape_symbols && mentions(entry["roofline"], name)) continue;
      std::vector<std::string> others = program_.names;
      std::erase_if(others, [&](const std::string& other) {
        return std::ranges::count(definitions_, other, &Definition::first) > 0;
      });
      if (const std::optional<std::string> meant = closest(name, others)) {
        reader_.report("unbound-name", where,
                       fmt::format("'{}' is not a tensor, a param or a shape symbol", name),
                       fmt::format("did you mean '{}'?", *meant));
        clean = false;
      } else {
        reader_.report(
            "unused-definition", where,
            fmt::format("this rule checks nothing: it defines '{}', which no rule or shape uses",
                        name),
            "correct the name, or remove the rule");
      }
    }
    return clean;
  }

  /// A misspelt param in a shape is a new symbol, which fits any size.
  void check_sizes() {
    // Shorter names are often one letter apart on purpose.
    constexpr std::size_t kShortest = 6;
    const std::vector<std::string> params(program_.names.begin() + program_.first_param(),
                                          program_.names.begin() + program_.first_symbol);
    for (const auto& [name, where] : sizes_) {
      const std::optional<int> slot = program_.symbol_slot(name);
      if (name.size() < kShortest || !slot || uses_[*slot] > 1) continue;
      if (const std::optional<std::string> meant = closest(name, params)) {
        reader_.report("unused-definition", where,
                       fmt::format("'{}' appears nowhere else, so it fits any size", name),
                       fmt::format("did you mean the param '{}'?", *meant));
      }
    }
  }

  /// Reports an output's size that nothing else mentions, and an output that no rule mentions.
  bool check_outputs(const yaml::Node* workloads) {
    const int errors = reader_.errors();
    for (std::size_t i = reader_.op.inputs.size(); i < program_.tensors.size(); ++i) {
      TensorForm& output = program_.tensors[i];
      if (output.shape) {
        for (const Expression& size : output.shape->sizes) check_output_size(size, workloads);
      } else if (uses_[static_cast<int>(i)] == 0) {
        output.shapeless = true;
        reader_.report("no-output-shape", tensor_at(reader_.op, i).location,
                       fmt::format("nothing gives the output '{}' a shape", output.name),
                       fmt::format("add 'shape:', or a rule \"{}.shape == ...\"", output.name));
      }
    }
    return reader_.errors() == errors;
  }

  void check_clashes() {
    for (int tensor = 0; tensor < program_.first_param(); ++tensor) {
      const std::string& name = program_.names[tensor];
      const std::optional<int> symbol = program_.symbol_slot(name);
      if (!symbol) continue;
      const std::optional<Location> use = first_use_in_rules(*symbol);
      const Location& declared = tensor_at(reader_.op, tensor).location;
      reader_.report(
          "name-clash", use.value_or(declared),
          fmt::format("'{}' is both a tensor (line {}) and a shape symbol{}", name, declared.line,
                      use ? ", so Python takes the tensor where this rule means the size" : ""),
          "rename the tensor or the symbol", use ? Severity::error : Severity::warning);
    }
  }

 private:
  using Definition = std::pair<std::string, Location>;

  [[nodiscard]] bool is_input(std::string_view name) const {
    return program_.slot(name, 0, static_cast<int>(reader_.op.inputs.size())).has_value();
  }

  [[nodiscard]] std::optional<int> lookup(const Node& name, bool as_tensor) const {
    const std::optional<int> declared = program_.slot(name.text, 0, program_.first_symbol);
    if (declared && as_tensor) return declared;
    const std::optional<int> symbol = program_.symbol_slot(name.text);
    return symbol ? symbol : declared;
  }

  /// False if the name has a meaning already.
  bool declare(const std::string& name) {
    if (program_.param_slot(name) || program_.symbol_slot(name) || expr::type_named(name))
      return false;
    program_.end_of_symbols = program_.add_slot(name) + 1;
    return true;
  }

  void declare_sizes(const Expression& whole, const Node& sizes) {
    each_bare_name(sizes, [&](const Node& name) {
      if (declare(name.text))
        sizes_.emplace_back(name.text, whole.locate(reader_.source, name.span));
    });
  }

  void check_output_size(const Expression& size, const yaml::Node* workloads) {
    each_bare_name(size.root, [&](const Node& name) {
      if (name.slot < program_.first_symbol || uses_[name.slot] > 1 ||
          reader_.may_be_lost(name.text))
        return;
      const auto gives = [&](const yaml::NodePtr& row) { return row->find(name.text) != nullptr; };
      if (workloads && std::ranges::any_of(workloads->items, gives)) return;
      reader_.report("unbound-name", size.locate(reader_.source, name.span),
                     fmt::format("no input or rule gives the size '{}'", name.text),
                     did_you_mean(name.text, program_.names,
                                  fmt::format("add a rule \"{} == ...\"", name.text)));
    });
  }

  [[nodiscard]] std::optional<Location> first_use_in_rules(int slot) const {
    std::optional<Location> use;
    for (const Expression& rule : program_.rules) {
      expr::walk(rule.root, [&](const Node& node) {
        if (!use && node.kind == Kind::name && node.slot == slot)
          use = rule.locate(reader_.source, node.span);
      });
    }
    return use;
  }

  Reader& reader_;
  Program& program_;
  std::vector<Definition> definitions_;
  std::vector<Definition> sizes_;
  std::map<int, int> uses_;
  std::set<std::string> reported_;
};

/// Notes, for each param, the strings in the comparisons that name it.
void gather_choices(OpSpec& op, const Program& program, const Node& rule) {
  expr::walk(rule, [&](const Node& name) {
    if (name.kind != Kind::name || name.slot < program.first_param() ||
        name.slot >= program.first_symbol)
      return;
    ParamSpec& param = op.params[name.slot - program.first_param()];
    expr::walk(rule, [&](const Node& node) {
      if (node.kind != Kind::constant || node.constant.type() != expr::Type::string) return;
      const std::string& word = node.constant.as_string();
      if (param.type.admits({word}) && std::ranges::count(param.choices, word) == 0)
        param.choices.push_back(word);
    });
  });
}

void parse_rules(Reader& reader, const Fields& signature) {
  std::vector<Expression>& rules = reader.program.rules;
  for (const yaml::Entry& entry : reader.entries(signature["static_dims"], "'static_dims'")) {
    const std::optional<Expression> size = reader.expression(entry.value.get(), "a static dim");
    if (!size || !reader.check_name(entry.key)) continue;
    // A static dim is declared for the op's own use, so it need not appear in another rule.
    if (!reader.program.slot(entry.key.value, 0, reader.program.end_of_symbols)) {
      reader.program.end_of_symbols = reader.program.add_slot(entry.key.value) + 1;
    }
    const std::string rule = fmt::format("{} == ({})", entry.key.value, size->text.value);
    if (auto parsed = reader.generated(rule, size->location)) rules.push_back(std::move(*parsed));
  }
  std::map<std::string, int> lines;
  for (const yaml::NodePtr& item : reader.items(signature["shape_rules"], "'shape_rules'")) {
    std::optional<Expression> rule = reader.expression(item.get(), "a rule");
    if (!rule) continue;
    const auto [first, added] = lines.try_emplace(rule->text.value, rule->location.line);
    if (!added) {
      reader.report(
          "duplicate-rule", rule->location,
          fmt::format("this rule repeats the one on line {}", first->second),
          "if it was copied for another axis or tensor, change its names; else remove it");
    } else if (is_misparsed(reader, *rule)) {
      reader.lose(*item);
    } else {
      rules.push_back(std::move(*rule));
    }
  }
}

}  // namespace

void read_rules(Reader& reader, const Fields& signature, const Fields& entry) {
  Program& program = reader.program;
  const int errors = reader.errors();
  parse_rules(reader, signature);
  Scope scope(reader);
  scope.declare_symbols();
  bool sound = reader.errors() == errors && !program.faulty_rules;
  for (TensorForm& tensor : program.tensors) {
    for (std::optional<Expression>* condition : {&tensor.present, &tensor.written}) {
      if (!*condition || scope.resolve(**condition)) continue;
      condition->reset();
      sound = false;
    }
    if (!tensor.shape) continue;
    if (!std::ranges::all_of(tensor.shape->sizes,
                             [&](Expression& size) { return scope.resolve(size); })) {
      tensor.shape.reset();
      sound = false;
    }
  }
  std::vector<Expression> kept;
  for (Expression& rule : program.rules) {
    if (scope.resolve(rule)) {
      gather_choices(reader.op, program, rule.root);
      kept.push_back(std::move(rule));
    } else {
      sound = false;
    }
  }
  program.rules = std::move(kept);
  scope.check_clashes();
  program.faulty_rules =
      !(sound && scope.check_definitions(entry) && scope.check_outputs(entry["workloads"]));
  if (!program.faulty_rules) scope.check_sizes();
  program.leading_slot = program.add_slot("...");
  name_axes(reader);
}

bool resolve_value(Reader& reader, Expression& value) { return Scope(reader).resolve(value); }

bool resolve_condition(Reader& reader, Expression& condition) {
  return !is_misparsed(reader, condition) && resolve_value(reader, condition);
}

}  // namespace poolcheck::spec
