#include <algorithm>
#include <array>
#include <string_view>

#include "cases/geometry.hpp"
#include "cases/recipes/local.hpp"

namespace poolcheck::cases {
namespace {

/// What a geometry is tried with. Dtypes take turns, and so do the modes and bools that it is not
/// crossed with. Without kFormats it has the first format, which every kernel takes.
enum Cross : std::uint16_t {
  kOnce = 0,
  kFormats = 1,
  kModes = 2,
  kSettings = 4,  ///< Modes, bools and optional numbers, each with each.
  kRanks = 8,
  kCeil = 16,        ///< Only with ceil_mode.
  kAllChanged = 32,  ///< Every setting away from its usual value.
  kFewPlanes = 64,
  kFloor = 128,     ///< Only without ceil_mode.
  kSwitches = 256,  ///< Bools, each with each.
};

/// Depth, height and width; an op with fewer axes takes the last ones.
template <class Axis>
struct Recipe {
  std::string_view label;
  std::array<Axis, 3> axes;
  int cross = kOnce;
  Role needs = Role::other;
};

constexpr std::int64_t kNoStride = Window::kNoStride;
constexpr std::int64_t kNone = Resize::kNone;

// Size, kernel, stride, padding, dilation.
constexpr auto kWindows = std::to_array<Recipe<Window>>({
    {"unlike-axes", kUnlikeWindows, kFormats | kModes | kRanks},
    // The last window hangs over the padding's end, which decides an average's divisor.
    {"overhang",
     {{{6, 3, 2, 1}, {11, 4, 3, 2}, {10, 3, 2, 1}}},
     kFormats | kSettings | kCeil,
     Role::ceil_mode},
    // Rounding up would give a last window that starts in the padding.
    {"dropped-window", {{{3, 2, 2, 1}, {5, 3, 3, 1}, {7, 2, 2, 1}}}, kCeil},
    {"window-past-input", {{{1, 3, 1, 1}, {2, 4, 1, 2}, {3, 5, 2, 2}}}},
    {"overhang-past-input", {{{2, 3, 2}, {3, 4, 3}, {2, 3, 2}}}, kCeil, Role::ceil_mode},
    {"no-stride", {{{5, 2, kNoStride}, {7, 2, kNoStride}, {11, 3, kNoStride}}}},
    {"gaps", {{{7, 1, 2}, {9, 1, 3}, {15, 2, 4}}}},
    {"one-tap", {{{3, 1, 2}, {5, 1, 2}, {16, 1, 2}}}, kFloor | kAllChanged},
    {"same-size", {{{3, 3, 1, 1}, {7, 3, 1, 1}, {16, 3, 1, 1}}}, kFloor | kSwitches},
    // Not the whole input, though one output suggests it.
    {"one-output", {{{3, 2, 2}, {7, 5, 3}, {11, 8, 4}}}, kFloor},
    {"whole-input", {{{2, 2}, {5, 5}, {8, 8}}}, kFloor | kAllChanged},
    {"wide-window",
     {{{3, 3, 2, 1}, {11, 9, 4, 4}, {47, 35, 7, 16}}},
     kFormats | kFewPlanes | kFloor | kSwitches},
    // A tile's halo is only needed where there is a next tile.
    {"many-tiles", {{{2, 1}, {37, 3, 1, 1, 2}, {280, 3, 2, 1, 3}}}, kFormats | kFewPlanes},
    // The windows that libraries tune for, each with one difference that a fast path may miss.
    {"halving", {{{4, 2, 2}, {8, 2, 2}, {16, 2, 2}}}, kFloor | kAllChanged},
    {"halving-remainder", {{{3, 2, 2}, {7, 2, 2}, {17, 2, 2}}}, kFloor},
    {"halving-overhang", {{{3, 2, 2}, {7, 2, 2}, {17, 2, 2}}}, kFormats | kCeil},
    {"halving-padded", {{{4, 2, 2, 1}, {8, 2, 2, 1}, {16, 2, 2, 1}}}, kFloor},
    {"halving-dilated",
     {{{4, 2, 2, 0, 2}, {8, 2, 2, 0, 2}, {16, 2, 2, 0, 2}}},
     kFloor,
     Role::dilation},
    {"stem-overhang",
     {{{4, 3, 2, 1}, {8, 3, 2, 1}, {16, 3, 2, 1}}},
     kCeil | kSwitches,
     Role::ceil_mode},
    {"stem-but-the-width", {{{4, 3, 2, 1}, {8, 3, 2, 1}, {16, 3, 1, 1}}}, kFloor},
    {"stem-but-the-height", {{{4, 3, 2, 1}, {8, 3, 2, 0}, {16, 3, 2, 1}}}, kFloor},
    // The taps step over the whole input.
    {"empty-window", {{{3, 2}, {4, 2}, {2, 2, 1, 1, 3}}}, kFormats | kModes, Role::dilation},
    {"empty-row", {{{2, 2, 1, 1, 3}, {2, 2, 1, 1, 3}, {5, 2}}}, kOnce, Role::dilation},
    {"wide-pads",
     {{{3, 2, 1, 2, 1, 1}, {4, 2, 2, 3, 1, -3}, {5, 3, 2, 4, 1, 2}}},
     kFormats | kModes,
     Role::both_pads},
});

// Size, output size, scale.
constexpr auto kResizes = std::to_array<Recipe<Resize>>({
    {"uneven", kUnevenBins, kFormats | kSettings | kRanks},
    {"enlarged", {{{2, 3}, {3, 7}, {5, 8}}}, kFormats},
    {"up-and-down", {{{3, 4}, {11, 3}, {4, 9}}}},
    {"even", {{{4, 2}, {12, 3}, {16, 8}}}, kFormats},
    {"whole-factors", {{{2, 2}, {3, 9}, {4, 16}}}, kSettings},
    {"even-on-one-axis", {{{4, 2}, {7, 3}, {16, 4}}}},
    {"even-on-the-other-axis", {{{3, 2}, {12, 4}, {7, 4}}}},
    {"doubled", {{{2, 4}, {5, 10}, {8, 16}}}, kFormats | kSettings},
    {"halved", {{{4, 2}, {6, 3}, {16, 8}}}, kSettings},
    {"to-one", {{{3, 1}, {5, 1}, {7, 1}}}, kFormats},
    {"to-one-row", {{{3, 2}, {5, 1}, {7, 3}}}, kAllChanged},
    {"to-one-column", {{{3, 1}, {5, 7}, {7, 1}}}, kAllChanged},
    {"from-one", {{{1, 2}, {1, 3}, {1, 5}}}},
    {"same-size", {{{3, 3}, {5, 5}, {9, 9}}}},
    {"same-height", {{{3, 2}, {5, 5}, {9, 4}}}, kOnce, Role::scale},
    {"size-kept", {{{3, kNone}, {5, kNone}, {9, kNone}}}},
    {"height-kept", {{{3, 2}, {5, kNone}, {9, 4}}}},
    {"width-kept", {{{3, kNone}, {5, 3}, {9, kNone}}}},
    // A border that is whole, but not when size / output is rounded to a float first.
    {"whole-border", {{{2, 2}, {26, 22}, {62, 14}}}, kFewPlanes},
    {"to-nothing", {{{3, 2}, {5, 0}, {7, 3}}}},
    {"to-no-columns", {{{3, 2}, {5, 2}, {7, 0}}}},
    // size * scale is not whole, so the scale and the ratio of the sizes give other coordinates.
    {"scaled-up", {{{3, 0, 1.2}, {3, 0, 1.5}, {5, 0, 1.7}}}, kSettings, Role::scale},
    {"scaled-down", {{{5, 0, 0.7}, {9, 0, 0.6}, {13, 0, 0.45}}}, kSettings, Role::scale},
    {"scaled-to-half", {{{5, 0, 0.5}, {7, 0, 0.5}, {17, 0, 0.5}}}, kOnce, Role::scale},
    {"scaled-to-double", {{{3, 0, 2.1}, {5, 0, 2.1}, {8, 0, 2.1}}}, kSettings, Role::scale},
    {"scaled-to-same-size", {{{2, 0, 1.0}, {3, 0, 1.3}, {4, 0, 1.2}}}, kSettings, Role::scale},
});

/// Batch and channels: whole vectors of 8, with and without a tail.
constexpr std::array<std::array<std::int64_t, 2>, 5> kPlanes = {
    {{kMixedRuns, 8}, {2, 17}, {kMixedRuns, 3}, {2, 16}, {kMixedRuns, 9}}};

Call call_of(const Space& space, const Shape& leading, std::span<const Window> axes) {
  return windowed(space, leading, axes);
}

Call call_of(const Space& space, const Shape& leading, std::span<const Resize> axes) {
  return resized(space, leading, axes);
}

/// Without the settings that give ceil_mode this value, unless they all do.
void drop_ceil_mode(std::vector<Setting>& settings, bool value) {
  const auto gives_it = [&](const Setting& setting) {
    return std::ranges::any_of(setting, [&](const Param& param) {
      return role_of(param.name) == Role::ceil_mode && param.value == Literal{value};
    });
  };
  if (!std::ranges::all_of(settings, gives_it)) std::erase_if(settings, gives_it);
}

/// One step more each round, or three ranks would stay in step with three modes.
std::size_t staggered(std::size_t turn, std::size_t count) { return (turn + turn / count) % count; }

/// Turns recipes into proposals.
class SpatialRecipes {
 public:
  SpatialRecipes(const Space& space, Suite& suite) : space_(space), suite_(suite) {}

  template <class Axis>
  void add(const Recipe<Axis>& recipe) {
    if (recipe.needs != Role::other && !space_.has(recipe.needs)) return;
    form_turn_ = plane_turn_ = first_turn(recipe.label);
    const bool each_rank = (recipe.cross & kRanks) != 0;
    for (std::size_t rank = 0; rank < (each_rank ? space_.forms.size() : 1); ++rank) {
      // Further ranks get each setting once; the first gets it in each format.
      const bool each_format = (recipe.cross & kFormats) != 0 && rank == 0;
      for (const Setting& setting : settings(recipe.label, recipe.cross)) {
        const Form form = each_rank ? space_.forms[rank] : next_form();
        const Call call =
            call_of(space_, leading(form, recipe.cross), last(recipe.axes, form.axes));
        const Proposal proposal{std::string(recipe.label) + (form.leading == 1 ? "-unbatched" : ""),
                                with(call, setting), Fill::mixed,
                                /*may_be_empty=*/std::is_same_v<Axis, Resize>};
        if (each_format) {
          suite_.add_in_each_format(proposal);
        } else {
          suite_.add(in_layout(proposal, suite_.first_format()));
        }
      }
    }
  }

  /// For each mode, and each dtype too narrow to hold a long sum or a coordinate.
  template <class Axis>
  void add_in_narrow_dtypes(std::string_view label, const Shape& planes,
                            const std::array<Axis, 3>& axes) {
    const Form form = space_.forms.front();
    const Call call = call_of(space_, last(planes, form.leading), last(axes, form.axes));
    std::size_t turn = 0;
    for (const Setting& setting : space_.modes) {
      for (const DtypeRow& row : space_.dtypes) {
        if (!is_half(row.dtype) && row.dtype != Dtype::int8) continue;
        suite_.add(suite_.in_format({std::string(label), with(call, setting), Fill::mixed}, turn++),
                   row);
      }
    }
  }

 private:
  Form next_form() {
    const auto batched =
        std::ranges::count(space_.forms, space_.forms.front().leading, &Form::leading);
    return space_.forms[staggered(form_turn_++, batched)];
  }

  Shape leading(Form form, int cross) {
    const auto [batch, channels] = (cross & kFewPlanes) != 0
                                       ? std::array<std::int64_t, 2>{1, 8}
                                       : kPlanes[plane_turn_++ % kPlanes.size()];
    return form.leading == 1 ? Shape{batch * channels} : Shape{batch, channels};
  }

  std::vector<Setting> settings(std::string_view label, int cross) {
    if ((cross & kModes) != 0 && space_.modes.size() > 1) return space_.modes;
    // A number such as divisor_override hides what the bools do, so it is no part of the turns.
    std::vector<Setting> all =
        (cross & (kSettings | kAllChanged)) != 0 ? space_.crossed : space_.switches;
    if ((cross & (kCeil | kFloor)) != 0) drop_ceil_mode(all, (cross & kFloor) != 0);
    // Modes alone take turns: they would triple the windows that have one path for all of them.
    const bool each_switch = (cross & kSwitches) != 0 && space_.modes.size() == 1;
    if ((cross & kSettings) != 0 || each_switch) return all;
    if ((cross & kAllChanged) != 0) return {all.back()};
    return {dealt(all, label)};
  }

  const Space& space_;
  Suite& suite_;
  std::size_t form_turn_ = 0;
  std::size_t plane_turn_ = 0;
};

/// A side that gives one output about 6,400 terms; a float16 sum of ones stops at 2,048.
std::int64_t long_sum_side(const Space& space) {
  return std::array{6400, 80, 19}[space.forms.front().axes - 1];
}

}  // namespace

void add_windows(const Space& space, Suite& suite) {
  if (space.forms.empty() || space.resizes()) return;
  SpatialRecipes recipes(space, suite);
  for (const auto& recipe : kWindows) recipes.add(recipe);
  const Window whole{long_sum_side(space), long_sum_side(space)};
  recipes.add_in_narrow_dtypes("long-sum", {2, 8}, std::array{whole, whole, whole});
}

void add_resizes(const Space& space, Suite& suite) {
  if (space.forms.empty() || !space.resizes()) return;
  SpatialRecipes recipes(space, suite);
  for (const auto& recipe : kResizes) recipes.add(recipe);
  // An op that takes a scale interpolates, so it has no long sums.
  if (const Resize whole{long_sum_side(space), 1}; !space.has(Role::scale)) {
    recipes.add_in_narrow_dtypes("long-sum", {2, 8}, std::array{whole, whole, whole});
  }
  // Past 2,048, neither 16-bit float can hold a coordinate.
  recipes.add_in_narrow_dtypes("wide-rows", {1, 8},
                               std::array<Resize, 3>{{{1, 1}, {2, 3}, {2311, 2999}}});
}

}  // namespace poolcheck::cases
