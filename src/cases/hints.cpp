#include "cases/hints.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/params.hpp"

namespace poolcheck::cases {
namespace {

constexpr auto kRoles = std::to_array<std::pair<std::string_view, Role>>({
    {"dim", Role::axis},
    {"dims", Role::axis},
    {"axis", Role::axis},
    {"ceil_mode", Role::ceil_mode},
    {"alpha", Role::multiplier},
    {"inplace", Role::left_alone},
    {"kernel_size", Role::window},
    {"kernel_shape", Role::window},
    {"stride", Role::stride},
    {"strides", Role::stride},
    {"padding", Role::padding},
    {"pads", Role::both_pads},
    {"dilation", Role::dilation},
    {"dilations", Role::dilation},
    {"output_size", Role::output_size},
    {"size", Role::output_size},
    {"scale_factor", Role::scale},
});

std::vector<Literal> declared_values(const spec::OpSpec& op, const spec::ParamSpec& param) {
  std::vector<Literal> values;
  if (param.default_value) values.push_back(*param.default_value);
  for (const spec::Workload& workload : op.workloads) {
    const auto given = std::ranges::find(workload.params, param.name, &Param::name);
    if (given != workload.params.end() && std::ranges::count(values, given->value) == 0) {
      values.push_back(given->value);
    }
  }
  return values;
}

/// The longest tuple that the type allows; 0 if it has none of a fixed length.
std::size_t tuple_length(const spec::ParamType& type) {
  if (type.kind == spec::ParamType::Kind::tuple) return type.items.size();
  std::size_t length = 0;
  for (const spec::ParamType& item : type.items) length = std::max(length, tuple_length(item));
  return length;
}

/// One value for all axes, then lists whose items differ, if the spec shows how long those are.
std::vector<Literal> per_axis_values(const spec::OpSpec& op, Role role) {
  if (role == Role::scale) return {{0.6}, {1.5}, {2.0}};
  std::size_t axes = 0;
  for (const spec::ParamSpec& param : op.params) {
    if (!is_per_axis(role_of(param.name)) || role_of(param.name) == Role::both_pads) continue;
    axes = std::max(axes, tuple_length(param.type));
    for (const Literal& value : declared_values(op, param)) {
      if (const auto* list = value.get<Literal::List>()) axes = std::max(axes, list->size());
    }
  }
  const bool is_pad = role == Role::padding || role == Role::both_pads;
  const Shape each = is_pad ? Shape{1, 0, 3} : Shape{2, 1, 3};
  std::vector<Literal> values;
  if (role == Role::both_pads) axes *= 2;
  for (std::size_t first = 0; axes > 0 && first < 2; ++first) {
    Shape items(axes);
    for (std::size_t axis = 0; axis < axes; ++axis) items[axis] = each[(first + axis) % 3];
    values.push_back(integers(items));
  }
  for (const std::int64_t whole : each) values.push_back(integer(whole));
  return values;
}

/// Zero is tried only beside a value that is not positive: for a count or a size it means nothing.
std::vector<Literal> usual_numbers(const spec::ParamType& type, const std::vector<Literal>& seen) {
  if (type.admits({0.3})) return {{0.3}, {2.5}};
  std::vector<Literal> values = {integer(3), integer(1), integer(2), integer(37)};
  if (std::ranges::any_of(seen,
                          [](const Literal& value) { return number(value).value_or(1) <= 0; })) {
    values.insert(values.begin(), integer(0));
  }
  return values;
}

/// The words of a type such as `'floor' | 'trunc'`.
void add_listed(const spec::ParamType& type, std::vector<Literal>& values) {
  if (!type.only.empty()) values.push_back({type.only});
  for (const spec::ParamType& item : type.items) add_listed(item, values);
}

}  // namespace

Role role_of(std::string_view param) {
  const auto* found = std::ranges::find(kRoles, param, [](const auto& row) { return row.first; });
  return found == kRoles.end() ? Role::other : found->second;
}

std::vector<Literal> hinted_values(std::string_view param) {
  if (role_of(param) == Role::axis) {
    return {integer(0),    integer(-1),       integer(1),      integer(-2),
            integers({1}), integers({0, -1}), integers({2, 1})};
  }
  // 0.3 has no exact 16-bit form, so it shows a scalar that was rounded to the tensors' dtype.
  if (role_of(param) == Role::multiplier) return {integer(-3), {0.3}, integer(0)};
  // Lerp switches formula at 0.5, is exact at both ends, and extrapolates.
  if (param == "weight") return {{0.3}, {1.0}, {0.0}, {0.9}, {-1.5}};
  if (param == "divisor_override") return {integer(5), integer(-3), integer(1)};
  if (param == "rounding_mode") return {{"trunc"}, {"floor"}};
  // Large enough to show where it is added, or that it is not.
  if (param == "eps") return {{0.25}};
  if (param == "ignore_index") return {integer(-100), integer(1), integer(0), integer(-1)};
  if (param == "diagonal") return {integer(-2), integer(3), integer(0), integer(-37)};
  if (param == "decimals") return {integer(1), integer(-1), integer(0)};
  if (param == "ord")
    return {integer(1), integer(2), integer(3), {std::numeric_limits<double>::infinity()}};
  if (param == "reduction") return {{"none"}, {"sum"}, {"mean"}};
  if (param == "momentum" || param == "label_smoothing") return {{0.3}, {0.0}};
  return {};
}

std::vector<Literal> likely_values(const spec::OpSpec& op, const spec::ParamSpec& param) {
  std::vector<Literal> values = declared_values(op, param);
  if (role_of(param.name) == Role::left_alone)
    return {values.begin(), values.begin() + !values.empty()};
  std::vector<Literal> further = hinted_values(param.name);
  if (is_per_axis(role_of(param.name))) further = per_axis_values(op, role_of(param.name));
  if (further.empty()) further = usual_numbers(param.type, values);
  for (const std::string& word : param.choices) further.push_back({word});
  add_listed(param.type, further);
  further.insert(further.end(), {{true}, {false}, {}});
  const bool is_flag = !param.type.admits(integer(2));
  for (Literal& value : further) {
    const bool fits = param.type.admits(value) && (is_flag || value.get<bool>() == nullptr);
    if (fits && std::ranges::count(values, value) == 0) values.push_back(std::move(value));
  }
  return values;
}

}  // namespace poolcheck::cases
