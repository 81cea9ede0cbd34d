#include "ref/dispatch.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/scalar_tensor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace poolcheck::ref {
namespace {

using c10::TypeKind;
using Names = std::vector<std::string>;

/// A param's name in Python, and in the schema.
constexpr auto kParamSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"training", "train"},
    {"axis", "dim"},
});

/// A loss's `reduction` is a word in Python, and that word's position here in the schema.
constexpr auto kReductions = std::to_array<std::string_view>({"none", "mean", "sum"});

c10::TypePtr without_optional(const c10::TypePtr& type) {
  return type->kind() == TypeKind::OptionalType ? type->containedType(0) : type;
}

bool is_tensor_list(const c10::Argument& argument) {
  return *argument.type() == *c10::ListType::ofTensors();
}

bool is_usable(const c10::FunctionSchema& schema) {
  const auto is_result = [](const c10::Argument& result) {
    return is_tensor(result) || is_tensor_list(result) ||
           result.type()->isSubtypeOf(*c10::NumberType::get()) ||
           result.type()->kind() == TypeKind::BoolType;
  };
  // TorchScript registers forms for plain numbers and lists too.
  const auto is_operand = [](const c10::Argument& argument) {
    return is_tensor(argument) || is_tensor_list(argument);
  };
  const bool gives_tensors = !schema.returns().empty() && is_tensor(schema.returns().front());
  return std::ranges::all_of(schema.returns(), is_result) &&
         (gives_tensors || std::ranges::any_of(schema.arguments(), is_operand)) &&
         std::ranges::none_of(schema.arguments(), &c10::Argument::is_out);
}

const std::vector<c10::OperatorHandle>& overloads(const std::string& name) {
  static const auto by_name = [] {
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    std::vector<c10::OperatorName> names = dispatcher.getAllOpNames();
    std::ranges::sort(names, {}, &c10::OperatorName::overload_name);
    std::map<std::string, std::vector<c10::OperatorHandle>> result;
    for (const c10::OperatorName& full_name : names) {
      const auto handle = dispatcher.findSchema(full_name);
      if (handle && is_usable(handle->schema())) result[full_name.name].push_back(*handle);
    }
    return result;
  }();
  static const std::vector<c10::OperatorHandle> none;
  const auto found = by_name.find("aten::" + name);
  return found == by_name.end() ? none : found->second;
}

/// For each input, its argument's position; nothing if one has no place.
std::optional<std::vector<int>> place_inputs(const c10::FunctionSchema& schema,
                                             const Names& names) {
  const auto& arguments = schema.arguments();
  std::vector<int> places;
  for (const std::string& name : names) {
    auto place = schema.argumentIndexWithName(name);
    if (!place && name == "input") place = schema.argumentIndexWithName("self");
    if (place && !is_tensor(arguments[*place]) && !is_tensor_list(arguments[*place]))
      return std::nullopt;
    places.push_back(place.value_or(-1));
  }
  // An optional argument is matched by name only: a guess could turn a residual into a weight.
  for (int position = 0; std::cmp_less(position, arguments.size()); ++position) {
    const auto unplaced = std::ranges::find(places, -1);
    if (unplaced != places.end() && arguments[position].type()->kind() == TypeKind::TensorType &&
        std::ranges::find(places, position) == places.end()) {
      *unplaced = position;
    }
  }
  // A list, such as cat's, takes all that are left.
  if (const auto list = std::ranges::find_if(arguments, is_tensor_list); list != arguments.end()) {
    std::ranges::replace(places, -1, static_cast<int>(list - arguments.begin()));
  }
  if (std::ranges::find(places, -1) != places.end()) return std::nullopt;
  return places;
}

std::optional<int> place_param(const c10::FunctionSchema& schema, std::string_view name) {
  if (const auto place = schema.argumentIndexWithName(name)) return place;
  for (const auto& [python, aten] : kParamSynonyms) {
    if (name == python) return schema.argumentIndexWithName(aten);
  }
  return std::nullopt;
}

/// Python handles these before it reaches the dispatcher.
bool is_python_only(std::string_view name) { return name == "inplace" || name == "return_indices"; }

std::optional<c10::IValue> convert_item(const Literal& value, TypeKind kind) {
  const auto* truth = value.get<bool>();
  const auto* integer = value.get<std::int64_t>();
  const auto* text = value.get<std::string>();
  const std::optional<double> real = number(value);
  if (truth != nullptr && (kind == TypeKind::BoolType || kind == TypeKind::NumberType))
    return *truth;
  if (integer != nullptr &&
      (kind == TypeKind::IntType || kind == TypeKind::SymIntType || kind == TypeKind::NumberType)) {
    return *integer;
  }
  if (real && (kind == TypeKind::FloatType || kind == TypeKind::NumberType)) return *real;
  if (text != nullptr && kind == TypeKind::StringType) return *text;
  if (text != nullptr && kind == TypeKind::ScalarTypeType) {
    if (const auto dtype = parse_dtype(text->substr(text->rfind('.') + 1)))
      return scalar_type(*dtype);
  }
  return std::nullopt;
}

std::optional<c10::IValue> convert(const Literal& value, const c10::Argument& argument) {
  if (value.is_none()) {
    if (argument.type()->kind() == TypeKind::OptionalType) return c10::IValue();
    // An empty list is the schemas' way to write None, as in `stride=[]`.
    const auto& fallback = argument.default_value();
    return fallback && fallback->isList() && fallback->toListRef().empty() ? fallback
                                                                           : std::nullopt;
  }
  const c10::TypePtr type = without_optional(argument.real_type());
  if (argument.name() == "reduction" && type->kind() == TypeKind::IntType) {
    for (std::int64_t code = 0; code < std::ssize(kReductions); ++code) {
      if (is_text(value, kReductions.at(code))) return code;
    }
  }
  if (type->kind() != TypeKind::ListType) return convert_item(value, type->kind());
  c10::impl::GenericList list(without_optional(argument.type())->containedType(0));
  for (const Literal& item : items(value, argument.N().value_or(1))) {
    const auto converted = convert_item(item, type->containedType(0)->kind());
    if (!converted) return std::nullopt;
    list.push_back(*converted);
  }
  return list;
}

std::optional<c10::IValue> default_of(const c10::Argument& argument) {
  if (argument.default_value()) return argument.default_value();
  return convert(python_default(argument.name()), argument);
}

std::optional<c10::Stack> stack_for(const c10::FunctionSchema& schema, const Names& input_names,
                                    const Tensors& inputs, const Params& params) {
  const auto& arguments = schema.arguments();
  const auto places = place_inputs(schema, input_names);
  if (!places) return std::nullopt;
  std::vector<std::optional<c10::IValue>> values(arguments.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined()) continue;
    std::optional<c10::IValue>& value = values[(*places)[i]];
    if (is_tensor_list(arguments[(*places)[i]])) {
      if (!value) value = c10::List<at::Tensor>();
      value->toTensorList().push_back(inputs[i]);
    } else {
      value = inputs[i];
    }
  }
  for (const auto& [name, value] : params) {
    if (const auto place = place_param(schema, name)) {
      values[*place] = convert(value, arguments[*place]);
      if (!values[*place]) return std::nullopt;
    } else if (!is_python_only(name) && !value.is_none() && (name != "keepdim" || is_true(value))) {
      // `dim=None, keepdim=False` is left to the overload that has neither.
      return std::nullopt;
    }
  }
  c10::Stack stack;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!values[i]) values[i] = default_of(arguments[i]);
    if (!values[i]) return std::nullopt;
    stack.push_back(std::move(*values[i]));
  }
  return stack;
}

bool schema_takes(const c10::FunctionSchema& schema, const Names& input_names,
                  const Names& param_names) {
  auto given = place_inputs(schema, input_names);
  if (!given) return false;
  for (const std::string& name : param_names) {
    const auto place = place_param(schema, name);
    if (place ? is_tensor(schema.arguments()[*place]) : !is_python_only(name)) return false;
    if (place) given->push_back(*place);
  }
  for (int position = 0; std::cmp_less(position, schema.arguments().size()); ++position) {
    if (std::ranges::find(*given, position) == given->end() &&
        !default_of(schema.arguments()[position])) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool is_tensor(const c10::Argument& argument) {
  return without_optional(argument.type())->kind() == TypeKind::TensorType;
}

Literal python_default(std::string_view argument) {
  if (argument == "cudnn_enabled" || argument == "training") return {false};
  if (argument == "use_input_stats" || argument == "train") return {true};
  if (argument == "momentum") return {0.1};
  if (argument == "eps") return {1e-5};
  return {};
}

std::vector<const c10::FunctionSchema*> schemas_of(const std::string& name) {
  std::vector<const c10::FunctionSchema*> schemas;
  for (const c10::OperatorHandle& overload : overloads(name)) schemas.push_back(&overload.schema());
  return schemas;
}

bool takes(const std::string& name, const Names& input_names, const Names& param_names,
           std::size_t output_count) {
  return std::ranges::any_of(schemas_of(name), [&](const c10::FunctionSchema* schema) {
    return (schema->returns().size() >= output_count ||
            std::ranges::any_of(schema->returns(), is_tensor_list)) &&
           schema_takes(*schema, input_names, param_names);
  });
}

bool is_tagged_pointwise(const std::string& name) {
  const auto tagged = [](const c10::OperatorHandle& overload) {
    return overload.hasTag(at::Tag::pointwise);
  };
  // `max` and `min` have a pointwise overload beside their reductions.
  return name != "max" && name != "min" && std::ranges::any_of(overloads(name), tagged);
}

Tensors dispatch(const std::string& name, const Names& input_names, const Tensors& inputs,
                 const Params& params) {
  for (const c10::OperatorHandle& overload : overloads(name)) {
    auto stack = stack_for(overload.schema(), input_names, inputs, params);
    if (!stack) continue;
    overload.callBoxed(*stack);
    Tensors outputs;
    for (const c10::IValue& output : *stack) {
      if (output.isTensorList()) {
        std::ranges::move(output.toTensorVector(), std::back_inserter(outputs));
      } else if (output.isScalar()) {
        outputs.push_back(at::scalar_tensor(output.toScalar(), output.toScalar().type()));
      } else {
        outputs.push_back(output.isTensor() ? output.toTensor() : at::Tensor());
      }
    }
    return outputs;
  }
  Names given;
  for (const auto& [key, value] : params) given.push_back(key + "=" + to_string(value));
  throw Refused(
      fmt::format("no form of {} takes these inputs with ({})", name, fmt::join(given, ", ")));
}

}  // namespace poolcheck::ref
