#include "draft/fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "draft/space.hpp"

namespace poolcheck::draft {
namespace {

constexpr std::int64_t kLargestDivisor = 256;
constexpr std::int64_t kLargestDivisorOfSum = 8;
constexpr int kHighestPower = 3;

std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// Appends ` + count * name` or ` - count * name`. An empty name stands for 1.
void append(std::string& text, std::int64_t count, const std::string& name = "") {
  if (count == 0) return;
  text += text.empty() ? (count < 0 ? "-" : "") : (count < 0 ? " - " : " + ");
  if (name.empty() || std::abs(count) != 1) {
    text += fmt::format("{}{}", std::abs(count), name.empty() ? "" : " * ");
  }
  text += name;
}

/// `scale * ((x + shift) // divisor) + offset`.
struct Staircase {
  std::int64_t scale = 1;
  std::int64_t shift = 0;
  std::int64_t divisor = 1;
  std::int64_t offset = 0;

  [[nodiscard]] std::int64_t at(std::int64_t x) const {
    return scale * floor_div(x + shift, divisor) + offset;
  }

  [[nodiscard]] std::string text(std::string x) const {
    const bool folds = scale == 1;
    append(x, folds ? shift + offset * divisor : shift);
    if (divisor > 1) x = fmt::format("{} // {}", as_factor(x), divisor);
    if (folds) return x;
    std::string result;
    append(result, scale, as_factor(x));
    append(result, offset);
    return result;
  }
};

/// Values of one symbol, and a size at each.
struct Series {
  Shape xs;
  Shape ys;
};

std::optional<Staircase> fit_staircase(const Series& series) {
  const auto& [xs, ys] = series;
  const auto other =
      std::ranges::find_if(ys, [&](auto y) { return y != series.ys[0]; }) - ys.begin();
  for (std::int64_t divisor = 1; other < std::ssize(ys) && divisor <= kLargestDivisor; ++divisor) {
    for (std::int64_t shift = 0; shift < divisor; ++shift) {
      Staircase stairs{.shift = shift, .divisor = divisor};
      const std::int64_t run = stairs.at(xs[other]) - stairs.at(xs[0]);
      if (run == 0) continue;
      stairs.scale = (ys[other] - ys[0]) / run;
      stairs.offset = ys[0] - stairs.at(xs[0]);
      if (std::ranges::equal(xs, ys, {}, [&](auto x) { return stairs.at(x); })) return stairs;
    }
  }
  return std::nullopt;
}

/// A staircase in one symbol, to some power.
struct Factor {
  std::size_t symbol;
  Staircase stairs;
  int power;
};

/// The samples that differ from the base in this symbol alone, and the base.
Series sweep_of(const Samples& samples, const Shape& sizes, std::size_t symbol) {
  Series series;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    Shape point = samples.points[i];
    point[symbol] = samples.points[0][symbol];
    if (point != samples.points[0]) continue;
    series.xs.push_back(samples.points[i][symbol]);
    series.ys.push_back(sizes[i]);
  }
  return series;
}

bool is_constant(const Shape& values) {
  return std::ranges::count(values, values[0]) == std::ssize(values);
}

/// A factor that the series is a multiple of. With `plain`, a bare symbol is preferred.
std::optional<Factor> fit_factor(std::size_t symbol, Series series, bool plain) {
  const std::int64_t common = std::accumulate(series.ys.begin(), series.ys.end(), std::int64_t{0},
                                              std::gcd<std::int64_t, std::int64_t>);
  for (std::int64_t& y : series.ys) y /= common;
  for (int power = 1; power <= kHighestPower; ++power) {
    Series roots = series;
    for (std::int64_t& y : roots.ys) {
      if (power > 1) y = std::llround(std::pow(static_cast<double>(y), 1.0 / power));
    }
    const std::optional<Staircase> stairs = fit_staircase(roots);
    if (!stairs) continue;
    const bool proportional = std::ranges::equal(
        roots.xs, roots.ys, [&](auto x, auto y) { return x * roots.ys[0] == y * roots.xs[0]; });
    return Factor{symbol, plain && proportional ? Staircase{} : *stairs, power};
  }
  return std::nullopt;
}

/// The product of the factors and a coefficient, if that gives every size.
std::optional<Product> checked(const Samples& samples, const Shape& sizes,
                               const std::vector<Factor>& factors) {
  const auto value_at = [&](const Shape& point) {
    long double value = 1;
    for (const auto& [symbol, stairs, power] : factors) {
      value *= std::pow(static_cast<long double>(stairs.at(point[symbol])), power);
    }
    return value;
  };
  const long double first = value_at(samples.points[0]);
  if (first == 0) return std::nullopt;
  Product product{std::llround(sizes[0] / first)};
  const auto size_at = [&](const Shape& point) { return product.coefficient * value_at(point); };
  if (!std::ranges::equal(samples.points, sizes, std::equal_to<long double>{}, size_at))
    return std::nullopt;
  for (const auto& [symbol, stairs, power] : factors) {
    product.factors.insert(product.factors.end(), power, stairs.text(samples.names[symbol]));
  }
  return product;
}

std::optional<Product> fit_product(const Samples& samples, const Shape& sizes, bool plain) {
  std::vector<Factor> factors;
  for (std::size_t symbol = 0; symbol < samples.names.size(); ++symbol) {
    const Series series = sweep_of(samples, sizes, symbol);
    if (is_constant(series.ys)) continue;
    const std::optional<Factor> factor = fit_factor(symbol, series, plain);
    if (!factor) return std::nullopt;
    factors.push_back(*factor);
  }
  return checked(samples, sizes, factors);
}

/// For a symbol that was never changed alone, as a listed one is not.
std::optional<Product> fit_one_symbol(const Samples& samples, const Shape& sizes) {
  for (std::size_t symbol = 0; symbol < samples.names.size(); ++symbol) {
    Series series{.ys = sizes};
    for (const Shape& point : samples.points) series.xs.push_back(point[symbol]);
    if (series.xs == sizes) return Product{1, {samples.names[symbol]}};
  }
  for (std::size_t symbol = 0; symbol < samples.names.size(); ++symbol) {
    Series series{.ys = sizes};
    for (const Shape& point : samples.points) series.xs.push_back(point[symbol]);
    if (const auto stairs = fit_staircase(series))
      return Product{1, {stairs->text(samples.names[symbol])}};
  }
  return std::nullopt;
}

std::optional<Product> fit_sum(const Samples& samples, const Shape& sizes, std::int64_t divisor) {
  Shape slopes;
  std::string text;
  for (std::size_t symbol = 0; symbol < samples.names.size(); ++symbol) {
    const auto [xs, ys] = sweep_of(samples, sizes, symbol);
    const auto [low, high] = std::ranges::minmax_element(xs);
    const double rise = static_cast<double>(ys[high - xs.begin()] - ys[low - xs.begin()]);
    slopes.push_back(*low == *high ? 0 : std::llround(rise * divisor / (*high - *low)));
    append(text, slopes.back(), samples.names[symbol]);
  }
  Shape shifts;  // The least that gives each sample's size.
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    shifts.push_back(sizes[i] * divisor - std::inner_product(slopes.begin(), slopes.end(),
                                                             samples.points[i].begin(), 0LL));
  }
  const auto [least, most] = std::ranges::minmax(shifts);
  if (text.empty() || most - least >= divisor) return std::nullopt;
  append(text, most);
  return Product{1, {divisor == 1 ? text : fmt::format("({}) // {}", text, divisor)}};
}

}  // namespace

std::string Product::text() const {
  if (coefficient == 1 && factors.size() == 1) return factors.front();
  std::vector<std::string> parts;
  if (coefficient != 1 || factors.empty()) parts.push_back(std::to_string(coefficient));
  std::ranges::transform(factors, std::back_inserter(parts), as_factor);
  return fmt::to_string(fmt::join(parts, " * "));
}

std::optional<Product> fit_size(const Samples& samples, const Shape& sizes) {
  if (is_constant(sizes)) return Product{sizes[0]};
  for (const bool plain : {true, false}) {
    if (auto product = fit_product(samples, sizes, plain)) return product;
  }
  for (std::int64_t divisor = 1; divisor <= kLargestDivisorOfSum; ++divisor) {
    if (auto sum = fit_sum(samples, sizes, divisor)) return sum;
  }
  return fit_one_symbol(samples, sizes);
}

std::string sum_text(const std::vector<Product>& products) {
  std::vector<Product> sums;
  for (const Product& product : products) {
    const auto like = std::ranges::find_if(sums, [&](const Product& sum) {
      return std::ranges::is_permutation(sum.factors, product.factors);
    });
    if (like == sums.end()) {
      sums.push_back(product);
    } else {
      like->coefficient += product.coefficient;
    }
  }
  std::vector<std::string> texts(sums.size());
  std::ranges::transform(sums, texts.begin(), &Product::text);
  return texts.empty() ? "0" : fmt::to_string(fmt::join(texts, " + "));
}

}  // namespace poolcheck::draft
