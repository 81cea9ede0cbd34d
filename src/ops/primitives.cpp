#include "ops/primitives.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "ops/flops.hpp"

namespace poolcheck::ops {
namespace {

struct IndexUse {
  std::string_view op;
  std::string_view index;
  std::string_view indexed;
  enum class Axis : std::uint8_t { first, last, dim, position } axis;
  bool overwrites = false;
};

constexpr auto kIndexUses = std::to_array<IndexUse>({
    {"embedding", "indices", "weight", IndexUse::Axis::first},
    {"_embedding_bag", "indices", "weight", IndexUse::Axis::first},
    {"_embedding_bag_forward_only", "indices", "weight", IndexUse::Axis::first},
    {"nll_loss_forward", "target", "self", IndexUse::Axis::last},
    {"nll_loss2d_forward", "target", "self", IndexUse::Axis::dim},
    {"gather", "index", "self", IndexUse::Axis::dim},
    {"index_select", "index", "self", IndexUse::Axis::dim},
    {"index_add", "index", "self", IndexUse::Axis::dim},
    {"index_fill", "index", "self", IndexUse::Axis::dim},
    {"scatter_add", "index", "self", IndexUse::Axis::dim},
    {"scatter_reduce", "index", "self", IndexUse::Axis::dim},
    {"scatter", "index", "self", IndexUse::Axis::dim, true},
    {"index_copy", "index", "self", IndexUse::Axis::dim, true},
    {"index", "indices", "self", IndexUse::Axis::position},
    {"index_put", "indices", "self", IndexUse::Axis::position, true},
});

struct ValueUse {
  std::string_view op;
  std::string_view operand;
  Demand::Kind kind = Demand::Kind::positive;
};

constexpr auto kValueUses = std::to_array<ValueUse>({
    {"log", "self"},
    {"log2", "self"},
    {"log10", "self"},
    {"sqrt", "self"},
    {"rsqrt", "self"},
    {"xlogy", "other"},
    {"native_batch_norm", "running_var"},
    {"_native_batch_norm_legit", "running_var"},
    {"_native_batch_norm_legit_no_training", "running_var"},
    {"binary_cross_entropy", "self", Demand::Kind::probability},
    {"binary_cross_entropy", "target", Demand::Kind::probability},
    {"logit", "self", Demand::Kind::probability},
});

/// A family, and a part of the names of the ops that show it. The first row that fits counts.
constexpr auto kFamilyMarks = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"attention", "attention"},
    {"convolution", "convolution"},
    {"loss", "loss"},
    {"loss", "cross_entropy"},
    {"norm", "layer_norm"},
    {"norm", "group_norm"},
    {"norm", "batch_norm"},
    {"norm", "rms_norm"},
    {"softmax", "softmax"},
    {"scan", "cum"},
});

constexpr auto kReductionOps = std::to_array<std::string_view>(
    {"sum", "mean", "prod", "var", "std", "logsumexp", "linalg_vector_norm"});

constexpr auto kRandomOps = std::to_array<std::string_view>(
    {"bernoulli", "native_dropout", "multinomial", "normal", "uniform", "exponential", "rand",
     "rand_like", "randn", "randn_like", "randint", "randint_like", "randperm"});

std::optional<std::int64_t> integer_option(const Primitive& call, std::string_view name) {
  const auto* value = param(call.options, name).get<std::int64_t>();
  return value == nullptr ? std::nullopt : std::optional(*value);
}

std::size_t indexed_axis(const Primitive& call, const IndexUse& use, const Operand& index,
                         std::int64_t rank) {
  switch (use.axis) {
    case IndexUse::Axis::first:
      return 0;
    case IndexUse::Axis::last:
      return rank - 1;
    case IndexUse::Axis::dim:
      return (integer_option(call, "dim").value_or(1) + rank) % rank;
    case IndexUse::Axis::position:
      break;
  }
  return index.position;
}

}  // namespace

const Operand* Primitive::find(std::string_view name) const {
  const auto found = std::ranges::find(operands, name, &Operand::name);
  return found == operands.end() ? nullptr : &*found;
}

std::vector<Demand> demands_of(const Primitive& call) {
  std::vector<Demand> demands;
  for (const Operand& operand : call.operands) {
    for (const ValueUse& use : kValueUses) {
      if (use.op == call.op && use.operand == operand.name) demands.push_back({use.kind, &operand});
    }
    const auto* use = std::ranges::find(kIndexUses, call.op, &IndexUse::op);
    if (use == kIndexUses.end() || use->index != operand.name) continue;
    const Operand* indexed = call.find(use->indexed);
    if (indexed == nullptr || indexed->shape.empty()) continue;
    demands.push_back({.operand = &operand,
                       .indexed = indexed,
                       .axis = indexed_axis(call, *use, operand, std::ssize(indexed->shape)),
                       .distinct = use->overwrites && param(call.options, "value").is_none() &&
                                   !is_true(param(call.options, "accumulate")),
                       .sentinel = integer_option(call, "ignore_index")});
  }
  return demands;
}

bool is_random(const Primitive& call) { return std::ranges::count(kRandomOps, call.op) > 0; }

std::string_view family_of(const std::vector<Primitive>& calls) {
  std::set<std::string_view> seen;
  bool multiplies = false;
  for (const Primitive& call : calls) {
    const auto* mark = std::ranges::find_if(kFamilyMarks, [&](const auto& row) {
      return call.op.find(row.second) != std::string::npos;
    });
    if (mark != kFamilyMarks.end()) seen.insert(mark->first);
    if (std::ranges::count(kReductionOps, call.op) > 0) seen.insert("reduction");
    if (std::ranges::count(kIndexUses, call.op, &IndexUse::op) > 0) seen.insert("indexing");
    if (!is_product(call.op)) continue;
    if (multiplies && seen.contains("softmax")) seen.insert("attention");
    multiplies = true;
  }
  if (multiplies && !seen.contains("attention") && !seen.contains("convolution")) return "matmul";
  for (const auto& [family, mark] : kFamilyMarks) {
    if (seen.contains(family)) return family;
  }
  // A formula with a reduction in it may be a norm, a loss or a softmax.
  return seen.size() == 1 && calls.size() == 1 ? *seen.begin() : "";
}

}  // namespace poolcheck::ops
