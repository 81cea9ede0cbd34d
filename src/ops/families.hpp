// The families of ops. Each has a file of its own, which turns an op's name into its description.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "ops/description.hpp"

namespace poolcheck::ops {

/// A call, and the name of its op in ATen.
struct NamedCall {
  std::string_view name;  ///< The dispatcher's, such as `max_pool2d`; empty if it has none.
  const spec::Binding& binding;

  [[nodiscard]] const std::vector<TensorDesc>& inputs() const { return binding.call.inputs; }
  [[nodiscard]] const Shape& shape(std::size_t input) const { return inputs().at(input).shape; }
  [[nodiscard]] bool has_input(std::size_t input) const {
    return input < inputs().size() && inputs()[input].present;
  }
  [[nodiscard]] const TensorDesc& output() const { return binding.outputs.front(); }
  [[nodiscard]] const Literal& param(std::string_view key) const {
    return poolcheck::param(binding.call.params, key);
  }
  [[nodiscard]] bool is(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, name) > 0;
  }
  /// The first input that is present and has one of these names, which spaces separate.
  [[nodiscard]] std::optional<std::size_t> input_named(std::string_view names) const;
  /// The input of that name, else the first that has 32-bit or 64-bit integers.
  [[nodiscard]] std::optional<std::size_t> index_input(std::string_view names) const;
  [[nodiscard]] bool gives_reals() const {
    return info(output().dtype).kind == DtypeKind::floating;
  }
};

struct Family {
  std::string_view name;
  bool (*has)(std::string_view op);
  /// Fills in what follows from the op's name. The call has an input and an output.
  void (*describe)(const NamedCall& call, Description& description);
  /// May be null. It also serves ops that only say that they are of this family, whatever inputs
  /// they have.
  std::vector<Recipe> (*recipes)(const NamedCall& call) = nullptr;
};

extern const Family kAttention, kConvolution, kElementwise, kIndexing, kLoss, kMatmul, kNorm,
    kPooling, kReduction, kResize, kScan, kSelection, kSoftmax;

inline constexpr std::array kFamilies{
    &kAttention, &kConvolution, &kElementwise, &kIndexing, &kLoss,      &kMatmul, &kNorm,
    &kPooling,   &kReduction,   &kResize,      &kScan,     &kSelection, &kSoftmax};

Domain indices_below(std::int64_t size);
Domain values_between(double low, double high);
Domain positive_values();

/// Gives the domain to the input, if there is one.
void restrict_input(Description& description, std::optional<std::size_t> input, Domain domain);

/// Adds what the spec's `check.values` states, and guesses for the integers that are left.
void complete_domains(const spec::OpSpec& op, const spec::Binding& binding,
                      Description& description);

/// Whether `name` is one of the words, which spaces separate.
bool is_among(std::string_view name, std::string_view words);

/// The first input's axes before this one, where the outputs have them too. Other inputs are whole.
std::vector<IndependentAxis> batch_axes(const spec::Binding& binding, std::int64_t end);

/// The first of the axes that the `dim` param names, from 0. `fallback` stands for no such param.
std::int64_t first_dim(const NamedCall& call, std::int64_t fallback);

/// The size of the axis of an input that the `dim` param names, or else `fallback`.
std::int64_t size_along_dim(const NamedCall& call, std::size_t input, std::int64_t fallback);

}  // namespace poolcheck::ops
