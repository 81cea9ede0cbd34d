#include "cases/nearby.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "cases/case.hpp"
#include "cases/geometry.hpp"

namespace poolcheck::cases {
namespace {

/// Room for a window of any of the values tried.
constexpr std::int64_t kRoomy = 7;
constexpr std::int64_t kMaxNearbyElements = 1 << 16;
constexpr std::size_t kMostWorkloads = 8;

std::int64_t weight(const Literal& value) {
  if (const auto* whole = value.get<std::int64_t>()) return std::abs(*whole);
  if (const auto* flag = value.get<bool>()) return *flag ? 1 : 0;
  std::int64_t sum = value.is_none() ? 0 : 1;
  if (const auto* items = value.get<Literal::List>()) {
    for (const Literal& item : *items) sum += weight(item);
  }
  return sum;
}

/// An empty tensor counts by its other axes, so that it does not come before every plain example.
std::pair<std::int64_t, std::int64_t> weight(const Call& call) {
  std::pair<std::int64_t, std::int64_t> sum;
  for (const TensorDesc& input : call.inputs) {
    Shape shape = input.shape;
    std::ranges::replace(shape, 0, 2);
    sum.first += element_count(shape);
  }
  for (const Param& param : call.params) sum.second += weight(param.value);
  return sum;
}

class Neighbours {
 public:
  explicit Neighbours(const Space& space) : space_(space) {}

  std::vector<Call> all() {
    for (const Form& form : space_.forms) {
      const bool is_first = &form == &space_.forms.front();
      space_.resizes() ? add_resize_grid(form) : add_window_grid(form, is_first);
    }
    for (const Call& call : small_calls()) {
      add_shapes(call);
      add_param_values(call);
      add_dtypes(call);
    }
    for (const Call& call : spatial_workloads()) {
      add_sizes(call);
      add_param_values(call);
    }
    if (space_.broadcasts) add_broadcasts();
    std::ranges::stable_sort(calls_, {}, &Weighed::first);
    std::vector<Call> calls;
    calls.reserve(calls_.size());
    for (Weighed& each : calls_) calls.push_back(std::move(each.second));
    return calls;
  }

 private:
  using Weighed = std::pair<std::pair<std::int64_t, std::int64_t>, Call>;

  void add(const Call& call) {
    const auto size = weight(call);
    if (size.first > kMaxNearbyElements || !seen_.insert(describe(call)).second) return;
    calls_.emplace_back(size, call);
  }

  void add_with_each(const Call& call, const std::vector<Setting>& settings) {
    for (const Setting& setting : settings) add(with(call, setting));
  }

  /// One for each rank of a spatial op, else one for each workload.
  [[nodiscard]] std::vector<Call> small_calls() const {
    std::vector<Call> calls;
    for (const Form& form : space_.forms) {
      Shape shape(form.leading, 2);
      shape.resize(form.rank(), kRoomy);
      calls.push_back(shaped(space_, shape));
    }
    if (!calls.empty()) return calls;
    for (const auto& example : space_.examples) {
      const std::size_t rank = example.call.call().inputs.front().shape.size();
      calls.push_back(example.call.with_shape(last({2, 2, 3, 2, 3, 4}, rank)));
    }
    return calls;
  }

  /// A convolution's workloads, each with its own filters, groups and bias, on a small input.
  [[nodiscard]] std::vector<Call> spatial_workloads() const {
    std::vector<Call> calls;
    if (space_.forms.empty() || space_.op.inputs.size() == 1) return calls;
    for (const auto& example : space_.examples) {
      Shape shape(example.call.call().inputs.front().shape.size(), 2 * kRoomy);
      std::fill_n(shape.begin(), std::min<std::size_t>(2, shape.size()), 2);
      if (calls.size() < kMostWorkloads) calls.push_back(example.call.with_shape(shape));
    }
    return calls;
  }

  /// The last axis runs through the grid. Each other axis holds a window that fits, or the same.
  void add_window_grid(Form form, bool whole) {
    std::vector<Setting> ceil_modes = {{}};
    for (const spec::ParamSpec& param : space_.op.params) {
      if (role_of(param.name) != Role::ceil_mode) continue;
      ceil_modes = {{{param.name, {false}}}, {{param.name, {true}}}};
    }
    const Shape leading(form.leading, 1);
    for (const std::int64_t size : whole ? Shape{1, 2, 3, 5, 6} : Shape{1, 4}) {
      for (std::int64_t kernel = 1; kernel <= 4; ++kernel) {
        for (std::int64_t stride = 1; stride <= (whole ? 3 : 2); ++stride) {
          for (std::int64_t pad = 0; pad <= kernel / 2 + 1; ++pad) {
            for (const std::int64_t dilation : {1, 2}) {
              std::vector axes(form.axes, Window{size, kernel, stride, pad, dilation});
              add_with_each(windowed(space_, leading, axes), ceil_modes);
              if (stride == 2 && whole) add_on_each_axis(leading, axes.front(), form.axes);
            }
          }
        }
      }
    }
    add_with_each(windowed(space_, leading, last(kUnlikeWindows, form.axes)), space_.crossed);
  }

  /// Shows a rule that reads another axis's item.
  void add_on_each_axis(const Shape& leading, const Window& window, std::size_t count) {
    if (window.size != 2 && window.size != 5) return;
    for (std::size_t axis = 0; axis < count; ++axis) {
      std::vector axes(count, Window{});
      axes[axis] = window;
      add(windowed(space_, leading, axes));
    }
  }

  void add_resize_grid(Form form) {
    std::vector<Resize> choices;
    for (const std::int64_t size : {1, 2, 3, 5, 7}) {
      for (const std::int64_t output : {0, 1, 2, 3, 4, 8}) choices.push_back({size, output});
      if (!space_.has(Role::scale)) continue;
      for (const double scale : {0.3, 0.5, 1.0, 1.5, 2.0}) choices.push_back({size, 0, scale});
    }
    const Shape leading(form.leading, 1);
    for (const Resize& choice : choices) {
      add_with_each(resized(space_, leading, std::vector(form.axes, choice)), space_.switches);
      for (std::size_t axis = 0; axis < form.axes; ++axis) {
        std::vector axes(form.axes, Resize{3, 2, choice.scale == 0 ? 0 : 1.5});
        axes[axis] = choice;
        add(resized(space_, leading, axes));
      }
    }
  }

  /// Each size alone, one larger.
  void add_sizes(const Call& call) {
    for (std::size_t index = 0; index < call.inputs.size(); ++index) {
      for (std::size_t axis = 0; axis < call.inputs[index].shape.size(); ++axis) {
        Call larger = call;
        ++larger.inputs[index].shape[axis];
        add(larger);
        // A bias has to grow with the filters.
        for (TensorDesc& input : larger.inputs) {
          if (input.shape == Shape{call.inputs[index].shape[axis]}) ++input.shape[0];
        }
        add(larger);
      }
    }
  }

  /// Other ranks, and each size at 0, at 1 and out of step with the sizes that it is tied to.
  void add_shapes(const Call& call) {
    const Resizable resizable(space_.op, call);
    std::vector<Call> calls = {call};
    for (const Resizable::Size& size : resizable.sizes()) {
      for (const std::int64_t value : {0, 1}) calls.push_back(resizable.with_size(size, value));
      for (const Place& place : size.places) {
        add(resizable.with_size({{place}}, size.value + 1));
      }
    }
    const Shape& shape = call.inputs.front().shape;
    for (std::size_t rank = 0; rank <= shape.size() + 1; ++rank) {
      calls.push_back(resizable.with_shape(last(shape, rank)));
    }
    for (const Call& each : calls) {
      add(each);
      add_with_each(each, space_.singles);
    }
    for (std::size_t index = 0; index < call.inputs.size(); ++index) {
      if (!space_.op.inputs[index].optional) continue;
      Call without = call;
      without.inputs[index] = {.name = call.inputs[index].name, .present = false};
      add(without);
    }
  }

  /// Values of the kind that the param already takes: a string for an int would show nothing.
  [[nodiscard]] std::vector<Literal> boundary_values(const spec::ParamSpec& param) const {
    const Role role = role_of(param.name);
    std::vector<Literal> values = hinted_values(param.name);
    if (role == Role::left_alone) return values;
    if (role == Role::axis) values.insert(values.end(), {integers({}), integers({0, 0})});
    if (!param.choices.empty()) values.push_back({"unknown"});
    values.insert(values.end(), {Literal{}, {-1.0}, {0.0}, {0.5}});
    for (const std::int64_t whole : {-5, -3, -1, 0, 1, 2, 3, 4}) values.push_back(integer(whole));
    std::erase_if(values, [&](const Literal& value) { return !param.type.admits(value); });
    if (!is_per_axis(role) || space_.forms.empty()) return values;

    // Lists of every length, which only the type may forbid.
    const auto item = [&](int whole) {
      return role == Role::scale ? Literal{1.0 * whole} : integer(whole);
    };
    const int usual = role == Role::output_size ? 6 : role == Role::window ? 2 : 1;
    for (std::size_t length = 1; length <= 4; ++length) {
      Literal::List items(length, item(usual));
      values.push_back({items});
      if (length != space_.forms.front().axes) continue;
      for (const Literal& odd : {item(0), item(-1), Literal{}}) {
        items.front() = odd;
        if (param.type.admits({items})) values.push_back({items});
      }
    }
    return values;
  }

  void add_param_values(const Call& call) {
    Setting defaults;
    for (const spec::ParamSpec& param : space_.op.params) {
      if (param.default_value) defaults.push_back({param.name, *param.default_value});
    }
    add(with(call, defaults));
    for (const spec::ParamSpec& param : space_.op.params) {
      for (const Literal& value : boundary_values(param)) {
        add(with(call, {{param.name, value}}));
        add(with(with(call, defaults), {{param.name, value}}));
      }
    }
    for (const Param& param : call.params) {
      const auto* items = param.value.get<Literal::List>();
      if (!items || items->empty() || is_per_axis(role_of(param.name))) continue;
      Literal::List longer = *items;
      longer.insert(longer.begin(), items->front());
      add_with_each(call, {{{param.name, {longer}}}, {{param.name, integers({})}}});
    }
    add_with_each(call, space_.crossed);
  }

  void add_dtypes(const Call& call) {
    for (const DtypeRow& row : space_.dtypes) {
      add(with(call, row));
      add_with_each(with(call, row), space_.singles);
    }
    for (std::size_t index = 1; index < call.inputs.size(); ++index) {
      for (const Dtype dtype : space_.op.inputs[index].dtypes) {
        Call mixed = call;
        mixed.inputs[index].dtype = dtype;
        add(mixed);
      }
    }
  }

  void add_broadcasts() {
    const std::vector<Shape> shapes = {{},     {0},    {1},    {2},    {3},       {1, 1},   {2, 1},
                                       {1, 3}, {2, 3}, {3, 2}, {0, 3}, {2, 1, 3}, {4, 2, 1}};
    for (const Shape& first : shapes) {
      for (const Shape& later : shapes) add(broadcast(space_, first, later));
    }
  }

  const Space& space_;
  std::vector<Weighed> calls_;
  std::set<std::string> seen_;
};

}  // namespace

std::vector<Call> nearby_calls(const spec::OpSpec& op) {
  const std::optional<Space> space = op.inputs.empty() ? std::nullopt : explore(op);
  return space ? Neighbours(*space).all() : std::vector<Call>{};
}

}  // namespace poolcheck::cases
