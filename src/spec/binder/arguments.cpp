// Takes in what a call or a workload gives, and settles the dtypes.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/params.hpp"
#include "spec/binder/binder.hpp"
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

}  // namespace

Binder::Binder(const OpSpec& op)
    : op_(op),
      program_(*op.program),
      slots_(program_.names.size()),
      shapes_(program_.tensors.size()),
      dtypes_(program_.tensors.size()) {
  result_.call.op = op.name;
  for (const TensorSpec& input : op.inputs) result_.call.inputs.push_back({.name = input.name});
}

Binding Binder::call(const Call& given) {
  for (const TensorDesc& input : given.inputs) take_input(input);
  take_params(given.params);
  for (const Param& symbol : given.symbols) take_symbol(symbol);
  take_output_dtypes(result_.call.params);
  return finish();
}

Binding Binder::tensors_of(const Call& given) {
  tensors_only_ = true;
  return call(given);
}

Binding Binder::workload(std::size_t index, Dtype dtype) {
  const Workload& workload = op_.workloads.at(index);
  row_ = &program_.rows.at(index);
  if (row_->malformed)
    refuse({"invalid-value", workload.location,
            "the workload is malformed; `poolcheck validate` says how"});
  shapes_ = row_->shapes;
  take_row_dtypes(workload, dtype);
  for (std::size_t i = 0; i < row_->storage.size(); ++i) {
    if (row_->storage[i].dtype) dtypes_[i] = row_->storage[i].dtype;
  }
  for (const auto& [slot, size] : row_->symbols) slots_[slot] = size;
  take_params(workload.params);
  // Where `dtype_combos` ties the outputs to the row's dtype, a mere default does not.
  take_output_dtypes(program_.combos.empty() ? result_.call.params : workload.params);
  return finish();
}

void Binder::take_row_dtypes(const Workload& workload, Dtype dtype) {
  const std::size_t listed = std::ranges::find(workload.dtypes, dtype) - workload.dtypes.begin();
  if (!row_->dtype_cases.empty()) {
    const bool is_listed = listed < row_->dtype_cases.size();
    for (const auto& [tensor, one] : row_->dtype_cases[is_listed ? listed : 0])
      dtypes_[tensor] = one;
    if (is_listed) return;
  }
  dtypes_[program_.carrier] = dtype;
}

void Binder::take_input(const TensorDesc& input) {
  const std::optional<int> slot = program_.slot(input.name, 0, static_cast<int>(op_.inputs.size()));
  if (!slot)
    return refuse({"unknown-key", op_.location, unknown_name("input", input.name, op_.inputs)});
  if (!input.present) return;
  const Location& where = op_.inputs[*slot].location;
  if (shapes_[*slot])
    return refuse(
        {"duplicate-key", where, fmt::format("the input '{}' is given twice", input.name)});
  if (std::ranges::any_of(input.shape, [](std::int64_t size) { return size < 0; })) {
    refuse(
        {"shape-mismatch", where,
         fmt::format("'{}' has a negative size: [{}]", input.name, fmt::join(input.shape, ", "))});
  }
  check_strides(input, where);
  result_.call.inputs[*slot] = input;
  shapes_[*slot] = input.shape;
  dtypes_[*slot] = input.dtype;
}

void Binder::take_symbol(const Param& given) {
  result_.call.symbols.push_back(given);
  if (const std::optional<int> slot = program_.symbol_slot(given.name)) {
    const Value value(given.value);
    slots_[*slot] = value.is_sequence() ? Value(expr::Type::tuple, value.items()) : value;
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

void Binder::lay_out(const Workload& workload) {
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

void Binder::check_strides(const TensorDesc& input, const Location& where) {
  if (input.strides.empty() || input.strides.size() == input.shape.size()) return;
  refuse({"shape-mismatch",
          where,
          fmt::format("'{}' has {} sizes but {} strides", input.name, input.shape.size(),
                      input.strides.size()),
          {input.name}});
}

void Binder::take_params(const std::vector<Param>& given) {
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
      refuse(
          {"missing-param", param.location, fmt::format("the param '{}' is required", param.name)});
    }
    ++slot;
  }
}

void Binder::take_output_dtypes(const std::vector<Param>& params) {
  if (op_.dialect == Dialect::parametric) return;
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

void Binder::compute_dtypes(const Dtypes& given) {
  for (const auto& [slot, tensor] : program_.dtype_indices)
    slots_[slot] = Value(std::string(info(*dtypes_[tensor]).name));
  for (std::size_t i = 0; i < dtypes_.size(); ++i) {
    const TensorForm& form = program_.tensors[i];
    if (!form.computed_dtype) continue;
    const std::optional<Dtype> dtype = evaluate_dtype(*form.computed_dtype, slots_, budget_);
    const bool is_needed = given[i] || !tensor_at(op_, i).optional;
    if (dtype && given[i].value_or(*dtype) == *dtype) {
      dtypes_[i] = dtype;
    } else if (is_needed) {
      refuse({"dtype-mismatch", form.dtype_location,
              dtype ? fmt::format("'{}' must be {}, not {}", form.name, info(*dtype).name,
                                  info(*given[i]).name)
                    : fmt::format("`{}` gives '{}' no dtype", form.computed_dtype->text.value,
                                  form.name)});
    }
  }
}

void Binder::check_dtypes() {
  const Dtypes given = dtypes_;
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
  compute_dtypes(given);
  slots_[program_.elem_bytes_slot] = Value(std::int64_t{info(*dtypes_[program_.carrier]).bytes});
}

}  // namespace poolcheck::spec
