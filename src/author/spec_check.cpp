#include "author/spec_check.hpp"

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "author/misspelt_api.hpp"
#include "author/spec_check/ask.hpp"
#include "author/spec_check/crashes.hpp"
#include "author/window_work.hpp"
#include "base/errors.hpp"
#include "cases/case.hpp"
#include "cases/nearby.hpp"
#include "ops/description.hpp"
#include "ops/python_refusals.hpp"
#include "spec/bind.hpp"

namespace poolcheck::author {
namespace {

/// A workload above this size is tried on tensors that have shapes but no data.
constexpr std::int64_t kMostRealElements = 1 << 16;

constexpr std::string_view kOrDeliberate =
    "; if this is meant, say so in 'check: {deliberate: [{when: ..., reason: ...}]}'";

bool has_empty_input(const Call& call) {
  return std::ranges::any_of(call.inputs, [](const TensorDesc& input) {
    return input.present && element_count(input.shape) == 0;
  });
}

/// The first words of a message. Refusals for one cause differ in the sizes that follow.
std::string cause_of(const std::string& message) {
  constexpr std::size_t kLetters = 48;
  std::string cause;
  for (const char letter : message.substr(0, message.find(" for '"))) {
    if (std::isalpha(static_cast<unsigned char>(letter)) != 0) cause += letter;
  }
  return cause.substr(0, kLetters);
}

Location reference_location(const spec::OpSpec& op) {
  const auto own = op.check.locations.find("reference");
  if (own != op.check.locations.end()) return own->second;
  return op.ref_api_location.line > 0 ? op.ref_api_location : op.location;
}

/// Other ops may use products inside, and a gradient's reference runs the forward op as well.
bool counts_products(const spec::OpSpec& op, bool own_reference) {
  const std::string family = ops::family_of(op);
  return op.check.gradient_of.empty() &&
         (own_reference || family == "matmul" || family == "convolution" || family == "attention");
}

class Checker {
 public:
  Checker(const spec::OpSpec& op, ref::Reference reference)
      : op_(op),
        reference_(std::move(reference)),
        own_(reference_.name().empty()),
        name_(own_ ? "the reference" : op.ref_api),
        location_(reference_location(op)) {}

  std::vector<Diagnostic> check() {
    std::vector<Call> calls = cases::nearby_calls(op_);
    // Only what no plain call shows is put down to an empty tensor.
    std::ranges::stable_partition(calls, std::not_fn(has_empty_input));
    // Some of LibTorch's ops divide by a size or a param before they check it.
    const auto crashes = find_crashes(own_ ? 0 : calls.size(), [&](std::size_t index) {
      at::set_num_threads(1);  // A forked process has none of its parent's threads.
      ask(op_, reference_, calls[index], at::kCPU);
    });
    for (std::size_t index = 0; index < calls.size(); ++index) {
      const auto crash = crashes.find(index);
      crash == crashes.end() ? check_small(calls[index]) : note_crash(calls[index], crash->second);
    }
    for (std::size_t row = 0; row < op_.workloads.size(); ++row) {
      if (!op_.workloads[row].dtypes.empty()) check_workload(row);
    }
    check_formula();
    if (miscount_) findings_.push_back(*miscount_);
    if (calls.empty() && !answered_) {
      findings_.push_back(op_.diagnostic(
          "not-checked", location_,
          fmt::format(
              "not held against {}, since no workload gives a whole call that the spec accepts",
              own_ ? name_ : "LibTorch"),
          "give each input's shape as '<input>_shape', and each output a shape"));
    }
    return std::move(findings_);
  }

 private:
  struct Count {
    std::string call;
    bool is_workload;
    std::int64_t predicted;
    WindowWork work;

    [[nodiscard]] bool fits_in_bounds() const { return predicted == work.in_bounds; }
    [[nodiscard]] bool fits_whole() const { return predicted == work.whole_windows; }
  };

  /// Calls come smallest first, so the first of each cause is its example.
  void disagree(const std::string& cause, Severity severity, const Location& where,
                std::string message, std::string_view fix) {
    if (!causes_.insert(cause).second) return;
    findings_.push_back(op_.diagnostic("reference-disagrees", where, std::move(message),
                                       fmt::format("{}{}", fix, kOrDeliberate)));
    findings_.back().severity = severity;
  }

  void note_crash(const Call& call, int signal) {
    const spec::Binding binding = spec::bind(op_, call);
    if (binding.deliberate || binding.outcome != spec::Outcome::accepted) return;
    disagree("crash", Severity::warning, op_.ref_api_location,
             fmt::format("the spec accepts ({}), but {} crashes on it: {}", cases::describe(call),
                         op_.ref_api, strsignal(signal)),
             "add a rule that refuses it");
  }

  void check_small(const Call& call) {
    const spec::Binding binding = spec::bind(op_, call);
    if (binding.deliberate || binding.outcome == spec::Outcome::unbound) return;
    const std::string example = fmt::format("({})", cases::describe(call));
    if (binding.outcome == spec::Outcome::accepted) {
      const Reply reply = ask(op_, reference_, binding.call, at::kCPU);
      if (compare(binding, reply, example)) count(binding, reply, example, /*is_workload=*/false);
    } else if (own_) {
      return;
    } else if (binding.only_param_types) {
      check_type_alone(binding, example);
    } else if (binding.code == "rule-violated" || binding.code == "shape-mismatch") {
      // A dtype or a param's type that the signature leaves out is no claim about LibTorch.
      check_rejected(call, binding, example);
    }
  }

  void check_type_alone(const spec::Binding& binding, const std::string& example) {
    const Reply reply = ask(op_, reference_, binding.call, at::kCPU);
    if (!reply.refusal) return;
    disagree(fmt::format("type {}", binding.location.line), Severity::warning, binding.location,
             fmt::format("the rules accept {}, and only this type stops it; {} refuses it: {}",
                         example, op_.ref_api, *reply.refusal),
             "add a rule that refuses it, for callers that do not check types");
  }

  void check_rejected(const Call& call, const spec::Binding& binding, const std::string& example) {
    const auto& [file, line, column, length] = binding.location;
    const std::string cause = fmt::format("rejected {}:{}", line, column);
    if (causes_.contains(cause) || ask(op_, reference_, call, at::kCPU).refusal ||
        ops::python_refuses(op_, call))
      return;
    // A declared shape often just names the one form that a library serves.
    disagree(cause, binding.code == "rule-violated" ? Severity::error : Severity::warning,
             binding.location,
             fmt::format("{} accepts {}, but the spec refuses it: {}", op_.ref_api, example,
                         binding.reason),
             "let the spec accept it");
  }

  void check_workload(std::size_t row) {
    const spec::Workload& workload = op_.workloads[row];
    const spec::Binding binding = spec::bind_workload(op_, row, workload.dtypes.front());
    if (binding.deliberate || binding.outcome != spec::Outcome::accepted) return;
    const auto is_small = [](const TensorDesc& tensor) {
      return element_count(tensor.shape) <= kMostRealElements;
    };
    const bool small = std::ranges::all_of(binding.call.inputs, is_small) &&
                       std::ranges::all_of(binding.outputs, is_small);
    const Reply reply = ask(op_, reference_, binding.call, small ? at::kCPU : at::kMeta);
    const std::string example = fmt::format("workload '{}'", workload.label);
    // Many ops cannot run without data, so there a refusal shows nothing.
    const bool agrees = (!small && reply.refusal) || compare(binding, reply, example);
    if (agrees) count(binding, reply, example, /*is_workload=*/true);
  }

  /// Whether LibTorch takes a call that the spec accepts, and gives the spec's shapes.
  bool compare(const spec::Binding& binding, const Reply& reply, const std::string& example) {
    // The values that `check.inputs` would prepare may be all that is missing.
    if (reply.refusal && !op_.check.inputs.empty()) return false;
    answered_ = true;
    if (reply.refusal) {
      const std::string cause = "refused " + cause_of(*reply.refusal);
      if (causes_.contains(cause)) return false;
      disagree(
          has_empty_input(binding.call) ? "refused empty" : cause, Severity::error, location_,
          fmt::format("the spec accepts {}, but {} refuses it: {}", example, name_, *reply.refusal),
          "add a rule that refuses it");
      return false;
    }
    for (std::size_t i = 0; i < binding.outputs.size(); ++i) {
      const TensorDesc& ours = binding.outputs[i];
      const at::Tensor& theirs = reply.outputs[i];
      if (!ours.present || !theirs.defined()) continue;
      const auto differs = [&](std::string_view what, const auto& in_spec, const auto& in_torch) {
        disagree(std::string(what), Severity::error, op_.outputs[i].location,
                 fmt::format("for {}, the spec gives '{}' the {} {}, but {} gives {}", example,
                             ours.name, what, in_spec, name_, in_torch),
                 fmt::format("correct the {}", what));
      };
      if (theirs.sizes() != ours.shape) {
        differs("shape", ours.shape, theirs.sizes().vec());
        return false;
      }
      // The user's own function is called in float64, whatever the spec's dtypes.
      const bool any_float =
          own_ && theirs.is_floating_point() && info(ours.dtype).kind == DtypeKind::floating;
      if (!reply.widened && !any_float && theirs.scalar_type() != scalar_type(ours.dtype)) {
        differs("dtype", info(ours.dtype).name, c10::getDtypeNames(theirs.scalar_type()).first);
      }
    }
    return true;
  }

  void count(const spec::Binding& binding, const Reply& reply, const std::string& example,
             bool is_workload) {
    // The static checks have seen the workloads' own formulas.
    if (binding.code == "formula-error" && !is_workload && causes_.insert(binding.code).second) {
      findings_.push_back(op_.diagnostic(binding.code, binding.location,
                                         fmt::format("for {}, {}", example, binding.reason),
                                         "correct the formula"));
    }
    if (!binding.predicted) return;
    if (!reply.refusal) check_products(binding.predicted->flops, reply.flops, example, is_workload);
    try {
      if (const auto work = count_window_work(reference_, binding.call)) {
        counts_.push_back({example, is_workload, binding.predicted->flops, *work});
      }
    } catch (const ref::Refused& error) {
      compare(binding, {.refusal = error.what()}, example);
    }
  }

  /// Keeps the first call whose formula is out of range. A workload makes the better example.
  void check_products(std::int64_t predicted, const ops::FlopRange& range,
                      const std::string& example, bool is_workload) {
    const auto flops = static_cast<double>(predicted);
    if (!counts_products(op_, own_) || range.products == 0 ||
        (flops >= range.least && flops <= range.most))
      return;
    if (miscount_ && (miscount_is_workload_ || !is_workload)) return;
    miscount_is_workload_ = is_workload;
    miscount_ =
        op_.diagnostic("formula-mismatch", op_.flops_location,
                       fmt::format("'flops' gives {} for {}, where the products of {} take {:.0f}",
                                   predicted, example, name_, range.products),
                       "count two FLOPs for each multiply-add");
    // The user's own function may do more work than a kernel needs to.
    if (own_) miscount_->severity = Severity::warning;
  }

  /// A formula may count either way, but the same way for every call.
  void check_formula() {
    if (std::ranges::all_of(counts_, &Count::fits_in_bounds) ||
        std::ranges::all_of(counts_, &Count::fits_whole)) {
      return;
    }
    std::ranges::stable_partition(counts_, &Count::is_workload);
    auto wrong = std::ranges::find_if(
        counts_, [](const Count& each) { return !each.fits_in_bounds() && !each.fits_whole(); });
    std::string mixed;
    if (wrong == counts_.end()) {
      wrong = std::ranges::find_if_not(counts_, &Count::fits_whole);
      mixed = fmt::format("; yet it counts whole windows for {}",
                          std::ranges::find_if_not(counts_, &Count::fits_in_bounds)->call);
    }
    std::string real = fmt::format("{} taps in bounds", wrong->work.in_bounds);
    if (wrong->work.whole_windows.value_or(wrong->work.in_bounds) != wrong->work.in_bounds) {
      real += fmt::format(", or {} with their padding", *wrong->work.whole_windows);
    }
    findings_.push_back(
        op_.diagnostic("formula-mismatch", op_.flops_location,
                       fmt::format("'flops' gives {} for {}, where the windows of {} hold {}{}",
                                   wrong->predicted, wrong->call, op_.ref_api, real, mixed),
                       "count one FLOP for each tap of each window"));
  }

  const spec::OpSpec& op_;
  ref::Reference reference_;
  bool own_;  ///< The reference is the user's own function.
  std::string name_;
  Location location_;
  bool answered_ = false;
  std::optional<Diagnostic> miscount_;
  bool miscount_is_workload_ = false;
  std::vector<Diagnostic> findings_;
  std::set<std::string> causes_;
  std::vector<Count> counts_;
};

}  // namespace

std::vector<Diagnostic> check_against_reference(const spec::OpSpec& op) {
  const auto not_checked = [&](const std::exception& error, std::string fix) {
    return std::vector{op.diagnostic("not-checked", reference_location(op),
                                     fmt::format("not held against LibTorch: {}", error.what()),
                                     std::move(fix))};
  };
  try {
    return Checker(op, ref::Reference(op)).check();
  } catch (const ref::Unresolved& error) {
    const bool named = !op.ref_api.empty() && op.ref_api != "none";
    return not_checked(
        error, named ? suggest_api(op.ref_api,
                                   "name the function, its inputs and its params as PyTorch does")
                     : "");
  } catch (const Unavailable& error) {
    return not_checked(error, "");
  }
}

std::vector<Diagnostic> check_against_reference(const spec::OpSpec& op, const ref::Reference& own) {
  return Checker(op, own).check();
}

}  // namespace poolcheck::author
