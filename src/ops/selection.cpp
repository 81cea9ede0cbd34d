// Ops that only choose, move or re-sign values, or round them to whole numbers.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

constexpr std::string_view kAtOnePlace =
    "abs ceil clamp clamp_max clamp_min copysign floor fmax fmin hardtanh masked_fill maximum "
    "minimum neg relu relu6 sign trunc where";
constexpr std::string_view kRankings = "argsort kthvalue median mode sort topk";

bool has(std::string_view op) {
  return is_among(op, kAtOnePlace) || is_among(op, kRankings) ||
         is_among(op,
                  "amax amin aminmax argmax argmin cat clone contiguous cummax cummin flatten flip "
                  "max min pad permute pixel_shuffle pixel_unshuffle repeat repeat_interleave "
                  "reshape roll stack tile transpose tril triu");
}

void describe_call(const NamedCall& call, Description& description) {
  const bool any_tie_wins = is_among(call.name, kRankings) && !is_true(call.param("stable"));
  description.rule = any_tie_wins ? Rule::ranking : Rule::exact;
  description.gives_values = !call.is({"argsort"});
  description.sums_products = false;
  if (is_among(call.name, kAtOnePlace)) {
    description.independent = leading_axes(call.binding);
  } else if (call.is({"sort", "argsort", "topk"})) {
    description.independent = batch_axes(call.binding, first_dim(call, -1));
  } else if (call.is({"amax", "amin", "aminmax", "argmax", "argmin", "cummax", "cummin"})) {
    description.independent = batch_axes(call.binding, first_dim(call, 0));
  }
}

}  // namespace

const Family kSelection{"selection", has, describe_call};

}  // namespace poolcheck::ops
