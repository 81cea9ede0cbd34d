#include "run/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "cases/layout.hpp"
#include "run/arguments.hpp"
#include "run/name_match.hpp"

namespace poolcheck::run {
namespace {

constexpr std::size_t kMostValues = 256;
constexpr std::string_view kForms =
    "give NAME=VALUES, as in N=64,100,128, N=256:4096:256 or N=256:4096:x2";

[[noreturn]] void refuse(std::string_view cause) {
  throw UsageError(fmt::format("--sweep: {}", cause));
}

std::vector<Literal> parse_range(const std::vector<std::string>& pieces) {
  const std::string step_text = pieces.size() > 2 ? pieces[2] : "1";
  const bool multiplies = step_text.starts_with('x');
  const auto first = parse_count(pieces[0]);
  const auto last = parse_count(pieces[1]);
  const auto step = parse_count(step_text.substr(multiplies ? 1 : 0));
  if (pieces.size() > 3 || !first || !last || !step) refuse(kForms);
  if (*first > *last) refuse(fmt::format("the range starts at {}, past its end", *first));
  if (multiplies ? *step < 2 || *first == 0 : *step == 0) refuse("the range never reaches its end");
  std::vector<Literal> values;
  for (std::int64_t value = *first; values.size() <= kMostValues;) {
    values.emplace_back().value = value;
    if (multiplies ? value > *last / *step : value > *last - *step) break;
    value = multiplies ? value * *step : value + *step;
  }
  return values;
}

std::vector<Literal> parse_values(const std::string& text) {
  if (const auto pieces = split(text, ":"); pieces.size() > 1) return parse_range(pieces);
  // With a comma at its end, even one value is a list.
  const std::optional<Literal> list = parse_value(text.ends_with(',') ? text : text + ",");
  if (!list) refuse(kForms);
  return *list->get<Literal::List>();
}

void resize(TensorDesc& tensor, std::size_t axis, std::int64_t size) {
  Shape shape = tensor.shape;
  shape[axis] = size;
  tensor.strides = cases::strides_like(tensor, shape);
  tensor.shape = shape;
}

struct Axis {
  std::size_t input;
  std::size_t index;
  std::string symbol;  ///< Empty if the spec gives it none.
  std::string place;   ///< INPUT.AXIS.
  std::string place_from_end;
};

std::vector<Axis> axes_of(const spec::OpSpec& op, const Call& call) {
  std::vector<Axis> axes;
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    const TensorDesc& tensor = call.inputs[input];
    const auto declared = std::ranges::find(op.inputs, tensor.name, &spec::TensorSpec::name);
    if (!tensor.present || declared == op.inputs.end()) continue;
    const std::size_t rank = tensor.shape.size();
    const std::vector<std::string> symbols = declared->axes_at(rank);
    for (std::size_t index = 0; index < rank; ++index) {
      axes.push_back({input, index, symbols.at(index), fmt::format("{}.{}", tensor.name, index),
                      fmt::format("{}.-{}", tensor.name, rank - index)});
    }
  }
  return axes;
}

[[noreturn]] void refuse_name(const std::string& name, const spec::OpSpec& op, const Call& call) {
  std::vector<std::string> known;
  for (const Axis& axis : axes_of(op, call)) {
    known.push_back(axis.symbol.empty() ? axis.place : axis.symbol);
  }
  for (const spec::ParamSpec& param : op.params) known.push_back(param.name);
  for (const Param& symbol : call.symbols) known.push_back(symbol.name);
  refuse(unknown_name("param, shape symbol or axis", name, known));
}

/// Gives the value to all that has the name. Adds the inputs that it resizes to `resized`.
void assign(Call& call, const spec::OpSpec& op, std::string name, const Literal& value,
            std::set<std::string>& resized) {
  const std::vector<Axis> axes = axes_of(op, call);
  const auto is_named = [&](const Axis& axis) {
    return name == axis.symbol || name == axis.place || name == axis.place_from_end;
  };
  const auto named = std::ranges::find_if(axes, is_named);
  // Every axis with its symbol must change with it.
  if (named != axes.end() && !named->symbol.empty()) name = named->symbol;
  bool known = named != axes.end();
  for (const Axis& axis : axes) {
    if (!is_named(axis)) continue;
    const auto* size = value.get<std::int64_t>();
    if (size == nullptr || *size < 0) {
      refuse(fmt::format("{} is a size, and {} is none", name, to_string(value)));
    }
    resize(call.inputs[axis.input], axis.index, *size);
    resized.insert(call.inputs[axis.input].name);
  }
  if (std::ranges::count(op.params, name, &spec::ParamSpec::name) > 0 && !call.param(name)) {
    call.params.push_back({.name = name});
  }
  for (std::vector<Param>* params : {&call.params, &call.symbols}) {
    for (Param& param : *params) {
      if (param.name != name) continue;
      param.value = value;
      known = true;
    }
  }
  if (!known) refuse_name(name, op, call);
}

/// The call as the spec binds it. If its other inputs no longer fit, the spec is asked to derive
/// them: each by itself, then all. A call that is still refused is kept, so that its row says why.
Call fitted(const spec::OpSpec& op, const Call& call, const std::set<std::string>& resized) {
  std::vector<Call> tries{call};
  Call without_all = call;
  for (const spec::TensorSpec& input : op.inputs) {
    if (input.optional || resized.contains(input.name)) continue;
    const auto is_it = [&](const TensorDesc& tensor) { return tensor.name == input.name; };
    std::erase_if(tries.emplace_back(call).inputs, is_it);
    std::erase_if(without_all.inputs, is_it);
  }
  tries.push_back(std::move(without_all));
  for (const Call& attempt : tries) {
    spec::Binding binding = spec::bind(op, attempt);
    if (binding.outcome == spec::Outcome::accepted) return std::move(binding.call);
  }
  return call;
}

}  // namespace

Sweep parse_sweep(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) refuse(kForms);
  Sweep sweep{split(text.substr(0, equals), ","), parse_values(text.substr(equals + 1))};
  if (std::ranges::count(sweep.names, "") > 0) refuse(kForms);
  if (sweep.values.size() > kMostValues) {
    refuse(fmt::format("it takes at most {} values; give a larger step", kMostValues));
  }
  for (const Literal& value : sweep.values) {
    if (std::ranges::count(sweep.values, value) > 1) {
      refuse(fmt::format("{} is given twice", to_string(value)));
    }
  }
  return sweep;
}

std::vector<Task> sweep_tasks(const spec::OpSpec& op, const std::string& text,
                              const CustomCall& custom, const CaseFilter& filter,
                              std::uint64_t seed) {
  const Sweep sweep = parse_sweep(text);
  const std::string title = fmt::to_string(fmt::join(sweep.names, ","));
  std::vector<Task> tasks;
  for (const cases::Case& start : custom_cases(op, custom, filter, seed)) {
    for (const Literal& value : sweep.values) {
      cases::Case item = start;
      std::set<std::string> resized;
      for (const std::string& name : sweep.names) assign(item.call, op, name, value, resized);
      item.call = fitted(op, item.call, resized);
      item.label = fmt::format("{}={}", title, to_string(value));
      item.id = fmt::format("{}-{}", item.label, info(item.dtype).name);
      tasks.push_back({.item = std::move(item), .custom = true, .sweep = {{title, value}}});
    }
  }
  return tasks;
}

std::string sweep_argument(const report::SweepPoint& point) {
  return fmt::format("{}={}", point.name, to_string(point.value));
}

}  // namespace poolcheck::run
