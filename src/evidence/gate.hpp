#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "evidence/stamp.hpp"
#include "report/result.hpp"
#include "spec/model.hpp"

namespace poolcheck::evidence {

struct GateSettings {
  std::filesystem::path folder;  ///< Of the evidence.
  bool allow_stale = false;
  std::string run_command;  ///< `run` on the same specs: how the commands in messages begin.
  bool cpu_counts = false;  ///< Take a CPU's evidence as if it were a GPU's.
};

/// Holds each op's `status` against its evidence. `errors` are those of validation.
report::Report gate(const std::vector<const spec::OpSpec*>& ops,
                    const std::vector<Diagnostic>& errors, const GateSettings& settings);

/// Whether the folder holds whole, fresh and passing evidence of the subject: `run --changed` skips
/// such an op. A CPU's evidence counts only if `cpu_counts`.
bool is_current(const spec::OpSpec& op, const Subject& subject, const std::filesystem::path& folder,
                bool cpu_counts);

/// Warnings for what an earlier revision of an op promised and `now` does not.
std::vector<Diagnostic> lost_since(const spec::OpSpec& base, const spec::SpecSet& now);

}  // namespace poolcheck::evidence
