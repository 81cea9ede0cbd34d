#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spec/model.hpp"

namespace poolcheck::spec {

enum class Outcome : std::uint8_t {
  accepted,
  rejected,  ///< The spec's rules or types refuse the call.
  unbound,   ///< The spec does not settle some tensor or rule.
};

/// A call held against its spec.
struct Binding {
  Outcome outcome = Outcome::unbound;
  std::string reason;               ///< Why it is not accepted, or why there is no prediction.
  Location location;                ///< Of the rule or type behind `reason`.
  bool only_param_types = false;    ///< Rejected by a param's type alone: every rule holds.
  Call call;                        ///< Inputs and params in the spec's order, defaults filled in.
  std::vector<TensorDesc> outputs;  ///< Without strides; absent ones too.
  /// A workload has one wherever its formulas can be evaluated, even if it is not accepted.
  std::optional<Prediction> predicted;
  std::string code;  ///< The diagnostic code (codes.hpp) that goes with `reason`.
  /// The tensors and params that `reason` is about.
  std::vector<std::string> subjects;
  std::optional<std::size_t> deliberate;   ///< The first of `check.deliberate` that holds.
  std::map<std::string, Literal> symbols;  ///< Each shape symbol and defined name that has a value.
  std::vector<std::optional<ValueDomain>> domains;  ///< For each input, if the spec gives one.
  std::vector<bool> written;                        ///< For each input.
  /// The items of `check.waive` whose `when` holds or is absent.
  std::vector<std::size_t> waived;
};

/// Inputs and params are matched by name. An input that is left out is derived where the spec
/// allows it. Never throws on a bad call.
Binding bind(const OpSpec& op, const Call& call);

/// One row of `workloads` with one of its dtypes. A channels-last row sets the inputs' strides.
/// Binding the resulting call again gives the same tensors.
Binding bind_workload(const OpSpec& op, std::size_t workload, Dtype dtype);

/// The bytes that an accepted call reads and writes, if it touches each element once. An input that
/// is written counts as both. A sum past 64 bits gives the largest integer.
std::int64_t tensor_bytes(const OpSpec& op, const Binding& binding);

}  // namespace poolcheck::spec
