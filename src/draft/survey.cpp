#include "draft/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <random>

#include "base/errors.hpp"
#include "draft/symbols.hpp"

namespace poolcheck::draft {
namespace {

/// Twice the total stride of a deep network, such as ResNet's 32.
constexpr std::int64_t kLongestSweep = 67;
constexpr int kRandomPoints = 12;
/// A lower bound that has to be raised further is not the reason for a refusal.
constexpr std::int64_t kHighestLow = 8;

bool same_calls(const Trace& one, const Trace& other) {
  const auto rank = [](const auto& shape) { return shape.size(); };
  const auto operand_rank = [](const ops::Operand& operand) { return operand.shape.size(); };
  return std::ranges::equal(one.steps, other.steps, [&](const auto& left, const auto& right) {
    return left.op == right.op && std::ranges::equal(left.results, right.results, {}, rank, rank) &&
           std::ranges::equal(left.operands, right.operands, {}, operand_rank, operand_rank);
  });
}

/// The sizes of the outputs, and with `steps` those of each call's result too.
Shape sizes_in(const Trace& trace, bool steps) {
  Shape sizes;
  const auto add = [&](const Shape& shape) {
    sizes.insert(sizes.end(), shape.begin(), shape.end());
  };
  for (const TensorDesc& output : trace.outputs) add(output.shape);
  for (std::size_t i = 0; steps && i < trace.steps.size(); ++i) add(trace.steps[i].results[0]);
  return sizes;
}

/// How often the size that changes least often does so along the sweep, among those that differ
/// at the far point.
int fewest_changes(const std::vector<const Trace*>& sweep, const Trace& far) {
  const bool steps = std::ranges::all_of(sweep, [&](auto* each) { return same_calls(*each, far); });
  std::vector<Shape> sizes(sweep.size());
  std::ranges::transform(sweep, sizes.begin(), [&](auto* each) { return sizes_in(*each, steps); });
  const Shape last = sizes_in(far, steps);
  int fewest = std::numeric_limits<int>::max();
  for (std::size_t size = 0; size < last.size(); ++size) {
    int changes = 0;
    for (std::size_t i = 1; i < sizes.size(); ++i)
      changes += sizes[i][size] != sizes[i - 1][size] ? 1 : 0;
    if (last[size] != sizes[0][size]) fewest = std::min(fewest, changes);
  }
  return fewest;
}

}  // namespace

Survey::Survey(Space& space) : space_(space) {
  while (!sample() || !fit_outputs() || !check_edges()) {
  }
  for (const Trace* trace : traces_) alike_.push_back(same_calls(*trace, base()));
}

bool Survey::add(const Point& point) {
  if (!space_.allows(point)) return true;
  const Trace& trace = space_.trace(point, real_);
  const auto rank = [](const TensorDesc& output) { return output.shape.size(); };
  if (trace.refusal ||
      (!traces_.empty() && !std::ranges::equal(trace.outputs, base().outputs, {}, rank, rank)))
    return false;
  points_.push_back(point);
  traces_.push_back(&trace);
  return true;
}

bool Survey::sample() {
  points_.clear();
  traces_.clear();
  // A size of 1 often takes a path of its own, so the base has none if it can do without.
  const Point smallest = space_.smallest_example();
  Point start = smallest;
  for (std::size_t index = 0; index < start.values.size(); ++index) {
    if (!space_.symbols[index].listed && start.values[index] == 1) start.values[index] = 2;
  }
  real_ = space_.is_small(start);
  if (!add(start) || points_.empty()) add(smallest);
  for (std::size_t index = 0; index < space_.problem().examples.size(); ++index) {
    const Point example = space_.example(index);
    if (real_ && !space_.is_small(example)) {  // Too large for real tensors, as the others have.
      points_.push_back(example);
      traces_.push_back(&space_.trace(example));
    } else if (!add(example)) {
      throw UsageError("the examples give outputs of different ranks; draft from those of one");
    }
  }
  if (points_.empty()) throw UsageError("every example has an empty input");
  for (std::size_t index = 0; index < start.values.size(); ++index) {
    if (space_.symbols[index].listed || sweep(index)) continue;
    space_.symbols[index].listed = true;
    return false;
  }
  return true;
}

/// Goes on for long enough to see each size that follows the symbol rise twice.
bool Survey::sweep(std::size_t index) {
  const Symbol& symbol = space_.symbols[index];
  const Point start = points_.front();
  const std::int64_t value = start.values[index];
  const std::int64_t far = far_above(symbol, value);
  if (!add(start.with(index, far))) return false;
  const Trace& at_far = *traces_.back();
  std::vector<const Trace*> sweep{&base()};
  for (std::int64_t i = 1; i <= std::min((far - value) / symbol.step, kLongestSweep); ++i) {
    if (!add(start.with(index, value + i * symbol.step))) return false;
    sweep.push_back(traces_.back());
    if (i >= 2 && fewest_changes(sweep, at_far) >= 2) break;
  }
  return true;
}

bool Survey::fit_outputs() {
  outputs_.clear();
  for (std::size_t output = 0; output < base().outputs.size(); ++output) {
    outputs_.emplace_back();
    for (std::size_t axis = 0; axis < base().outputs[output].shape.size(); ++axis) {
      const Reader read = [&](const Trace& trace) { return trace.outputs[output].shape.at(axis); };
      if (const std::optional<Product> size = fit(read)) {
        outputs_.back().push_back(*size);
        continue;
      }
      // The last sample that changed this size belongs to a sweep, if any does.
      const auto changed = std::find_if(traces_.rbegin(), traces_.rend(), [&](const Trace* trace) {
        return read(*trace) != read(base());
      });
      const Shape& values = points_[traces_.rend() - changed - 1].values;
      for (std::size_t index = 0; index < values.size(); ++index) {
        if (values[index] == points_[0].values[index] || space_.symbols[index].listed) continue;
        space_.symbols[index].listed = true;
        return false;
      }
      throw UsageError(fmt::format(
          "axis {} of output {} does not follow from the inputs' shapes; if a param decides it, "
          "give that param one value in all examples",
          axis, output));
    }
  }
  return true;
}

/// Each symbol at its least, alone and together, and then points that change all symbols at once.
std::vector<Point> Survey::edges() const {
  const std::vector<Symbol>& symbols = space_.symbols;
  std::vector<Point> points;
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed): a draft must be repeatable.
  for (int round = 0; round < kRandomPoints; ++round) {
    Point point = space_.example(round % space_.problem().examples.size());
    for (std::size_t index = 0; index < symbols.size(); ++index) {
      const Symbol& symbol = symbols[index];
      if (symbol.listed) continue;
      const std::int64_t steps =
          round < 2 ? round : static_cast<std::int64_t>(random() % (2ULL * round));
      point.values[index] =
          std::min(symbol.low + steps * symbol.step, far_above(symbol, symbol.low));
      if (round == 0) points.push_back(points_.front().with(index, symbol.low));
    }
    points.push_back(point);
  }
  return points;
}

bool Survey::agrees(const Point& point) {
  std::vector<Shape> shapes;
  for (const std::vector<Product>& sizes : outputs_) {
    shapes.emplace_back();
    for (const Product& size : sizes) {
      shapes.back().push_back(space_.evaluate(size.text(), point));
      // The draft has a rule against such a point.
      if (!size.factors.empty() && shapes.back().back() <= 0) return true;
    }
  }
  if (!space_.allows(point)) return true;
  const Trace& trace = space_.trace(point);
  if (trace.refusal || !std::ranges::equal(trace.outputs, shapes, {}, &TensorDesc::shape))
    return false;
  checked_.push_back(point);
  return true;
}

bool Survey::check_edges() {
  checked_.clear();
  const std::vector<Point> points = edges();
  const auto wrong = std::ranges::find_if_not(points, [&](auto& point) { return agrees(point); });
  if (wrong != points.end()) narrow(*wrong);
  return wrong == points.end();
}

/// Moves the point to its example, symbol by symbol. The one that mends it gets a narrower range.
void Survey::narrow(Point point) {
  for (std::size_t index = point.values.size(); index-- > 0;) {
    Symbol& symbol = space_.symbols[index];
    const std::int64_t value = std::exchange(point.values[index], symbol.examples[point.example]);
    if (value == point.values[index] || !agrees(point)) continue;
    symbol.low = value + symbol.step;
    symbol.listed =
        value > kHighestLow * symbol.step || symbol.low > std::ranges::min(symbol.examples);
    return;
  }
  throw UsageError("the shapes of the outputs depend on the inputs' values");
}

std::optional<Product> Survey::fit_where(const Reader& read,
                                         const std::function<bool(std::size_t)>& counts) const {
  Samples samples;
  Shape sizes;
  for (const Symbol& symbol : space_.symbols) samples.names.push_back(symbol.name);
  for (std::size_t i = 0; i < points_.size(); ++i) {
    if (!counts(i)) continue;
    samples.points.push_back(points_[i].values);
    sizes.push_back(read(*traces_[i]));
  }
  return fit_size(samples, sizes);
}

std::optional<Product> Survey::fit(const Reader& read) const {
  return fit_where(read, [](std::size_t) { return true; });
}

std::optional<Product> Survey::fit_alike(const Reader& read) const {
  return fit_where(read, [&](std::size_t i) { return alike_[i]; });
}

}  // namespace poolcheck::draft
