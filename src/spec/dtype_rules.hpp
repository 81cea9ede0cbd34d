#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/expr/evaluate.hpp"
#include "spec/program.hpp"

namespace poolcheck::spec {

/// For each of Program::tensors; empty where it is absent or not settled yet.
using Dtypes = std::vector<std::optional<Dtype>>;

/// What a choice gives, if the tensor that it follows has `followed`.
Dtype chosen(const DtypeChoice& choice, Dtype followed);

/// Nothing if the expression cannot be evaluated, or names no dtype.
std::optional<Dtype> evaluate_dtype(const Expression& dtype, const expr::Slots& slots,
                                    expr::Budget& budget);

struct DtypeFault {
  std::size_t tensor;
  std::string message;
};

/// The first tensor whose dtype its declaration does not allow.
std::optional<DtypeFault> first_dtype_fault(const OpSpec& op, const Program& program,
                                            const Dtypes& dtypes);

/// The first row of `dtype_combos` that agrees with all the given dtypes, or null.
const Combo* matching_combo(const Program& program, const Dtypes& dtypes);

/// Settles the open dtypes: by `dtype_combos`, else the carrier's where it is allowed, else the
/// first choice.
void settle_dtypes(const Program& program, Dtypes& dtypes);

}  // namespace poolcheck::spec
