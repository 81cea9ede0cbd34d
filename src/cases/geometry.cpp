#include "cases/geometry.hpp"

#include <functional>
#include <utility>

#include "cases/solver/solver.hpp"

namespace poolcheck::cases {
namespace {

/// One value for all axes where they agree and the type allows it, as a person would write it.
Literal spelt(const spec::ParamSpec& param, Literal::List items) {
  Literal single = items.back();
  const bool agree = std::ranges::count(items, single) == std::ssize(items);
  const bool has_none = std::ranges::any_of(items, &Literal::is_none);
  Literal list{std::move(items)};
  const bool prefer_single = agree || (!has_none && !param.type.admits(list));
  return prefer_single && param.type.admits(single) ? single : list;
}

/// `items_for` gives a per-axis param's items; none leaves the param at its default.
template <class Axis>
Call per_axis(const Space& space, Shape shape, std::span<const Axis> axes,
              const std::function<Literal::List(Role)>& items_for) {
  for (const Axis& axis : axes) shape.push_back(axis.size);
  Call call = space.example(shape.size()).with_shape(shape);
  // Every rank starts from the same settings.
  call = with(std::move(call), space.crossed.empty() ? Setting{} : space.crossed.front());
  for (std::size_t index = 0; index < call.params.size(); ++index) {
    const spec::ParamSpec& param = space.op.params[index];
    if (!is_per_axis(role_of(param.name))) continue;
    Literal::List items = items_for(role_of(param.name));
    call.params[index].value =
        items.empty() ? param.default_value.value_or(Literal{}) : spelt(param, std::move(items));
  }
  return call;
}

Literal::List window_items(Role role, std::span<const Window> axes) {
  Literal::List items;
  for (const Window& axis : axes) {
    if (role == Role::window) items.push_back(integer(axis.kernel));
    if (role == Role::stride && axis.stride != Window::kNoStride) {
      items.push_back(integer(axis.stride));
    }
    if (role == Role::padding || role == Role::both_pads) items.push_back(integer(axis.pad));
    if (role == Role::dilation) items.push_back(integer(axis.dilation));
  }
  if (role == Role::both_pads) {
    for (const Window& axis : axes) items.push_back(integer(axis.pad + axis.more_at_end));
  }
  return items;
}

Literal resize_item(Role role, const Resize& axis) {
  if (role == Role::scale) return {axis.scale != 0 ? axis.scale : (axis.output + 0.5) / axis.size};
  if (axis.scale != 0) return integer(static_cast<std::int64_t>(axis.size * axis.scale));
  return axis.output == Resize::kNone ? Literal{} : integer(axis.output);
}

Shape typical(const Space& space, const Shape& planes, const Shape& pooled) {
  const Form form = space.broadcasts ? Form{2, 2} : space.forms.front();
  Shape shape = last(planes, form.leading);
  for (const std::int64_t size : last(pooled, form.axes)) shape.push_back(size);
  return shape;
}

}  // namespace

Shape last(const Shape& sizes, std::size_t count) {
  Shape shape(count, 1);
  std::copy_n(sizes.rbegin(), std::min(count, sizes.size()), shape.rbegin());
  return shape;
}

Call windowed(const Space& space, const Shape& leading, std::span<const Window> axes) {
  return per_axis(space, leading, axes, [&](Role role) { return window_items(role, axes); });
}

Call resized(const Space& space, const Shape& leading, std::span<const Resize> axes) {
  const bool by_scale =
      space.has(Role::scale) && (axes.back().scale != 0 || !space.has(Role::output_size));
  return per_axis(space, leading, axes, [&](Role role) {
    Literal::List items;
    if (role != (by_scale ? Role::scale : Role::output_size)) return items;
    for (const Resize& axis : axes) items.push_back(resize_item(role, axis));
    return items;
  });
}

Call broadcast(const Space& space, const Shape& first, const Shape& later) {
  Call call = space.examples.front().call.call();
  for (TensorDesc& input : call.inputs) {
    if (input.present) input.shape = &input == &call.inputs.front() ? first : later;
  }
  return call;
}

Call shaped(const Space& space, const Shape& shape) {
  if (space.broadcasts) return broadcast(space, shape, shape);
  const auto form = std::ranges::find(space.forms, shape.size(), &Form::rank);
  if (form == space.forms.end()) return space.example(shape.size()).with_shape(shape);

  const Shape leading(shape.begin(), shape.begin() + form->leading);
  std::vector<Window> windows;
  std::vector<Resize> resizes;
  for (const std::int64_t size : last(shape, form->axes)) {
    windows.push_back({size, 3, 2, 1});
    resizes.push_back({size, size / 2 + 1});
  }
  if (space.resizes()) return resized(space, leading, resizes);
  // The most common window, since it is the likeliest to have a path of its own.
  Call call = windowed(space, leading, windows);
  if (std::ranges::min(windows, {}, &Window::size).size > 2 || accepts(space.op, call)) return call;
  for (Window& axis : windows) {
    if (axis.size <= 2) axis = {axis.size, 1, 2};
  }
  return windowed(space, leading, windows);
}

Shape odd_shape(const Space& space) { return typical(space, {kMixedRuns, 9}, {3, 7, 17}); }

Shape even_shape(const Space& space) { return typical(space, {kMixedRuns, 16}, {4, 8, 16}); }

Shape half_even_shape(const Space& space) { return typical(space, {kMixedRuns, 12}, {3, 5, 20}); }

}  // namespace poolcheck::cases
