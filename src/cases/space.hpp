#pragma once

#include <optional>
#include <vector>

#include "cases/hints.hpp"
#include "cases/resizable.hpp"
#include "spec/model.hpp"

namespace poolcheck::cases {

/// Values for some of the params.
using Setting = std::vector<Param>;

/// A dtype for each input, and the one that a workload's `dtypes` would call the row by.
struct DtypeRow {
  Dtype dtype = Dtype::float32;
  std::vector<Dtype> inputs;

  bool operator==(const DtypeRow&) const = default;
};

/// A rank at which the per-axis params act on the last `axes` axes of the first input.
struct Form {
  std::size_t leading = 0;
  std::size_t axes = 0;

  [[nodiscard]] std::size_t rank() const { return leading + axes; }
};

/// What a spec accepts, learnt by varying its workloads and asking it.
struct Space {
  struct Example {
    std::size_t workload = 0;
    Resizable call;  ///< Contiguous.
    Call declared;   ///< With the workload's own strides.
  };

  const spec::OpSpec& op;
  std::vector<Example> examples;  ///< The accepted workloads; at least one.
  std::vector<DtypeRow> dtypes;   ///< Every combination that is accepted.
  /// Those of the workloads' kinds: a kernel may have no fast path for the others, or no path at
  /// all.
  std::vector<DtypeRow> usual_dtypes;
  /// The usual ones that put the most lanes in a vector: the 16-bit floats, if there are any.
  std::vector<DtypeRow> packed_dtypes;
  std::vector<Form> forms;  ///< Batched ones first. Empty unless the op pools or resizes.
  bool broadcasts = false;  ///< Elementwise, over inputs that broadcast against each other.

  // Settings of the params that are neither per-axis nor tied to a size. A product is never empty.
  std::vector<Setting> modes;     ///< The product of the string params.
  std::vector<Setting> switches;  ///< Of the strings and bools.
  std::vector<Setting> crossed;   ///< Of those and two values of each other param.
  std::vector<Setting> singles;   ///< Each further value of each param, alone.

  [[nodiscard]] bool has(Role role) const;
  [[nodiscard]] bool resizes() const { return has(Role::output_size) || has(Role::scale); }
  /// Whether the op broadcasts, or pools or resizes one input. Each output then comes from a few
  /// nearby elements, so one tensor can hold every fill at once.
  [[nodiscard]] bool is_local() const {
    return broadcasts || (!forms.empty() && op.inputs.size() == 1);
  }
  /// The first example of this rank, else the first of all.
  [[nodiscard]] const Resizable& example(std::size_t rank) const;
  /// Of a local op, the rank of its typical calls.
  [[nodiscard]] std::size_t rank() const;
};

inline bool is_half(Dtype dtype) { return dtype == Dtype::float16 || dtype == Dtype::bfloat16; }

/// Nothing if the spec accepts none of its workloads.
std::optional<Space> explore(const spec::OpSpec& op);

Call with(Call call, const Setting& setting);
Call with(Call call, const DtypeRow& row);

}  // namespace poolcheck::cases
