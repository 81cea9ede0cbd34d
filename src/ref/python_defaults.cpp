#include "ref/python_defaults.hpp"

#include <map>

#include "ops/api_name.hpp"

namespace poolcheck::ref {

Params python_defaults(std::string_view ref_api) {
  const auto text = [](const char* word) { return Literal{std::string(word)}; };
  const Param mean{"reduction", text("mean")};
  const Params off{{"p", {0.5}}, {"training", {false}}};
  static const std::map<std::string_view, Params> table{
      {"torch.nn.functional.alpha_dropout", off},
      {"torch.nn.functional.dropout", {{"p", {0.5}}}},
      {"torch.nn.functional.feature_alpha_dropout", off},
      {"torch.nn.functional.poisson_nll_loss",
       {{"log_input", {true}}, {"full", {false}}, {"eps", {1e-8}}, mean}},
      {"torch.stft", {{"center", {true}}, {"pad_mode", text("reflect")}}},
  };
  const auto found = table.find(ref_api);
  return found == table.end() ? Params{} : found->second;
}

Params as_python_passes(std::string_view name, const Tensors& inputs, Params params) {
  if (name.starts_with("adaptive_") && ops::pooled_axes(name) > 0) {
    Literal::List sizes = items(param(params, "output_size"), ops::pooled_axes(name));
    const std::int64_t first = inputs.front().dim() - std::ssize(sizes);
    for (std::int64_t axis = 0; first >= 0 && axis < std::ssize(sizes); ++axis) {
      if (sizes[axis].is_none()) sizes[axis] = {inputs.front().size(first + axis)};
    }
    set_param(params, "output_size", {sizes});
  }
  if ((name == "softmax" || name == "log_softmax") && param(params, "dim").is_none()) {
    const std::int64_t rank = inputs.front().dim();
    set_param(params, "dim", {std::int64_t{rank <= 1 || rank == 3 ? 0 : 1}});
  }
  if (name == "embedding_bag") {
    std::int64_t code = 0;
    for (const char* mode : {"sum", "mean", "max"}) {
      if (is_text(param(params, "mode"), mode)) set_param(params, "mode", {code});
      ++code;
    }
  }
  return params;
}

}  // namespace poolcheck::ref
