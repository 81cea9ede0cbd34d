#include "judge/expected.hpp"

#include <ATen/ops/empty.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "judge/error_summary.hpp"
#include "judge/slice_judge.hpp"

namespace poolcheck::judge {
namespace {

/// No level explains errors this large, relative to the answer, so none is tried.
constexpr double kLargestRoundingError = 0.25;

/// Elements in a slice: enough to fill a GPU, and few enough to stay near a CPU's cache.
constexpr std::int64_t kGpuSlice = std::int64_t{1} << 25;
constexpr std::int64_t kCpuSlice = std::int64_t{1} << 18;
/// A measured bound takes thousands of steps. Up to this size, each is quicker on a CPU than a
/// launch.
constexpr double kMostElementsForCpu = 1 << 15;
/// The answers for more output elements than this are not kept.
constexpr std::int64_t kMostKept = std::int64_t{1} << 26;

/// An op that cannot be sliced needs about this much for each element: copies, answers and bounds.
constexpr double kBytesPerElement = 100;

/// The system would end the process rather than refuse the memory.
void require_host_room(double elements) {
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const double needed = kBytesPerElement * elements;
  if (needed <= memory) return;
  throw OutOfMemory(
      fmt::format("the reference cannot take this call in parts, and needs {:.0f} GB of the host's "
                  "{:.0f} GB; `check.independent` names the axes along which it can",
                  needed / 1e9, memory / 1e9));
}

std::string describe(std::string_view dtype, at::IntArrayRef shape) {
  return fmt::format("{} [{}]", dtype, fmt::join(shape, ", "));
}

/// Empty if the tensor is as `wanted` describes it.
std::string difference(const at::Tensor& tensor, const TensorDesc& wanted,
                       std::string_view source) {
  if (!tensor.defined()) return fmt::format("{} is missing", wanted.name);
  if (tensor.sizes() == wanted.shape && tensor.scalar_type() == scalar_type(wanted.dtype))
    return "";
  return fmt::format("{} is {}, but {} has {}", wanted.name,
                     describe(c10::getDtypeNames(tensor.scalar_type()).first, tensor.sizes()),
                     source, describe(info(wanted.dtype).name, wanted.shape));
}

double most_elements(const Tensors& tensors) {
  std::int64_t most = 0;
  for (const at::Tensor& tensor : tensors)
    most = std::max(most, tensor.defined() ? tensor.numel() : 0);
  return static_cast<double>(most);
}

void move_to_cpu(Tensors& tensors) {
  for (at::Tensor& tensor : tensors) {
    if (tensor.defined()) tensor = tensor.cpu();
  }
}

/// Call it in a handler. Only the reference itself can refuse a call, and it says so with Refused.
[[noreturn]] void rethrow_own_error() {
  try {
    throw;
  } catch (const c10::Error&) {
    try {
      ref::rethrow_translated();
    } catch (const ref::Refused& error) {
      throw std::logic_error(fmt::format("cannot work out the error bound: {}", error.what()));
    }
  }
}

}  // namespace

class Expected::State {
 public:
  State(const ref::Reference& reference, const spec::OpSpec& op, const spec::Binding& binding,
        const Tensors& inputs, std::optional<Precision> precision)
      : criteria(criteria_for(reference, op, binding, precision)),
        reference_(reference),
        params_(binding.call.params),
        inputs_(inputs) {
    for (const at::Tensor& input : inputs) {
      if (input.defined()) device_ = inputs_device_ = input.device();
    }
    if (criteria.judged.empty()) return;
    if (criteria.description.rule == ops::Rule::measured &&
        std::max(criteria.cut_elements, criteria.whole_elements) <= kMostElementsForCpu) {
      device_ = at::kCPU;
      move_to_cpu(inputs_);
    }
    slices_ = cut(!op.check.independent.empty());
    judges_.resize(slices_.size());
    // A refusal must come now, before the kernel is called.
    judge_of(0);
  }

  const Criteria criteria;

  Verdict judge(const Tensors& actual, const Tensors& stated) {
    std::vector<ErrorSummary> summaries;
    summaries.reserve(criteria.judged.size());
    for (std::size_t i = 0; i < criteria.judged.size(); ++i)
      summaries.emplace_back(criteria.result(i), i);
    Precision level = Precision::float32;
    bool is_met = true;
    bool pins_a_number = criteria.description.rule != ops::Rule::measured || criteria.elements == 0;
    for (std::size_t slice = 0; slice < slices_.size(); ++slice) {
      SliceJudge& judge = judge_of(slice);
      const Tensors own = part_of(actual, slice);
      const Tensors own_stated = part_of(stated, slice);
      Precision tried = std::min(level, loosest_allowed());
      const Comparison comparison =
          as_ours([&] { return compare_within_allowed(judge, tried, own, own_stated); });
      level = std::max(level, tried);
      for (ErrorSummary& summary : summaries) summary.add(comparison, slices_[slice]);
      pins_a_number =
          pins_a_number || std::ranges::any_of(comparison.accepted, &Accepted::pins_a_number);
      if (is_met && !comparison.passed()) {
        const auto is_modest = [](const ErrorSummary& one) {
          return one.relative_error() < kLargestRoundingError;
        };
        is_met = std::ranges::all_of(summaries, is_modest) &&
                 as_ours([&] { return meets_looser(judge, level, own, own_stated); });
      }
      finish(slice);
    }
    return verdict_from(summaries, is_met ? std::optional(level) : std::nullopt, pins_a_number);
  }

  Tensors outputs() {
    Tensors results(criteria.results.size());
    for (const std::size_t i : criteria.judged) {
      const TensorDesc& result = criteria.results[i];
      results[i] =
          at::empty(result.shape, at::device(inputs_device_).dtype(scalar_type(result.dtype)));
    }
    for (std::size_t slice = 0; slice < slices_.size(); ++slice) {
      for (std::size_t i = 0; i < criteria.judged.size(); ++i) {
        as_real(slices_[slice].of_result(i, results[criteria.judged[i]]))
            .copy_(judge_of(slice).value(i));
      }
      finish(slice);
    }
    return results;
  }

 private:
  /// The reference has taken this call, so a failure of a rerun is not a refusal.
  template <class Work>
  static std::invoke_result_t<Work> as_ours(const Work& work) try {
    return work();
  } catch (const ref::Refused& error) {
    throw NoBound(fmt::format("cannot bound the reference's error: {}", error.what()));
  }

  [[nodiscard]] Problem problem_in(const Slice& slice) const {
    std::vector<Dtype> dtypes;
    dtypes.reserve(criteria.judged.size());
    for (const std::size_t i : criteria.judged) dtypes.push_back(criteria.results[i].dtype);
    return {reference_, criteria.description, params_, slice.of_inputs(inputs_), criteria.judged,
            dtypes,     dtypes.front()};
  }

  [[nodiscard]] std::vector<Slice> cut(bool axes_are_stated) const {
    const Slice whole(criteria.description.independent);
    double elements = criteria.cut_elements;
    if (axes_are_stated && elements >= kCpuSlice) {
      elements = std::max<double>(
          elements, reference_.fixed_to(problem_in(whole).inputs_in(Dtype::float64), params_)
                        .most_elements());
    }
    return whole.cut(elements, device_.is_cpu() ? kCpuSlice : kGpuSlice);
  }

  [[nodiscard]] std::unique_ptr<SliceJudge> make_judge(const Slice& slice) {
    Problem problem = problem_in(slice);
    const double results = criteria.elements / static_cast<double>(slices_.size());
    const double most = std::max(
        {most_elements(problem.inputs), results,
         criteria.description.intermediate_elements / static_cast<double>(slices_.size())});
    // LibTorch's CUDA kernels index with 32 bits, and not all are ready for an empty output. A
    // fault there would end the worker.
    const bool overflows =
        criteria.description.overflows_on_gpu ||
        (!reference_.is_pointwise() && most > std::numeric_limits<std::int32_t>::max());
    if (!device_.is_cpu() && overflows) {
      why_on_cpu_ = "LibTorch's CUDA kernel may overflow 32 bits";
    } else if (!device_.is_cpu() && results > 0) {
      try {
        return std::make_unique<SliceJudge>(problem, criteria, slice, device_);
      } catch (const ref::Refused& error) {
        // CUDA lacks some kernels and cannot launch some sizes. The CPU has the last word.
        why_on_cpu_ = error.what();
      } catch (const c10::NotImplementedError& error) {
        why_on_cpu_ = error.what_without_backtrace();
      }
    }
    require_host_room(most);
    move_to_cpu(problem.inputs);
    return std::make_unique<SliceJudge>(std::move(problem), criteria, slice, device_);
  }

  SliceJudge& judge_of(std::size_t slice) {
    if (!judges_[slice]) judges_[slice] = make_judge(slices_[slice]);
    return *judges_[slice];
  }

  void finish(std::size_t slice) {
    judges_[slice]->release();
    if (criteria.elements > kMostKept && slices_.size() > 1) judges_[slice].reset();
  }

  [[nodiscard]] Tensors part_of(const Tensors& results, std::size_t slice) const {
    Tensors parts;
    for (std::size_t i = 0; !results.empty() && i < criteria.judged.size(); ++i) {
      parts.push_back(
          comparable(slices_[slice].of_result(i, results[criteria.judged[i]]).to(device_)));
    }
    return parts;
  }

  [[nodiscard]] Precision loosest_allowed() const {
    const auto past = std::ranges::upper_bound(criteria.offered, criteria.allowed);
    return past == criteria.offered.begin() ? Precision::float32 : *std::prev(past);
  }

  /// Tries the allowed levels from `level` on, and leaves it at the last one tried.
  Comparison compare_within_allowed(SliceJudge& judge, Precision& level, const Tensors& actual,
                                    const Tensors& stated) const {
    Comparison comparison = judge.compare(level, actual, stated, level < loosest_allowed());
    for (const Precision next : criteria.offered) {
      if (comparison.passed() || next <= level || next > criteria.allowed ||
          !judge.adds_rounding(next))
        continue;
      level = next;
      comparison = judge.compare(level, actual, stated, level < loosest_allowed());
    }
    if (comparison.passed() || level == loosest_allowed()) return comparison;
    return judge.compare(level, actual, stated, /*may_stop=*/false);
  }

  /// Whether a level past the allowed ones is met. If so, `level` becomes at least that.
  bool meets_looser(SliceJudge& judge, Precision& level, const Tensors& actual,
                    const Tensors& stated) const {
    for (const Precision next : criteria.offered) {
      if (next <= criteria.allowed || next < level || !judge.adds_rounding(next)) continue;
      if (!judge.compare(next, actual, stated, /*may_stop=*/true).passed()) continue;
      level = next;
      return true;
    }
    return false;
  }

  [[nodiscard]] Verdict verdict_from(const std::vector<ErrorSummary>& summaries,
                                     std::optional<Precision> met, bool pins_a_number) const {
    Verdict verdict{.why_on_cpu = why_on_cpu_.substr(0, why_on_cpu_.find('\n'))};
    for (const TensorDesc& result : criteria.results) verdict.outputs.push_back({result});
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      verdict.outputs[criteria.judged[i]] = summaries[i].figures();
      const std::string finding = summaries[i].finding();
      if (!finding.empty()) verdict.reason += (verdict.reason.empty() ? "" : "; ") + finding;
    }
    if (!criteria.tolerance) {
      verdict.precision = met;
      verdict.allowed = criteria.allowed;
    }
    if (verdict.passed()) {
      verdict.vacuous = !pins_a_number;
    } else if (met) {
      verdict.kind = report::ErrorKind::precision;
      verdict.reason += fmt::format(
          ". That is the rounding of `{0}` arithmetic, and the op is held to `{1}`: if it is "
          "meant, add `precision: {0}` under the spec's `check:`",
          to_string(*met), to_string(criteria.allowed));
    } else {
      const bool non_finite = std::ranges::any_of(summaries, &ErrorSummary::has_non_finite);
      verdict.kind = non_finite ? report::ErrorKind::non_finite : report::ErrorKind::wrong;
    }
    return verdict;
  }

  ref::Reference reference_;
  Params params_;
  Tensors inputs_;
  at::Device inputs_device_ = at::kCPU;
  at::Device device_ = at::kCPU;  ///< Where results are compared.
  std::string why_on_cpu_;
  std::vector<Slice> slices_;
  std::vector<std::unique_ptr<SliceJudge>> judges_;  ///< Null where none is kept.
};

namespace {

std::string why_malformed(const Criteria& criteria, const Tensors& actual) {
  if (actual.size() != criteria.results.size()) {
    return fmt::format("there are {} outputs, but the spec has {}", actual.size(),
                       criteria.results.size());
  }
  for (const std::size_t i : criteria.judged) {
    if (std::string why = difference(actual[i], criteria.results[i], "the spec"); !why.empty())
      return why;
  }
  return "";
}

}  // namespace

double working_bytes(const ref::Reference& reference, const spec::OpSpec& op,
                     const spec::Binding& binding, bool on_gpu) {
  // Answers and bounds of two levels, or a value and the two ends of its band.
  constexpr double kKeptBytesMeasured = 64;
  constexpr double kKeptBytesDerived = 24;
  const Criteria criteria = criteria_for(reference, op, binding, std::nullopt);
  const auto slices = Slice(criteria.description.independent)
                          .cut(criteria.cut_elements, on_gpu ? kGpuSlice : kCpuSlice);
  const double in_slice = criteria.cut_elements / static_cast<double>(slices.size());
  const bool is_measured = criteria.description.rule == ops::Rule::measured;
  const double kept = criteria.elements > kMostKept ? 0 : criteria.elements;
  return kBytesPerElement * std::max(in_slice, criteria.whole_elements) +
         kept * (is_measured ? kKeptBytesMeasured : kKeptBytesDerived);
}

Expected::Expected(const ref::Reference& reference, const spec::OpSpec& op,
                   const spec::Binding& binding, const Tensors& inputs,
                   std::optional<Precision> precision) try
    : state_(std::make_shared<State>(reference, op, binding, inputs, precision)) {
} catch (...) {
  rethrow_own_error();
}

Verdict Expected::judge(const Tensors& actual) const try {
  if (std::string why = why_malformed(state_->criteria, actual); !why.empty())
    return {std::move(why)};
  return state_->judge(actual, {});
} catch (...) {
  rethrow_own_error();
}

Verdict Expected::judge(const Tensors& actual, const cases::Expectation& stated) const try {
  const Criteria& criteria = state_->criteria;
  if (std::string why = why_malformed(criteria, actual); !why.empty()) return {std::move(why)};
  if (stated.outputs.size() > criteria.judged.size() ||
      stated.outputs.size() < criteria.judged_outputs) {
    return {fmt::format("there are {} outputs, but the case's expect has {}",
                        criteria.judged.size(), stated.outputs.size())};
  }
  Tensors values = actual;
  for (std::size_t i = 0; i < stated.outputs.size(); ++i) {
    const auto& [dtype, shape, literals] = stated.outputs[i];
    const std::size_t result = criteria.judged[i];
    std::string why =
        difference(actual[result], {criteria.result(i).name, dtype, shape}, "the case's expect");
    if (!why.empty()) return {std::move(why)};
    values[result] = from_literals(literals, dtype, shape);
  }
  return state_->judge(actual, values);
} catch (...) {
  rethrow_own_error();
}

Tensors Expected::outputs() const try { return state_->outputs(); } catch (...) {
  rethrow_own_error();
}

}  // namespace poolcheck::judge
