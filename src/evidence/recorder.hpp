#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "cases/case.hpp"
#include "evidence/loaded.hpp"
#include "evidence/stamp.hpp"
#include "report/result.hpp"
#include "spec/model.hpp"

namespace poolcheck::evidence {

/// Saves a run's results as evidence for the gate: `run --record`.
class Recorder {
 public:
  /// `seed` is the run's. Throws UsageError unless the folder can be made and written.
  Recorder(std::filesystem::path folder, std::uint64_t seed);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Takes the op's fingerprints: call it for every op before any case runs. `op` must outlive the
  /// recorder. Throws UsageError if a source file cannot be read.
  void begin(const spec::OpSpec& op, const Subject& subject);

  /// Keeps a finished case of the spec, after `hold_to_spec`. Not for several threads at once.
  void add(const cases::Case& item, const report::CaseResult& result);

  /// Merges what was added since the last call into the folder. Call it when an op finishes, and
  /// at the end, interrupted or not. Gives findings for the run's report.
  std::vector<Diagnostic> save(const report::Device& device);

 private:
  struct Pending;
  std::filesystem::path folder_;
  std::uint64_t seed_;
  FileTime began_{};
  std::vector<Pending> pending_;
};

}  // namespace poolcheck::evidence
