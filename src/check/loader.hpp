#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "check/candidate.hpp"
#include "check/machine.hpp"
#include "check/native.hpp"
#include "check/preparation.hpp"
#include "check/python_runner.hpp"
#include "harness/local_runner.hpp"

namespace poolcheck::check {

/// The native kernel cannot be loaded here, as it would share symbols with an earlier one.
class NeedsNewProcess : public std::exception {};

/// Loads kernels and references, and keeps them apart. Each Python file in each role has a process
/// of its own, and this process loads at most one native library of the user's.
class Loader {
 public:
  /// The arguments must outlive it.
  Loader(const protocol::Start& options, const spec::SpecSet& specs, const Machine& machine,
         harness::LocalRunner& local, PythonLauncher& launcher)
      : options_(options), specs_(specs), machine_(machine), local_(local), launcher_(launcher) {}

  /// What it gave before is no longer valid.
  Candidate load(const spec::OpSpec& op, const protocol::Load& request);
  /// The spec's Python reference alone. What it gave before is no longer valid.
  SharedReference load_reference(const spec::OpSpec& op);

  /// What the latest candidate has used, if that has grown since the last call.
  std::optional<report::Provenance> take_provenance();
  void set_threads(int count);
  /// Only one process at a time can hold the GPU's counters: the kernel's, or none.
  void keep_counters(bool keep) const;
  [[nodiscard]] bool has_lost_python() const;

 private:
  /// A process, which is kept for as long as its role is given the same file.
  template <class Process>
  struct Slot {
    std::unique_ptr<Process> process;
    protocol::Import request;
    bool in_use = false;
  };

  void release();
  void update_provenance();
  PythonHost& load_function(Slot<PythonHost>& slot, const spec::OpSpec& op, const KernelName& name);
  PythonRunner& load_runner(Slot<PythonRunner>& slot, const protocol::Import& request,
                            cost::Level level);
  void load_references(Candidate& candidate, const std::optional<KernelName>& reference);
  void load_kernel(Candidate& candidate, const std::optional<KernelName>& reference,
                   const std::vector<cases::Case>& cases);
  void load_native(const Candidate& candidate, const std::vector<cases::Case>& cases);
  void load_baseline(Candidate& candidate, const std::optional<KernelName>& reference);
  /// Calls `visit` with each host that the verdict depends on.
  void for_each_host(const auto& visit) const;

  const protocol::Start& options_;
  const spec::SpecSet& specs_;
  const Machine& machine_;
  harness::LocalRunner& local_;
  PythonLauncher& launcher_;

  Slot<PythonRunner> kernel_;
  Slot<PythonRunner> baseline_;
  Slot<PythonHost> reference_;
  Slot<PythonHost> inputs_;
  Slot<PythonHost> forward_reference_;
  Slot<PythonHost> forward_inputs_;
  std::optional<NativeLibrary> builtin_;
  std::optional<NativeLibrary> native_;
  std::optional<Preparation> preparation_;
  report::Provenance used_;
  bool has_grown_ = false;
};

}  // namespace poolcheck::check
