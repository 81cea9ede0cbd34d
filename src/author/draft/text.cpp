// Writes a sketch as a spec.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "author/draft.hpp"
#include "author/draft/sketch.hpp"
#include "author/draft/windows.hpp"
#include "ref/api_names.hpp"

namespace poolcheck::author {
namespace {

using Lines = std::vector<std::string>;

std::string op_name(std::string_view ref_api) {
  std::string name;
  bool starts_word = true;
  for (const char letter : ref::aten_name(ref_api)) {
    if (letter != '_') name += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = letter == '_';
  }
  return name + "FwdOp";
}

std::string yaml_of(const Literal& value) {
  if (value.is_none()) return "null";
  if (const auto* truth = value.get<bool>()) return *truth ? "true" : "false";
  return to_string(value);
}

std::string dtype_list(const std::vector<Dtype>& dtypes, std::string_view separator) {
  std::vector<std::string_view> names(dtypes.size());
  std::ranges::transform(dtypes, names.begin(), [](Dtype dtype) { return info(dtype).name; });
  return fmt::to_string(fmt::join(names, separator));
}

class Writer {
 public:
  explicit Writer(const std::string& ref_api)
      : ref_api_(ref_api),
        sketch_(sketch_of(ref_api)),
        window_(window_text(ref::aten_name(ref_api), sketch_)),
        first_(sketch_.inputs.front().name) {
    const auto carrier =
        std::ranges::find_if(sketch_.inputs, [](const auto& each) { return !each.dtype; });
    carrier_ = carrier == sketch_.inputs.end() ? first_ : carrier->name;
    for (std::size_t i = 0; i < sketch_.trials[0].outputs.size(); ++i) {
      output_names_.push_back(i == 0 ? "output" : fmt::format("output_{}", i + 1));
      output_shapes_.push_back(output_shape(i));
    }
  }

  [[nodiscard]] std::string text() const {
    const auto section = [](std::string_view key, const Lines& lines) {
      const std::string indent = "\n  " + std::string(key.find_first_not_of(' '), ' ');
      return lines.empty() ? "" : fmt::format("{}:{}{}\n", key, indent, fmt::join(lines, indent));
    };
    return fmt::format(
        "# Drafted from trial calls of {}\n"
        "# The rules {}. `poolcheck validate --reference` shows what they miss.\n\n"
        "{}:\n  ref_api: {}\n  family: {}\n  status: spec-only\n  signature:\n{}{}{}{}{}{}",
        sketch_.schema, fitted_ ? "are only fitted to the two workloads" : "are a first guess",
        op_name(ref_api_), ref_api_, sketch_.pointwise ? "elementwise" : "general",
        section("    inputs", inputs()), section("    outputs", outputs()),
        section("    params", params()), section("    shape_rules", rules()),
        section("  workloads", workloads()), section("  roofline", roofline()));
  }

 private:
  [[nodiscard]] bool broadcasts() const {
    return sketch_.pointwise && sketch_.inputs.size() > 1 &&
           std::ranges::none_of(sketch_.inputs, &Sketch::Input::optional);
  }

  /// An expression that gives one size of an output in both trials.
  [[nodiscard]] std::string fitted_size(std::size_t output, std::size_t axis) const {
    const auto& [small, large] = sketch_.trials;
    const std::int64_t low = small.outputs[output].shape[axis];
    const std::int64_t high = large.outputs[output].shape.at(axis);
    if (low == high) return std::to_string(low);
    std::string derived =
        fmt::format("({} if {}.shape[0] == {} else {})", low, first_, small.inputs[0][0], high);
    for (std::size_t input = 0; input < small.inputs.size(); ++input) {
      for (std::size_t own = 0; own < small.inputs[input].size(); ++own) {
        const std::string size = fmt::format("{}.shape[{}]", sketch_.inputs[input].name, own);
        const std::int64_t from = small.inputs[input][own];
        const std::int64_t to = large.inputs[input][own];
        if (from == low && to == high) return size;
        if (input > 0 || own != axis) continue;
        if (from - low == to - high) derived = fmt::format("{} - {}", size, from - low);
        if (from / 2 == low && to / 2 == high) derived = size + " // 2";
      }
    }
    return derived;
  }

  std::string output_shape(std::size_t output) {
    if (window_) return window_->output_shape;
    const Shape& input = sketch_.trials[0].inputs[0];
    const Shape& shape = sketch_.trials[0].outputs[output].shape;
    if (broadcasts()) {
      Lines shapes;
      for (const Sketch::Input& each : sketch_.inputs) shapes.push_back(each.name + ".shape");
      return fmt::format("broadcast_shapes({})", fmt::join(shapes, ", "));
    }
    if (shape == input) return first_ + ".shape";
    if (sketch_.has_param("dim") && shape == Shape(input.begin(), input.end() - 1)) {
      return fmt::format("reduced_shape({}.shape, dim{})", first_,
                         sketch_.has_param("keepdim") ? ", keepdim" : "");
    }
    fitted_ = true;
    Lines sizes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      sizes.push_back(fitted_size(output, axis));
    }
    return fmt::format("({}{})", fmt::join(sizes, ", "), sizes.size() == 1 ? "," : "");
  }

  [[nodiscard]] Lines inputs() const {
    Lines lines;
    for (const auto& [name, dtype, optional] : sketch_.inputs) {
      std::string text = fmt::format("same_as({})", carrier_);
      if (name == carrier_) text = dtype_list(sketch_.dtypes, " | ");
      if (dtype) text = info(*dtype).name;
      lines.push_back(
          fmt::format(R"({}: {{dtype: "{}"{}}})", name, text, optional ? ", optional: true" : ""));
    }
    return lines;
  }

  /// Nothing if it is the op's own.
  [[nodiscard]] std::optional<Dtype> output_dtype(std::size_t output) const {
    const Dtype dtype = sketch_.trials[0].outputs[output].dtype;
    return dtype == sketch_.dtypes.back() ? std::nullopt : std::optional(dtype);
  }

  [[nodiscard]] Lines outputs() const {
    Lines lines;
    for (const std::string& name : output_names_) {
      const std::optional<Dtype> own = output_dtype(lines.size());
      lines.push_back(
          fmt::format(R"({}: {{dtype: "{}"}})", name,
                      own ? std::string(info(*own).name) : fmt::format("same_as({})", carrier_)));
    }
    return lines;
  }

  [[nodiscard]] Lines params() const {
    Lines lines;
    for (const auto& [name, type, default_value, kw_only] : sketch_.params) {
      lines.push_back(fmt::format(R"({}: {{type: "{}"{}{}}})", name, type,
                                  default_value ? ", default: " + yaml_of(*default_value) : "",
                                  kw_only ? ", kw_only: true" : ""));
    }
    return lines;
  }

  [[nodiscard]] Lines guessed_rules() const {
    Lines rules;
    if (fitted_) {
      rules.push_back(fmt::format("{}.ndim == {}", first_, sketch_.trials[0].inputs[0].size()));
    }
    if (sketch_.has_param("dim")) {
      // PyTorch gives a tensor of rank 0 the axes 0 and -1.
      rules.push_back(
          fmt::format("dim_range_validity({0}, dim) and dim_uniqueness({0}, dim) if {0}.ndim > 0 "
                      "else dim in (None, 0, -1, [], [0], [-1])",
                      first_));
    }
    std::string_view tie = sketch_.tie;
    if (sketch_.has_param("normalized_shape")) {
      rules.emplace_back(
          "_normalized == ((normalized_shape,) if isinstance(normalized_shape, int) "
          "else tuple(normalized_shape))");
      rules.push_back(fmt::format(
          "len(_normalized) > 0 and {}.shape[-len(_normalized):] == _normalized", first_));
      tie = "{1}.shape == _normalized";
    }
    for (const auto& [name, dtype, optional] : sketch_.inputs) {
      if (name == first_ || broadcasts()) continue;
      rules.push_back((optional ? name + " is None or " : "") +
                      fmt::format(fmt::runtime(tie), first_, name));
    }
    return rules;
  }

  [[nodiscard]] Lines window_rules() const {
    Lines rules;
    for (const auto& [name, value] : window_->definitions) {
      const bool conditional = value.find(" if ") != std::string::npos;
      rules.push_back(name + " == " + (conditional ? "(" + value + ")" : value));
    }
    rules.insert(rules.end(), window_->conditions.begin(), window_->conditions.end());
    return rules;
  }

  [[nodiscard]] Lines rules() const {
    Lines rules = window_ ? window_rules() : guessed_rules();
    for (std::size_t i = 0; i < output_names_.size(); ++i) {
      rules.push_back(fmt::format("{}.shape == {}", output_names_[i], output_shapes_[i]));
    }
    for (std::string& rule : rules) rule = fmt::format(R"(- "{}")", rule);
    return rules;
  }

  [[nodiscard]] Lines workloads() const {
    Lines lines;
    for (const Sketch::Probe& trial : sketch_.trials) {
      Lines keys{lines.empty() ? "label: small" : "label: large"};
      for (std::size_t i = 0; i < trial.inputs.size(); ++i) {
        keys.push_back(fmt::format("{}_shape: {}", sketch_.inputs[i].name, trial.inputs[i]));
      }
      for (const auto& [name, value] : trial.params) keys.push_back(name + ": " + yaml_of(value));
      lines.push_back(fmt::format("- {{{}, dtypes: [{}]}}", fmt::join(keys, ", "),
                                  dtype_list(sketch_.dtypes, ", ")));
    }
    return lines;
  }

  [[nodiscard]] Lines roofline() const {
    Lines lines{"vars:"};
    for (std::size_t i = 0; window_ && i < window_->definitions.size(); ++i) {
      const auto& [name, value] = window_->definitions[i];
      lines.push_back(fmt::format(R"(  {}: "{}")", name, value));
    }
    Lines bytes;
    const auto add = [&](const std::string& name, const std::string& count,
                         std::optional<Dtype> dtype) {
      lines.push_back(fmt::format(R"(  {}_count: "{}")", name, count));
      bytes.push_back(fmt::format("{}_count * {}", name,
                                  dtype ? std::to_string(info(*dtype).bytes) : "elem_bytes"));
    };
    for (const auto& [name, dtype, optional] : sketch_.inputs) {
      const std::string guard = optional ? fmt::format("0 if {} is None else ", name) : "";
      add(name, fmt::format("{}product({}.shape)", guard, name), dtype);
    }
    for (std::size_t i = 0; i < output_names_.size(); ++i) {
      add(output_names_[i], fmt::format("product({})", output_shapes_[i]), output_dtype(i));
    }
    if (window_) {
      lines.insert(lines.end(),
                   {fmt::format(R"(  work: "{}")", window_->flops), R"(flops: "work")"});
    } else {
      lines.push_back(
          fmt::format(R"(flops: "{}_count"  # A placeholder: write the op's own count.)",
                      broadcasts() ? "output" : first_));
    }
    lines.push_back(fmt::format(R"(bytes: "{}")", fmt::join(bytes, " + ")));
    return lines;
  }

  std::string ref_api_;
  Sketch sketch_;
  std::optional<WindowText> window_;
  std::string first_;
  std::string carrier_;  ///< The input whose dtype the others follow.
  bool fitted_ = false;  ///< Some output's shape follows no known pattern.
  Lines output_names_;
  Lines output_shapes_;
};

}  // namespace

std::string draft_spec(const std::string& ref_api) { return Writer(ref_api).text(); }

}  // namespace poolcheck::author
