#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/bind.hpp"
#include "spec/binder/solver.hpp"

namespace poolcheck::spec {

/// One call on its way through the signature, the rules and the roofline.
class Binder {
 public:
  explicit Binder(const OpSpec& op);

  Binding call(const Call& given);
  /// As `call`, without value domains or a prediction.
  Binding tensors_of(const Call& given);
  Binding workload(std::size_t index, Dtype dtype);

 private:
  void refuse(Objection objection) {
    if (!refusal_) refusal_ = std::move(objection);
  }
  void doubt(Objection objection) {
    if (!doubt_) doubt_ = std::move(objection);
  }

  void take_row_dtypes(const Workload& workload, Dtype dtype);
  void take_input(const TensorDesc& input);
  void take_symbol(const Param& given);
  /// Gives a workload's inputs their strides and offsets.
  void lay_out(const Workload& workload);
  void check_strides(const TensorDesc& input, const Location& where);
  void take_params(const std::vector<Param>& given);
  /// An output with a choice of dtypes takes the one that a param asks for.
  void take_output_dtypes(const std::vector<Param>& params);
  /// Gives each DType index its value, and evaluates the dtypes that are expressions.
  void compute_dtypes(const Dtypes& given);
  void check_dtypes();
  void solve();
  /// A clause that names the first symbol of the declared shape that has no value.
  [[nodiscard]] std::string open_size(const TensorForm& tensor) const;
  /// Puts a solved tensor in the result.
  void collect(std::size_t index);
  std::int64_t amount(const Expression& formula, std::string_view what);
  /// Says why, if there is no prediction.
  std::optional<Objection> predict();
  /// A condition that cannot be evaluated for this call does not hold.
  bool holds(const Expression& condition);
  void collect_domains();
  /// What the checker asks about a call, beside its tensors.
  void collect_facts();
  Binding finish();

  const OpSpec& op_;
  const Program& program_;
  const Row* row_ = nullptr;
  bool tensors_only_ = false;
  expr::Slots slots_;
  expr::Budget budget_;
  std::vector<std::optional<Shape>> shapes_;
  Dtypes dtypes_;
  std::optional<Objection> wrong_type_;
  std::optional<Objection> refusal_;
  std::optional<Objection> doubt_;
  Binding result_;
};

}  // namespace poolcheck::spec
