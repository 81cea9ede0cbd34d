#include "inputs/fills.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/number_format.hpp"
#include "cases/rng.hpp"

namespace poolcheck::inputs {
namespace {

using cases::Fill;
using cases::Rng;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Decides where a run's remarkable values go, whatever their type.
class Placement {
 public:
  explicit Placement(const Run& run) : run_(run), rng_(run.seed, ~run.input) {}

  Rng& rng() { return rng_; }

  /// Random numbers that the inputs share at element i. Broadcast operands cannot be paired by
  /// position, so they choose among a few; a lone input pairs with its own neighbours.
  Rng shared(std::int64_t i) {
    if (run_.input_count == 1) return Rng(run_.seed, static_cast<std::uint64_t>(i / 64));
    return Rng(run_.seed, static_cast<std::uint64_t>(run_.same_shapes ? i : rng_.between(0, 7)));
  }

  /// Most of the run in one piece, which fills whole windows and planes; short pieces elsewhere.
  [[nodiscard]] bool is_lowest(std::int64_t i) const {
    const std::int64_t place = run_.input % 2 == 0 ? i : run_.length - 1 - i;
    return 5 * place >= 2 * run_.length || Rng(run_.seed + run_.input, place / 5).one_in(2);
  }

  /// Ever rarer along the run, so that windows of any size meet none, one and several.
  bool is_nan(std::int64_t i) {
    constexpr std::array kOdds{4, 12, 48, 512};
    // The scalar tail after a kernel's last vector meets one for certain.
    if (run_.length > 8 && std::cmp_equal(run_.length - 1 - i, run_.input)) return true;
    return rng_.one_in(kOdds.at(4 * i / run_.length));
  }

  /// The very first, and then so rare that a window of a million still sums exactly in float32.
  bool is_spike(std::int64_t i) { return i == 0 || rng_.one_in(i < 4096 ? 61 : 1021); }

  /// Two inputs of one shape meet in every ordered pair within count^2 elements. A lone input has
  /// each once, and then enough ordinary values between them that not every window holds a NaN.
  template <class T>
  T special(const std::vector<T>& values, std::int64_t i, T ordinary) {
    const std::uint64_t count = values.size();
    const auto place = static_cast<std::uint64_t>(i);
    if (run_.input_count == 1 && place >= count) {
      return rng_.one_in(4) ? values[rng_.bits() % count] : ordinary;
    }
    return values[(run_.seed % count + place + run_.input * (place / count + 1)) % count];
  }

  [[nodiscard]] bool is_nudged() const { return run_.input > 0 || run_.input_count == 1; }
  /// One sign for the first input, so that its sums grow; both for the others.
  int large_sign() { return run_.input == 0 ? Rng(run_.seed, 0).sign() : rng_.sign(); }

 private:
  const Run& run_;
  Rng rng_;
};

class FloatFill {
 public:
  explicit FloatFill(const Run& run) : run_(run), format_(float_format(run.dtype)), place_(run) {
    const double tiny = format_.ulp(0);
    const double least_normal = format_.smallest_normal();
    for (const double value :
         {0.0, 1.0, 2.0, 3.0, 7.0, 0.5, kInfinity, format_.max, least_normal, tiny}) {
      specials_.insert(specials_.end(), {value, -value});
    }
    const double largest_odd = std::ldexp(1.0, format_.digits) - 1;
    specials_.insert(specials_.end(), {kNan, 0.25, 0.1, 1.5, 4, -8, 256, format_.max / 2,
                                       largest_odd, 1 + format_.ulp(1), 1 - format_.ulp(0.5)});
  }

  double operator()(std::int64_t i) {
    Rng& rng = place_.rng();
    switch (run_.fill) {
      case Fill::negative:
        return -0.125 - 4 * rng.uniform();
      case Fill::lowest:
        return place_.is_lowest(i) ? -kInfinity : rng.normal();
      case Fill::ties:
        return std::array{-2.0, -1.0, -0.0, 0.0, 1.0, 2.0}.at(rng.between(0, 5));
      case Fill::nans:
        return place_.is_nan(i) ? kNan : rng.normal();
      case Fill::specials:
        return place_.special(specials_, i, rng.normal());
      // Adding 1 to the spike changes nothing in the dtype itself, nor in float16.
      case Fill::ones:
        return place_.is_spike(i) ? 1 << std::min(format_.digits, 11) : 1;
      case Fill::large:
        return place_.large_sign() * large() * (1 + rng.uniform()) / 2;
      case Fill::wide:
        return wide();
      case Fill::quotients:
        return rng.sign() * quotient_operand(i);
      case Fill::neighbours:
        return neighbour(i);
      case Fill::offset:
        return std::ldexp(1.0, std::min(format_.digits - 2, 10)) + rng.normal();
      // Squares near 1e-4, 1e-6 and 1e-12, in turn.
      case Fill::tiny:
        return std::ldexp(rng.normal(), std::array{-7, -10, -10, -20}.at(4 * i / run_.length));
      case Fill::steep:
        return 16 * rng.normal();
      case Fill::exact:
        return static_cast<double>(rng.between(-1, 1));
      case Fill::zeros:
        return 0;
      default:
        return rng.normal();
    }
  }

 private:
  /// Leaves a float32 sum room for 65,536 terms: where it may overflow, nothing would be judged.
  [[nodiscard]] double large() const {
    return format_.max > 0x1p64 ? format_.max / 0x1p16 : format_.max;
  }

  double wide() {
    Rng& rng = place_.rng();
    const int top = std::ilogb(format_.max) - 1;
    const auto exponent = rng.one_in(2) ? rng.between(std::ilogb(format_.ulp(0)), top)
                                        : rng.between(-12, std::min(12, top));
    const double significand = 1 + rng.uniform();
    return rng.sign() * std::ldexp(significand, static_cast<int>(exponent));
  }

  double nudged(double value) {
    const double rounded = format_.round(value);
    return rounded + place_.rng().nudge() * format_.ulp(rounded);
  }

  double quotient_operand(std::int64_t i) {
    Rng shared = place_.shared(i);
    const auto whole = static_cast<double>(shared.between(1, 255));
    const double divisor = format_.round(shared.one_in(2) ? whole : whole * shared.uniform() / 16);
    if (run_.input > 0) return divisor;
    const int width = std::min(format_.digits, std::max(1, std::ilogb(format_.max) - 7));
    return nudged(divisor * static_cast<double>(place_.rng().any_size(width)));
  }

  double neighbour(std::int64_t i) {
    Rng shared = place_.shared(i);
    const auto exponent = static_cast<int>(shared.between(-4, 4));
    const double centre = std::ldexp(shared.normal(), exponent);
    return place_.is_nudged() ? nudged(centre) : format_.round(centre);
  }

  const Run& run_;
  FloatFormat format_;
  Placement place_;
  std::vector<double> specials_;
};

class IntegerFill {
 public:
  explicit IntegerFill(const Run& run)
      : run_(run),
        range_(integer_range(run.dtype)),
        width_(8 * info(run.dtype).bytes),
        place_(run) {
    specials_ = {0,
                 1,
                 -1,
                 2,
                 -2,
                 3,
                 -3,
                 7,
                 -7,
                 64,
                 -64,
                 range_.min,
                 range_.min + 1,
                 range_.max,
                 range_.max - 1};
    // Zero in their low bits, and past the whole numbers of float32 and float64.
    for (const int bit : {8, 16, 24, 32, 53}) {
      if (bit >= width_) break;
      specials_.insert(specials_.end(), {std::int64_t{1} << bit, (std::int64_t{1} << bit) + 1});
    }
  }

  std::int64_t operator()(std::int64_t i) {
    Rng& rng = place_.rng();
    if (run_.dtype == Dtype::boolean) return truth() ? 1 : 0;
    switch (run_.fill) {
      case Fill::negative:
        return rng.between(-100, -1);
      case Fill::lowest:
        return place_.is_lowest(i) ? range_.min : moderate();
      case Fill::ties:
        return rng.between(-2, 2);
      case Fill::nans:
        return place_.is_nan(i) ? range_.max : moderate();
      case Fill::specials:
        return place_.special(specials_, i, moderate());
      case Fill::ones:
        return place_.is_spike(i) ? range_.max / 2 + 1 : 1;
      case Fill::large:
        return place_.large_sign() * (range_.max - rng.between(0, range_.max / 2));
      case Fill::wide:
        return wide();
      case Fill::quotients:
        return rng.sign() * quotient_operand(i);
      case Fill::neighbours:
        return neighbour(i);
      case Fill::tiny:
      case Fill::exact:
        return rng.between(-1, 1);
      case Fill::zeros:
        return 0;
      default:
        return moderate();
    }
  }

 private:
  std::int64_t moderate() { return place_.rng().between(-100, 100); }

  bool truth() {
    if (run_.fill == Fill::zeros) return false;
    if (run_.fill == Fill::negative || run_.fill == Fill::lowest) return place_.rng().one_in(64);
    if (run_.fill == Fill::ones || run_.fill == Fill::large) return !place_.rng().one_in(64);
    return place_.rng().one_in(2);
  }

  std::int64_t wide() {
    Rng& rng = place_.rng();
    const auto dropped = 64 - width_ + (rng.one_in(2) ? 0 : rng.between(0, width_ - 1));
    return static_cast<std::int64_t>(rng.bits()) >> dropped;
  }

  std::int64_t quotient_operand(std::int64_t i) {
    const std::int64_t divisor = place_.shared(i).any_size(width_ / 2 - 1);
    if (run_.input > 0) return divisor;
    const std::int64_t multiple = divisor * place_.rng().any_size(width_ / 2);
    return multiple + place_.rng().nudge();
  }

  std::int64_t neighbour(std::int64_t i) {
    const auto centre = static_cast<std::int64_t>(place_.shared(i).bits()) >> (65 - width_);
    return centre + (place_.is_nudged() ? place_.rng().nudge() : 0);
  }

  const Run& run_;
  IntegerRange range_;
  int width_;
  Placement place_;
  std::vector<std::int64_t> specials_;
};

template <class Filler>
auto draw(const Run& run) {
  Filler filler(run);
  std::vector<decltype(filler(0))> values(run.length);
  for (std::int64_t i = 0; i < run.length; ++i) values[i] = filler(i);
  return values;
}

}  // namespace

std::vector<double> draw_floats(const Run& run) { return draw<FloatFill>(run); }

std::vector<std::int64_t> draw_integers(const Run& run) { return draw<IntegerFill>(run); }

}  // namespace poolcheck::inputs
