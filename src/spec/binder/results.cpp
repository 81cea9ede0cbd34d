// Solves the shapes, evaluates the roofline, and fills in the Binding.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "spec/binder/binder.hpp"
#include "spec/binder/domains.hpp"
#include "spec/expr/operators.hpp"
#include "spec/parametric/costs.hpp"

namespace poolcheck::spec {
namespace {

using expr::Value;

bool fits_in_64_bits(const TensorDesc& tensor) {
  std::int64_t bytes = info(tensor.dtype).bytes;
  return std::ranges::none_of(tensor.shape, [&](std::int64_t size) {
    return __builtin_mul_overflow(bytes, std::max<std::int64_t>(size, 1), &bytes);
  });
}

}  // namespace

void Binder::solve() {
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    if (shapes_[i]) {
      slots_[i] = Value::tensor(*shapes_[i], *dtypes_[i]);
    } else if (row_ && std::ranges::count(row_->passed, i) > 0) {
      slots_[i] = expr::shapeless_tensor();
    } else if (i < op_.inputs.size() && op_.inputs[i].optional && !program_.tensors[i].present) {
      slots_[i] = Value();
    }
  }
  if (program_.faulty_rules)
    doubt({"not-checked", op_.rules_location,
           "the rules have errors; `poolcheck validate` shows them"});
  Solver solver(op_, dtypes_, slots_, budget_);
  if (std::optional<Objection> objection = solver.solve()) {
    // Running out of steps or bits is not the spec's refusal.
    if (objection->code == "limit-exceeded") {
      doubt_ = std::move(objection);
    } else {
      refuse(std::move(*objection));
    }
  }
  const std::optional<int> index =
      row_ && solver.undecided() ? solver.awaited_index() : std::nullopt;
  if (index && !program_.faulty_rules) {
    refuse({"missing-param", op_.rules_location,
            fmt::format("the index '{}' has no value", program_.names[*index])});
  }
  for (std::size_t i = 0; i < shapes_.size(); ++i) collect(i);
  if (solver.undecided()) doubt(*solver.undecided());
}

std::string Binder::open_size(const TensorForm& tensor) const {
  if (!tensor.shape) return "";
  for (const Expression& size : tensor.shape->sizes) {
    if (size.root.kind == expr::Kind::name && !slots_[size.root.slot])
      return fmt::format(", since no rule gives '{}'", size.root.text);
  }
  return "";
}

void Binder::collect(std::size_t index) {
  const TensorSpec& spec = tensor_at(op_, index);
  const bool input = index < op_.inputs.size();
  if (expr::is_pending(slots_[index])) {
    if (input) result_.call.inputs[index].present = false;
    if (input && !row_ && !program_.faulty_rules) {
      return refuse(
          {"missing-shape", spec.location, fmt::format("the input '{}' is required", spec.name)});
    }
    return doubt({input ? "missing-shape" : "no-output-shape",
                  spec.location,
                  fmt::format("nothing determines the shape of '{}'{}", spec.name,
                              input ? "" : open_size(program_.tensors[index])),
                  {spec.name}});
  }
  TensorDesc& tensor = input ? result_.call.inputs[index]
                             : result_.outputs.emplace_back(TensorDesc{.name = spec.name});
  tensor.dtype = *dtypes_[index];
  tensor.present = slots_[index]->type() == expr::Type::tensor;
  if (!tensor.present) return;
  tensor.shape = slots_[index]->tensor_shape().as_shape();
  if (!fits_in_64_bits(tensor)) {
    refuse({"limit-exceeded",
            spec.location,
            fmt::format("the bytes of '{}' do not fit in a 64-bit integer", spec.name),
            {spec.name}});
  }
}

std::int64_t Binder::amount(const Expression& formula, std::string_view what) {
  const Value value = expr::evaluate(formula.root, slots_, budget_);
  if (!value.is_number() || value.type() == expr::Type::boolean ||
      !std::isfinite(value.as_real()) || value.as_real() < 0) {
    throw expr::Error(
        fmt::format("{} must be a finite number that is not negative, not {}", what, repr(value)),
        formula.root.span);
  }
  try {
    return value.is_int() ? value.as_int() : expr::truncated(value.as_real());
  } catch (const expr::Fault& fault) {
    throw expr::Error(fault.what(), formula.root.span, "", fault.past_limit);
  }
}

std::optional<Objection> Binder::predict() {
  if (!program_.roofline) {
    return Objection{
        "not-checked", op_.flops_location,
        program_.unknown_func.empty()
            ? "the roofline has errors; `poolcheck validate` shows them"
            : fmt::format("the roofline is the Python function {}", program_.unknown_func)};
  }
  const Roofline& roofline = *program_.roofline;
  const bool needs_tensors = roofline.function || !roofline.bytes;
  if (needs_tensors && result_.outcome != Outcome::accepted)
    return Objection{"not-checked", op_.flops_location, "the call is not accepted"};
  const Expression* current = nullptr;
  try {
    if (roofline.function) {
      result_.predicted = roofline.function(op_, result_);
      return std::nullopt;
    }
    for (const Roofline::Var& var : roofline.vars)
      slots_[var.slot] = expr::evaluate((current = &var.value)->root, slots_, budget_);
    const std::int64_t flops = amount(*(current = &roofline.flops), "'flops'");
    result_.predicted = {flops, roofline.bytes ? amount(*(current = &*roofline.bytes), "'bytes'")
                                               : parametric::derived_bytes(op_, result_)};
    return std::nullopt;
  } catch (const expr::Fault& fault) {
    // The function may be of another revision than the entry.
    return Objection{"not-checked", op_.flops_location,
                     fmt::format("the roofline's function cannot be evaluated: {}", fault.what())};
  } catch (const expr::Unknown& unknown) {
    return Objection{"not-checked", current->location,
                     fmt::format("nothing determines '{}'", program_.names[unknown.slot])};
  } catch (const expr::Error& error) {
    return Objection{error.past_limit ? "limit-exceeded" : "formula-error",
                     current->locate(*op_.source, error.span),
                     fmt::format("the roofline cannot be evaluated: {}", error.what())};
  }
}

bool Binder::holds(const Expression& condition) {
  try {
    return expr::evaluate(condition.root, slots_, budget_).truthy();
  } catch (const std::exception&) {
    return false;
  }
}

void Binder::collect_domains() {
  Domains domains = evaluate_domains(program_, result_.call.inputs, slots_, budget_);
  result_.domains = std::move(domains.of_inputs);
  if (!domains.objection) return;
  if (domains.objection->code == "limit-exceeded") return doubt(std::move(*domains.objection));
  refuse(std::move(*domains.objection));
}

void Binder::collect_facts() {
  for (int slot = program_.first_symbol; slot < program_.end_of_symbols; ++slot) {
    if (auto value = slots_[slot] ? expr::to_literal(*slots_[slot]) : std::nullopt)
      result_.symbols.emplace(program_.names[slot], std::move(*value));
  }
  for (std::size_t i = 0; i < op_.inputs.size(); ++i) {
    const std::optional<Expression>& condition = program_.tensors[i].written;
    result_.written.push_back(op_.inputs[i].mutated && result_.call.inputs[i].present &&
                              (!condition || holds(*condition)));
  }
  for (std::size_t i = 0; i < program_.deliberate.size() && !result_.deliberate; ++i) {
    if (holds(program_.deliberate[i])) result_.deliberate = i;
  }
  for (std::size_t i = 0; i < program_.waivers.size(); ++i) {
    if (!program_.waivers[i] || holds(*program_.waivers[i])) result_.waived.push_back(i);
  }
}

Binding Binder::finish() {
  check_dtypes();
  solve();
  result_.domains.resize(op_.inputs.size());
  if (!refusal_ && !doubt_) {
    if (row_) lay_out(op_.workloads[row_ - program_.rows.data()]);
    if (!tensors_only_) collect_domains();
  }
  collect_facts();
  result_.only_param_types = wrong_type_ && !refusal_ && !doubt_;
  if (wrong_type_) refusal_ = std::move(wrong_type_);
  result_.outcome = refusal_ ? Outcome::rejected : doubt_ ? Outcome::unbound : Outcome::accepted;
  std::optional<Objection> objection = refusal_ ? refusal_ : doubt_;
  if (!tensors_only_ && (row_ || !objection)) {
    std::optional<Objection> no_prediction = predict();
    // A formula's own fault matters more than a tensor that it does not need.
    const bool faulty = no_prediction && no_prediction->code != "not-checked";
    if (!objection || (faulty && !refusal_ && objection->code != "limit-exceeded"))
      objection = std::move(no_prediction);
  }
  if (objection) {
    result_.code = objection->code;
    result_.location = std::move(objection->location);
    result_.reason = std::move(objection->reason);
    result_.subjects = std::move(objection->subjects);
  }
  return std::move(result_);
}

}  // namespace poolcheck::spec
