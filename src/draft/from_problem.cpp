// Writes what a survey found as a spec, and holds that spec against the traces.

#include "draft/from_problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "cases/case.hpp"
#include "draft/formulas.hpp"
#include "draft/symbols.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"
#include "spec/validate.hpp"

namespace poolcheck::draft {
namespace {

using Dtypes = std::vector<Dtype>;  // One for each example.
using Texts = std::vector<std::string>;

template <class T>
std::vector<T> distinct(const std::vector<T>& values) {
  std::vector<T> kept;
  for (const T& value : values) {
    if (std::ranges::count(kept, value) == 0) kept.push_back(value);
  }
  return kept;
}

std::string type_of(const Literal& value) {
  if (const auto* items = value.get<Literal::List>()) {
    Texts types(items->size());
    std::ranges::transform(*items, types.begin(), type_of);
    return fmt::format("tuple[{}, ...]",
                       fmt::join(types.empty() ? Texts{"int"} : distinct(types), " | "));
  }
  constexpr const char* kTypes[] = {"None", "bool", "int", "float", "str"};
  return kTypes[value.value.index()];
}

/// Puts the keys that the user states in place of the drafted ones.
void overrule(Lines& lines, const std::map<std::string, std::string>& stated) {
  for (const auto& [key, value] : stated) {
    const std::string start = key + ": ";
    std::erase_if(lines, [&](const Line& line) { return line.text.starts_with(start); });
    lines.push_back({start + value});
  }
}

class Writer {
 public:
  Writer(Space& space, const Survey& survey)
      : space_(space), survey_(survey), examples_(space.problem().examples) {
    for (std::size_t input = space.shapes.size(); input-- > 0;) {
      if (distinct(input_dtypes(input)).size() > 1) carrier_ = input;
    }
  }

  Entry entry(const std::string& file) && {
    const Problem& problem = space_.problem();
    entry_.name = op_name(problem.name);
    add_inputs();
    add_outputs();
    add_ranges();
    add_params();
    add_workloads();
    add_roofline();
    entry_.check.push_back({"reference: " + quote(file + ":" + problem.symbol)});
    if (!problem.inputs_symbol.empty()) {
      entry_.check.push_back({"inputs: " + quote(file + ":" + problem.inputs_symbol),
                              "the definition draws these itself. Without this line they would "
                              "get harder values."});
    }
    if (const std::string_view family = ops::family_of(survey_.base().steps); !family.empty()) {
      entry_.check.push_back({fmt::format("family: {}", family)});
    }
    entry_.values = value_domains(space_, survey_);
    const auto is_index = [](const Line& line) {
      return line.text.find("{index:") != std::string::npos;
    };
    if (std::ranges::any_of(entry_.values, is_index)) {
      entry_.bytes.guess =
          "this counts each tensor whole, though the indices may reach only a part.";
    }
    for (const std::string& rule : problem.kernel_rules) entry_.rules.push_back({rule});
    overrule(entry_.check, problem.check);
    overrule(entry_.values, problem.values);
    return std::move(entry_);
  }

 private:
  [[nodiscard]] const std::string& input_name(std::size_t input) const {
    return examples_.front().call.inputs[input].name;
  }

  [[nodiscard]] Dtypes input_dtypes(std::size_t input) const {
    Dtypes dtypes;
    for (const auto& example : examples_) dtypes.push_back(example.call.inputs[input].dtype);
    return dtypes;
  }

  /// Declares a tensor, and counts its bytes `passes` times.
  Line declare(const std::string& name, const Dtypes& dtypes, const Texts& shape, int passes,
               std::string_view more = "") {
    const bool follows = dtypes == input_dtypes(carrier_);
    const bool is_carrier = name == input_name(carrier_) && entry_.inputs.size() == carrier_;
    if (!follows && distinct(dtypes).size() > 1) {
      throw UsageError(
          fmt::format("the dtypes of '{}' and '{}' vary apart; draft from fewer examples",
                      input_name(carrier_), name));
    }
    Product bytes{follows ? passes : passes * info(dtypes[0]).bytes};
    for (const std::string& size : shape) {
      if (size.find_first_not_of("0123456789") == std::string::npos) {
        bytes.coefficient *= std::stoll(size);
      } else {
        bytes.factors.push_back(size);
      }
    }
    if (passes > 0) (follows ? elements_ : bytes_).push_back(bytes);
    const std::string dtype = follows && !is_carrier
                                  ? fmt::format("same_as({})", input_name(carrier_))
                                  : dtype_list(distinct(dtypes), " | ");
    return {fmt::format(R"({}: {{dtype: "{}", shape: "[{}]"{}}})", name, dtype,
                        fmt::join(shape, ", "), more)};
  }

  void add_inputs() {
    for (std::size_t input = 0; input < space_.shapes.size(); ++input) {
      const bool written = std::ranges::count(survey_.base().written, input) > 0;
      entry_.inputs.push_back(declare(input_name(input), input_dtypes(input), space_.shapes[input],
                                      written ? 2 : 1, written ? ", mutated: true" : ""));
    }
  }

  /// Whether the size is 0 or less with every symbol at its least, or with one of them large.
  [[nodiscard]] bool may_vanish(const std::string& size) const {
    Point least;
    for (const Symbol& symbol : space_.symbols) {
      least.values.push_back(symbol.listed ? std::ranges::min(symbol.examples) : symbol.low);
    }
    bool vanishes = space_.evaluate(size, least) <= 0;
    for (std::size_t index = 0; index < least.values.size(); ++index) {
      const std::int64_t far = far_above(space_.symbols[index], least.values[index]);
      vanishes = vanishes || space_.evaluate(size, least.with(index, far)) <= 0;
    }
    return vanishes && size != "0";
  }

  void add_outputs() {
    const std::vector<TensorDesc>& outputs = survey_.base().outputs;
    const Texts& names = space_.problem().outputs;
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      Dtypes dtypes;
      for (std::size_t index = 0; index < examples_.size(); ++index) {
        dtypes.push_back(space_.trace(space_.example(index)).outputs[output].dtype);
      }
      Texts shape;
      for (const Product& size : survey_.output_shapes()[output]) {
        shape.push_back(size.text());
        if (may_vanish(shape.back())) positive_sizes_.push_back(shape.back());
      }
      std::string name = output == 0 ? "output" : fmt::format("output_{}", output + 1);
      if (output < names.size()) name = names[output];
      while (std::ranges::count(examples_[0].call.inputs, name, &TensorDesc::name) > 0) name += '_';
      const bool in_place = !outputs[output].name.empty();
      entry_.outputs.push_back(
          declare(in_place ? outputs[output].name : name, dtypes, shape, in_place ? 0 : 1));
    }
  }

  void add_ranges() {
    Texts plain;
    for (const Symbol& symbol : space_.symbols) {
      if (symbol.listed) {
        std::vector<Literal> values;
        for (const std::int64_t value : symbol.examples) values.push_back({value});
        add_listed(symbol.name, values);
        continue;
      }
      if (symbol.step > 1) {
        entry_.rules.push_back({fmt::format("{} % {} == 0", symbol.name, symbol.step)});
      }
      if (symbol.high) {
        entry_.rules.push_back({fmt::format("{} <= {}", symbol.name, *symbol.high),
                                "the bound may depend on other sizes."});
      }
      if (symbol.low > symbol.step) {
        entry_.rules.push_back({fmt::format("{} >= {}", symbol.name, symbol.low)});
      } else if (symbol.low > 0) {
        plain.push_back(symbol.name + " > 0");
      }
    }
    if (!plain.empty()) {
      entry_.rules.push_back(
          {fmt::to_string(fmt::join(plain, " and ")),
           "the kernel takes any sizes that the reference does, but no empty ones."});
    }
    for (const std::string& rule : space_.rules) entry_.rules.push_back({rule});
    for (const std::string& size : distinct(positive_sizes_))
      entry_.rules.push_back({size + " > 0"});
  }

  /// Holds a symbol or a param to its examples' values. Those that vary are listed together.
  void add_listed(const std::string& name, const std::vector<Literal>& values) {
    if (distinct(values).size() == 1) {
      const char* relation = values[0].is_none() ? "is" : "==";
      entry_.rules.push_back({fmt::format("{} {} {}", name, relation, to_string(values[0]))});
      return;
    }
    listed_names_.push_back(name);
    listed_rows_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) listed_rows_[i].push_back(to_string(values[i]));
  }

  /// Whether the reference takes other values of a float, with the same sign if it is positive, and
  /// gives the same shapes.
  bool is_free(const Param& given) {
    const auto* value = given.value.get<double>();
    if (value == nullptr || std::ranges::count(space_.problem().fixed_params, given.name) > 0)
      return false;
    const Point& point = survey_.fitted_points().front();
    return std::ranges::all_of(std::vector{-1.0, 0.0, 0.25, 4.0}, [&](double other) {
      if (*value > 0 && other <= 0) return true;
      const Trace& trace = space_.trace(point, space_.is_small(point), {{given.name, {other}}});
      return !trace.refusal && trace.outputs == survey_.base().outputs;
    });
  }

  void add_params() {
    for (const Param& given : examples_.front().call.params) {
      std::vector<Literal> values;
      Texts types;
      for (const auto& example : examples_) {
        values.push_back(param(example.call.params, given.name));
        types.push_back(type_of(values.back()));
      }
      entry_.params.push_back(
          {fmt::format(R"({}: {{type: "{}", default: {}}})", given.name,
                       fmt::join(distinct(types), " | "), yaml_of(given.value))});
      if (distinct(types).size() > 1 || !is_free(given)) {
        add_listed(given.name, values);
      } else if (std::ranges::all_of(values, [](auto& value) { return number(value) > 0; })) {
        entry_.rules.push_back({given.name + " > 0", "it is positive in the examples."});
      }
    }
    if (listed_names_.empty()) return;
    const auto tuple = [](const Texts& items) {
      return items.size() == 1 ? items[0] : fmt::format("({})", fmt::join(items, ", "));
    };
    Texts rows(listed_rows_.size());
    std::ranges::transform(listed_rows_, rows.begin(), tuple);
    entry_.rules.push_back({fmt::format("{} in {}", tuple(listed_names_), tuple(distinct(rows))),
                            "only the examples' values are allowed."});
  }

  void add_workloads() {
    Texts rows;
    std::vector<Dtypes> dtypes;
    for (std::size_t index = 0; index < examples_.size(); ++index) {
      const Call& call = examples_[index].call;
      Texts keys;
      for (const TensorDesc& input : call.inputs) {
        keys.push_back(fmt::format("{}_shape: {}", input.name, input.shape));
        if (input.strides.empty()) continue;
        keys.push_back(fmt::format("{}_strides: {}", input.name, input.strides));
      }
      for (const auto& [name, value] : call.params) {
        if (value != param(examples_[0].call.params, name))
          keys.push_back(name + ": " + yaml_of(value));
      }
      const std::string row = fmt::to_string(fmt::join(keys, ", "));
      const auto same = std::ranges::find(rows, row) - rows.begin();
      if (same == std::ssize(rows)) {
        rows.push_back(row);
        dtypes.emplace_back();
      }
      dtypes[same].push_back(call.inputs[carrier_].dtype);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      entry_.workloads.push_back({fmt::format("{{label: example{}, {}, dtypes: [{}]}}",
                                              rows.size() == 1 ? "" : fmt::format("-{}", i + 1),
                                              rows[i], dtype_list(distinct(dtypes[i]), ", "))});
    }
  }

  void add_roofline() {
    entry_.flops = flops_formula(space_, survey_);
    if (!elements_.empty()) {
      const std::string elements = sum_text(elements_);
      const bool is_sum = elements.find_first_of("+-/") != std::string::npos;
      entry_.bytes.text = (is_sum ? as_factor(elements) : elements) + " * elem_bytes";
    }
    if (!bytes_.empty()) entry_.bytes.text += " + " + sum_text(bytes_);
    for (const Symbol& symbol : space_.symbols) {
      for (std::size_t input = 0; input < space_.shapes.size(); ++input) {
        const auto axis = std::ranges::find(space_.shapes[input], symbol.name);
        if (axis == space_.shapes[input].end()) continue;
        entry_.vars.push_back({fmt::format(R"({}: "{}.shape[{}]")", symbol.name, input_name(input),
                                           axis - space_.shapes[input].begin())});
        break;
      }
    }
  }

  Space& space_;
  const Survey& survey_;
  const std::vector<Problem::Example>& examples_;
  std::size_t carrier_ = 0;  ///< The input that the workloads' dtypes belong to.
  Entry entry_;
  std::vector<Product> elements_;  ///< Of the tensors that have the carrier's dtype.
  std::vector<Product> bytes_;     ///< Of the others.
  Texts positive_sizes_;
  Texts listed_names_;
  std::vector<Texts> listed_rows_;
};

/// A symbol that can have only one value reads better as that number. True if there was one.
bool drop_constants(Space& space) {
  const std::size_t count = space.symbols.size();
  for (const Symbol& symbol : std::vector(space.symbols)) {
    if (symbol.listed && !symbol.varies()) {
      space.replace(symbol.name, std::to_string(symbol.examples.front()));
    }
  }
  return space.symbols.size() < count;
}

/// Reads the text as any spec is read, and binds each traced call. Gives how many there were.
std::size_t verify(const std::string& text, Space& space, const Survey& survey) {
  const auto fail = [&](const std::string& why) {
    throw UsageError(
        fmt::format("no sound spec could be drafted: {}. The draft was:\n{}", why, text));
  };
  const spec::SpecSet specs = spec::load_text("draft.yaml", text);
  for (const Diagnostic& found : spec::validate(specs)) {
    if (found.severity == Severity::error)
      fail(found.message + (found.fix.empty() ? "" : "; " + found.fix));
  }
  std::set<std::string> calls;
  const auto compare = [&](const Point& point, const Trace& trace) {
    const Call call = space.call_at(point);
    const spec::Binding binding = spec::bind(specs.ops.front(), call);
    const auto same = [](const TensorDesc& ours, const TensorDesc& theirs) {
      return ours.shape == theirs.shape && ours.dtype == theirs.dtype;
    };
    if (binding.outcome != spec::Outcome::accepted) return;
    if (!std::ranges::equal(binding.outputs, trace.outputs, same)) {
      fail(fmt::format("the reference gives other outputs for ({})", cases::describe(call)));
    }
    calls.insert(cases::describe(call));
  };
  for (std::size_t i = 0; i < survey.traces().size(); ++i) {
    compare(survey.fitted_points()[i], *survey.traces()[i]);
  }
  for (const Point& point : survey.checked_points()) compare(point, space.trace(point));
  return calls.size();
}

}  // namespace

std::string draft_spec(const Problem& problem, const Source& source, const std::string& file) {
  Space space(problem, source);
  for (const ops::Primitive& step : space.trace(space.smallest_example()).steps) {
    if (!ops::is_random(step)) continue;
    throw UsageError(fmt::format(
        "the reference draws random numbers, in {}; pass them in as an input, or write a spec with "
        "`check.random`",
        step.op));
  }
  tie_symbols(space);
  bound_symbols(space);
  std::optional<Survey> survey(space);
  while (drop_constants(space)) survey.emplace(space);

  Entry entry = Writer(space, *survey).entry(file);
  const std::size_t calls = verify(to_yaml(entry), space, *survey);
  entry.notes = {
      fmt::format("Drafted by `poolcheck init --from`, and held against its reference on "
                  "{} {}.",
                  calls, calls == 1 ? "call" : "calls")};
  entry.notes.insert(entry.notes.end(), problem.notes.begin(), problem.notes.end());
  return to_yaml(entry);
}

}  // namespace poolcheck::draft
