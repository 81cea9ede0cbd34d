#include "author/draft/sketch.hpp"

#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "author/misspelt_api.hpp"
#include "base/errors.hpp"
#include "ref/api_names.hpp"
#include "ref/dispatch.hpp"
#include "ref/reference.hpp"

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

constexpr std::int64_t kMostTrialElements = 1 << 22;

/// One way in which the later inputs may fit the first.
struct Fit {
  Shape (*shape)(Shape first);
  std::string_view tie;
  bool for_filters = false;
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
    {[](Shape first) {  // A convolution's filters.
       first[0] = 3 * first[1];
       std::fill(first.begin() + 2, first.end(), 3);
       return first;
     },
     "{1}.ndim == {0}.ndim and {1}.shape[1] == {0}.shape[1]", true},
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
std::optional<Sketch> signature_of(const c10::FunctionSchema& schema) {
  Sketch sketch{.schema = (std::ostringstream() << schema).str()};
  for (const c10::Argument& argument : schema.arguments()) {
    const std::string& name = argument.name();
    if (ref::is_tensor(argument)) {
      sketch.inputs.push_back({name == "self" ? "input" : name, own_dtype(name),
                               argument.type()->kind() == TypeKind::OptionalType});
      continue;
    }
    Sketch::Parameter param{name, type_text(argument.real_type()), {}, argument.kwarg_only()};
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
    sketch.params.push_back(std::move(param));
  }
  if (sketch.inputs.empty() || sketch.inputs.front().optional) return std::nullopt;
  return sketch;
}

/// `unset_too` gives a value to the params whose default is None.
std::vector<Param> trial_params(const Sketch& sketch, const Shape& first, bool unset_too) {
  std::vector<Param> params;
  for (const auto& [name, type, default_value, kw_only] : sketch.params) {
    const bool unset = default_value == Literal{} && (unset_too || name == "dim");
    if (default_value && !unset) continue;
    Literal value{std::int64_t{2}};
    if (type.starts_with("bool")) value = {false};
    if (type.find("float") != std::string::npos) value = {0.5 * (1 + std::ssize(params))};
    if (name == "dim" || name == "dims") value = {std::int64_t{-1}};
    if (name == "dim0" || name == "dim1") value = {std::int64_t{name == "dim0" ? 0 : 1}};
    if (name == "normalized_shape") value = {Literal::List{{first.back()}}};
    params.push_back({name, value});
  }
  return params;
}

class Explorer {
 public:
  Explorer(const std::string& ref_api, Sketch sketch, std::size_t output_count)
      : sketch_(std::move(sketch)) {
    op_.ref_api = ref_api;
    for (const Sketch::Input& input : sketch_.inputs) op_.inputs.push_back({.name = input.name});
    for (const Sketch::Parameter& item : sketch_.params) op_.params.push_back({.name = item.name});
    op_.outputs.resize(output_count);
  }

  std::optional<Sketch> explore() {
    const ref::Reference reference(op_);
    sketch_.pointwise = reference.is_pointwise();
    for (const bool unset_too : {false, true}) {
      for (const auto& shapes : kFirstShapes) {
        for (const Fit& fit : kFits) {
          if (fit.for_filters != sketch_.has_param("groups")) continue;
          if (takes_both(reference, shapes, fit, unset_too)) return sketch_;
        }
      }
    }
    return std::nullopt;
  }

 private:
  /// Fills in the trial's outputs.
  bool takes(const ref::Reference& reference, Sketch::Probe& trial, Dtype dtype) const {
    Tensors inputs;
    for (std::size_t i = 0; i < trial.inputs.size(); ++i) {
      const std::optional<Dtype>& own = sketch_.inputs[i].dtype;
      inputs.push_back(
          at::zeros(trial.inputs[i], scalar_type(own.value_or(dtype))).fill_(own ? 0 : 1));
    }
    try {
      trial.outputs.clear();
      for (const at::Tensor& output : reference.call(inputs, trial.params)) {
        trial.outputs.push_back({.dtype = dtype_of(output), .shape = output.sizes().vec()});
      }
      return true;
    } catch (const ref::Refused&) {
      return false;
    }
  }

  bool takes_both(const ref::Reference& reference, const std::array<Shape, 2>& shapes,
                  const Fit& fit, bool unset_too) {
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      Sketch::Probe& trial = sketch_.trials.at(i);
      trial.inputs.assign(sketch_.inputs.size(), fit.shape(shapes.at(i)));
      trial.inputs.front() = shapes.at(i);
      const bool has_bias = fit.for_filters && trial.inputs.size() > 2;
      if (has_bias) trial.inputs[2].resize(1);
      trial.params = trial_params(sketch_, shapes.at(i), unset_too);
    }
    sketch_.tie = fit.tie;
    for (const std::vector<Dtype>& family :
         {std::vector{Dtype::float16, Dtype::bfloat16, Dtype::float32},
          std::vector{Dtype::int32, Dtype::int64}}) {
      auto& [small, large] = sketch_.trials;
      if (!takes(reference, small, family.back())) continue;
      // Inputs that merely fit each other would ask for many gigabytes in the large trial.
      if (element_count(small.outputs.front().shape) > kMostTrialElements) return false;
      if (!takes(reference, large, family.back())) continue;
      sketch_.dtypes = family;
      std::erase_if(sketch_.dtypes, [&, trial = sketch_.trials.front()](Dtype dtype) mutable {
        return !takes(reference, trial, dtype);
      });
      return true;
    }
    return false;
  }

  Sketch sketch_;
  spec::OpSpec op_;
};

}  // namespace

bool Sketch::has_param(std::string_view name) const {
  return std::ranges::count(params, name, &Parameter::name) > 0;
}

Sketch sketch_of(const std::string& ref_api) {
  std::vector<const c10::FunctionSchema*> schemas = ref::schemas_of(ref::aten_name(ref_api));
  if (schemas.empty()) {
    throw UsageError(fmt::format("LibTorch has no single op for '{}'; {}", ref_api,
                                 suggest_api(ref_api, "give a name such as torch.softmax")));
  }
  // The form that a kernel usually serves: along an axis, and with tensors rather than scalars.
  std::ranges::stable_sort(schemas, std::greater{}, [](const c10::FunctionSchema* schema) {
    const auto is_required = [](const c10::Argument& argument) {
      return argument.type()->kind() == TypeKind::TensorType;
    };
    return std::pair(schema->argumentIndexWithName("dim").has_value(),
                     std::ranges::count_if(schema->arguments(), is_required));
  });
  for (const c10::FunctionSchema* schema : schemas) {
    std::optional<Sketch> sketch = signature_of(*schema);
    for (int attempt = 0; sketch && attempt < 2; ++attempt) {
      if (auto found = Explorer(ref_api, *sketch, schema->returns().size()).explore())
        return *found;
      if (std::erase_if(sketch->inputs, std::mem_fn(&Sketch::Input::optional)) == 0) break;
    }
  }
  throw UsageError(fmt::format(
      "LibTorch refuses every trial call of {}, so write its spec by hand. Its schema is {}",
      ref_api, (std::ostringstream() << *schemas.front()).str()));
}

}  // namespace poolcheck::author
