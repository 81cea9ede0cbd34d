#include "cli/report.hpp"

#include "cli/common_flags.hpp"
#include "evidence/merge.hpp"

namespace poolcheck::cli {

ExitStatus show_report(const ReportOptions& options) {
  return publish(evidence::read_results(options.files), options.output);
}

Flags flags_of(ReportOptions& options) {
  return Flags{{"FILE",
                "FILE",
                &options.files,
                "Saved JSON, evidence, or folders of either",
                {},
                true}} +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
