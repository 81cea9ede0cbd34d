// How near a kernel's values were to the reference's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/call.hpp"
#include "base/json_fwd.hpp"

namespace poolcheck::report {

struct Mismatch {
  Shape index;
  Literal expected;
  Literal actual;
  double bound = 0;  ///< How far from `expected` a right answer may lie.
};

/// What sort of wrong a `wrong-values` result is, the mildest first.
enum class ErrorKind : std::uint8_t { none, precision, non_finite, wrong };

/// Where an output is wrong, with its last axis as columns and the others as rows.
struct ErrorMap {
  int rows = 0;
  int columns = 0;
  std::vector<int> percent_wrong;  ///< For each cell, row by row. 0 only if none is wrong.
};

struct OutputResult {
  TensorDesc tensor;
  std::int64_t wrong_elements = 0;
  std::vector<Mismatch> examples;       ///< The worst few, the worst first.
  std::optional<Literal::List> values;  ///< The kernel's, for `replay`.
  /// The largest error, in units of the last place of the output's dtype. For floats only.
  std::optional<double> max_ulps;
  std::optional<double> relative_error;  ///< The errors' norm over the answer's.
  std::string where;                     ///< In words, where the wrong elements lie.
  std::optional<ErrorMap> map;
};

/// `precision`, `non-finite` or `wrong`; empty for `none`.
std::string_view to_string(ErrorKind kind);

void to_json(Json& json, ErrorKind kind);
void from_json(const Json& json, ErrorKind& kind);
void to_json(Json& json, const OutputResult& output);
void from_json(const Json& json, OutputResult& output);

}  // namespace poolcheck::report
