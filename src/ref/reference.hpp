#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "ref/tensors.hpp"
#include "spec/bind.hpp"

namespace poolcheck::ref {

/// `ref_api` names nothing that LibTorch has, or nothing that takes the spec's inputs and params.
class Unresolved : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Function = std::function<Tensors(const Tensors& inputs, const Params& params)>;

/// The ATen calls that the user's function made on some inputs.
struct Trace {
  Function replay;                 ///< Good for those inputs' values alone.
  std::int64_t most_elements = 0;  ///< Of any tensor that it makes.
};
using Tracer = std::function<Trace(const Tensors& inputs, const Params& params)>;

/// A call's results are the spec's outputs, absent ones too, and then each input that the spec
/// marks as written and that no output stands for. One that this call does not write is absent.
std::vector<TensorDesc> results_of(const spec::OpSpec& op, const spec::Binding& binding);

/// For each result that is an input written in place, that input's index.
std::vector<std::optional<std::size_t>> inputs_of_results(const spec::OpSpec& op);

/// What an op's kernel is held against. Cheap to copy.
class Reference {
 public:
  /// LibTorch's op for `op.ref_api`. Throws Unresolved.
  explicit Reference(const spec::OpSpec& op);
  /// A function that gives the spec's outputs. It is called in float64.
  Reference(const spec::OpSpec& op, Function function);
  Reference(const spec::OpSpec& op, Tracer tracer);

  /// The results, from the tensors as they are: their dtype, strides and device. The inputs stay
  /// unchanged. On a GPU it launches on LibTorch's current stream and does not wait. `params` has
  /// the defaults filled in. Throws Refused or OutOfMemory.
  [[nodiscard]] Tensors call(const Tensors& inputs, const Params& params) const;
  /// As `call`, but it writes to the inputs that the op writes to.
  [[nodiscard]] Tensors call_in_place(const Tensors& inputs, const Params& params) const;

  /// The same reference for repeated calls on these values: one that is traced is traced once.
  [[nodiscard]] Reference fixed_to(const Tensors& inputs, const Params& params) const;
  /// After `fixed_to`, the elements of the largest tensor that a call makes; 0 if that is unknown.
  [[nodiscard]] std::int64_t most_elements() const { return most_elements_; }

  /// The name of LibTorch's op, such as `max_pool2d`. Empty for the user's own function.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether each output element comes from the inputs' elements at its own place alone.
  [[nodiscard]] bool is_pointwise() const { return pointwise_; }

 private:
  std::string name_;
  Function function_;
  Tracer tracer_;
  bool pointwise_ = false;
  std::int64_t most_elements_ = 0;
  std::vector<bool> may_be_absent_;  ///< For each output.
  std::vector<std::optional<std::size_t>> inputs_of_results_;
};

}  // namespace poolcheck::ref
