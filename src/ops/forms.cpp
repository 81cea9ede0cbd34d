#include "ops/forms.hpp"

#include <fmt/format.h>

#include <map>

namespace poolcheck::ops {
namespace {

constexpr bool kOptional = true;
constexpr const char* kNormGuess = "the usual count, for the statistics and the scaling.";

Form::Parameter eps_param() { return {"eps", "float", Literal{1e-5}}; }

Form matmul_form() {
  return {
      .inputs = {{"input", {{{96, 200}, {2048, 4096}}}}, {"other", {{{200, 56}, {4096, 1024}}}}},
      .conditions = {"input.ndim > 0 and other.ndim > 0",
                     "input.shape[-1:] == (other.shape[-2:-1] if other.ndim > 1 else other.shape)"},
      .output_shape =
          "broadcast_shapes(input.shape[:-2], other.shape[:-2]) + input.shape[-2:-1] + "
          "(other.shape[-1:] if other.ndim > 1 else ())",
      .flops = "2 * output_count * input.shape[-1]"};
}

/// `left @ right` for operands of fixed ranks. With an addend, `beta * input + alpha * that`.
Form product_form(const std::string& left, std::size_t left_rank, const std::string& right,
                  std::size_t right_rank) {
  const auto last = [](const Shape& shape, std::size_t rank) {
    return Shape(shape.end() - static_cast<std::ptrdiff_t>(rank), shape.end());
  };
  const auto right_of = [&](const Shape& shape) {
    return right_rank == 1 ? Shape{shape[1]} : last(shape, right_rank);
  };
  Form form{
      .inputs = {{left, {last({3, 96, 200}, left_rank), last({8, 2048, 4096}, left_rank)}},
                 {right, {right_of({3, 200, 56}), right_of({8, 4096, 1024})}}},
      .conditions = {fmt::format("{}.ndim == {} and {}.ndim == {}", left, left_rank, right,
                                 right_rank),
                     fmt::format("{1}.shape[:{2}] == {0}.shape[:-2] + {0}.shape[-1:]", left, right,
                                 right_rank == 3 ? 2 : 1)},
      .output_shape = fmt::format(
          fmt::runtime(right_rank == 1 ? "{0}.shape[:-1]" : "{0}.shape[:-1] + {1}.shape[-1:]"),
          left, right),
      .flops = fmt::format("2 * output_count * {}.shape[-1]", left)};
  if (left == "input") return form;
  const std::array<Shape, 2> addend{{{right_rank == 1 ? 96 : 56}, {right_rank == 1 ? 2048 : 1024}}};
  form.inputs.insert(form.inputs.begin(), {"input", addend});
  for (const char* name : {"beta", "alpha"}) {
    form.params.push_back({name, "int | float", Literal{std::int64_t{1}}, {}, /*kw_only=*/true});
  }
  form.conditions.push_back(fmt::format("is_broadcastable_to(input.shape, {})", form.output_shape));
  return form;
}

Form outer_form() {
  return {.inputs = {{"input", {{{96}, {2048}}}}, {"vec2", {{{56}, {4096}}}}},
          .conditions = {"input.ndim == 1 and vec2.ndim == 1"},
          .output_shape = "input.shape + vec2.shape",
          .flops = "output_count"};
}

Form linear_form() {
  return {.inputs = {{"input", {{{96, 200}, {2048, 4096}}}},
                     {"weight", {{{56, 200}, {1024, 4096}}}},
                     {"bias", {{{56}, {1024}}}, kOptional}},
          .conditions = {"weight.ndim == 2 and input.shape[-1:] == weight.shape[1:]",
                         "bias is None or bias.shape == weight.shape[:1]"},
          .output_shape = "input.shape[:-1] + weight.shape[:1]",
          .flops = "2 * output_count * weight.shape[1]",
          .left_out = {{"weight.ndim == 1 or (bias is not None and bias.shape != weight.shape[:1])",
                        "The weight is a matrix, with one bias for each row."}}};
}

Form attention_form() {
  const std::string heads =
      "query.shape[1] % key.shape[1] == 0 if enable_gqa else query.shape[1] == key.shape[1]";
  const std::string shapes =
      "query.ndim == key.ndim == value.ndim == 4 and min(query.shape + key.shape + value.shape) > "
      "0 "
      "and key.shape[:3] == value.shape[:3] and query.shape[0] == key.shape[0]";
  return {.inputs = {{"query", {{{2, 4, 40, 64}, {4, 16, 1024, 128}}}},
                     {"key", {{{2, 4, 56, 64}, {4, 16, 1024, 128}}}},
                     {"value", {{{2, 4, 56, 64}, {4, 16, 1024, 128}}}}},
          .params = {{"is_causal", "bool", Literal{false}, {{Literal{false}, Literal{true}}}},
                     {"scale", "float | None", Literal{}},
                     {"enable_gqa", "bool", Literal{false}}},
          .conditions = {shapes, fmt::format("({})", heads), "query.shape[3:] == key.shape[3:]"},
          .output_shape = "query.shape[:-1] + value.shape[-1:]",
          .flops =
              "2 * (query_count + output_count) * key.shape[2] // (2 if is_causal and "
              "query.shape[2] == key.shape[2] else 1)",
          .left_out = {{fmt::format("not ({} and ({}))", shapes, heads),
                        "Inputs have a batch and heads, are not empty, and do not broadcast."}}};
}

Form embedding_form() {
  return {.inputs = {{"input", {{{4, 50}, {8, 2048}}}, false, Dtype::int64},
                     {"weight", {{{1000, 64}, {32000, 1024}}}}},
          .definitions = {{"rows", "weight.shape[0]"}},
          .conditions = {"weight.ndim == 2 and (rows > 0 or input.numel() == 0)"},
          .output_shape = "input.shape + weight.shape[1:]",
          .flops = "0",
          .gathered = "weight",
          .values = {{"input", "{index: rows}"}}};
}

Form class_loss_form(bool from_logits) {
  Form form{
      .inputs = {{"input", {{{48, 1000}, {4096, 32000}}}},
                 {"target", {{{48}, {4096}}}, false, Dtype::int64},
                 {"weight", {{{1000}, {32000}}}, kOptional}},
      .params = {{"ignore_index", "int", Literal{std::int64_t{-100}}},
                 {"reduction", "str", Literal{"mean"}}},
      .definitions = {{"classes", "input.shape[1]"}},
      .conditions = {"input.ndim > 1 and classes > 0",
                     "target.shape == input.shape[:1] + input.shape[2:]",
                     "weight is None or weight.shape == (classes,)",
                     "reduction in ('none', 'mean', 'sum')"},
      .output_shape = "(target.shape if reduction == 'none' else ())",
      .flops = from_logits ? "4 * input_count" : "2 * target_count",
      .flops_guess = "the usual count. Kernels differ in how many passes they make.",
      .values = {{"target", "{index: classes, sentinel: ignore_index}"}},
      .left_out = {{"input.ndim < 2 or input.numel() == 0", "Inputs have a batch and classes."}}};
  if (from_logits) {
    form.params.push_back({"label_smoothing", "float", Literal{0.0}});
    form.conditions.emplace_back("0 <= label_smoothing <= 1");
    form.left_out.emplace_back("label_smoothing < 0", "A negative smoothing has no meaning.");
  }
  return form;
}

/// A norm over the last axes.
Form layer_norm_form(bool centres) {
  const std::array<Shape, 2> row{{{1000}, {4096}}};
  const auto sizes = [](std::int64_t size) { return Literal{Literal::List{{size}}}; };
  Form form{
      .inputs = {{"input", {{{256, 1000}, {2048, 4096}}}}, {"weight", row, kOptional}},
      .params = {{"normalized_shape", "int | tuple[int, ...]", {}, {{sizes(1000), sizes(4096)}}},
                 centres ? eps_param() : Form::Parameter{"eps", "float | None", Literal{}}},
      .definitions = {{"normalized",
                       "(normalized_shape,) if isinstance(normalized_shape, int) else "
                       "tuple(normalized_shape)"}},
      .conditions = {"len(normalized) > 0 and input.shape[-len(normalized):] == normalized",
                     "weight is None or weight.shape == normalized"},
      .output_shape = "input.shape",
      .flops = centres ? "5 * input_count" : "4 * input_count",
      .flops_guess = kNormGuess};
  if (centres) {
    form.inputs.push_back({"bias", row, kOptional});
    form.conditions.emplace_back("bias is None or bias.shape == normalized");
  }
  return form;
}

/// A norm with a weight and a bias for each channel, and `statistics` before those.
Form channel_norm_form(const std::vector<std::string>& statistics, const std::string& condition) {
  Form form{.inputs = {{"input", {{{2, 12, 40, 56}, {8, 64, 112, 112}}}}},
            .params = {eps_param()},
            .conditions = {"input.ndim > 1 and input.numel() > 0", condition},
            .output_shape = "input.shape",
            .flops = statistics.empty() ? "5 * input_count" : "2 * input_count",
            .flops_guess = kNormGuess};
  const std::array<Shape, 2> channels{{{12}, {64}}};
  for (const std::string& name : statistics) form.inputs.push_back({name, channels});
  for (const char* name : {"weight", "bias"}) form.inputs.push_back({name, channels, kOptional});
  for (std::size_t i = 1; i < form.inputs.size(); ++i) {
    const std::string& name = form.inputs[i].name;
    form.conditions.push_back(fmt::format("{}{}.shape == input.shape[1:2]",
                                          form.inputs[i].optional ? name + " is None or " : "",
                                          name));
  }
  form.left_out = {{"input.numel() == 0", "An empty input has no statistics."}};
  return form;
}

Form group_norm_form() {
  Form form = channel_norm_form(
      {}, "num_groups > 0 and input.shape[1] % num_groups == 0 and input.numel() > num_groups");
  const std::array groups{Literal{std::int64_t{4}}, Literal{std::int64_t{32}}};
  form.params.insert(form.params.begin(), {"num_groups", "int", {}, groups});
  return form;
}

/// In inference, which writes no statistics.
Form batch_norm_form() {
  Form form = channel_norm_form({"running_mean", "running_var"}, "eps > 0");
  form.values = {{"running_var", "positive"}};
  return form;
}

/// With `whole_slices` the index is a list of slices; else it has an index for each output element.
Form look_up_form(bool whole_slices) {
  const std::array<Shape, 2> index{whole_slices ? Shape{50} : Shape{50, 64},
                                   whole_slices ? Shape{8192} : Shape{8192, 1024}};
  const std::string usual = fmt::format("input.ndim > 0 and index.numel() > 0 and index.ndim == {}",
                                        whole_slices ? "1" : "input.ndim");
  Form form{
      .inputs = {{"input", {{{1000, 64}, {32000, 1024}}}}, {"index", index, false, Dtype::int64}},
      .params = {{"dim", "int", {}, {{Literal{std::int64_t{0}}, Literal{std::int64_t{0}}}}}},
      .definitions = {{"rows", "input.shape[dim]"}, {"axis", "dim % input.ndim"}},
      .conditions = {usual, "rows > 0"},
      .output_shape = whole_slices ? "input.shape[:axis] + index.shape + input.shape[axis + 1:]"
                                   : "index.shape",
      .flops = "0",
      .gathered = "input",
      .values = {{"index", "{index: rows}"}},
      .left_out = {{fmt::format("not ({})", usual), "The index is no scalar, and not empty."}}};
  if (!whole_slices) {
    form.conditions.emplace_back(
        "all(a == axis or index.shape[a] <= input.shape[a] for a in range(input.ndim))");
  }
  return form;
}

}  // namespace

std::optional<Form> usual_form(const std::string& name) {
  static const std::map<std::string, Form> forms{
      {"matmul", matmul_form()},
      {"mm", product_form("input", 2, "mat2", 2)},
      {"bmm", product_form("input", 3, "mat2", 3)},
      {"mv", product_form("input", 2, "vec", 1)},
      {"dot", product_form("input", 1, "tensor", 1)},
      {"addmm", product_form("mat1", 2, "mat2", 2)},
      {"addmv", product_form("mat", 2, "vec", 1)},
      {"baddbmm", product_form("batch1", 3, "batch2", 3)},
      {"outer", outer_form()},
      {"linear", linear_form()},
      {"scaled_dot_product_attention", attention_form()},
      {"embedding", embedding_form()},
      {"index_select", look_up_form(/*whole_slices=*/true)},
      {"gather", look_up_form(/*whole_slices=*/false)},
      {"cross_entropy_loss", class_loss_form(/*from_logits=*/true)},
      {"nll_loss_nd", class_loss_form(/*from_logits=*/false)},
      {"layer_norm", layer_norm_form(/*centres=*/true)},
      {"rms_norm", layer_norm_form(/*centres=*/false)},
      {"group_norm", group_norm_form()},
      {"batch_norm", batch_norm_form()},
      {"instance_norm", channel_norm_form({}, "product(input.shape[2:]) > 1")},
  };
  const auto found = forms.find(name);
  return found == forms.end() ? window_form(name) : found->second;
}

}  // namespace poolcheck::ops
