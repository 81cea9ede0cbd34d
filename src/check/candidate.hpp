#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/kernel_name.hpp"
#include "base/precision.hpp"
#include "harness/runner.hpp"
#include "spec/model.hpp"

namespace poolcheck::ref {
class Reference;
}

namespace poolcheck::check {

class PythonHost;
class PythonRunner;
using SharedReference = std::shared_ptr<const ref::Reference>;

/// An op with the functions that its spec names.
struct LoadedOp {
  const spec::OpSpec* op = nullptr;
  SharedReference reference;             ///< Null for a random op, or one that is only a gradient.
  PythonHost* input_function = nullptr;  ///< `check.inputs`.
};

/// A kernel, and all that it is held against.
struct Candidate : LoadedOp {
  KernelName kernel;
  harness::Runner* runner = nullptr;
  PythonRunner* python = nullptr;  ///< The same runner, if the kernel is in Python.
  bool reference_is_libtorch = false;
  LoadedOp forward;  ///< `check.gradient_of`.

  /// The reference as an eager kernel, where the worker's own LibTorch cannot be the baseline.
  PythonRunner* python_baseline = nullptr;
  std::string why_no_python_baseline;

  std::optional<Precision> precision;  ///< Outranks the spec's.
  bool backward = false;

  /// Ends the case in every runner.
  void finish() const;
};

}  // namespace poolcheck::check
