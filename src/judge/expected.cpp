#include "judge/expected.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "judge/comparison.hpp"
#include "judge/slices.hpp"
#include "ref/api_names.hpp"

namespace poolcheck::judge {
namespace {

/// Elements in a slice: enough to fill a GPU, and few enough to stay near a CPU's cache.
constexpr std::int64_t kGpuSlice = std::int64_t{1} << 25;
constexpr std::int64_t kCpuSlice = std::int64_t{1} << 18;
/// The answers for more output elements than this are not kept.
constexpr std::int64_t kMostKept = std::int64_t{1} << 26;

/// An op that cannot be sliced needs about this much for each element: copies, answers and bounds.
constexpr double kBytesPerElement = 100;

/// The system would end the process rather than refuse the memory.
void require_host_room(std::int64_t elements) {
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const double needed = kBytesPerElement * static_cast<double>(elements);
  if (needed <= memory) return;
  throw OutOfMemory(fmt::format(
      "the reference cannot take this call in parts, and needs {:.0f} GB of the host's {:.0f} GB",
      needed / 1e9, memory / 1e9));
}

std::string describe(std::string_view dtype, at::IntArrayRef shape) {
  return fmt::format("{} [{}]", dtype, fmt::join(shape, ", "));
}

/// Empty if the tensors are as `wanted` describes them.
std::string difference(const Tensors& tensors, const std::vector<TensorDesc>& wanted,
                       std::string_view source) {
  if (tensors.size() != wanted.size()) {
    return fmt::format("there are {} outputs, but {} has {}", tensors.size(), source,
                       wanted.size());
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const at::Tensor& tensor = tensors[i];
    if (!tensor.defined()) return fmt::format("{} is missing", wanted[i].name);
    if (tensor.sizes() == wanted[i].shape && tensor.scalar_type() == scalar_type(wanted[i].dtype))
      continue;
    return fmt::format("{} is {}, but {} has {}", wanted[i].name,
                       describe(c10::getDtypeNames(tensor.scalar_type()).first, tensor.sizes()),
                       source, describe(info(wanted[i].dtype).name, wanted[i].shape));
  }
  return {};
}

}  // namespace

struct Expected::State {
  ref::Reference reference;
  Params params;
  Tensors inputs;
  std::vector<TensorDesc> outputs;
  at::Device device = at::kCPU;
  std::vector<Slice> slices;
  std::vector<std::vector<Accepted>> kept;  ///< For the first slices, or for all.

  /// LibTorch's CUDA kernels index with 32 bits, and multiply an adaptive axis's two sizes in them.
  [[nodiscard]] bool overflows_on_gpu(const at::Tensor& input, const Shape& output) const {
    constexpr std::int64_t kLimit = std::numeric_limits<std::int32_t>::max();
    if (reference.is_pointwise() || !input.defined()) return false;
    const bool adaptive =
        reference.name().starts_with("adaptive_") && input.dim() == std::ssize(output);
    for (int back = 1; adaptive && back <= ref::pooled_axes(reference.name()); ++back) {
      if (input.size(-back) * output[output.size() - back] > kLimit) return true;
    }
    return std::max(input.numel(), element_count(output)) > kLimit;
  }

  [[nodiscard]] Answers answers_for(const Slice& slice) const {
    Problem problem{reference, params, slice.of_inputs(inputs), outputs.front().dtype};
    const Shape shape = slice.of_shape(outputs.front().shape);
    // Not every CUDA kernel is ready for an empty output, and a fault there would end the worker.
    if (!device.is_cpu() && element_count(shape) > 0 &&
        !overflows_on_gpu(problem.inputs.front(), shape)) {
      try {
        return answer(problem);
      } catch (const ref::Refused&) {  // NOLINT(bugprone-empty-catch)
        // CUDA lacks some kernels and cannot launch some sizes. The CPU has the last word.
      } catch (const c10::NotImplementedError&) {  // NOLINT(bugprone-empty-catch)
      }
    }
    require_host_room(most_elements(problem.inputs, shape));
    for (at::Tensor& input : problem.inputs) {
      if (input.defined()) input = input.cpu();
    }
    return answer(problem);
  }

  [[nodiscard]] std::vector<Accepted> accepted_in(std::size_t slice) const {
    if (slice < kept.size()) return kept[slice];
    const Answers answers = answers_for(slices[slice]);
    std::vector<Accepted> result;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const TensorDesc& output = outputs[i];
      const at::Tensor& value = answers[i].bands.front().value;
      Shape shape = slices[slice].of_shape(output.shape);
      if (info(output.dtype).kind == DtypeKind::complex) shape.push_back(2);
      if (value.sizes() != shape) {
        throw ref::Refused(fmt::format("the reference gives {} the shape [{}], and the spec [{}]",
                                       output.name, fmt::join(value.sizes(), ", "),
                                       fmt::join(shape, ", ")));
      }
      if (value.is_floating_point() != is_inexact(output.dtype)) {
        throw ref::Refused(fmt::format("the reference does not give {} the dtype {}", output.name,
                                       info(output.dtype).name));
      }
      result.emplace_back(answers[i], output.dtype, device);
    }
    return result;
  }

  [[nodiscard]] Comparison compare(std::size_t slice, Tensors actual, Tensors stated) const {
    for (Tensors* tensors : {&actual, &stated}) {
      for (at::Tensor& whole : *tensors)
        whole = comparable(slices[slice].of_output(whole).to(device));
    }
    return {accepted_in(slice), std::move(actual), std::move(stated)};
  }

  [[nodiscard]] Verdict judge(const Tensors& actual, const Tensors& stated) const {
    Verdict verdict{difference(actual, outputs, "the spec"),
                    std::vector<OutputVerdict>(outputs.size())};
    if (!verdict.malformed.empty()) return verdict;
    Tensors counts;
    for (std::size_t slice = 0; slice < slices.size(); ++slice) {
      const Comparison comparison = compare(slice, actual, stated);
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        counts.push_back(comparison.wrong(i).count_nonzero());
      }
    }
    const Literal::List wrong = to_literals(at::stack(counts));
    for (std::size_t i = 0; i < wrong.size(); ++i) {
      const std::size_t slice = i / outputs.size();
      OutputVerdict& output = verdict.outputs[i % outputs.size()];
      const std::int64_t count = *wrong[i].get<std::int64_t>();
      output.wrong_elements += count;
      if (count == 0 || std::ssize(output.examples) == kExamples) continue;
      compare(slice, actual, stated)
          .add_examples(i % outputs.size(), slices[slice], output.examples);
    }
    return verdict;
  }
};

bool Verdict::passed() const {
  return malformed.empty() && std::ranges::all_of(outputs, [](const OutputVerdict& output) {
           return output.wrong_elements == 0;
         });
}

Expected::Expected(const ref::Reference& reference, const spec::Binding& binding,
                   const Tensors& inputs) try {
  auto state =
      std::make_shared<State>(State{reference, binding.call.params, inputs, binding.outputs});
  for (const at::Tensor& input : inputs) {
    if (input.defined()) state->device = input.device();
  }
  state->slices = cut_into_slices(reference, state->params, inputs, binding.outputs,
                                  state->device.is_cpu() ? kCpuSlice : kGpuSlice);
  // The first slice always: a refusal must come now, before the kernel is called.
  const bool keep_all = element_count(binding.outputs.front().shape) <= kMostKept;
  for (std::size_t slice = 0; slice < (keep_all ? state->slices.size() : 1); ++slice) {
    state->kept.push_back(state->accepted_in(slice));
  }
  state_ = std::move(state);
} catch (...) {
  ref::rethrow_translated();
}

Verdict Expected::judge(const Tensors& actual) const try {
  return state_->judge(actual, {});
} catch (...) {
  ref::rethrow_translated();
}

Verdict Expected::judge(const Tensors& actual, const cases::Expectation& stated) const try {
  std::vector<TensorDesc> described;
  Tensors values;
  for (const cases::Expectation::Output& output : stated.outputs) {
    const std::size_t i = described.size();
    described.push_back(
        {i < state_->outputs.size() ? state_->outputs[i].name : "", output.dtype, output.shape});
    values.push_back(from_literals(output.values, output.dtype, output.shape));
  }
  std::string malformed = difference(actual, described, "the case's expect");
  if (malformed.empty()) return state_->judge(actual, values);
  return {std::move(malformed), std::vector<OutputVerdict>(state_->outputs.size())};
} catch (...) {
  ref::rethrow_translated();
}

Tensors Expected::outputs() const try {
  Tensors result;
  for (const TensorDesc& output : state_->outputs) {
    result.push_back(
        at::empty(output.shape, at::device(state_->device).dtype(scalar_type(output.dtype))));
  }
  for (std::size_t slice = 0; slice < state_->slices.size(); ++slice) {
    const std::vector<Accepted> accepted = state_->accepted_in(slice);
    for (std::size_t i = 0; i < result.size(); ++i) {
      as_real(state_->slices[slice].of_output(result[i])).copy_(accepted[i].value());
    }
  }
  return result;
} catch (...) {
  ref::rethrow_translated();
}

}  // namespace poolcheck::judge
