#include "judge/error_places.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace poolcheck::judge {
namespace {

constexpr std::int64_t kMapRows = 16;
constexpr std::int64_t kMapColumns = 32;

/// `places` are the sorted positions, along an axis of this size, that have a wrong element.
std::string along_axis(const Shape& places, std::int64_t size, const std::string& one,
                       const std::string& many) {
  const std::int64_t first = places.front();
  const std::int64_t last = places.back();
  const std::int64_t count = std::ssize(places);
  if (count == size) return "";
  if (count == 1) return last == size - 1 ? "the last " + one : fmt::format("{} {}", one, first);
  const std::int64_t span = last - first + 1;
  if (span == count && last == size - 1 && count <= first)
    return fmt::format("the last {} {}", count, many);
  if (span == count && first == 0) return fmt::format("the first {} {}", count, many);

  const std::int64_t step = std::accumulate(
      places.begin(), places.end(), std::int64_t{0},
      [&](std::int64_t gcd, std::int64_t place) { return std::gcd(gcd, place - first); });
  if (step > 1 && count > 2 && 2 * count > span / step)
    return fmt::format("{} {}, {}, {}, ...", many, first, first + step, first + 2 * step);
  // Scattered places leave the ends of an axis free by chance.
  const bool is_confined = span == count || (count > 8 && (size - span) * count > 16 * span);
  if (!is_confined) return "";
  return last == size - 1 ? fmt::format("{} from {}", many, first)
                          : fmt::format("{} {} to {}", many, first, last);
}

}  // namespace

std::string describe_places(const at::Tensor& wrong) {
  std::vector<std::string> parts;
  const std::int64_t rank = wrong.dim();
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    Shape others(rank);
    std::iota(others.begin(), others.end(), 0);
    others.erase(others.begin() + axis);
    const at::Tensor found = (rank == 1 ? wrong : wrong.amax(others)).nonzero().flatten().cpu();
    const Shape places(found.data_ptr<std::int64_t>(),
                       found.data_ptr<std::int64_t>() + found.numel());
    const std::string noun = rank == 1          ? "element"
                             : axis == rank - 1 ? "column"
                             : axis == rank - 2 ? "row"
                                                : "position";
    std::string part = along_axis(places, wrong.size(axis), noun, noun + "s");
    if (part.empty()) continue;
    if (axis < rank - 2) part += fmt::format(" of axis {}", axis);
    parts.push_back(std::move(part));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

report::ErrorMap map_of(const at::Tensor& wrong) {
  const at::Tensor matrix = wrong.reshape({-1, wrong.size(-1)});
  report::ErrorMap map{static_cast<int>(std::min(matrix.size(0), kMapRows)),
                       static_cast<int>(std::min(matrix.size(1), kMapColumns))};
  for (const at::Tensor& band : matrix.tensor_split(map.rows, 0)) {
    for (const at::Tensor& cell : band.tensor_split(map.columns, 1)) {
      const double share = cell.count_nonzero().item<double>() / static_cast<double>(cell.numel());
      map.percent_wrong.push_back(static_cast<int>(std::ceil(100 * share)));
    }
  }
  return map;
}

}  // namespace poolcheck::judge
