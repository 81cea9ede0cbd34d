#include "author/draft/sketch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "author/draft/trials.hpp"
#include "author/misspelt_api.hpp"
#include "base/errors.hpp"
#include "draft/fit.hpp"
#include "ops/api_name.hpp"
#include "ref/dispatch.hpp"

namespace poolcheck::author {
namespace {

using c10::TypeKind;

/// The first input in the two trials. No two sizes are alike, so each can be told in an output.
const std::vector<std::array<Shape, 2>> kFirstShapes = {
    {{{256, 1000}, {2048, 4096}}},
    {{{2, 12, 40, 56}, {8, 24, 80, 112}}},
    {{{6, 48, 200}, {16, 96, 400}}},
    {{{2, 6, 10, 20, 28}, {4, 12, 18, 40, 56}}},
};

/// One way in which the later inputs may fit the first.
struct Fit {
  Shape (*shape)(Shape first);
  std::string_view tie;
};

const std::vector<Fit> kFits = {
    {[](Shape first) {  // A matrix to multiply by.
       first.end()[-2] = std::exchange(first.back(), first.back() / 8);
       return first;
     },
     "{1}.ndim == {0}.ndim and {1}.shape[:-1] == {0}.shape[:-2] + {0}.shape[-1:]"},
    {[](Shape first) {  // The same, transposed.
       first.end()[-2] = first.back() / 8;
       return first;
     },
     "{1}.ndim == {0}.ndim and {1}.shape[-1] == {0}.shape[-1]"},
    {[](Shape first) { return first; }, "{1}.shape == {0}.shape"},
    {[](Shape first) { return Shape(first.end() - 1, first.end()); },
     "{1}.shape == {0}.shape[-1:]"},
    {[](Shape first) { return Shape(first.begin() + 1, first.begin() + 2); },
     "{1}.shape == {0}.shape[1:2]"},
};

std::string type_text(const c10::TypePtr& type) {
  switch (type->kind()) {
    case TypeKind::BoolType:
      return "bool";
    case TypeKind::IntType:
    case TypeKind::SymIntType:
      return "int";
    case TypeKind::FloatType:
      return "float";
    case TypeKind::NumberType:
      return "int | float";
    case TypeKind::StringType:
      return "str";
    case TypeKind::ListType:
      return type_text(type->containedType(0)) == "int" ? "int | tuple[int, ...]" : "";
    case TypeKind::OptionalType: {
      const std::string inner = type_text(type->containedType(0));
      return inner.empty() ? inner : inner + " | None";
    }
    default:
      return "";
  }
}

Literal literal_of(const c10::IValue& value) {
  if (value.isBool()) return {value.toBool()};
  if (value.isInt()) return {value.toInt()};
  if (value.isDouble()) return {value.toDouble()};
  if (value.isString()) return {value.toStringRef()};
  // A default list repeats one size, or is empty where Python has None.
  if (value.isList() && !value.toListRef().empty()) return literal_of(value.toListRef().front());
  return {};
}

std::optional<Dtype> own_dtype(std::string_view input) {
  if (input == "condition" || input == "mask") return Dtype::boolean;
  if (input == "index" || input == "indices") return Dtype::int64;
  return std::nullopt;
}

/// Nothing if a spec cannot give some argument that the op needs.
std::optional<ops::Form> signature_of(const c10::FunctionSchema& schema) {
  ops::Form form;
  for (const c10::Argument& argument : schema.arguments()) {
    const std::string& name = argument.name();
    if (ref::is_tensor(argument)) {
      form.inputs.push_back({.name = name == "self" ? "input" : name,
                             .optional = argument.type()->kind() == TypeKind::OptionalType,
                             .dtype = own_dtype(name)});
      continue;
    }
    ops::Form::Parameter param{
        name, type_text(argument.real_type()), {}, {}, argument.kwarg_only()};
    if (argument.default_value()) {
      param.default_value = literal_of(*argument.default_value());
    } else if (!ref::python_default(name).is_none()) {
      param.default_value = ref::python_default(name);
    }
    // An overload for named tensors has a twin that takes numbers.
    if (name == "dim" && !param.type.starts_with("int")) return std::nullopt;
    if (param.type.empty() && !param.default_value) return std::nullopt;
    if (param.type.empty() || name.starts_with("cudnn_")) continue;
    if (param.default_value == Literal{} && !param.type.ends_with("None")) param.type += " | None";
    form.params.push_back(std::move(param));
  }
  if (form.inputs.empty() || form.inputs.front().optional) return std::nullopt;
  return form;
}

bool has_param(const ops::Form& form, std::string_view name) {
  return std::ranges::count(form.params, name, &ops::Form::Parameter::name) > 0;
}

/// `unset_too` gives a value to the params whose default is None.
ops::Form with_examples(ops::Form form, const std::array<Shape, 2>& first, const Fit& fit,
                        bool unset_too) {
  for (ops::Form::Input& input : form.inputs)
    input.examples = {fit.shape(first[0]), fit.shape(first[1])};
  form.inputs.front().examples = first;
  double next_real = 0;
  for (auto& [name, type, default_value, examples, kw_only] : form.params) {
    const bool unset = default_value == Literal{} && (unset_too || name == "dim");
    if (default_value && !unset) continue;
    next_real += 0.5;
    Literal value{std::int64_t{2}};
    if (type.starts_with("bool")) value = {false};
    if (type.find("float") != std::string::npos) value = {next_real};
    if (name == "dim" || name == "dims") value = {std::int64_t{-1}};
    if (name == "dim0" || name == "dim1") value = {std::int64_t{name == "dim0" ? 0 : 1}};
    examples = {value, value};
    if (name != "normalized_shape") continue;
    examples = {Literal{first[0].back()}, Literal{first[1].back()}};
  }
  return form;
}

std::optional<Dtype> own_dtype_of(const Trials& trials, const TensorDesc& output) {
  return output.dtype == trials.dtypes.back() ? std::nullopt : std::optional(output.dtype);
}

/// Guesses the rules of an op with no usual form, from two calls that LibTorch took.
class Guesser {
 public:
  Guesser(ops::Form form, Trials trials)
      : sketch_{.form = std::move(form), .dtypes = trials.dtypes},
        trials_(std::move(trials)),
        first_(sketch_.form.inputs.front()) {}

  Sketch sketch(std::string_view tie) && {
    ops::Form& form = sketch_.form;
    sketch_.guess = "these rules come from two trial calls.";
    for (const TensorDesc& output : trials_.outputs[0]) {
      sketch_.outputs.push_back(
          {own_dtype_of(trials_, output), output_shape(sketch_.outputs.size())});
    }
    if (fitted_) {
      form.conditions.push_back(
          fmt::format("{}.ndim == {}", first_.name, first_.examples[0].size()));
    }
    if (has_param(form, "dim")) {
      // PyTorch gives a tensor of rank 0 the axes 0 and -1.
      form.conditions.push_back(
          fmt::format("dim_range_validity({0}, dim) and dim_uniqueness({0}, dim) if {0}.ndim > 0 "
                      "else dim in (None, 0, -1, [], [0], [-1])",
                      first_.name));
    }
    for (const ops::Form::Input& input : form.inputs) {
      if (input.name == first_.name || broadcasts()) continue;
      form.conditions.push_back((input.optional ? input.name + " is None or " : "") +
                                fmt::format(fmt::runtime(tie), first_.name, input.name));
    }
    form.flops = (broadcasts() ? "output" : first_.name) + "_count";
    form.flops_guess = "one FLOP for each element. Write the op's own count.";
    return std::move(sketch_);
  }

 private:
  [[nodiscard]] bool broadcasts() const {
    return trials_.pointwise && sketch_.form.inputs.size() > 1 &&
           std::ranges::none_of(sketch_.form.inputs, &ops::Form::Input::optional);
  }

  /// An expression that gives one size of an output in both trials.
  [[nodiscard]] std::string fitted_size(std::size_t output, std::size_t axis) const {
    draft::Samples samples{.points = {{}, {}}};
    const auto add = [&](const ops::Form::Input& input, std::size_t own) {
      samples.names.push_back(fmt::format("{}.shape[{}]", input.name, own));
      for (const int trial : {0, 1}) samples.points[trial].push_back(input.examples.at(trial)[own]);
    };
    // Two calls fit any axis somehow, so the likeliest comes first.
    if (axis < first_.examples[0].size()) add(first_, axis);
    for (const ops::Form::Input& input : sketch_.form.inputs) {
      for (std::size_t own = 0; own < input.examples[0].size(); ++own) add(input, own);
    }
    const Shape sizes{trials_.outputs[0][output].shape[axis],
                      trials_.outputs[1][output].shape.at(axis)};
    if (const auto size = draft::fit_size(samples, sizes)) return size->text();
    return fmt::format("({} if {}.shape[0] == {} else {})", sizes[0], first_.name,
                       first_.examples[0][0], sizes[1]);
  }

  std::string output_shape(std::size_t output) {
    const Shape& input = first_.examples[0];
    const Shape& shape = trials_.outputs[0][output].shape;
    std::vector<std::string> parts;
    if (broadcasts()) {
      for (const auto& each : sketch_.form.inputs) parts.push_back(each.name + ".shape");
      return fmt::format("broadcast_shapes({})", fmt::join(parts, ", "));
    }
    if (shape == input) return first_.name + ".shape";
    if (has_param(sketch_.form, "dim") && shape == Shape(input.begin(), input.end() - 1)) {
      return fmt::format("reduced_shape({}.shape, dim{})", first_.name,
                         has_param(sketch_.form, "keepdim") ? ", keepdim" : "");
    }
    fitted_ = true;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      parts.push_back(fitted_size(output, axis));
    return fmt::format("({}{})", fmt::join(parts, ", "), parts.size() == 1 ? "," : "");
  }

  Sketch sketch_;
  Trials trials_;
  ops::Form::Input first_;
  bool fitted_ = false;  ///< Some output's shape follows no known pattern.
};

std::optional<Sketch> explore(const std::string& ref_api, const ops::Form& signature,
                              std::size_t output_count) {
  for (const bool unset_too : {false, true}) {
    for (const auto& shapes : kFirstShapes) {
      for (const Fit& fit : kFits) {
        const ops::Form form = with_examples(signature, shapes, fit, unset_too);
        if (auto trials = try_examples(ref_api, form, output_count, /*both=*/true)) {
          return Guesser(form, std::move(*trials)).sketch(fit.tie);
        }
      }
    }
  }
  return std::nullopt;
}

std::optional<Sketch> usual_sketch(const std::string& ref_api, std::size_t output_count) {
  const std::optional<ops::Form> form = ops::usual_form(ops::aten_name(ref_api));
  const auto trials =
      form ? try_examples(ref_api, *form, output_count, /*both=*/false) : std::nullopt;
  if (!form || !trials) return std::nullopt;
  Sketch sketch{*form, trials->dtypes};
  for (const TensorDesc& output : trials->outputs[0]) {
    sketch.outputs.push_back({own_dtype_of(*trials, output), form->output_shape});
  }
  return sketch;
}

}  // namespace

Sketch sketch_of(const std::string& ref_api) {
  std::vector<const c10::FunctionSchema*> schemas = ref::schemas_of(ops::aten_name(ref_api));
  if (schemas.empty()) {
    throw UsageError(fmt::format("LibTorch has no single op for '{}'; {}", ref_api,
                                 suggest_api(ref_api, "give a name such as torch.softmax")));
  }
  if (auto usual = usual_sketch(ref_api, schemas.front()->returns().size())) return *usual;
  // The overload that a kernel usually serves: along an axis, and with tensors rather than scalars.
  std::ranges::stable_sort(schemas, std::greater{}, [](const c10::FunctionSchema* schema) {
    const auto is_required = [](const c10::Argument& argument) {
      return argument.type()->kind() == TypeKind::TensorType;
    };
    return std::pair(schema->argumentIndexWithName("dim").has_value(),
                     std::ranges::count_if(schema->arguments(), is_required));
  });
  for (const c10::FunctionSchema* schema : schemas) {
    std::optional<ops::Form> form = signature_of(*schema);
    for (int attempt = 0; form && attempt < 2; ++attempt) {
      if (auto found = explore(ref_api, *form, schema->returns().size())) return *found;
      if (std::erase_if(form->inputs, std::mem_fn(&ops::Form::Input::optional)) == 0) break;
    }
  }
  throw UsageError(fmt::format(
      "LibTorch refuses every trial call of {}, so write its spec by hand. Its schema is {}",
      ref_api, (std::ostringstream() << *schemas.front()).str()));
}

}  // namespace poolcheck::author
