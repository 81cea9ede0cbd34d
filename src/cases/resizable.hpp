#pragma once

#include <cstdint>
#include <vector>

#include "cases/solver/place.hpp"
#include "spec/model.hpp"

namespace poolcheck::cases {

/// An accepted call, and which of its sizes must change together: the input's channels and the
/// weight's length, say. Unlike Solver, it repairs nothing, so it also makes calls that are
/// refused.
class Resizable {
 public:
  struct Size {
    Tie places;
    std::int64_t value = 0;
    std::int64_t step = 0;  ///< It may be any multiple of this; 0 if it cannot change.
  };

  Resizable(const spec::OpSpec& op, Call call);

  [[nodiscard]] const Call& call() const { return call_; }
  /// One for each axis of the first input, then the sizes that only later inputs have.
  [[nodiscard]] const std::vector<Size>& sizes() const { return sizes_; }

  /// The call with one size changed, its layouts kept. The spec may refuse it.
  [[nodiscard]] Call with_size(const Size& size, std::int64_t value) const;

  /// The call with the first input as near to `shape` as the steps allow, axes matched from the
  /// right, and the other sizes small. It is contiguous. The spec may refuse it.
  [[nodiscard]] Call with_shape(Shape shape) const;

 private:
  [[nodiscard]] std::int64_t find_step(const spec::OpSpec& op, const Size& size) const;

  Call call_;
  std::vector<Size> sizes_;
};

}  // namespace poolcheck::cases
