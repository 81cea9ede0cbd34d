#include "cases/space.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "cases/geometry.hpp"
#include "cases/solver/solver.hpp"
#include "spec/dtype_rules.hpp"

namespace poolcheck::cases {
namespace {

/// Past this, a product of params takes each further value once instead of with every other.
constexpr std::size_t kMaxProduct = 16;
/// Enough for two inputs that each take every dtype.
constexpr std::size_t kMaxDtypeChoices = 256;

struct Choice {
  std::string param;
  std::vector<Literal> values;  ///< The first example's comes first.

  template <class T>
  [[nodiscard]] bool has() const {
    return std::ranges::any_of(values, [](const Literal& value) { return value.get<T>(); });
  }
};

std::vector<Space::Example> accepted_workloads(const spec::OpSpec& op) {
  std::vector<Space::Example> examples;
  for (std::size_t row = 0; row < op.workloads.size(); ++row) {
    if (op.workloads[row].dtypes.empty()) continue;
    spec::Binding bound = spec::bind_workload(op, row, op.workloads[row].dtypes.front());
    if (bound.outcome != spec::Outcome::accepted) continue;
    // A list of lengths fixes the sizes that it adds up to, and generated calls vary those.
    Call free = bound.call;
    std::erase_if(free.symbols,
                  [](const Param& symbol) { return symbol.value.get<Literal::List>(); });
    if (free != bound.call && accepts(op, free)) bound.call = std::move(free);
    Call contiguous = bound.call;
    for (TensorDesc& input : contiguous.inputs) {
      input.strides.clear();
      input.storage_offset = 0;
    }
    examples.push_back({row, Resizable(op, std::move(contiguous)), std::move(bound.call)});
  }
  return examples;
}

/// Each way to choose dtypes for the inputs that have a choice. The others follow those.
std::vector<spec::Dtypes> dtype_choices(const spec::OpSpec& op) {
  const spec::Program& program = *op.program;
  std::vector<spec::Dtypes> choices = {spec::Dtypes(program.tensors.size())};
  for (std::size_t input = 0; input < op.inputs.size(); ++input) {
    if (program.tensors[input].dtype.size() < 2) continue;
    std::vector<spec::Dtypes> longer;
    for (const spec::Dtypes& choice : choices) {
      for (const Dtype dtype : op.inputs[input].dtypes) {
        if (longer.size() < kMaxDtypeChoices) longer.emplace_back(choice)[input] = dtype;
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

std::vector<DtypeRow> dtype_rows(const Space& space) {
  const spec::OpSpec& op = space.op;
  const Dtype declared = op.workloads[space.examples.front().workload].dtypes.front();
  std::vector<DtypeRow> rows;
  for (spec::Dtypes& choice : dtype_choices(op)) {
    spec::settle_dtypes(*op.program, choice);
    const std::size_t carrier = op.program->carrier;
    DtypeRow row{carrier < op.inputs.size() ? *choice[carrier] : declared};
    for (std::size_t input = 0; input < op.inputs.size(); ++input)
      row.inputs.push_back(*choice[input]);
    // A dtype may need other params or inputs, as fp8 needs scales.
    const auto takes = [&](const Space::Example& example) {
      const bool may_differ =
          &example == &space.examples.front() ||
          std::ranges::count(op.workloads[example.workload].dtypes, row.dtype) > 0;
      return may_differ && accepts(op, with(example.declared, row));
    };
    if (std::ranges::any_of(space.examples, takes)) rows.push_back(std::move(row));
  }
  // Rows with one dtype throughout come first.
  std::ranges::stable_sort(rows, std::greater(), [](const DtypeRow& row) {
    return std::ranges::count(row.inputs, row.dtype);
  });
  return rows;
}

/// All of them, if none passes the test.
template <class Test>
std::vector<DtypeRow> preferring(std::vector<DtypeRow> rows, const Test& test) {
  if (std::ranges::any_of(rows, test, &DtypeRow::dtype)) {
    std::erase_if(rows, [&](const DtypeRow& row) { return !test(row.dtype); });
  }
  return rows;
}

void rank_dtypes(Space& space) {
  std::set<DtypeKind> kinds;
  for (const spec::Workload& workload : space.op.workloads) {
    for (const Dtype dtype : workload.dtypes) kinds.insert(info(dtype).kind);
  }
  space.usual_dtypes =
      preferring(space.dtypes, [&](Dtype dtype) { return kinds.contains(info(dtype).kind); });
  const auto bytes = [](const DtypeRow& row) { return info(row.dtype).bytes; };
  const std::vector<DtypeRow> halves = preferring(space.usual_dtypes, is_half);
  const int least = bytes(std::ranges::min(halves, {}, bytes));
  space.packed_dtypes = preferring(halves, [&](Dtype dtype) { return info(dtype).bytes == least; });
}

/// Whether per-axis params of this length are accepted, and change just so many axes.
bool fits(const Space& space, Form form) {
  const Shape leading(form.leading, 2);
  const Call call = space.resizes() ? resized(space, leading, last(kUnevenBins, form.axes))
                                    : windowed(space, leading, last(kUnlikeWindows, form.axes));
  const spec::Binding bound = spec::bind(space.op, call);
  if (bound.outcome != spec::Outcome::accepted || bound.outputs.empty()) return false;
  const Shape& input = call.inputs.front().shape;
  const Shape& output = bound.outputs.front().shape;
  return input.size() == output.size() &&
         std::equal(input.begin() + form.leading, input.end(), output.begin() + form.leading,
                    std::not_equal_to());
}

std::vector<Form> find_forms(const Space& space) {
  std::vector<Form> forms;
  const auto per_axis = [](const auto& param) { return is_per_axis(role_of(param.name)); };
  if (std::ranges::none_of(space.op.params, per_axis)) return forms;
  for (const std::size_t rank : {4, 3, 5, 2}) {
    for (std::size_t axes = std::min<std::size_t>(rank - 1, 3); axes > 0; --axes) {
      const Form form{rank - axes, axes};
      if (form.leading > 2 || !fits(space, form)) continue;
      forms.push_back(form);
      break;
    }
  }
  std::ranges::stable_sort(forms, std::greater(), &Form::leading);
  return forms;
}

bool inputs_broadcast(const Space& space) {
  const Call call = broadcast(space, {4, 1}, {1, 5});
  const spec::Binding bound = spec::bind(space.op, call);
  // A matrix product takes those shapes too.
  return bound.outcome == spec::Outcome::accepted && !bound.outputs.empty() &&
         bound.outputs.front().shape == Shape{4, 5} &&
         accepts(space.op, broadcast(space, {4, 5}, {4, 5}));
}

std::vector<Literal> candidates(const Space& space, std::size_t index) {
  const spec::ParamSpec& param = space.op.params[index];
  const Literal& first = space.examples.front().call.call().params[index].value;
  std::vector<Literal> values = {first};
  if (param.default_value) values.push_back(*param.default_value);
  std::vector<Literal> further = hinted_values(param.name);
  if (further.empty()) {
    for (const auto& example : space.examples) {
      further.push_back(example.call.call().params[index].value);
    }
    if (const auto* flag = first.get<bool>()) further.push_back({!*flag});
    if (const auto* whole = first.get<std::int64_t>()) further.push_back(integer(*whole + 1));
    further.push_back({0.3});
  }
  values.insert(values.end(), further.begin(), further.end());
  for (const std::string& word : param.choices) values.push_back({word});
  return values;
}

std::vector<Choice> find_choices(const Space& space) {
  std::vector<Choice> choices;
  const Call& call = space.examples.front().call.call();
  for (std::size_t index = 0; index < space.op.params.size(); ++index) {
    Choice choice{space.op.params[index].name};
    const Role role = role_of(choice.param);
    if (role == Role::left_alone || (is_per_axis(role) && !space.forms.empty())) continue;
    for (const Literal& value : candidates(space, index)) {
      if (std::ranges::count(choice.values, value) > 0) continue;
      if (accepts(space.op, with(call, {{choice.param, value}}))) choice.values.push_back(value);
    }
    if (choice.values.size() > 1) choices.push_back(std::move(choice));
  }
  return choices;
}

std::vector<Setting> times(const std::vector<Setting>& settings, const Choice& choice,
                           std::size_t value_count) {
  const bool whole = settings.size() * value_count <= kMaxProduct;
  const std::size_t count =
      whole ? settings.size() * value_count : std::max(settings.size(), value_count);
  std::vector<Setting> product;
  for (std::size_t index = 0; index < count; ++index) {
    product.push_back(settings[index % settings.size()]);
    const std::size_t value = whole ? index / settings.size() : index % value_count;
    product.back().push_back({choice.param, choice.values[value]});
  }
  return product;
}

void find_settings(Space& space) {
  space.modes = space.switches = space.crossed = {Setting{}};
  for (const Choice& choice : find_choices(space)) {
    const std::size_t count = choice.values.size();
    const bool is_mode = choice.has<std::string>();
    if (is_mode) space.modes = times(space.modes, choice, count);
    if (is_mode || choice.has<bool>()) space.switches = times(space.switches, choice, count);
    space.crossed = times(space.crossed, choice, is_mode ? count : 2);
    for (std::size_t value = 1; value < count; ++value) {
      space.singles.push_back({{choice.param, choice.values[value]}});
    }
  }
}

}  // namespace

bool Space::has(Role role) const {
  return std::ranges::any_of(op.params,
                             [&](const auto& param) { return role_of(param.name) == role; });
}

const Resizable& Space::example(std::size_t rank) const {
  const auto found = std::ranges::find(examples, rank, [](const Example& example) {
    return example.call.call().inputs.front().shape.size();
  });
  return (found == examples.end() ? examples.front() : *found).call;
}

std::size_t Space::rank() const {
  // Rank 4 has a channels-last form.
  return forms.empty() ? 4 : forms.front().rank();
}

std::optional<Space> explore(const spec::OpSpec& op) {
  Space space{op, accepted_workloads(op)};
  if (space.examples.empty()) return std::nullopt;
  space.dtypes = dtype_rows(space);
  if (space.dtypes.empty()) return std::nullopt;
  rank_dtypes(space);
  if (op.inputs.empty()) return space;
  space.forms = find_forms(space);
  space.broadcasts = space.forms.empty() && inputs_broadcast(space);
  find_settings(space);
  return space;
}

Call with(Call call, const Setting& setting) {
  for (const Param& param : setting) {
    const auto found = std::ranges::find(call.params, param.name, &Param::name);
    if (found != call.params.end()) found->value = param.value;
  }
  return call;
}

Call with(Call call, const DtypeRow& row) {
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    call.inputs[index].dtype = row.inputs[index];
  }
  return call;
}

}  // namespace poolcheck::cases
