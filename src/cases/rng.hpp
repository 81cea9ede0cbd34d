#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>

namespace poolcheck::cases {

/// SplitMix64. Unlike <random>'s distributions, it gives the same numbers with every library.
class Rng {
 public:
  /// One seed has many unrelated streams.
  explicit Rng(std::uint64_t seed, std::uint64_t stream = 0) : state_(seed) {
    state_ = bits() ^ stream;
    state_ = bits();
  }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    const auto first = static_cast<std::uint64_t>(low);
    const std::uint64_t count = static_cast<std::uint64_t>(high) - first + 1;
    return static_cast<std::int64_t>(count == 0 ? bits() : first + bits() % count);
  }
  /// Small numbers as often as large ones: up to `width` bits, and at least 1.
  std::int64_t any_size(int width) {
    return between(1, (std::int64_t{1} << between(1, width)) - 1);
  }
  bool one_in(std::int64_t count) { return between(1, count) == 1; }
  int sign() { return one_in(2) ? -1 : 1; }
  /// Mostly 0, else one step up or down.
  int nudge() { return one_in(2) ? 0 : sign(); }
  /// In (0, 1].
  double uniform() { return static_cast<double>((bits() >> 11) + 1) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  template <class Items>
  auto pick(const Items& items) {
    return items[between(0, std::ssize(items) - 1)];
  }

 private:
  std::uint64_t state_;
};

}  // namespace poolcheck::cases
