#include "report/table/cost_summary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "report/format.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

class GeometricMean {
 public:
  void add(double value) {
    if (value <= 0 || !std::isfinite(value)) return;
    logs_ += std::log(value);
    ++count_;
  }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] double value() const { return std::exp(logs_ / count_); }

 private:
  double logs_ = 0;
  int count_ = 0;
};

/// The passing cases of one kernel.
struct Speeds {
  std::string kernel;  ///< In a run of several.
  GeometricMean of_baseline;
  GeometricMean of_floor;
  std::map<std::string, GeometricMean> of_ceiling;  ///< By the ceiling's name.
};

void add_case(Speeds& speeds, const CaseResult& result) {
  if (result.kernel_index) speeds.kernel = "kernel " + kernel_name(result);
  const cost::Cost& cost = result.cost;
  if (cost.baseline) speeds.of_baseline.add(cost.baseline->median_us / cost.time->median_us);
  const cost::Assessment& assessment = result.assessment;
  const auto share = cost::share_of_limit(assessment);
  if (!share) return;
  if (assessment.bound == cost::Bound::memory) return speeds.of_floor.add(*share);
  const std::string_view kind = assessment.arithmetic ? name(*assessment.arithmetic) : "compute";
  speeds.of_ceiling[std::string(kind)].add(*share);
}

void add_speeds(std::vector<Headline>& headlines, const Speeds& speeds) {
  const auto add = [&](const GeometricMean& mean, bool as_share, const std::string& meaning,
                       std::string_view which) {
    if (mean.count() == 0) return;
    const std::string cases = counted(mean.count(), join({std::string(which), "case"}, " "));
    const std::string scope = join({speeds.kernel, mean.count() > 1 ? "geometric mean of " + cases
                                                   : which.empty()  ? ""
                                                                    : cases},
                                   ", ");
    headlines.push_back(
        {as_share ? fmt::format("{:.0f}%", mean.value() * 100) : rounded(mean.value()) + "×",
         scope.empty() ? meaning : fmt::format("{} ({})", meaning, scope)});
  };
  add(speeds.of_baseline, false, "LibTorch's speed", "");
  add(speeds.of_floor, true, "of the streaming floor's speed",
      speeds.of_ceiling.empty() ? "" : "memory-bound");
  for (const auto& [kind, mean] : speeds.of_ceiling) {
    add(mean, true, fmt::format("of the {} ceiling", kind), "compute-bound");
  }
}

}  // namespace

std::vector<Headline> cost_headlines(const Report& report) {
  std::map<int, Speeds> by_kernel;
  int judged = 0;
  int matching = 0;
  int rereading = 0;
  for (const CaseResult& result : report.cases) {
    if (passed(result) && result.cost.time) {
      add_case(by_kernel[result.kernel_index.value_or(0)], result);
    }
    const bool matches = result.assessment.bytes == cost::BytesVerdict::match;
    judged += result.assessment.bytes ? 1 : 0;
    matching += matches ? 1 : 0;
    rereading += matches && result.assessment.rereads ? 1 : 0;
  }
  std::vector<Headline> headlines;
  for (const auto& [index, speeds] : by_kernel) add_speeds(headlines, speeds);
  if (judged > 0) {
    headlines.push_back(
        {fmt::format("{} of {}", matching, judged),
         join({"measured cases move the predicted bytes",
               rereading > 0 ? fmt::format("({} with re-reads while compute-bound)", rereading)
                             : ""},
              " ")});
  }
  return headlines;
}

}  // namespace poolcheck::report
