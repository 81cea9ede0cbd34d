#include "inputs/positions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <unordered_map>
#include <utility>

#include "base/number_format.hpp"
#include "cases/rng.hpp"

namespace poolcheck::inputs {
namespace {

using cases::Fill;
using cases::Rng;
using spec::ValueDomain;
using spec::ValueKind;
using Row = std::span<std::int64_t>;

/// A sentinel stands in for one index in so many.
constexpr std::int64_t kSentinelOdds = 8;

/// The part of the domain that the dtype can hold.
IntegerRange bounds_of(const ValueDomain& domain, Dtype dtype) {
  // A float that holds an index is exact this far.
  const std::int64_t exact = is_inexact(dtype) ? std::int64_t{1} << float_format(dtype).digits : 0;
  const IntegerRange held = is_inexact(dtype) ? IntegerRange{-exact, exact} : integer_range(dtype);
  if (domain.kind == ValueKind::index) return {0, std::min(domain.size - 1, held.max)};
  const auto within = [&](double bound) {
    if (bound <= static_cast<double>(held.min)) return held.min;
    return bound >= static_cast<double>(held.max) ? held.max : static_cast<std::int64_t>(bound);
  };
  return {within(std::ceil(domain.low)), within(std::floor(domain.high))};
}

/// The first items of a shuffle of [0, size), without building it.
void draw_distinct(Row row, std::int64_t size, Rng& rng) {
  std::unordered_map<std::int64_t, std::int64_t> moved;
  const auto at = [&](std::int64_t place) { return moved.try_emplace(place, place).first->second; };
  for (std::int64_t place = 0; place < std::min(std::ssize(row), size); ++place) {
    const std::int64_t other = rng.between(place, size - 1);
    row[place] = at(other);
    moved[other] = at(place);
  }
}

class IndexRows {
 public:
  explicit IndexRows(const Run& run)
      : run_(run),
        domain_(*run.domain),
        bounds_(bounds_of(domain_, run.dtype)),
        rng_(run.seed, ~run.input) {
    if (bounds_.max >= bounds_.min) few_ = {bounds_.min, bounds_.max, any(), any()};
  }

  void draw(Row row) {
    const std::int64_t sentinel = domain_.sentinel.value_or(bounds_.min);
    if (few_.empty() || (run_.fill == Fill::lowest && (domain_.sentinel || !domain_.distinct))) {
      return static_cast<void>(std::ranges::fill(row, sentinel));
    }
    if (domain_.distinct) {
      std::ranges::fill(row, sentinel);
      draw_distinct(row, bounds_.max + 1, rng_);
    } else {
      for (std::int64_t& index : row) index = next();
    }
    for (std::int64_t& index : row) {
      if (domain_.sentinel && run_.fill != Fill::ones && rng_.one_in(kSentinelOdds))
        index = sentinel;
    }
    if (domain_.sorted) std::ranges::sort(row);
  }

 private:
  std::int64_t any() { return rng_.between(bounds_.min, bounds_.max); }

  std::int64_t next() {
    const std::int64_t place = drawn_++;
    if (run_.fill == Fill::ties) return rng_.pick(few_);
    if (run_.fill == Fill::ones) return few_.back();
    // The very last comes first: it is all that `masked` leaves of a first row.
    if (run_.fill == Fill::large)
      return std::max(bounds_.min, bounds_.max - (place == 0 ? 0 : rng_.between(0, 3)));
    // Both ends, however few are drawn of however many.
    if (place == 1) return bounds_.max;
    return place == 2 ? bounds_.min : any();
  }

  const Run& run_;
  const ValueDomain& domain_;
  IntegerRange bounds_;
  Rng rng_;
  std::vector<std::int64_t> few_;
  std::int64_t drawn_ = 0;
};

/// `own` differs from input to input. `shared` does not, so that the segments of queries and of
/// keys grow together, as they do in a real batch.
void draw_offsets(Row row, const Run& run, Rng& own, Rng& shared) {
  const std::int64_t segments = std::ssize(row) - 1;
  const ValueDomain& domain = *run.domain;
  const bool wants_empty = run.fill == Fill::ties || run.fill == Fill::lowest ||
                           run.fill == Fill::ones || run.fill == Fill::wide;
  // Each segment first gets this many, and the rest are cut at random.
  const std::int64_t least =
      (!wants_empty || !domain.allow_empty) && domain.size >= segments ? 1 : 0;
  const std::int64_t spare = domain.size - least * segments;
  for (std::int64_t cut = 0; cut <= segments; ++cut) {
    double share = (wants_empty ? own : shared).uniform();
    if (run.fill == Fill::lowest || cut == 0) share = 0;
    if ((run.fill == Fill::ones && cut > 0) || (cut == segments && cut > 0)) share = 1;
    row[cut] = std::llround(share * static_cast<double>(spare));
    if (run.fill == Fill::large && segments > 0) row[cut] = spare * cut / segments;
  }
  std::ranges::sort(row);
  // One segment is emptied for certain, and others by chance.
  const std::int64_t emptied = segments > 1 ? own.between(0, segments - 1) : -1;
  for (std::int64_t segment = 0; run.fill == Fill::ties && segments > 1 && segment < segments;
       ++segment) {
    if (segment != emptied && !own.one_in(4)) continue;
    const bool is_last = segment == segments - 1;
    row[is_last ? segment : segment + 1] = row[is_last ? segment + 1 : segment];
  }
  for (std::int64_t cut = 0; cut <= segments; ++cut) row[cut] += least * cut;
}

void draw_permutation(Row row, Fill fill, Rng& rng) {
  std::iota(row.begin(), row.end(), 0);
  if (fill == Fill::lowest) std::ranges::reverse(row);
  if (fill == Fill::lowest || fill == Fill::ones) return;
  for (std::int64_t last = std::ssize(row) - 1; last > 0; --last) {
    std::swap(row[last], row[rng.between(0, last)]);
  }
}

}  // namespace

bool holds_positions(const ValueDomain& domain, Dtype dtype) {
  if (domain.kind == ValueKind::range) return !is_inexact(dtype);
  return domain.kind == ValueKind::index || domain.kind == ValueKind::offsets ||
         domain.kind == ValueKind::permutation || domain.kind == ValueKind::given;
}

std::vector<std::int64_t> draw_positions(const Run& run, std::int64_t row_length) {
  const ValueKind kind = run.domain->kind;
  if (kind == ValueKind::given) return run.domain->values;
  std::vector<std::int64_t> values(run.length);
  Rng own(run.seed, ~run.input);
  Rng shared(run.seed);
  IndexRows indices(run);
  for (std::int64_t start = 0; start < run.length; start += row_length) {
    const Row row = Row(values).subspan(start, std::min(row_length, run.length - start));
    if (kind == ValueKind::offsets) {
      std::vector<std::int64_t> cuts(row.size() + (run.domain->has_end ? 0 : 1));
      draw_offsets(cuts, run, own, shared);
      std::copy_n(cuts.begin(), row.size(), row.begin());
    } else if (kind == ValueKind::permutation) {
      draw_permutation(row, run.fill, own);
    } else {
      indices.draw(row);
    }
  }
  return values;
}

}  // namespace poolcheck::inputs
