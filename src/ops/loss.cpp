// Losses over classes and probabilities.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

constexpr std::string_view kOverClasses =
    "cross_entropy_loss nll_loss_nd nll_loss_forward nll_loss_backward multi_margin_loss";

bool has(std::string_view op) {
  return is_among(op, kOverClasses) ||
         is_among(op, "binary_cross_entropy binary_cross_entropy_with_logits kl_div");
}

void describe_call(const NamedCall& call, Description& description) {
  const std::size_t scores = call.is({"nll_loss_backward"}) ? 1 : 0;
  const std::size_t target = call.input_named("target").value_or(scores + 1);
  if (!call.has_input(target) || !call.has_input(scores)) return;
  restrict_input(description, call.input_named("weight"), positive_values());
  restrict_input(description, call.input_named("total_weight"), positive_values());
  if (call.is({"binary_cross_entropy"})) restrict_input(description, scores, values_between(0, 1));
  Domain labels = values_between(0, 1);
  if (!is_inexact(call.inputs()[target].dtype)) {
    labels = indices_below(size_along_dim(call, scores, 1));
    if (const auto* ignored = call.param("ignore_index").get<std::int64_t>())
      labels.sentinel = *ignored;
  }
  restrict_input(description, target, labels);
  if (call.shape(0).size() < 2 || !call.is({"cross_entropy_loss", "nll_loss_nd"})) return;
  description.independent = batch_axes(call.binding, 1);
  description.independent.front().of_inputs[target] = 0;
}

std::vector<Recipe> recipes(const NamedCall& call) {
  const std::optional<std::size_t> target = call.index_input("target");
  if (!target) return {};
  // Whole blocks of classes are -inf, and no label is among them, so that a mean stays finite.
  const auto masked = [&](const char* label, std::int64_t classes) -> Recipe {
    return {
        label, {{0, -1, classes}, {0, 0, 2}}, {}, "normal", {{0, "masked"}, {*target, "large"}}};
  };
  return {
      {"steep-scores", {{0, -1, 2500}, {0, 0, 7}}, {}, "steep"},
      // The label lies in the last, ragged block of a long row.
      {"last-classes", {{0, -1, 33'000}, {0, 0, 3}}, {}, "normal", {{*target, "large"}}},
      masked("masked-classes", 2500),
      // A row that is taken in parts has its maximum in the last.
      masked("masked-long-row", 33'000),
  };
}

}  // namespace

const Family kLoss{"loss", has, describe_call, recipes};

}  // namespace poolcheck::ops
