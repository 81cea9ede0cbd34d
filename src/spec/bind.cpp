#include "spec/bind.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/params.hpp"
#include "spec/domains.hpp"
#include "spec/expr/operators.hpp"
#include "spec/solver.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

using expr::Value;

template <class Spec>
std::string unknown_name(std::string_view what, const std::string& name,
                         const std::vector<Spec>& known) {
  const std::vector<std::string> names = declared_names(known);
  return fmt::format(
      "there is no {} '{}'; {}", what, name,
      did_you_mean(name, names,
                   names.empty() ? "the op has none"
                                 : fmt::format("the op has {}", fmt::join(names, ", "))));
}

bool fits_in_64_bits(const TensorDesc& tensor) {
  std::int64_t bytes = info(tensor.dtype).bytes;
  return std::ranges::none_of(tensor.shape, [&](std::int64_t size) {
    return __builtin_mul_overflow(bytes, std::max<std::int64_t>(size, 1), &bytes);
  });
}

/// One call on its way through the signature, the rules and the roofline.
class Binder {
 public:
  explicit Binder(const OpSpec& op)
      : op_(op),
        program_(*op.program),
        slots_(program_.names.size()),
        shapes_(program_.tensors.size()),
        dtypes_(program_.tensors.size()) {
    result_.call.op = op.name;
    for (const TensorSpec& input : op.inputs) result_.call.inputs.push_back({.name = input.name});
  }

  Binding call(const Call& given) {
    for (const TensorDesc& input : given.inputs) take_input(input);
    take_params(given.params);
    for (const Param& symbol : given.symbols) take_symbol(symbol);
    take_output_dtypes(result_.call.params);
    return finish();
  }

  Binding workload(std::size_t index, Dtype dtype) {
    const Workload& workload = op_.workloads.at(index);
    row_ = &program_.rows.at(index);
    if (row_->malformed)
      refuse({"invalid-value", workload.location,
              "the workload is malformed; `poolcheck validate` says how"});
    shapes_ = row_->shapes;
    dtypes_[program_.carrier] = dtype;
    for (std::size_t i = 0; i < row_->storage.size(); ++i) {
      if (row_->storage[i].dtype) dtypes_[i] = row_->storage[i].dtype;
    }
    for (const auto& [slot, size] : row_->symbols) slots_[slot] = size;
    take_params(workload.params);
    // Where `dtype_combos` ties the outputs to the row's dtype, a mere default does not.
    take_output_dtypes(program_.combos.empty() ? result_.call.params : workload.params);
    return finish();
  }

 private:
  void refuse(Objection objection) {
    if (!refusal_) refusal_ = std::move(objection);
  }
  void doubt(Objection objection) {
    if (!doubt_) doubt_ = std::move(objection);
  }

  void take_input(const TensorDesc& input) {
    const std::optional<int> slot =
        program_.slot(input.name, 0, static_cast<int>(op_.inputs.size()));
    if (!slot)
      return refuse({"unknown-key", op_.location, unknown_name("input", input.name, op_.inputs)});
    if (!input.present) return;
    const Location& where = op_.inputs[*slot].location;
    if (shapes_[*slot])
      return refuse(
          {"duplicate-key", where, fmt::format("the input '{}' is given twice", input.name)});
    if (std::ranges::any_of(input.shape, [](std::int64_t size) { return size < 0; })) {
      refuse({"shape-mismatch", where,
              fmt::format("'{}' has a negative size: [{}]", input.name,
                          fmt::join(input.shape, ", "))});
    }
    check_strides(input, where);
    result_.call.inputs[*slot] = input;
    shapes_[*slot] = input.shape;
    dtypes_[*slot] = input.dtype;
  }

  void take_symbol(const Param& given) {
    result_.call.symbols.push_back(given);
    if (const std::optional<int> slot = program_.symbol_slot(given.name)) {
      slots_[*slot] = Value(given.value);
      return;
    }
    for (std::size_t i = op_.inputs.size(); i < shapes_.size(); ++i) {
      const auto* word = given.value.get<std::string>();
      const auto* sizes = given.value.get<Literal::List>();
      if (word && given.name == program_.names[i] + "_dtype") dtypes_[i] = parse_dtype(*word);
      if (sizes && given.name == program_.names[i] + "_shape")
        shapes_[i] = integers(given.value, sizes->size());
      if (given.name == program_.names[i] + "_dtype" && dtypes_[i]) return;
      if (given.name == program_.names[i] + "_shape" && shapes_[i]) return;
    }
    refuse({"unknown-key", op_.location,
            fmt::format("there is no shape symbol '{}' that can be {:.60}", given.name,
                        to_string(given.value))});
  }

  /// Gives a workload's inputs their strides and offsets.
  void lay_out(const Workload& workload) {
    std::vector<TensorDesc>& inputs = result_.call.inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      TensorDesc& input = inputs[i];
      const Row::Storage& storage = row_->storage[i];
      if (!input.present) continue;
      input.storage_offset = storage.offset;
      if (storage.strides) {
        input.strides = *storage.strides;
        check_strides(input, op_.inputs[i].location);
      } else if (workload.channels_last && input.shape.size() == inputs[0].shape.size()) {
        input.strides = channels_last_strides(input.shape);
      }
    }
  }

  void check_strides(const TensorDesc& input, const Location& where) {
    if (input.strides.empty() || input.strides.size() == input.shape.size()) return;
    refuse({"shape-mismatch",
            where,
            fmt::format("'{}' has {} sizes but {} strides", input.name, input.shape.size(),
                        input.strides.size()),
            {input.name}});
  }

  void take_params(const std::vector<Param>& given) {
    for (const Param& param : given) {
      if (!program_.param_slot(param.name))
        refuse({"unknown-key", op_.location, unknown_name("param", param.name, op_.params)});
    }
    int slot = program_.first_param();
    for (const ParamSpec& param : op_.params) {
      const auto found = std::ranges::find(given, param.name, &Param::name);
      const Literal* value = found != given.end()  ? &found->value
                             : param.default_value ? &*param.default_value
                                                   : nullptr;
      if (value) {
        if (!wrong_type_ && !param.type.admits(*value)) {
          wrong_type_ = {"type-mismatch", param.location, wrong_type(param, *value), {param.name}};
        }
        slots_[slot] = Value(*value);
        result_.call.params.push_back({param.name, *value});
      } else if (row_ && !row_->own_keys.empty()) {
        doubt({"not-checked", param.location, fmt::format("nothing determines '{}'", param.name)});
      } else {
        refuse({"missing-param", param.location,
                fmt::format("the param '{}' is required", param.name)});
      }
      ++slot;
    }
  }

  /// An output with a choice of dtypes takes the one that a param asks for.
  void take_output_dtypes(const std::vector<Param>& params) {
    for (const char* name : {"out_dtype", "dtype"}) {
      const auto param = std::ranges::find(params, name, &Param::name);
      const std::string* word = param != params.end() ? param->value.get<std::string>() : nullptr;
      const std::optional<Dtype> asked =
          word ? parse_dtype(word->substr(word->find('.') + 1)) : std::nullopt;
      for (std::size_t i = op_.inputs.size(); asked && i < dtypes_.size(); ++i) {
        if (!dtypes_[i] && program_.tensors[i].dtype.size() > 1) dtypes_[i] = asked;
      }
    }
  }

  void check_dtypes() {
    const bool listed = program_.combos.empty() || matching_combo(program_, dtypes_);
    std::optional<DtypeFault> fault = first_dtype_fault(op_, program_, dtypes_);
    settle_dtypes(program_, dtypes_);
    if (!fault) fault = first_dtype_fault(op_, program_, dtypes_);
    if (fault) {
      refuse({"dtype-mismatch", program_.tensors[fault->tensor].dtype_location, fault->message});
    } else if (!listed) {
      std::vector<std::string> cells;
      for (const auto& [tensor, dtype] : program_.combos[0]) {
        cells.push_back(fmt::format("{}: {}", program_.names[tensor], info(*dtypes_[tensor]).name));
      }
      refuse({"unlisted-dtypes", program_.combos_location,
              fmt::format("'dtype_combos' has no row {{{}}}", fmt::join(cells, ", "))});
    }
    slots_[program_.elem_bytes_slot] = Value(std::int64_t{info(*dtypes_[program_.carrier]).bytes});
  }

  void solve() {
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      if (shapes_[i]) {
        slots_[i] = Value::tensor(*shapes_[i], *dtypes_[i]);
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
    for (std::size_t i = 0; i < shapes_.size(); ++i) collect(i);
    if (solver.undecided()) doubt(*solver.undecided());
  }

  /// A clause that names the first symbol of the declared shape that has no value.
  [[nodiscard]] std::string open_size(const TensorForm& tensor) const {
    if (!tensor.shape) return "";
    for (const Expression& size : tensor.shape->sizes) {
      if (size.root.kind == expr::Kind::name && !slots_[size.root.slot])
        return fmt::format(", since no rule gives '{}'", size.root.text);
    }
    return "";
  }

  /// Puts a solved tensor in the result.
  void collect(std::size_t index) {
    const TensorSpec& spec = tensor_at(op_, index);
    const bool input = index < op_.inputs.size();
    if (!slots_[index]) {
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

  std::int64_t amount(const Expression& formula, std::string_view what) {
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

  /// Says why, if there is no prediction.
  std::optional<Objection> predict() {
    if (!program_.roofline) {
      return Objection{
          "not-checked", op_.flops_location,
          program_.unknown_func.empty()
              ? "the roofline has errors; `poolcheck validate` shows them"
              : fmt::format("the roofline is the Python function {}", program_.unknown_func)};
    }
    const Roofline& roofline = *program_.roofline;
    const Expression* current = nullptr;
    try {
      for (const Roofline::Var& var : roofline.vars)
        slots_[var.slot] = expr::evaluate((current = &var.value)->root, slots_, budget_);
      const std::int64_t flops = amount(*(current = &roofline.flops), "'flops'");
      result_.predicted = {flops, amount(*(current = &roofline.bytes), "'bytes'")};
      return std::nullopt;
    } catch (const expr::Unknown& unknown) {
      return Objection{"not-checked", current->location,
                       fmt::format("nothing determines '{}'", program_.names[unknown.slot])};
    } catch (const expr::Error& error) {
      return Objection{error.past_limit ? "limit-exceeded" : "formula-error",
                       current->locate(*op_.source, error.span),
                       fmt::format("the roofline cannot be evaluated: {}", error.what())};
    }
  }

  /// A condition that cannot be evaluated for this call does not hold.
  bool holds(const Expression& condition) {
    try {
      return expr::evaluate(condition.root, slots_, budget_).truthy();
    } catch (const std::exception&) {
      return false;
    }
  }

  void collect_domains() {
    for (std::size_t i = 0; i < op_.inputs.size(); ++i) {
      const std::optional<ValueForm>& form = program_.tensors[i].values;
      const TensorDesc& input = result_.call.inputs[i];
      if (!form || !input.present) continue;
      if (auto objection =
              evaluate_domain(*form, input, slots_, budget_, result_.domains[i].emplace()))
        refuse(std::move(*objection));
    }
  }

  /// What the checker asks about a call, beside its tensors.
  void collect_facts() {
    for (int slot = program_.first_symbol; slot < program_.end_of_symbols; ++slot) {
      if (auto value = slots_[slot] ? expr::to_literal(*slots_[slot]) : std::nullopt)
        result_.symbols.emplace(program_.names[slot], std::move(*value));
    }
    for (std::size_t i = 0; i < op_.inputs.size(); ++i)
      result_.written.push_back(op_.inputs[i].mutated && result_.call.inputs[i].present);
    for (std::size_t i = 0; i < program_.deliberate.size() && !result_.deliberate; ++i) {
      if (holds(program_.deliberate[i])) result_.deliberate = i;
    }
    for (std::size_t i = 0; i < program_.waivers.size(); ++i) {
      if (!program_.waivers[i] || holds(*program_.waivers[i])) result_.waived.push_back(i);
    }
  }

  Binding finish() {
    check_dtypes();
    solve();
    result_.domains.resize(op_.inputs.size());
    if (!refusal_ && !doubt_) {
      if (row_) lay_out(op_.workloads[row_ - program_.rows.data()]);
      collect_domains();
    }
    collect_facts();
    result_.only_param_types = wrong_type_ && !refusal_ && !doubt_;
    if (wrong_type_) refusal_ = std::move(wrong_type_);
    result_.outcome = refusal_ ? Outcome::rejected : doubt_ ? Outcome::unbound : Outcome::accepted;
    std::optional<Objection> objection = refusal_ ? refusal_ : doubt_;
    if (row_ || !objection) {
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

  const OpSpec& op_;
  const Program& program_;
  const Row* row_ = nullptr;
  expr::Slots slots_;
  expr::Budget budget_;
  std::vector<std::optional<Shape>> shapes_;
  Dtypes dtypes_;
  std::optional<Objection> wrong_type_;
  std::optional<Objection> refusal_;
  std::optional<Objection> doubt_;
  Binding result_;
};

Binding malformed(const OpSpec& op) {
  return {.reason = "the entry has errors; `poolcheck validate` shows them",
          .location = op.location,
          .call = {.op = op.name},
          .code = "not-checked"};
}

/// Adds to a workload's call what its row says and its inputs and params do not.
void carry_symbols(const OpSpec& op, const Row& row, Binding& binding) {
  const Program& program = *op.program;
  Binding again = Binder(op).call(binding.call);
  const auto carry = [&](const std::string& name, Literal value) {
    binding.call.symbols.push_back({name, std::move(value)});
    again = Binder(op).call(binding.call);
  };
  for (const auto& [slot, value] : row.symbols) {
    const std::string& name = program.names[slot];
    if (!again.symbols.contains(name)) carry(name, binding.symbols.at(name));
  }
  for (std::size_t i = 0; i < binding.outputs.size(); ++i) {
    const TensorDesc& output = binding.outputs[i];
    const auto found = [&] {
      return std::ranges::find(again.outputs, output.name, &TensorDesc::name);
    };
    if (row.shapes[op.inputs.size() + i] && (found() == again.outputs.end() || !found()->present))
      carry(output.name + "_shape", *expr::to_literal(Value::tuple_of(output.shape)));
    if (found() != again.outputs.end() && found()->dtype != output.dtype)
      carry(output.name + "_dtype", {std::string(info(output.dtype).name)});
  }
}

}  // namespace

std::string wrong_type(const ParamSpec& param, const Literal& value) {
  return fmt::format("'{}' must be {}, not {:.80}", param.name, param.type.text, to_string(value));
}

Binding bind(const OpSpec& op, const Call& call) {
  return op.program ? Binder(op).call(call) : malformed(op);
}

Binding bind_workload(const OpSpec& op, std::size_t workload, Dtype dtype) {
  if (!op.program) return malformed(op);
  Binding binding = Binder(op).workload(workload, dtype);
  if (binding.outcome == Outcome::accepted) carry_symbols(op, op.program->rows[workload], binding);
  return binding;
}

std::int64_t tensor_bytes(const OpSpec& op, const Binding& binding) {
  std::int64_t total = 0;
  const auto add = [&](const TensorDesc& tensor) {
    if (__builtin_add_overflow(total, byte_count(tensor), &total))
      total = std::numeric_limits<std::int64_t>::max();
  };
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (!binding.written[i] || !op.inputs[i].write_only) add(binding.call.inputs[i]);
    if (binding.written[i]) add(binding.call.inputs[i]);
  }
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    if (!op.outputs[i].alias_of) add(binding.outputs[i]);
  }
  return total;
}

}  // namespace poolcheck::spec
