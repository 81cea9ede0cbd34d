#include "ops/api_name.hpp"

#include <array>
#include <utility>

namespace poolcheck::ops {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>;

/// Longer names first.
constexpr auto kModules = std::to_array<Renaming>({
    {"torch.nn.functional.", ""},
    {"torch.ops.aten.", ""},
    {"torch._C._nn.", ""},
    {"torch.Tensor.", ""},
    {"torch.linalg.", "linalg_"},
    {"torch.special.", "special_"},
    {"torch.fft.", "fft_"},
    {"torch.", ""},
    {"poolcheck.", ""},
});

/// Synonyms take the usual name, so that they are judged by the same rule.
constexpr auto kSynonyms = std::to_array<Renaming>({
    {"logsigmoid", "log_sigmoid"},
    {"subtract", "sub"},
    {"multiply", "mul"},
    {"divide", "div"},
    {"true_divide", "div"},
    {"clip", "clamp"},
    {"concat", "cat"},
    {"concatenate", "cat"},
    {"cross_entropy", "cross_entropy_loss"},
    {"nll_loss", "nll_loss_nd"},
});

}  // namespace

std::string aten_name(std::string_view ref_api) {
  for (const auto& [module, prefix] : kModules) {
    if (!ref_api.starts_with(module)) continue;
    std::string_view name = ref_api.substr(module.size());
    // The arguments choose the overload.
    if (module == "torch.ops.aten.") name = name.substr(0, name.find('.'));
    for (const auto& [synonym, usual] : kSynonyms) {
      if (name == synonym) name = usual;
    }
    return std::string(prefix).append(name);
  }
  return {};
}

}  // namespace poolcheck::ops
