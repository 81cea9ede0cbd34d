#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cases/generate.hpp"
#include "evidence/gate.hpp"
#include "report/compare.hpp"
#include "report/format.hpp"

namespace poolcheck::evidence {
namespace {

/// A workload is its call: a new label or a new param does not lose it, and a smaller shape does.
bool still_covers(const cases::Case& now, const cases::Case& then) {
  return now.dtype == then.dtype && report::same_work(then.call, now.call) &&
         (!then.call.inputs.empty() || now.label == then.label);
}

}  // namespace

std::vector<Diagnostic> lost_since(const spec::OpSpec& base, const spec::SpecSet& now) {
  const bool was_implemented = base.status == spec::Status::implemented;
  const spec::OpSpec* op = now.find(base.name);
  if (op == nullptr) {
    return {{Severity::warning, "op-removed", base.location, base.name,
             fmt::format("it was {} in the base, and is removed",
                         was_implemented ? "implemented" : "spec-only")}};
  }
  std::vector<Diagnostic> found;
  if (was_implemented && op->status != spec::Status::implemented) {
    found.push_back({Severity::warning, "op-demoted", op->location, op->name,
                     "it was implemented in the base, and is demoted to spec-only"});
  }
  if (op->fingerprint == base.fingerprint) return found;

  const std::vector<cases::Case> kept = cases::declared(*op, 0);
  std::map<int, std::vector<std::string>> lost_dtypes;
  for (const cases::Case& then : cases::declared(base, 0)) {
    if (std::ranges::none_of(kept, [&](const auto& item) { return still_covers(item, then); })) {
      lost_dtypes[*then.workload].emplace_back(info(then.dtype).name);
    }
  }
  for (const auto& [index, dtypes] : lost_dtypes) {
    const std::string& label = base.workloads.at(index).label;
    found.push_back({Severity::warning, "workload-removed", op->location, op->name,
                     fmt::format("the base's workload {} ({}) is removed or changed",
                                 label.empty() ? std::to_string(index) : "'" + label + "'",
                                 report::join(dtypes, ", "))});
  }
  return found;
}

}  // namespace poolcheck::evidence
