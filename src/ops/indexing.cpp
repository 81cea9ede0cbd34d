// Gathers and scatters.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

constexpr std::string_view kGathers = "embedding gather index_select take take_along_dim one_hot";
/// Which of two writes to one place wins is not defined.
constexpr std::string_view kOverwrites = "scatter index_copy";
constexpr std::string_view kIndexNames = "index indices";

bool has(std::string_view op) {
  return is_among(op, kGathers) || is_among(op, kOverwrites) ||
         is_among(op,
                  "embedding_bag embedding_backward embedding_dense_backward index_add index_fill "
                  "index_reduce scatter_add scatter_reduce");
}

/// Of the axis that the indices count along.
std::int64_t table_size(const NamedCall& call, std::size_t index) {
  if (call.name.ends_with("backward"))
    return call.output().shape.empty() ? 1 : call.output().shape.front();
  if (call.is({"one_hot"})) return call.output().shape.empty() ? 1 : call.output().shape.back();
  // ATen's embeddings take their inputs in the opposite order to Python's.
  const std::size_t table = call.name.starts_with("embedding")
                                ? call.input_named("weight").value_or(index == 0 ? 1 : 0)
                                : call.input_named("input self").value_or(index == 0 ? 1 : 0);
  if (!call.has_input(table)) return 1;
  const bool is_flat = call.is({"take", "take_along_dim"}) && call.param("dim").is_none();
  return is_flat ? element_count(call.shape(table)) : size_along_dim(call, table, 0);
}

void describe_call(const NamedCall& call, Description& description) {
  const bool overwrites = is_among(call.name, kOverwrites) && call.param("reduce").is_none();
  if (is_among(call.name, kGathers) || overwrites || call.is({"index_fill"}))
    description.rule = Rule::exact;
  description.sums_products = call.is({"embedding_bag"}) || !call.param("reduce").is_none();
  const std::optional<std::size_t> index = call.index_input(kIndexNames);
  if (!index) return;
  Domain indices = indices_below(table_size(call, *index));
  indices.distinct = overwrites;
  if (const auto* dim = call.param("dim").get<std::int64_t>(); dim && call.is({"scatter"}))
    indices.axis = *dim;
  // A backward op takes a negative one for none, and a forward op counts it from the end.
  const auto* padding = call.param("padding_idx").get<std::int64_t>();
  if (padding != nullptr && (*padding >= 0 || !call.name.ends_with("backward"))) {
    const std::int64_t row = *padding < 0 ? *padding + indices.size : *padding;
    if (row >= 0 && row < indices.size) indices.sentinel = row;
  }
  restrict_input(description, index, indices);

  Domain bags = indices_below(element_count(call.shape(*index)));
  bags.kind = spec::ValueKind::offsets;
  bags.has_end = is_true(call.param("include_last_offset"));
  restrict_input(description, call.input_named("offsets"), bags);
}

std::vector<Recipe> recipes(const NamedCall& call) {
  const std::optional<std::size_t> index = call.index_input(kIndexNames);
  if (!index) return {};
  return {
      // Sorting kernels sum long runs of one index in parts.
      {"few-rows-often", {{*index, 0, 3100}}, {}, "exact", {{*index, "ties"}}},
      {"one-row-often", {{*index, 0, 600}}, {}, "exact", {{*index, "ones"}}},
  };
}

}  // namespace

const Family kIndexing{"indexing", has, describe_call, recipes};

}  // namespace poolcheck::ops
