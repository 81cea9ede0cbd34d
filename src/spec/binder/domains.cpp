#include "spec/binder/domains.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/parametric/generators.hpp"

namespace poolcheck::spec {
namespace {

using expr::Value;

/// Why no values of the input lie in the domain, or "".
std::string why_empty(const ValueDomain& domain, const TensorDesc& input) {
  if (std::ranges::count(input.shape, 0) > 0) return "";
  const std::int64_t length = input.shape.empty() ? 1 : input.shape.back();
  if (domain.kind == ValueKind::range && !(domain.low <= domain.high))
    return fmt::format("values from {} to {}", domain.low, domain.high);
  if (domain.kind == ValueKind::index && !domain.sentinel &&
      domain.size < (domain.distinct ? length : 1)) {
    return fmt::format("{} {}indices below {}", length, domain.distinct ? "distinct " : "",
                       domain.size);
  }
  const std::int64_t segments = length - 1;
  if (domain.kind == ValueKind::offsets &&
      (domain.size < (domain.allow_empty ? 0 : segments) || (segments == 0 && domain.size > 0))) {
    return fmt::format("the offsets of {} segments from 0 to {}", segments, domain.size);
  }
  return "";
}

class DomainEvaluator {
 public:
  DomainEvaluator(const Program& program, const std::vector<TensorDesc>& inputs,
                  const expr::Slots& slots, expr::Budget& budget)
      : program_(program), inputs_(inputs), slots_(slots), budget_(budget) {}

  Domains evaluate() {
    result_.of_inputs.resize(inputs_.size());
    // A requirement may read the values of a later input.
    for (const auto step : {&DomainEvaluator::fill, &DomainEvaluator::check}) {
      for (std::size_t i = 0; i < inputs_.size() && !result_.objection; ++i) {
        if (program_.tensors[i].values && inputs_[i].present) attempt(step, i);
      }
    }
    return std::move(result_);
  }

 private:
  using Step = void (DomainEvaluator::*)(std::size_t input, const ValueForm& form);

  void attempt(Step step, std::size_t input) {
    const auto failed = [&](bool past_limit, const char* cause) {
      object(input, past_limit ? "limit-exceeded" : "rule-violated",
             fmt::format("has values that cannot be evaluated: {}", cause));
    };
    try {
      (this->*step)(input, *program_.tensors[input].values);
    } catch (const expr::Unknown& unknown) {
      object(input, "missing-param",
             fmt::format("has values that depend on '{}', which nothing gives",
                         program_.names[unknown.slot]));
    } catch (const expr::Error& error) {
      failed(error.past_limit, error.what());
    } catch (const expr::Fault& fault) {
      failed(fault.past_limit, fault.what());
    }
  }

  void object(std::size_t input, std::string_view code, const std::string& clause) {
    result_.objection = {code,
                         program_.tensors[input].values->location,
                         fmt::format("'{}' {}", inputs_[input].name, clause),
                         {inputs_[input].name}};
  }

  Value value(const Expression& bound) { return expr::evaluate(bound.root, slots_, budget_); }

  /// An input's name stands for its values.
  std::vector<Value> arguments(const Expression& call) {
    std::vector<Value> values;
    for (const expr::Node& argument : call.root.children) {
      if (argument.kind != expr::Kind::name || argument.slot >= std::ssize(inputs_)) {
        values.push_back(expr::evaluate(argument, slots_, budget_));
        continue;
      }
      const std::optional<ValueDomain>& other = result_.of_inputs[argument.slot];
      if (!other || other->kind != ValueKind::given) throw expr::Unknown(argument.slot);
      values.push_back(Value::tuple_of(other->values));
    }
    return values;
  }

  void fill(std::size_t input, const ValueForm& form) {
    ValueDomain domain = form.generator ? generated(form) : form.domain;
    if (form.low) domain.low = value(*form.low).as_real();
    if (form.high) domain.high = value(*form.high).as_real();
    if (form.size) domain.size = value(*form.size).as_int();
    const Value sentinel = form.sentinel ? value(*form.sentinel) : Value();
    if (sentinel.type() != expr::Type::none) domain.sentinel = sentinel.as_int();
    if (const std::string why = why_empty(domain, inputs_[input]); !why.empty())
      object(input, "rule-violated", "cannot hold " + why);
    result_.of_inputs[input] = std::move(domain);
  }

  /// A call that lacks the generator's lengths may hold any values that `requires` allows, if that
  /// is one condition on this input alone.
  ValueDomain generated(const ValueForm& form) {
    try {
      return parametric::generators()[form.generator->root.slot].make(arguments(*form.generator));
    } catch (const expr::Unknown&) {
      if (form.requirements.size() != 1) throw;
      const std::string& name = form.requirements[0].root.text;
      const std::string& generator = form.generator->root.text;
      const bool unstructured = generator == "as_tensor" || generator == "packed_positions";
      if (name != "prefix_offsets" && !(name == "in_range" && unstructured)) throw;
      const std::vector<Value> bounds = arguments(form.requirements[0]);
      if (name == "prefix_offsets") return {.kind = ValueKind::offsets, .size = bounds[0].as_int()};
      return {
          .kind = ValueKind::range, .low = bounds[0].as_real(), .high = bounds[1].as_real() - 1};
    }
  }

  void check(std::size_t input, const ValueForm& form) {
    const ValueDomain& domain = *result_.of_inputs[input];
    if (domain.kind != ValueKind::given) return;
    for (const Expression& requirement : form.requirements) {
      const auto holds = parametric::requirements()[requirement.root.slot].holds;
      if (holds(domain.values, arguments(requirement))) continue;
      const auto shown = std::min<std::ptrdiff_t>(std::ssize(domain.values), 64);
      return object(
          input, "rule-violated",
          fmt::format("holds {}, which does not meet `{}`",
                      repr(Value::tuple_of({domain.values.begin(), domain.values.begin() + shown})),
                      requirement.text.value));
    }
  }

  const Program& program_;
  const std::vector<TensorDesc>& inputs_;
  const expr::Slots& slots_;
  expr::Budget& budget_;
  Domains result_;
};

}  // namespace

Domains evaluate_domains(const Program& program, const std::vector<TensorDesc>& inputs,
                         const expr::Slots& slots, expr::Budget& budget) {
  return DomainEvaluator(program, inputs, slots, budget).evaluate();
}

}  // namespace poolcheck::spec
