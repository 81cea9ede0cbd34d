#include "spec/parametric/generators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "spec/expr/primitives.hpp"

namespace poolcheck::spec::parametric {
namespace {

using expr::ceil_div;
using expr::Fault;
using expr::field_of;
using expr::narrowed;
using expr::Value;
using Arguments = const std::vector<Value>&;
using Int = std::int64_t;
using Wide = __int128;

/// 256 MiB of values. TileOPs' largest generated tensors have a few million.
constexpr Int kMaxValues = Int{1} << 25;

/// An argument that counts something.
Int count(const Value& value, Int least = 0) {
  if (value.as_int() >= least) return value.as_int();
  throw Fault(fmt::format("an argument must be at least {}, not {}", least, value.as_int()));
}

Shape lengths(const Value& list) {
  for (const Value& length : list.items()) count(length);
  return list.as_shape();
}

/// An empty list with room for a tensor of this shape. Throws Fault if that is past the limit.
Shape room_for(const Shape& shape) {
  Wide total = 1;
  for (const Int size : shape) {
    total *= std::max<Int>(size, 1);
    if (total > kMaxValues)
      throw Fault(fmt::format("it gives more than {} values, which is the limit", kMaxValues),
                  true);
  }
  Shape values;
  values.reserve(static_cast<std::size_t>(total));
  return values;
}

ValueDomain given(Shape values) { return {.kind = ValueKind::given, .values = std::move(values)}; }

/// 0, then the running totals.
Shape prefix_sums(const Shape& sizes) {
  Shape sums{0};
  for (const Int size : sizes) sums.push_back(narrowed(Wide{sums.back()} + size));
  return sums;
}

Int total_of(const Shape& sizes) { return prefix_sums(sizes).back(); }

Shape starts_of(const Shape& sizes) {
  Shape sums = prefix_sums(sizes);
  sums.pop_back();
  return sums;
}

Shape steps_of(const Shape& offsets) {
  Shape steps;
  for (std::size_t i = 1; i < offsets.size(); ++i)
    steps.push_back(narrowed(Wide{offsets[i]} - offsets[i - 1]));
  return steps;
}

Shape chunk_counts(Shape sizes, Int chunk) {
  for (Int& size : sizes) size = ceil_div(size, chunk);
  return sizes;
}

/// For each item of each segment: the segment's number, the item's number, or both.
Shape numbered(const Shape& sizes, bool segments, bool items) {
  Shape values = room_for({total_of(sizes), 2});
  for (Int segment = 0; segment < std::ssize(sizes); ++segment) {
    for (Int item = 0; item < sizes[segment]; ++item) {
      if (segments) values.push_back(segment);
      if (items) values.push_back(item);
    }
  }
  return values;
}

/// Appends `wanted` distinct values below `limit` in a scattered order, and `padding` for those
/// that do not exist. It stands in for a random sample, and is the same on every machine.
void append_sample(Shape& values, Int wanted, Int limit, Int padding) {
  const Int taken = std::clamp<Int>(limit, 0, wanted);
  if (taken > 0) {
    // A step near the golden section that shares no factor with the limit visits each value once.
    Int step = limit - limit / 8 * 3 - 1;
    while (std::gcd(step, limit) != 1) ++step;
    auto next = static_cast<std::uint64_t>(Wide{std::ssize(values)} * 2654435761 % limit);
    for (Int i = 0; i < taken; ++i, next = (next + step) % limit)
      values.push_back(static_cast<Int>(next));
  }
  values.insert(values.end(), wanted - taken, padding);
}

ValueDomain distinct_below(const Value& limit) {
  return {.kind = ValueKind::index, .size = limit.as_int(), .distinct = true};
}

ValueDomain between(Int low, Wide high) {
  return {
      .kind = ValueKind::range, .low = static_cast<double>(low), .high = static_cast<double>(high)};
}

ValueDomain padded_starts(Arguments a) {
  Shape sizes = lengths(a[0]);
  const Int multiple = count(a[1], 1);
  for (Int& size : sizes) size = narrowed((Wide{size} / multiple + 1) * multiple);
  return given(starts_of(sizes));
}

ValueDomain full(Arguments a) {
  Shape values = room_for(lengths(a[0]));
  values.assign(element_count(a[0].as_shape()), a[1].as_int());
  return given(std::move(values));
}

/// No two requests share a page, if there are enough pages.
ValueDomain paged_block_table(Arguments a) {
  const Int batch = count(a[0]);
  const Int width = count(a[1], 1);
  const Int pages = count(a[2], width);
  Shape values = room_for({batch, width});
  if (pages < batch * width) return distinct_below(a[2]);
  append_sample(values, batch * width, pages, 0);
  return given(std::move(values));
}

/// For each token and head, blocks that lie before the token, ascending.
ValueDomain nsa_block_indices(Arguments a) {
  const Shape positions = numbered(lengths(a[0]), false, true);
  const Int selected = count(a[2], 1);
  const Int heads = count(a[3], 1);
  Shape values = room_for({std::ssize(positions), heads, selected});
  for (const Int position : positions) {
    const Int visible = std::max<Int>(ceil_div(position, a[1].as_int()), 1);
    for (Int head = 0; head < heads; ++head) {
      append_sample(values, selected, visible, std::ssize(positions));
      std::sort(values.end() - selected, values.end());
    }
  }
  return given(std::move(values));
}

/// The arguments are the shape, the number of keys, the first position and the keys' stride.
ValueDomain causal_topk_indices(Arguments a) {
  const Shape shape{count(a[0], 1), count(a[1], 1), count(a[2], 1), count(a[3], 1)};
  const Int keys = count(a[4], 1);
  Shape values = room_for(shape);
  for (Int row = 0; row < shape[0] * shape[1] * shape[2]; ++row) {
    const Wide position = Wide{row / shape[2] % shape[1]} + count(a[5]);
    append_sample(values, shape[3], narrowed(std::clamp<Wide>(position / count(a[6], 1), 1, keys)),
                  keys);
  }
  return given(std::move(values));
}

ValueDomain sparse_topk_positions(Arguments a) {
  const Int queries = count(a[1], 1);
  const Int wanted = count(a[2], 1);
  Shape values = room_for({std::ssize(a[0].items()), queries, wanted});
  for (const Value& length : a[0].items()) {
    for (Int query = 0; query < queries; ++query)
      append_sample(values, wanted, count(length, queries) - queries + query + 1, -1);
  }
  return given(std::move(values));
}

/// For each position, where its sequence starts, or else the position after it.
ValueDomain key_windows(Arguments a) {
  const Shape offsets = prefix_sums(lengths(a[0]));
  const Int end = narrowed(Wide{count(a[1])} + count(a[2]));
  if (end > offsets.back()) throw Fault("the positions run past the last sequence");
  Shape values = room_for({a[2].as_int()});
  for (Int position = a[1].as_int(); position < end; ++position) {
    const Int start = *(std::ranges::upper_bound(offsets, position) - 1);
    values.push_back(a[3].as_string() == "start" ? start : position + 1);
  }
  return given(std::move(values));
}

bool is(const Value& layout, std::string_view field, std::string_view word) {
  return field_of(layout, field).as_string() == word;
}

/// Each expert's rows, padded to the layout's alignment.
Shape padded_rows(const Value& layout, Shape rows) {
  const Int alignment = field_of(layout, "alignment").as_int();
  for (Int& size : rows) size = narrowed(Wide{ceil_div(size, alignment)} * alignment);
  return rows;
}

/// Each row's expert, or else where each expert's rows end.
ValueDomain contiguous_metadata(const Value& layout, const Shape& rows) {
  const Shape padded = padded_rows(layout, rows);
  if (is(layout, "metadata_kind", "per_row")) return given(numbered(padded, true, false));
  Shape ends = starts_of(padded);
  for (std::size_t i = 0; i < ends.size(); ++i) ends[i] += rows[i];
  return given(std::move(ends));
}

/// Rows spread evenly over the experts. In an aligned layout each expert's last tile is half full.
ValueDomain layout_metadata(Arguments a) {
  expr::Budget budget;
  if (is(a[0], "kind", "masked")) {
    Shape counts = expr::balanced_sizes(0, a[2].as_int(), budget);
    for (Int i = 0; i < std::ssize(counts); ++i)
      counts[i] = field_of(a[0], "max_m").as_int() / (1 + i % 2);
    return given(std::move(counts));
  }
  const Int alignment = count(field_of(a[0], "alignment"), 1);
  Shape rows = expr::balanced_sizes(count(a[1]) / alignment, a[2].as_int(), budget);
  for (Int& size : rows) size = std::max<Int>(size * alignment - alignment / 2, 0);
  return contiguous_metadata(a[0], rows);
}

/// Rows spread evenly, but for the experts that uniform routing is expected to leave idle.
ValueDomain masked_counts(const Value& experts, const Value& tokens) {
  const double share =
      std::exp(-static_cast<double>(count(tokens)) / static_cast<double>(count(experts, 1)));
  Shape counts = room_for({experts.as_int()});
  const Int busy = std::max<Int>(experts.as_int() - std::llround(experts.as_real() * share), 1);
  expr::Budget budget;
  const Shape sizes = expr::balanced_sizes(tokens.as_int(), busy, budget);
  counts.resize(experts.as_int());
  for (Int i = 0; i < busy; ++i) counts[i * experts.as_int() / busy] = sizes[i];
  return given(std::move(counts));
}

ValueDomain routed_metadata(Arguments a) {
  if (!is(a[0], "kind", "masked")) return contiguous_metadata(a[0], lengths(a[2]));
  return masked_counts(a[1], Value(total_of(lengths(a[2]))));
}

constexpr auto kGenerators = std::to_array<Generator>({
    {"as_tensor", 1, "(len({0}),)", [](Arguments a) { return given(lengths(a[0])); }},
    {"prefix_sum", 1, "(len({0}) + 1,)",
     [](Arguments a) { return given(prefix_sums(lengths(a[0]))); }},
    {"exclusive_prefix_sum", 1, "(len({0}),)",
     [](Arguments a) { return given(starts_of(lengths(a[0]))); }},
    {"padded_exclusive_prefix_sum", 2, "(len({0}),)", padded_starts},
    {"packed_positions", 1, "(sum({0}),)",
     [](Arguments a) { return given(numbered(lengths(a[0]), false, true)); }},
    {"token_indices", 1, "(sum({0}), 2)",
     [](Arguments a) { return given(numbered(lengths(a[0]), true, true)); }},
    {"chunk_indices", 2, "(sum(ceil_div(_n, {1}) for _n in {0}), 2)",
     [](Arguments a) {
       return given(numbered(chunk_counts(lengths(a[0]), a[1].as_int()), true, true));
     }},
    {"chunk_offsets", 2, "(len({0}) + 1,)",
     [](Arguments a) { return given(prefix_sums(chunk_counts(lengths(a[0]), a[1].as_int()))); }},
    {"full", 2, "tuple({0})", full},
    {"random_ints", 3, "tuple({0})",
     [](Arguments a) { return between(a[1].as_int(), Wide{a[2].as_int()} - 1); }},
    {"topk_ids", 3, "({0}, {1})", [](Arguments a) { return distinct_below(a[2]); }},
    {"sample_indices", 2, "({0},)", [](Arguments a) { return distinct_below(a[1]); }},
    {"paged_block_table", 3, "({0}, {1})", paged_block_table},
    {"nsa_block_indices", 4, "(sum({0}), {3}, {2})", nsa_block_indices},
    {"nsa_block_counts", 3, "({0}, {1})", [](Arguments a) { return between(1, a[2].as_int()); }},
    {"causal_topk_indices", 7, "({0}, {1}, {2}, {3})", causal_topk_indices},
    {"attn.sparse_topk_positions", 3, "(len({0}), {1}, {2})", sparse_topk_positions},
    {"key_windows", 4, "({2},)", key_windows},
    {"moe.layout_metadata", 3,
     "({1} if {0}.kind != 'masked' and {0}.metadata_kind == 'per_row' else {2},)", layout_metadata},
    {"moe.masked_routed_metadata", 3, "({1},)",
     [](Arguments a) { return masked_counts(a[1], a[2]); }},
    {"moe.routed_metadata", 3,
     "(sum(ceil_div(_n, {0}.alignment) * {0}.alignment for _n in {2}) "
     "if {0}.kind != 'masked' and {0}.metadata_kind == 'per_row' else {1},)",
     routed_metadata},
});

bool within(const Shape& x, Int low, Wide end) {
  return std::ranges::all_of(x, [&](Int value) { return value >= low && value < end; });
}

bool indices_within(const Shape& x, Arguments a) {
  const Shape steps = steps_of(a[0].as_shape());
  for (std::size_t i = 0; i + 1 < x.size(); i += 2) {
    if (x[i] < 0 || x[i] >= std::ssize(steps) || x[i + 1] >= steps[x[i]]) return false;
  }
  return true;
}

bool paged_fits(const Shape& x, Arguments a) {
  return std::ranges::equal(x, steps_of(a[0].as_shape()), [&](Wide cached, Int added) {
    return cached + added <= a[1].as_int();
  });
}

bool layout_valid(const Shape& x, Arguments a) {
  const Int rows = a[1].as_int();
  const Int experts = a[2].as_int();
  if (is(a[0], "kind", "masked"))
    return std::ssize(x) == experts && within(x, 0, Wide{field_of(a[0], "max_m").as_int()} + 1);
  if (!std::ranges::is_sorted(x)) return false;
  const bool aligned = is(a[0], "packing", "aligned");
  // In an aligned layout, the number of experts marks a row of padding.
  if (is(a[0], "metadata_kind", "per_row"))
    return std::ssize(x) == rows && within(x, 0, Wide{experts} + (aligned ? 1 : 0));
  return std::ssize(x) == experts && within(x, 0, Wide{rows} + 1) &&
         (aligned || x.empty() || x.back() == rows);
}

constexpr auto kRequirements = std::to_array<Requirement>({
    {"in_range", 2, false,
     [](const Shape& x, Arguments a) { return within(x, a[0].as_int(), a[1].as_int()); }},
    {"prefix_offsets", 1, false,
     [](const Shape& x, Arguments a) {
       return !x.empty() && x[0] == 0 && std::ranges::is_sorted(x) && x.back() == a[0].as_int();
     }},
    {"max_segment", 1, false,
     [](const Shape& x, Arguments a) { return within(steps_of(x), 0, Wide{a[0].as_int()} + 1); }},
    {"sums_to", 1, false, [](const Shape& x, Arguments a) { return total_of(x) == a[0].as_int(); }},
    {"exclusive_prefix_of", 1, true,
     [](const Shape& x, Arguments a) { return x == starts_of(a[0].as_shape()); }},
    {"chunk_offsets_of", 2, true,
     [](const Shape& x, Arguments a) {
       return x == prefix_sums(chunk_counts(steps_of(a[0].as_shape()), a[1].as_int()));
     }},
    {"token_rows_of", 1, true,
     [](const Shape& x, Arguments a) {
       return x == numbered(lengths(Value::tuple_of(steps_of(a[0].as_shape()))), true, true);
     }},
    {"indices_within", 1, false, indices_within},
    {"attn.paged_fits", 2, false, paged_fits},
    {"moe.layout_valid", 3, false, layout_valid},
});

}  // namespace

std::span<const Generator> generators() { return kGenerators; }
std::span<const Requirement> requirements() { return kRequirements; }

}  // namespace poolcheck::spec::parametric
