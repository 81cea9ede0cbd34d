#include "judge/near_ties.hpp"

#include <ATen/TensorOperators.h>

#include <ranges>

namespace poolcheck::judge {
namespace {

/// A step's choices as far as a result holds them.
struct Choices {
  at::Tensor values;
  at::Tensor margins;
  at::Tensor chosen;
  Ranking ranking;
  std::size_t result = 0;

  [[nodiscard]] at::Tensor indices_in(const Tensors& actual) const {
    return actual[result].to(chosen).reshape(chosen.sizes());
  }
  [[nodiscard]] at::Tensor picked(const at::Tensor& table, const at::Tensor& indices) const {
    return table.gather(ranking.dim, indices.clamp(0, values.size(ranking.dim) - 1));
  }

  [[nodiscard]] at::Tensor right(const Tensors& actual) const {
    const at::Tensor indices = indices_in(actual);
    const at::Tensor tied = same(picked(values, indices), picked(values, chosen));
    const at::Tensor gap = (picked(values, indices) - picked(values, chosen)).abs();
    at::Tensor near = gap.le(picked(margins, indices) + picked(margins, chosen)).logical_or_(tied);
    if (!ranking.any_tie_wins) {
      // The first of equal values wins, unless a near one has moved in among them.
      near.logical_and_(tied.logical_not().any(ranking.dim, true));
    }
    return near.logical_or_(indices.eq(chosen))
        .logical_and_(indices.ge(0))
        .logical_and_(indices.lt(values.size(ranking.dim)))
        .logical_and_(repeated_along(indices, ranking.dim).logical_not_())
        .reshape(actual[result].sizes());
  }

  /// Puts the results that go with the indices in the order that the reference happened to give.
  [[nodiscard]] Tensors reordered(Tensors actual) const {
    const std::int64_t dim = ranking.dim;
    const at::Tensor order = picked(values, indices_in(actual))
                                 .argsort(dim)
                                 .gather(dim, picked(values, chosen).argsort(dim).argsort(dim));
    const Shape shape = actual[result].sizes().vec();
    for (at::Tensor& tensor : actual) {
      if (tensor.sizes() == shape)
        tensor =
            tensor.reshape(order.sizes()).gather(dim, order.to(tensor.device())).reshape(shape);
    }
    return actual;
  }
};

}  // namespace

std::optional<Answer> near_ties(const Recording& recording, double reach, std::size_t result) {
  const at::Tensor& exact = recording.results[result];
  if (exact.is_floating_point() || exact.numel() == 0) return std::nullopt;
  for (const StepRecord& step : recording.steps | std::views::reverse) {
    if (!step.ranking || step.ranking->indices.numel() == 0) continue;
    const at::Tensor& indices = step.ranking->indices;
    const std::int64_t dim = step.ranking->dim;
    const std::int64_t rows = indices.numel() / indices.size(dim);
    if (exact.numel() % rows != 0 || exact.numel() > indices.numel()) continue;
    const at::Tensor chosen = indices.narrow(dim, 0, exact.numel() / rows);
    if (!exact.to(at::kLong).reshape(chosen.sizes()).equal(chosen)) continue;

    const Edge& edge = step.edges.front();
    const Choices choices{edge.exact, uncertainty(edge, reach), chosen, *step.ranking, result};
    Answer answer{.also_right = [choices](const Tensors& actual) { return choices.right(actual); }};
    if (step.ranking->any_order)
      answer.reorder = [choices](const Tensors& actual) { return choices.reordered(actual); };
    return answer;
  }
  return std::nullopt;
}

}  // namespace poolcheck::judge
