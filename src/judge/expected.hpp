#pragma once

#include <memory>

#include "cases/case.hpp"
#include "ref/reference.hpp"
#include "spec/bind.hpp"

namespace poolcheck::judge {

struct Mismatch {
  Shape index;
  Literal expected;
  Literal actual;
  double bound = 0;  ///< How far from `expected` a right answer may lie.
};

struct OutputVerdict {
  std::int64_t wrong_elements = 0;
  std::vector<Mismatch> examples;  ///< The first few.
};

struct Verdict {
  std::string malformed;               ///< Set if the outputs' number, a shape or a dtype is wrong.
  std::vector<OutputVerdict> outputs;  ///< One for each of the spec's outputs.

  [[nodiscard]] bool passed() const;
};

/// The right answers to one call. Every member may throw Refused or OutOfMemory.
class Expected {
 public:
  /// `binding` was accepted. The work is done on the device of `inputs`, which may have any
  /// strides. They must stay unchanged while this object lives: a case too large to keep its
  /// answers is worked out again, slice by slice, each time that it is judged.
  Expected(const ref::Reference& reference, const spec::Binding& binding, const Tensors& inputs);

  /// `actual` may have any strides and lie on any device. Waits for the device once if it passes.
  [[nodiscard]] Verdict judge(const Tensors& actual) const;
  /// Holds `actual` against a case file's outputs instead, within the same bounds.
  [[nodiscard]] Verdict judge(const Tensors& actual, const cases::Expectation& stated) const;

  /// The reference's answer, rounded to the outputs' dtypes.
  [[nodiscard]] Tensors outputs() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace poolcheck::judge
