#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/precision.hpp"
#include "cases/case.hpp"
#include "ref/reference.hpp"
#include "report/accuracy.hpp"

namespace poolcheck::judge {

/// The reference takes the call, but no bound follows from it: it draws random numbers, say.
class NoBound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Verdict {
  std::string malformed;  ///< Set if the results' number, a shape or a dtype is wrong.
  std::string reason;     ///< Set if values are wrong.
  std::vector<report::OutputResult> outputs;  ///< One for each result; see ref::results_of.
  report::ErrorKind kind = report::ErrorKind::none;
  /// The tightest level that was met, which in a failure is looser than `allowed`. Nothing if none
  /// was, or if the spec gives a tolerance.
  std::optional<Precision> precision;
  std::optional<Precision> allowed;
  bool vacuous = false;    ///< It passed, but no element had to be a finite number.
  std::string why_on_cpu;  ///< Set if the GPU could not run the reference.

  [[nodiscard]] bool passed() const { return malformed.empty() && reason.empty(); }
};

/// About the most memory that Expected needs for this call, beside its inputs and the results.
double working_bytes(const ref::Reference& reference, const spec::OpSpec& op,
                     const spec::Binding& binding, bool on_gpu);

/// The right answers to one call. Every member may throw Refused, NoBound or OutOfMemory.
class Expected {
 public:
  /// `binding` was accepted. Unless the call is small, the work is done on the device of `inputs`,
  /// which may have any strides. They must stay unchanged while this object lives: bounds are
  /// worked out only as far as a kernel needs them. `precision` outranks the spec's.
  Expected(const ref::Reference& reference, const spec::OpSpec& op, const spec::Binding& binding,
           const Tensors& inputs, std::optional<Precision> precision = {});

  /// `actual` has a tensor for each result, of any strides and on any device. What stands for an
  /// absent one is not looked at. Judging further results reuses the bounds.
  [[nodiscard]] Verdict judge(const Tensors& actual) const;

  /// Holds `actual` against a case file's outputs instead, within the same bounds. The file lists
  /// the results that are present, and may leave out the written inputs.
  [[nodiscard]] Verdict judge(const Tensors& actual, const cases::Expectation& stated) const;

  /// The reference's results, rounded to their dtypes. An absent one is undefined.
  [[nodiscard]] Tensors outputs() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace poolcheck::judge
